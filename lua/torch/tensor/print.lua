---Tensors and storages as text, character for character as Torch7 printed them.
local C = require('torch.binding.library')
local declare = require('torch.binding.declare')
local elements = require('torch.tensor.elements')
local errors = require('torch.binding.errors')
local lists = require('torch.binding.lists')
local p = require('torch.binding.parameters')

local NAME, LINE_WIDTH = 'tostring', 80

---@class torch.Printer
---@field x torch.Tensor
---@field format string
---@field width? integer Nil if nothing is aligned.
---@field scale? number
---@field parts string[]
local Printer = {}
Printer.__index = Printer

---@param position number In row-major order.
---@return number
function Printer:at(position)
  return errors.number(NAME, C.th_tensor_get_flat, self.x, position)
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
  for position = 1, C.th_tensor_count(self.x) do
    local value = self:at(position)
    if value ~= value then
      return '%f'
    end
    whole = whole and value == math.floor(value)
    least, most = math.min(least, math.abs(value)), math.max(most, math.abs(value))
  end
  local low, high = digitsBeforePoint(least), digitsBeforePoint(most)
  local conversion, width, scale = '.4f', high == 0 and 7 or high + 6, nil
  if whole then
    conversion, width = high > 9 and '.4e' or 'd', high > 9 and 11 or high + 1
  elseif high - low > 4 then
    conversion, width = '.4e', math.max(math.abs(low), math.abs(high)) > 99 and 12 or 11
  elseif high > 5 or high < 0 then
    width, scale = 7, 10 ^ (high - 1)
  end
  return '%' .. width .. conversion, width, scale
end

---@param ... string
function Printer:add(...)
  self.parts[#self.parts + 1] = table.concat({ ... })
end

---@param position number
---@return string
function Printer:element(position)
  return self.format:format(self:at(position) / (self.scale or 1))
end

function Printer:addVector()
  self:add(self.scale and ('%g *\n'):format(self.scale) or '')
  for position = 1, C.th_tensor_count(self.x) do
    self:add(self:element(position), '\n')
  end
end

---@param skipped number The elements before this matrix.
---@param rows number
---@param columns number
---@param indent string
function Printer:addMatrix(skipped, rows, columns, indent)
  local perBlock = self.width and math.floor((LINE_WIDTH - #indent) / (self.width + 1)) or columns
  local rowIndent = self.scale and indent .. ' ' or indent
  self:add(indent)
  for first = 1, columns, perBlock do
    local last = math.min(first + perBlock - 1, columns)
    if columns > perBlock then
      self:add(first > 1 and '\n' or '', ('Columns %d to %d\n'):format(first, last), indent)
    end
    self:add(self.scale and ('%g *\n'):format(self.scale) .. rowIndent or '')
    for row = 1, rows do
      local cells = {}
      for column = first, last do
        cells[#cells + 1] = self:element(skipped + (row - 1) * columns + column)
      end
      self:add(table.concat(cells, ' '), '\n', row < rows and rowIndent or '')
    end
  end
end

---The first index runs fastest.
---@param sizes number[]
function Printer:addSlices(sizes)
  local rows, columns = sizes[#sizes - 1], sizes[#sizes]
  for slice = 0, C.th_tensor_count(self.x) / (rows * columns) - 1 do
    local positions, rest, skipped = {}, slice, 0
    for dim = 1, #sizes - 2 do
      positions[dim], rest = rest % sizes[dim] + 1, math.floor(rest / sizes[dim])
      skipped = skipped * sizes[dim] + positions[dim] - 1
    end
    self:add(slice > 0 and '\n(' or '(', table.concat(positions, ','), ',.,.) = \n')
    self:addMatrix(skipped * rows * columns, rows, columns, ' ')
  end
end

---@param x torch.Tensor
---@return string body, number[] sizes
local function layOut(x)
  local printer, sizes = setmetatable({ x = x, parts = {} }, Printer), lists.sizesOf(x)
  printer.format, printer.width, printer.scale = printer:chooseFormat()
  if #sizes > 2 then
    printer:addSlices(sizes)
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
    p.tensor('x'),
    run = function(x)
      local body, sizes = layOut(elements.onHost(NAME, x))
      local shape = sizes[1] and 'of size ' .. table.concat(sizes, 'x') or 'with no dimension'
      return ('%s[%s %s]\n'):format(body, getmetatable(x).__typename, shape)
    end,
  },
})

declare.storageMethod('__tostring__', {
  doc = 'What `print` and `tostring` show.',
  lenient = true,
  {
    p.storage('s'),
    run = function(storage)
      local body, sizes = layOut(elements.onHost(NAME, elements.vectorOver(NAME, storage)))
      return ('%s[%s of size %d]\n'):format(body, getmetatable(storage).__typename, sizes[1] or 0)
    end,
  },
})
