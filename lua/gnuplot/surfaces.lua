---Plots of matrices.
local check = require('torch.check')
local data = require('gnuplot.data')
local program = require('gnuplot.program')
local terminal = require('torch.tools.terminal')
local torch = require('torch')

local surfaces = {}

local PALETTES = { gray = 'set palette gray', color = 'set palette rgbformulae 22,13,-31' }

---Text has no images, so each cell becomes a character with as much ink as its value.
---@param z torch.Tensor
---@param columns integer
---@param rows integer
---@return string
local function shaded(z, columns, rows)
  local finite, lines = data.finite(z), {}
  local least, most = finite:dim() > 0 and finite:min() or 0, finite:dim() > 0 and finite:max() or 0
  for row = 0.5, rows do
    for column = 0.5, columns do
      local y, x = row / rows * z:size(1), column / columns * z:size(2)
      local value = z[{ math.floor(y) + 1, math.floor(x) + 1 }]
      local shade = terminal.shade((value - least) / (most - least))
      lines[#lines + 1] = ('%g %g "%s"'):format(x + 0.5, y + 0.5, shade)
    end
  end
  local scale = ('from %g (blank) to %g (%s)'):format(least, most, terminal.shade(1))
  local text = "plot '-' with labels notitle, NaN with dots title %s\n%s\ne"
  return text:format(program.quote(scale), table.concat(lines, '\n'))
end

---@param name string
---@param matrix any
---@param palette string
---@return gnuplot.Plot
function surfaces.image(name, matrix, palette)
  local z = data.tensor(name, 'z', matrix, 2):clone()
  local height, width = z:size(1), z:size(2)
  local ranges = ('set xrange [0.5:%d.5]\nset yrange [%d.5:0.5]\n'):format(width, height)
  check.that(PALETTES[palette], name, 'palette', "'gray' or 'color'", palette)
  return function(columns, rows)
    if columns and rows then
      return ranges .. 'set tics out', shaded(z, columns, rows)
    end
    -- gnuplot needs two pixels each way, and the ranges hide the spare ones.
    local pixels = z:repeatTensor(height == 1 and 2 or 1, width == 1 and 2 or 1)
    return ('%s%s\n$z << END\n%s\nEND'):format(ranges, PALETTES[palette], data.lines(pixels)),
      'plot $z matrix using ($1 + 1):($2 + 1):3 with image notitle'
  end
end

---@param name string
---@param x any Nil for the row, and then `y` is the column.
---@param y any
---@param heights any
---@return gnuplot.Plot
function surfaces.surface(name, x, y, heights)
  local z = data.tensor(name, 'z', heights, 2)
  local axes = {
    x and data.tensor(name, 'x', x, 2) or data.positions(z:size(1)):unsqueeze(2):expandAs(z),
    x and data.tensor(name, 'y', y, 2) or data.positions(z:size(2)):unsqueeze(1):expandAs(z),
    z,
  }
  for i, axis in ipairs(axes) do
    axes[i] =
      check.that(axis:isSameSizeAs(z), name, 'x and y', 'the size of z', axis):reshape(z:nElement())
  end
  local text = "splot '-' with lines notitle\n" .. data.lines(torch.cat(axes, 2), z:size(2))
  return function()
    return 'set hidden3d', text .. '\ne'
  end
end

return surfaces
