---Pictures laid out, and drawn in the terminal.
local define = require('image.define')
local extend = require('torch.extend')
local image = require('image.public')
local pictures = require('image.pictures')
local torch = require('torch')

---@param x torch.Tensor It is changed.
---@param least? number
---@param most? number
---@param isSymmetric boolean
---@param saturates boolean
---@return torch.Tensor
local function stretch(x, least, most, isSymmetric, saturates)
  local reach = isSymmetric and math.max(math.abs(x:min()), math.abs(x:max()))
  least, most = least or reach and -reach or x:min(), most or reach or x:max()
  x:csub(least):div(most ~= least and most - least or 1)
  return saturates and x:clamp(0, 1) or x
end

define.named(
  'minmax',
  'Maps `min` to 0 and `max` to 1. They default to the extremes, or with `symm` to the largest magnitude.',
  'tensor: AnyTensor, [min: number], [max: number], [symm: flag = false], [inplace: flag = false], '
    .. '[saturate: flag = false], [tensorOut: AnyTensor]',
  function(name, given)
    local x = extend.expect(
      given.tensor:dim() > 0,
      name,
      'tensor',
      'one with elements',
      given.tensor
    ) and given.tensor
    local reals = pictures.isReal(x) and x:clone() or x:double()
    stretch(reals, given.min, given.max, given.symm, given.saturate)
    return pictures.deliver(given.inplace and x or given.tensorOut or x.new(), reals, x)
  end
)

---@param name string
---@param input any
---@return torch.Tensor copy Of the default type.
local function packed(name, input)
  if torch.isTensor(input) then
    return torch.Tensor():resize(input:size()):copy(input)
  end
  local first = (type(input) == 'table' and input or {})[1]
  extend.expect(torch.isTensor(first), name, 'input', 'a tensor or a list of pictures', input)
  local sizes = pictures.planes(name, first, 'input'):size()
  local all = torch.Tensor(#input, unpack(sizes:totable()))
  for i, picture in ipairs(input) do
    local isAlike = torch.isTensor(picture)
      and pictures.planes(name, picture, 'input'):isSize(sizes)
    all[i]:copy(extend.expect(isAlike, name, 'input', 'pictures of one size', picture))
  end
  return all
end

---@param name string
---@param given table
---@return torch.Tensor
local function layOut(name, given)
  local all, padding = packed(name, given.input), math.floor(given.padding)
  local function stretched(x)
    return stretch(x, given.min, given.max, given.symmetric, given.saturate)
  end
  local rank = all:dim()
  local channels = rank > 2 and all:size(rank - 2)
  local isPicture = channels == 1 or channels == 3
  extend.expect(
    rank == 2 or rank == 3 or (rank == 4 and isPicture),
    name,
    'input',
    'pictures of 1 or 3 channels',
    all
  )
  extend.expect(given.nrow >= 1, name, 'nrow', 'a number from 1', given.nrow)
  extend.expect(padding >= 0, name, 'padding', 'a number from 0', given.padding)
  if rank == 2 or (rank == 3 and isPicture) then
    return stretched(all)
  end
  local cells = rank == 3 and all:unsqueeze(2) or all
  local count, _, height, width = unpack(cells:size():totable())
  for i = 1, given.scaleeach and count or 0 do
    stretched(cells[i])
  end
  local across, inset = math.floor(math.min(given.nrow, count)), math.floor(padding / 2) + 1
  local grid = all
    .new(cells:size(2), math.ceil(count / across) * (height + padding), across * (width + padding))
    :fill(all:max())
  for i = 0, count - 1 do
    grid
      :narrow(2, math.floor(i / across) * (height + padding) + inset, height)
      :narrow(3, i % across * (width + padding) + inset, width)
      :copy(cells[i + 1])
  end
  grid = given.scaleeach and grid or stretched(grid)
  return rank == 3 and grid[1] or grid
end

define.named(
  'toDisplayTensor',
  'Lays a list or a batch of pictures out in a grid with `nrow` to a row, and stretches its values as `minmax` does.',
  'input: AnyTensor|table, [padding: number = 0], [nrow: number = 6], [scaleeach: flag = false], '
    .. '[min: number], [max: number], [symmetric: flag = false], [saturate: flag = true]',
  layOut
)

---Each character shows two pixels, one above the other.
---@param planes torch.Tensor Bytes.
---@param y integer
---@param x integer
---@return string
local function colourCell(planes, y, x)
  local levels = {}
  for i = 0, 5 do
    levels[i + 1] = planes[{ math.min(i % 3 + 1, planes:size(1)), y + math.floor(i / 3), x }]
  end
  return ('\27[38;2;%d;%d;%dm\27[48;2;%d;%d;%dm▀'):format(unpack(levels))
end

---@param name string
---@param given table
---@return table window
local function display(name, given)
  given.input = given.image
  local planes, columns, rows =
    pictures.planes(name, layOut(name, given)):float(), extend.terminal.size()
  local zoom =
    math.min(given.zoom, columns / planes:size(3), math.max(2, 2 * rows - 4) / planes:size(2))
  local height = 2 * math.max(1, math.floor(planes:size(2) * zoom / 2 + 0.5))
  planes = image
    .scale(planes, planes:size(3) * zoom, height, zoom < 1 and 'bilinear' or 'simple')
    :clamp(0, 1)
  local bytes, hasColour, parts = (planes * 255):round():byte(), extend.terminal.hasColour(), {}
  for y = 1, height, 2 do
    for x = 1, planes:size(3) do
      parts[#parts + 1] = hasColour and colourCell(bytes, y, x)
        or extend.terminal.shade(planes[{ {}, { y, y + 1 }, x }]:mean())
    end
    parts[#parts + 1] = hasColour and '\27[0m\n' or '\n'
  end
  io.stdout:write(given.legend and tostring(given.legend) .. '\n' or '', table.concat(parts))
  return given.win or image.window()
end

define.named(
  'display',
  'Draws a picture, or a grid of several, in the terminal. It is shrunk to fit, and drawn in characters if the terminal has no colour.',
  'image: AnyTensor|table, [zoom: number = 1], [min: number], [max: number], [legend: any], [win: any], '
    .. '[scaleeach: flag = false], [padding: number = 0], [symmetric: flag = false], [nrow: number = 6], '
    .. '[saturate: flag = true]',
  display
)

define.func(
  'window',
  'Returns a value for the `win` of `display`. There are no windows, so each picture is drawn below the last.',
  {
    '',
    run = function()
      return {}
    end,
  }
)
