---Plots of matrices.
local data = require('gnuplot.data')
local extend = require('torch.extend')
local program = require('gnuplot.program')
local torch = require('torch')

local surfaces = {}

local PALETTES = { gray = 'set palette gray', color = 'set palette rgbformulae 22,13,-31' }

---Text has no images, so each cell becomes a character with as much ink as its value.
---@param z number[][]
---@param least number
---@param most number
---@param columns integer
---@param rows integer
---@return string
local function shaded(z, least, most, columns, rows)
  local lines = {}
  for row = 0.5, rows do
    for column = 0.5, columns do
      local y, x = row / rows * #z, column / columns * #z[1]
      local value = z[math.floor(y) + 1][math.floor(x) + 1]
      local shade = extend.terminal.shade((value - least) / (most - least))
      lines[#lines + 1] = ('%g %g "%s"'):format(x + 0.5, y + 0.5, shade)
    end
  end
  local scale = ('from %g (blank) to %g (%s)'):format(least, most, extend.terminal.shade(1))
  local text = "plot '-' with labels notitle, NaN with dots title %s\n%s\ne"
  return text:format(program.quote(scale), table.concat(lines, '\n'))
end

---The values as `x y value`, since gnuplot reads its `matrix` form as floats. It needs two pixels each
---way, so a single row or column is repeated outside the plot's range.
---@param z number[][]
---@return string
local function pixels(z)
  local lines, words = {}, {}
  for y = 1, math.max(2, #z) do
    local row = z[y] or z[1]
    for x = 1, math.max(2, #row) do
      words[x] = ('%d %d %s'):format(x, y, data.number(row[x] or row[1]))
    end
    lines[y] = table.concat(words, '\n')
  end
  return table.concat(lines, '\n\n')
end

---@param name string
---@param matrix any
---@param palette string
---@return gnuplot.Plot
function surfaces.image(name, matrix, palette)
  local values = data.tensor(name, 'z', matrix, 2)
  local finite = data.finite(values)
  local least, most = finite:dim() > 0 and finite:min() or 0, finite:dim() > 0 and finite:max() or 0
  -- The plot may be drawn as the program ends, when tensors have been freed.
  local z, height, width = values:totable(), values:size(1), values:size(2)
  local ranges = ('set xrange [0.5:%d.5]\nset yrange [%d.5:0.5]\n'):format(width, height)
  extend.expect(PALETTES[palette], name, 'palette', "'gray' or 'color'", palette)
  return function(columns, rows)
    if columns and rows then
      return ranges .. 'set tics out', shaded(z, least, most, columns, rows)
    end
    return ranges .. PALETTES[palette], ("plot '-' with image notitle\n%s\ne"):format(pixels(z))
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
    axes[i] = extend
      .expect(axis:isSameSizeAs(z), name, 'x and y', 'the size of z', axis)
      :reshape(z:nElement())
  end
  local text = "splot '-' with lines notitle\n" .. data.lines(torch.cat(axes, 2), z:size(2))
  return function()
    return 'set hidden3d', text .. '\ne'
  end
end

return surfaces
