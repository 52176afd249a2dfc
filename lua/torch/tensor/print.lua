---Tensors and storages as text, character for character as Torch7 printed them.
local C = require('torch.binding.library')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local elements = require('torch.tensor.elements')
local door = require('torch.binding.door')
local lists = require('torch.binding.lists')

local NAME = 'tostring'

local options = { precision = 4, threshold = math.huge, edgeitems = 3, linewidth = 80 }

---@class torch.Printer
---@field x torch.Tensor
---@field sizes number[]
---@field edges number How many positions are shown at each end of a dimension.
---@field format string
---@field width? integer Nil if nothing is aligned.
---@field scale? number
---@field parts string[]
local Printer = {}
Printer.__index = Printer

---@param position number In row-major order.
---@return number
function Printer:at(position)
  return door.number(NAME, C.th_tensor_get_flat, self.x, position)
end

---@param first number
---@param last number
---@return fun(): number?, boolean? next The positions that are shown, and whether some were passed over.
function Printer:shown(first, last)
  local position = first - 1
  return function()
    local skips = position == first + self.edges - 1 and position < last - self.edges
    position = skips and last - self.edges + 1 or position + 1
    return position <= last and position or nil, skips
  end
end

---A vector is one column. The first index runs fastest.
---@return fun(): number?, number[], boolean? next The elements before each matrix, and its indices.
---@return number rows, number columns
function Printer:matrices()
  local sizes = self.sizes
  local rows, columns = sizes[#sizes - 1] or sizes[1] or 0, sizes[2] and sizes[#sizes] or 1
  local nextSlice = self:shown(0, C.th_tensor_count(self.x) / (rows * columns) - 1)
  return function()
    local rest, skips = nextSlice()
    local positions, skipped = {}, 0
    for dim = 1, rest and #sizes - 2 or 0 do
      positions[dim], rest = rest % sizes[dim] + 1, math.floor(rest / sizes[dim])
      skipped = skipped * sizes[dim] + positions[dim] - 1
    end
    return rest and skipped * rows * columns, positions, skips
  end,
    rows,
    columns
end

---@param magnitude number
---@return number
local function digitsBeforePoint(magnitude)
  return magnitude == 0 and 1 or math.floor(math.log10(magnitude)) + 1
end

---One format serves all the elements.
---@return string format, integer? width, number? scale
function Printer:chooseFormat()
  local whole, least, most = true, math.huge, 0
  local nextMatrix, rows, columns = self:matrices()
  for skipped in nextMatrix do
    for row in self:shown(0, rows - 1) do
      for position in self:shown(skipped + row * columns + 1, skipped + (row + 1) * columns) do
        local value = self:at(position)
        if value ~= value then
          return '%f'
        end
        whole = whole and value == math.floor(value)
        least, most = math.min(least, math.abs(value)), math.max(most, math.abs(value))
      end
    end
  end
  local low, high = digitsBeforePoint(least), digitsBeforePoint(most)
  local digits = options.precision
  local conversion, width, scale = '.' .. digits .. 'f', (high == 0 and 1 or high) + digits + 2, nil
  if whole and high <= 9 then
    conversion, width = 'd', high + 1
  elseif whole or high - low > 4 then
    local isLong = not whole and math.max(math.abs(low), math.abs(high)) > 99
    conversion, width = '.' .. digits .. 'e', digits + (isLong and 8 or 7)
  elseif high > 5 or high < 0 then
    width, scale = digits + 3, 10 ^ (high - 1)
  end
  return '%' .. width .. conversion, width, scale
end

---@param ... string
function Printer:add(...)
  self.parts[#self.parts + 1] = table.concat(table.pack(...))
end

---@param position number
---@return string
function Printer:element(position)
  local value = self:at(position) / (self.scale or 1)
  -- Torch7 rounded an exact tie away from zero, and newer LuaJITs round it to even. Only a number of
  -- few bits can be a tie, and one more bit does not show at this precision.
  local mayTie = options.precision <= 8 and math.frexp(value) * 2 ^ 32 % 1 == 0
  return self.format:format(mayTie and value * (1 + 2 ^ -52) or value)
end

function Printer:addVector()
  self:add(self.scale and ('%g *\n'):format(self.scale) or '')
  for position, skips in self:shown(1, C.th_tensor_count(self.x)) do
    self:add(skips and ' ...\n' or '', self:element(position), '\n')
  end
end

---@param skipped number The elements before this matrix.
---@param rows number
---@param columns number
---@param indent string
function Printer:addMatrix(skipped, rows, columns, indent)
  local perBlock = self.width
      and columns <= 2 * self.edges
      and math.max(1, math.floor((options.linewidth - #indent) / (self.width + 1)))
    or columns
  local rowIndent = self.scale and indent .. ' ' or indent
  self:add(indent)
  for first = 1, columns, perBlock do
    local last = math.min(first + perBlock - 1, columns)
    if columns > perBlock then
      self:add(first > 1 and '\n' or '', ('Columns %d to %d\n'):format(first, last), indent)
    end
    self:add(self.scale and ('%g *\n'):format(self.scale) .. rowIndent or '')
    for row, skipsRows in self:shown(1, rows) do
      local cells = {}
      for column, skips in self:shown(first, last) do
        cells[#cells + 1] = (skips and '... ' or '')
          .. self:element(skipped + (row - 1) * columns + column)
      end
      self:add(skipsRows and ' ...\n' .. rowIndent or '')
      self:add(table.concat(cells, ' '), '\n', row < rows and rowIndent or '')
    end
  end
end

function Printer:addSlices()
  local nextMatrix, rows, columns = self:matrices()
  for skipped, positions, skips in nextMatrix do
    self:add(skips and '\n...\n' or '', skipped > 0 and '\n(' or '(')
    self:add(table.concat(positions, ','), ',.,.) = \n')
    self:addMatrix(skipped, rows, columns, ' ')
  end
end

---@param x torch.Tensor
---@return string body, number[] sizes
local function layOut(x)
  local sizes, isLarge = lists.sizesOf(x), C.th_tensor_count(x) > options.threshold
  local printer = setmetatable({
    x = isLarge and x or elements.onHost(NAME, x),
    sizes = sizes,
    edges = isLarge and options.edgeitems or math.huge,
    parts = {},
  }, Printer)
  printer.format, printer.width, printer.scale = printer:chooseFormat()
  if #sizes > 2 then
    printer:addSlices()
  elseif #sizes == 2 then
    printer:addMatrix(0, sizes[1], sizes[2], '')
  else
    printer:addVector()
  end
  return table.concat(printer.parts), sizes
end

declare.topic('Conversions')

declare.method('__tostring__', {
  doc = 'What `print` and `tostring` show.',
  lenient = true,
  {
    'x: Tensor',
    query = true,
    run = function(x)
      local body, sizes = layOut(x)
      local shape = sizes[1] and 'of size ' .. table.concat(sizes, 'x') or 'with no dimension'
      return ('%s[%s %s]\n'):format(body, getmetatable(x).__typename, shape)
    end,
  },
})

declare.storageMethod('__tostring__', {
  doc = 'What `print` and `tostring` show.',
  lenient = true,
  {
    's: Storage',
    query = true,
    run = function(storage)
      local body, sizes = layOut(elements.vectorOver(NAME, storage))
      return ('%s[%s of size %d]\n'):format(body, getmetatable(storage).__typename, sizes[1] or 0)
    end,
  },
})

local RANGES = {
  precision = { 0, 17 },
  threshold = { 0, math.huge },
  edgeitems = { 1, 1000 },
  linewidth = { 1, 100000 },
}

---@param changes table<string, number>
---@return table<string, number> before
local function setOptions(changes)
  local name, before = 'torch.setprintoptions', options
  for key, value in pairs(changes) do
    local range = RANGES[key]
    check.that(
      range,
      name,
      'options',
      'the keys precision, threshold, edgeitems and linewidth',
      key
    )
    local fits = type(value) == 'number'
      and value == math.floor(value)
      and value >= range[1]
      and value <= range[2]
    check.that(fits, name, key, ('an integer from %g to %g'):format(unpack(range)), value)
  end
  options = {}
  for key, value in pairs(before) do
    options[key] = changes[key] or value
  end
  return before
end

declare.func('setprintoptions', {
  doc = 'Changes how tensors print, and returns the options as they were. They are the `precision` (4 digits), '
    .. 'the `linewidth` (80), and the `threshold` of elements above which only `edgeitems` (3) rows, columns '
    .. 'and matrices at each end are shown. It is 1000 at the prompt of `th`, and otherwise `math.huge`.',
  { 'options: table', run = setOptions },
  {
    'threshold: number, [precision: number]',
    run = function(threshold, precision)
      return setOptions({ threshold = threshold, precision = precision })
    end,
  },
})
