---Plots of tensors, drawn by the gnuplot program.
local torch = require('torch')
local Figure = require('gnuplot.Figure')
local check = require('torch.check')
local curves = require('gnuplot.curves')
local data = require('gnuplot.data')
local declare = require('torch.binding.declare')
local p = require('torch.binding.parameters')
local paths = require('paths')
local program = require('gnuplot.program')
local screen = require('gnuplot.screen')
local surfaces = require('gnuplot.surfaces')

---@class gnuplot
---@field [string] any
local gnuplot = {}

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

local define = require('torch.binding.definer')(gnuplot, 'gnuplot.')

---@param make fun(name: string, ...: any): gnuplot.Plot
---@return fun(name: string, ...: any)
local function drawing(make)
  return function(name, ...)
    currentFigure():draw(name, make(name, ...))
  end
end

---@param commandOf fun(name: string, ...: any): string
---@param accumulates? boolean
---@return fun(name: string, ...: any)
local function setting(commandOf, accumulates)
  return function(name, ...)
    local figure, command = currentFigure(), commandOf(name, ...)
    figure:try(name, function()
      figure:set(accumulates and command or name, command)
    end)
  end
end

declare.topic('Plots')

for key, entry in pairs({
  plot = {
    "Curves. The style is '+-' (the default), '-', '+', '.', '~' (smooth), '|' (boxes), 'v' (vectors) or gnuplot's "
      .. 'words. Two columns are x and y, three a band, and four vectors. Each of several curves is a table.',
    '([legend], [x], y, [style])',
  },
  scatter3 = { 'Points in space. Each of several sets is a table.', '([legend], x, y, z)' },
}) do
  local name, draw = 'gnuplot.' .. key, drawing(curves[key])
  declare.describe(name, entry[1], name .. entry[2])
  gnuplot[key] = function(...)
    draw(name, { ... })
  end
end

local x, y, z = p.value('x'), p.value('y'), p.value('z')

define('bar', 'Bars, with a column of `y` for each group.', { x, y, run = drawing(curves.bar) }, {
  y,
  run = drawing(function(name, heights)
    return curves.bar(name, nil, heights)
  end),
})

---@param name string
---@param values any
---@param bins integer
---@param least? number
---@param most? number
---@return torch.Tensor counts, torch.Tensor centres
local function histogram(name, values, bins, least, most)
  local finite = data.finite(data.tensor(name, 'values', values))
  check.that(finite:dim() > 0, name, 'values', 'some that are finite', values)
  check.that(bins >= 1 and bins <= 1e6, name, 'bins', '1 to a million', bins)
  least, most = least or finite:min(), most or finite:max()
  check.that(
    least <= most and most - least < math.huge,
    name,
    'max',
    'a finite one from min up',
    most
  )
  local margin = least == most and 1 or 0
  least, most = least - margin, most + margin
  local centres = data.positions(bins):add(-0.5):mul((most - least) / bins):add(least)
  return torch.histc(finite, bins, least, most), centres
end

define('hist', 'A histogram of the finite values. Returns the counts.', {
  p.value('values'),
  p.integer('bins', 100),
  p.optional(p.number('min')),
  p.optional(p.number('max')),
  run = function(name, ...)
    local counts, centres = histogram(name, ...)
    currentFigure():draw(name, curves.bar(name, centres, counts))
    return counts
  end,
})

define(
  'imagesc',
  "A matrix as a picture, in the palette 'gray' or 'color'.",
  { z, p.string('palette', 'gray'), run = drawing(surfaces.image) }
)

define('splot', 'A surface.', { x, y, z, run = drawing(surfaces.surface) }, {
  z,
  run = drawing(function(name, heights)
    return surfaces.surface(name, nil, nil, heights)
  end),
})

declare.topic('Settings')

for _, key in ipairs({ 'title', 'xlabel', 'ylabel', 'zlabel' }) do
  local set = setting(function(_, text)
    return ('set %s %s'):format(key, program.quote(tostring(text)))
  end)
  define(
    key,
    'Shows the text as it is.',
    { p.string('text'), run = set },
    { p.number('text'), run = set }
  )
end

for key, option in pairs({ grid = 'grid', logscale = 'logscale y' }) do
  define(key, ("Turns gnuplot's `%s` on or off."):format(option), {
    p.boolean('on', true),
    run = setting(function(_, on)
      return (on and 'set ' or 'unset ') .. option
    end),
  })
end

define('movelegend', 'Places the legend.', {
  p.choice('across', 'right', 'left', 'center'),
  p.choice('down', 'top', 'bottom', 'middle'),
  run = setting(function(_, across, down)
    return ('set key %s %s'):format(across, down == 'middle' and 'center' or down)
  end),
})

local AXES =
  { auto = '', image = 'set size ratio -1', equal = 'set size ratio -1', fill = 'set size noratio' }

define('axis', "The shape of the axes, or their ends as `{x1, x2, y1, y2}`, in which '' is free.", {
  p.choice('shape', 'auto', 'image', 'equal', 'fill'),
  run = setting(function(_, shape)
    return AXES[shape]
  end),
}, {
  p.table('ends'),
  run = setting(function(name, ends)
    local words = {}
    for i = 1, 4 do
      local isFree, number = ends[i] == '' or ends[i] == '*', tonumber(ends[i])
      check.that(
        isFree or number and math.abs(number) < math.huge,
        name,
        'ends',
        "four numbers or ''",
        ends[i]
      )
      words[i] = number and data.number(number) or '*'
    end
    return ('set xrange [%s:%s]\nset yrange [%s:%s]'):format(unpack(words))
  end),
})

define('raw', "Runs a command in gnuplot's language before the plot.", {
  p.string('command'),
  run = setting(function(_, command)
    return command
  end, true),
})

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
    local ok, problem = pcall(figure.isSaved and type or figure.flush, figure, 'gnuplot')
    io.stderr:write(ok and '' or problem .. '\n')
  end
end
debug.getregistry()[atExit] = true

rawset(_G, 'gnuplot', gnuplot)

return gnuplot
