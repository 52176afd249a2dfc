---A function for each name of `sys.COLORS`, which paints a text if standard output takes colour.
local COLORS = require('sys').COLORS
local extend = require('torch.extend')

---@type table<string, fun(text: any): string>
local colorize = {}

for name, code in pairs(COLORS) do
  colorize[name] = function(text)
    return extend.terminal.hasColour() and code .. tostring(text) .. COLORS.none or tostring(text)
  end
end

return colorize
