---The functions that draw.
local curves = require('gnuplot.curves')
local data = require('gnuplot.data')
local extend = require('torch.extend')
local gnuplot = require('gnuplot.public')
local surfaces = require('gnuplot.surfaces')
local torch = require('torch')

local define = extend.definer(gnuplot, 'gnuplot.')
local currentFigure = require('gnuplot.figures')

---@param make fun(name: string, ...: any): gnuplot.Plot
---@return fun(name: string, ...: any)
local function drawing(make)
  return function(name, ...)
    currentFigure():draw(name, make(name, ...))
  end
end

extend.topic('Plots')

for key, entry in pairs({
  plot = {
    "Draws curves. The style is '+-' (points and lines, the default), '-', '+', '.', '~' (smooth), '|' (boxes), 'v' (vectors) "
      .. "or gnuplot's own words. A matrix with two columns is x and y, with three a band, and with four vectors. "
      .. 'To draw several curves, give the arguments of each in a table.',
    '([legend], [x], y, [style])',
  },
  scatter3 = {
    'Draws points in space. To draw several sets, give the arguments of each in a table.',
    '([legend], x, y, z)',
  },
}) do
  local name, draw = 'gnuplot.' .. key, drawing(curves[key])
  extend.document(name, entry[1], name .. entry[2])
  gnuplot[key] = function(...)
    draw(name, { ... })
  end
end

define(
  'bar',
  'Draws a bar chart. If `y` is a matrix, each column is a group of bars.',
  { 'x: any, y: any', run = drawing(curves.bar) },
  {
    'y: any',
    run = drawing(function(name, heights)
      return curves.bar(name, nil, heights)
    end),
  }
)

---@param name string
---@param values any
---@param bins integer
---@param least? number
---@param most? number
---@return torch.Tensor counts, torch.Tensor centres
local function histogram(name, values, bins, least, most)
  local finite = data.finite(data.tensor(name, 'values', values))
  extend.expect(finite:dim() > 0, name, 'values', 'some that are finite', values)
  extend.expect(bins >= 1 and bins <= 1e6, name, 'bins', '1 to a million', bins)
  least, most = least or finite:min(), most or finite:max()
  extend.expect(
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

define('hist', 'Draws a histogram of the finite values, and returns the counts.', {
  'values: any, [bins: integer = 100], [min: number], [max: number]',
  run = function(name, ...)
    local counts, centres = histogram(name, ...)
    currentFigure():draw(name, curves.bar(name, centres, counts))
    return counts
  end,
})

define(
  'imagesc',
  "Draws a matrix as a picture, in the palette 'gray' or 'color'.",
  { "z: any, [palette: string = 'gray']", run = drawing(surfaces.image) }
)

define(
  'splot',
  'Draws a surface with the heights `z`, over the matrices `x` and `y` if they are given.',
  { 'x: any, y: any, z: any', run = drawing(surfaces.surface) },
  {
    'z: any',
    run = drawing(function(name, heights)
      return surfaces.surface(name, nil, nil, heights)
    end),
  }
)
