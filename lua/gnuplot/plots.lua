---The functions that draw.
local check = require('torch.check')
local curves = require('gnuplot.curves')
local data = require('gnuplot.data')
local declare = require('torch.binding.declare')
local gnuplot = require('gnuplot.public')
local p = require('torch.binding.parameters')
local surfaces = require('gnuplot.surfaces')
local torch = require('torch')

local define = require('torch.binding.definer')(gnuplot, 'gnuplot.')
local currentFigure = require('gnuplot.figures')

---@param make fun(name: string, ...: any): gnuplot.Plot
---@return fun(name: string, ...: any)
local function drawing(make)
  return function(name, ...)
    currentFigure():draw(name, make(name, ...))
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
