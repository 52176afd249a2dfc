---The open figures. The module is a function that gives the current one.
local Figure = require('gnuplot.Figure')
local extend = require('torch.extend')
local gnuplot = require('gnuplot.public')
local paths = require('paths')
local program = require('gnuplot.program')
local screen = require('gnuplot.screen')

local define = extend.definer(gnuplot, 'gnuplot.')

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

extend.topic('Figures')

local number = '[number: integer]'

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

for format in pairs(Figure.FORMATS) do
  define(
    format .. 'figure',
    ('Starts a figure that is written to %s file, and returns its number.'):format(
      (format:find('^[es]') and 'an ' or 'a ') .. format:upper()
    ),
    {
      'path: path, [number: integer]',
      run = function(name, path, chosen)
        extend.expect(
          paths.dirp(paths.dirname(path)),
          name,
          'path',
          'one in a folder that exists',
          path
        )
        return choose(chosen, Figure.new(paths.concat(path), format))
      end,
    }
  )
end

define(
  'plotflush',
  "Writes a figure's file now. Closing the figure also writes it, and so does the end of the script.",
  {
    number,
    run = function(name, chosen)
      local figure = figures[chosen or current]
      extend.expect(figure or not chosen, name, 'number', 'that of a figure', chosen)
      return figure and figure:flush(name)
    end,
  }
)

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

define('close', 'Closes a figure, by default the current one.', { number, run = close })

define('closeall', 'Closes every figure.', {
  '',
  run = function(name)
    while next(figures) do
      close(name, (next(figures)))
    end
  end,
})

define('setterm', "Chooses gnuplot's terminal for the screen.", {
  "[terminal: 'dumb'|'qt'|'wxt'|'x11'|'aqua' = 'dumb']",
  run = function(_, terminal)
    screen.chosen = terminal
  end,
})

define('setgnuplotexe', 'Chooses the gnuplot program to run.', {
  'path: path',
  run = function(_, path)
    program.path = path
  end,
})

extend.atExit(function()
  local problems = {}
  for _, figure in pairs(figures) do
    if not figure.isSaved then
      problems[#problems + 1] = select(2, pcall(figure.flush, figure, 'gnuplot'))
    end
  end
  if problems[1] then
    error(table.concat(problems, '\n'), 0)
  end
end)

return currentFigure
