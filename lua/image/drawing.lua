---Rectangles and text on a picture.
local define = require('image.define')
local extend = require('torch.extend')
local isInked = require('image.font')
local pictures = require('image.pictures')
local torch = require('torch')

extend.topic('Drawing and showing')

---@param name string
---@param canvas torch.Tensor
---@param colour any
---@return fun(x: number, y: number, width: number, height: number) paint It keeps within the canvas.
local function brush(name, canvas, colour)
  local planes, levels = pictures.planes(name, canvas), {}
  extend.expect(
    planes:size(1) ~= 2 and planes:size(1) <= 4,
    name,
    'src',
    '1, 3 or 4 channels',
    canvas
  )
  for i = 1, planes:size(1) do
    local level = extend.check(name, 'color: table', colour)[i] or i == 4 and 255
    levels[i] = extend.check(name, 'color: number', level) / (pictures.isReal(canvas) and 255 or 1)
  end
  local exact = torch.DoubleTensor(levels):view(-1, 1, 1)
  local ink = pictures.deliver(canvas.new(), exact, exact)
  return function(x, y, width, height)
    local left, right = math.max(0, x), math.min(planes:size(3), x + width)
    local top, bottom = math.max(0, y), math.min(planes:size(2), y + height)
    if left < right and top < bottom then
      local region = planes[{ {}, { top + 1, bottom }, { left + 1, right } }]
      region:copy(ink:expandAs(region))
    end
  end
end

---@param name string
---@param argument string
---@param value any
---@return integer
local function thickness(name, argument, value)
  extend.expect(
    not value or type(value) == 'number' and value >= 1 and value < 2 ^ 31,
    name,
    argument,
    'a number from 1',
    value
  )
  return math.floor(value or 1)
end

local RED = { 255, 0, 0 }

define.func(
  'drawRect',
  'Returns a copy with the outline of a rectangle on it. The options are `lineWidth`, `color` (three numbers up to 255) and `inplace`.',
  {
    'src: Tensor, x1: integer, y1: integer, x2: integer, y2: integer, ' .. '[options: {...}]',
    run = function(name, src, x1, y1, x2, y2, given)
      local canvas, line =
        given.inplace and src or src:clone(), thickness(name, 'lineWidth', given.lineWidth)
      local paint, shift = brush(name, canvas, given.color or RED), math.floor(line / 2) + 1
      local left, top = math.max(0, x1 - shift), math.max(0, y1 - shift)
      local right, bottom =
        math.min(src:size(src:dim()) - 1, x2 - shift),
        math.min(src:size(src:dim() - 1) - 1, y2 - shift)
      paint(left, top, line, bottom - top + line)
      paint(right, top, line, bottom - top + line)
      paint(left, top, right - left + line, line)
      paint(left, bottom, right - left + line, line)
      return canvas
    end,
  }
)

local CELL_WIDTH, CELL_HEIGHT = 6, 8

define.func(
  'drawText',
  'Returns a copy with ASCII text on it, in letters of 6 x 8 pixels. The options are `color`, `bg`, `size`, `wrap` and `inplace`.',
  {
    'src: Tensor, text: string, x: integer, y: integer, [options: {...}]',
    run = function(name, src, text, left, y, given)
      local canvas, size, x =
        given.inplace and src or src:clone(), thickness(name, 'size', given.size), left
      local paint, ground =
        brush(name, canvas, given.color or RED), given.bg and brush(name, canvas, given.bg)
      local width, height = CELL_WIDTH * size, CELL_HEIGHT * size
      for character in text:gmatch('[^\r\128-\191][\128-\191]*') do
        if
          character == '\n'
          or (given.wrap ~= false and x > left and x + width > src:size(src:dim()))
        then
          x, y = left, y + height
        end
        if character ~= '\n' then
          for cell = 0, CELL_WIDTH * CELL_HEIGHT - 1 do
            local row, column = math.floor(cell / CELL_WIDTH), cell % CELL_WIDTH
            local put = isInked(character, row, column) and paint or ground
            if put then
              put(x + column * size, y + row * size, size, size)
            end
          end
          x = x + width
        end
      end
      return canvas
    end,
  }
)
