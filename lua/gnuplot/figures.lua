---The open figures. The module is a function that gives the current one.
local Figure = require('gnuplot.Figure')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local gnuplot = require('gnuplot.public')
local p = require('torch.binding.parameters')
local paths = require('paths')
local program = require('gnuplot.program')
local screen = require('gnuplot.screen')

local define = require('torch.binding.definer')(gnuplot, 'gnuplot.')

---@type table<integer, gnuplot.Figure>, integer?
local figures, current = {}, nil

---@param number? integer A new one unless given.
---@param figure? gnuplot.Figure
---@return integer number
local function choose(number, figure)
  current = number or table.maxn(figures) + 1
  if figure and figures[current] then
    figures[current]:close('gnuplot.figure')
  end
  figures[current] = figure or figures[current] or Figure.new()
  return current
end

---@return gnuplot.Figure
local function currentFigure()
  return figures[current] or figures[choose()]
end

declare.topic('Figures')

local number = p.optional(p.integer('number'))

define(
  'figure',
  'Makes a figure the current one, by default a new one on the screen. Returns its number.',
  {
    number,
    run = function(_, chosen)
      return choose(chosen)
    end,
  }
)

for format in pairs(Figure.TERMINALS) do
  define(format .. 'figure', 'The same for a figure that `plotflush` writes to a file.', {
    p.path('path'),
    number,
    run = function(name, path, chosen)
      check.that(paths.dirp(paths.dirname(path)), name, 'path', 'one in a folder that exists', path)
      return choose(chosen, Figure.new(paths.concat(path), format))
    end,
  })
end

define('plotflush', "Writes a figure's file. So does closing it, or the end of the script.", {
  number,
  run = function(name, chosen)
    local figure = figures[chosen or current]
    check.that(figure or not chosen, name, 'number', 'that of a figure', chosen)
    return figure and figure:flush(name)
  end,
})

---@param name string
---@param chosen? integer
local function close(name, chosen)
  local figure = figures[chosen or current]
  if figure then
    figures[chosen or current] = nil
    current = figures[current] and current or next(figures) and table.maxn(figures)
    figure:close(name)
  end
end

define('close', 'Ends a figure, by default the current one.', { number, run = close })

define('closeall', 'Ends every figure.', {
  run = function(name)
    while next(figures) do
      close(name, (next(figures)))
    end
  end,
})

define('setterm', "Chooses gnuplot's terminal for the screen.", {
  p.choice('terminal', 'dumb', 'qt', 'wxt', 'x11', 'aqua'),
  run = function(_, terminal)
    screen.chosen = terminal
  end,
})

define('setgnuplotexe', 'Chooses the program.', {
  p.path('path'),
  run = function(_, path)
    program.path = path
  end,
})

-- It is finalised as the Lua state closes.
local atExit = newproxy(true)
getmetatable(atExit).__gc = function()
  for _, figure in pairs(figures) do
    if not figure.isSaved then
      local ok, problem = pcall(figure.flush, figure, 'gnuplot')
      io.stderr:write(ok and '' or problem .. '\n')
    end
  end
end
debug.getregistry()[atExit] = true

return currentFigure
