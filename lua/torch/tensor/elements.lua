---Lua values as elements, and nested tables of them as tensors.
local C = require('torch.binding.library')
local check = require('torch.check')
local door = require('torch.binding.door')
local errors = require('torch.binding.errors')
local lists = require('torch.binding.lists')
local newTable = require('table.new')
local types = require('torch.binding.types')

local elements = {}

local MAX_NESTING = 1000
local FEW_DIMENSIONS = ('at most %d dimensions'):format(MAX_NESTING)

---@param value any
---@return number? number A numeric string counts as one.
function elements.toNumber(value)
  if type(value) == 'number' then
    return value
  end
  return type(value) == 'string' and tonumber(value) or nil
end

---@param name string The function to name in an error.
---@param argument string
---@param value any
---@return number
function elements.number(name, argument, value)
  local number = elements.toNumber(value)
  check.that(number, name, argument, 'a number', value)
  return number --[[@as number]]
end

---A position, cut towards zero.
---@param name string
---@param value any
---@return number
function elements.position(name, value)
  local number = elements.toNumber(door.plain(value))
  check.that(lists.isInteger(number), name, 'index', 'an integer', value)
  return lists.truncate(number --[[@as number]])
end

---@param name string
---@param nested table
---@return integer[]
local function sizesOf(name, nested)
  local sizes = {}
  while type(nested) == 'table' do
    if #sizes == MAX_NESTING then
      errors.raise(name, 'values: expected at most %d levels of tables, got more', MAX_NESTING)
    end
    sizes[#sizes + 1] = #nested
    nested = rawget(nested, 1)
  end
  return sizes
end

---Elements are reached one by one only on the CPU.
---@param name string
---@param tensor torch.Tensor
---@return torch.Tensor tensor Itself, or a copy of a GPU's.
function elements.onHost(name, tensor)
  local element = types.of(tensor)
  if not element.isRemote then
    return tensor
  end
  local copy = types.all[element.base].newTensor()
  door.call(name, C.th_clone, copy, tensor)
  return copy
end

---@class torch.Filling
---@field name string
---@field tensor torch.Tensor
---@field sizes integer[]
---@field traced? table<integer, ffi.cdata*> The traced numbers, by their positions.

---@param filling torch.Filling
---@param depth integer
---@param before integer How many values of that depth come before this one.
---@param expected string
---@param value any
local function refuse(filling, depth, before, expected, value)
  local given = type(value) == 'table' and 'a table of ' .. #value or types.describe(value)
  local path = {}
  for dim = depth, 1, -1 do
    path[dim], before = before % filling.sizes[dim] + 1, math.floor(before / filling.sizes[dim])
  end
  local place = table.concat(path, '][')
  errors.raise(filling.name, 'values[%s]: expected %s, got %s', place, expected, given)
end

---@param filling torch.Filling
---@param row table
---@param depth integer
---@param before integer How many values of that depth come before the row's.
local function fillRow(filling, row, depth, before)
  for i = 1, filling.sizes[depth] do
    local value = rawget(row, i)
    if door.cells[value] then
      filling.traced = filling.traced or {}
      filling.traced[before + i] = value
    end
    local number = elements.toNumber(door.plain(value))
      or refuse(filling, depth, before + i - 1, 'a number', value)
    door.call(filling.name, C.th_tensor_put_flat, filling.tensor, before + i, number)
  end
end

---@param filling torch.Filling
---@param rows table
---@param depth integer
---@param before integer
local function fillRows(filling, rows, depth, before)
  local length = filling.sizes[depth + 1]
  if not length then
    return fillRow(filling, rows, depth, before)
  end
  for i = 1, filling.sizes[depth] do
    local row = rawget(rows, i)
    if type(row) ~= 'table' or #row ~= length then
      refuse(filling, depth, before + i - 1, 'a table of ' .. length, row)
    end
    fillRows(filling, row, depth + 1, (before + i - 1) * length)
  end
end

---Gives an empty tensor the sizes and values of a nested table.
---@param name string
---@param tensor torch.Tensor
---@param nested table
---@param flat? boolean Refuse nesting.
function elements.fill(name, tensor, nested, flat)
  if types.of(tensor).isRemote then
    local staged = types.all[types.of(tensor).base].newTensor()
    elements.fill(name, staged, nested, flat)
    door.call(name, C.th_resize_as, tensor, staged)
    return door.call(name, C.th_copy, tensor, staged)
  end
  local sizes = flat and { #nested } or sizesOf(name, nested)
  local rank = sizes[#sizes] == 0 and 0 or #sizes
  door.call(name, C.th_resize, tensor, rank, lists.toArray(sizes, rank), nil)
  local filling = { name = name, tensor = tensor, sizes = sizes }
  fillRows(filling, nested, 1, 0)
  if filling.traced then
    for position, number in pairs(filling.traced) do
      tensor:view(-1)[position] = number
    end
  end
end

---@param tensor torch.Tensor
---@return torch.Tensor? mask 1 where a Lua number cannot hold the element. Nil if it holds them all.
function elements.unheld(tensor)
  local isLong = types.of(tensor).base == 'Long' and C.th_tensor_count(tensor) > 0
  if not isLong or math.max(tensor:max(), -tensor:min()) < 2 ^ 53 then
    return nil
  end
  local mask = tensor:ne(tensor:double():long())
  return mask:any() and mask:view(-1) or nil
end

---@param name any
function elements.refuseUnheld(name)
  errors.raise(
    name,
    'x: expected elements that a Lua number can hold, got a Long past 2^53; compute on it with '
      .. 'tensor operations, or convert with :double() to accept the rounding'
  )
end

---@param name string
---@param tensor torch.Tensor
---@param dim integer
---@param before integer How many slices of that dimension come before this table's.
---@return table
local function tableOf(name, tensor, dim, before)
  local length = C.th_tensor_size(tensor, dim)
  local list = newTable(length, 0)
  if dim == C.th_tensor_rank(tensor) then
    for i = 1, length do
      list[i] = door.number(name, C.th_tensor_get_flat, tensor, before + i)
    end
    return list
  end
  for i = 1, length do
    list[i] = tableOf(name, tensor, dim + 1, (before + i - 1) * C.th_tensor_size(tensor, dim + 1))
  end
  return list
end

---@param name string
---@param tensor torch.Tensor
---@return table
function elements.toTable(name, tensor)
  check.that(C.th_tensor_rank(tensor) <= MAX_NESTING, name, 'x', FEW_DIMENSIONS, tensor)
  check.that(C.th_tensor_count(tensor) <= 2 ^ 27, name, 'x', 'at most 2^27 elements', tensor)
  tensor = elements.onHost(name, tensor)
  if elements.unheld(tensor) then
    elements.refuseUnheld(name)
  end
  return tableOf(name, tensor, 1, 0)
end

---A vector that shows all of a storage.
---@param name string
---@param storage torch.Storage
---@param vector? torch.Tensor
---@return torch.Tensor
function elements.vectorOver(name, storage, vector)
  vector = vector or types.of(storage).newTensor()
  local sizes = lists.toArray({ C.th_storage_size(storage) }, 1)
  door.call(name, C.th_set_within, vector, storage, 1, 1, sizes, nil)
  return vector
end

return elements
