---Where a figure without a file is drawn.
local extend = require('torch.extend')
local program = require('gnuplot.program')

local screen = {
  ---The terminal that `gnuplot.setterm` chose.
  ---@type string?
  chosen = nil,
}

local WINDOWED = { qt = true, wxt = true, x11 = true, aqua = true }
local defaults = {}

---@return boolean
function screen.hasWindows()
  if screen.chosen or (os.getenv('DISPLAY') or os.getenv('WAYLAND_DISPLAY') or '') == '' then
    return WINDOWED[screen.chosen] or false
  end
  defaults[program.path] = defaults[program.path]
    or program.run('gnuplot', 'set print "-"\nprint GPVAL_TERM'):match('%w*')
  return WINDOWED[defaults[program.path]] or false
end

---@return integer columns, integer rows Those that a plot in characters takes.
function screen.size()
  local columns, rows = extend.terminal.size()
  return math.max(30, math.min(columns - 1, 160)), math.max(12, math.min(rows - 2, 40))
end

---@return string command
function screen.terminal()
  if screen.hasWindows() then
    return screen.chosen and 'set terminal ' .. screen.chosen or ''
  end
  local columns, rows = screen.size()
  local colours = extend.terminal.hasColour() and 'ansi' or 'mono'
  return ('set terminal dumb nofeed size %d,%d %s\nset key below'):format(columns, rows, colours)
end

return screen
