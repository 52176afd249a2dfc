---What the terminal can show.
local native = require('torch.native')

local terminal = {}

---@param stream? file* Standard output unless given.
---@return boolean
function terminal.hasColour(stream)
  return native.isTerminal(stream or io.stdout)
    and (os.getenv('NO_COLOR') or '') == ''
    and os.getenv('TERM') ~= 'dumb'
end

---@return integer columns, integer rows
function terminal.size()
  local columns, rows = native.terminalSize()
  return columns or 80, rows or 24
end

local SHADES = ' .:-=+*#%@'

---@param level number From 0 to 1.
---@return string character With that much ink.
function terminal.shade(level)
  local at = level > 0 and math.min(#SHADES, math.floor(level * #SHADES) + 1) or 1
  return SHADES:sub(at, at)
end

return terminal
