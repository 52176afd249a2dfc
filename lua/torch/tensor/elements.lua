---Lua values as elements, and nested tables of them as tensors.
local C = require('torch.binding.library')
local check = require('torch.check')
local door = require('torch.binding.door')
local errors = require('torch.binding.errors')
local lists = require('torch.binding.lists')
local types = require('torch.binding.types')

local elements = {}

local MAX_NESTING = 1000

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
  local rank, path, filled, traced = #sizes, {}, 0, {}
  local hollow = sizes[rank] == 0
  door.call(name, C.th_resize, tensor, hollow and 0 or rank, lists.toArray(sizes, rank), nil)

  local function refuse(depth, expected, value)
    local given = type(value) == 'table' and 'a table of ' .. #value or types.describe(value)
    local place = table.concat(path, '][', 1, depth)
    errors.raise(name, 'values[%s]: expected %s, got %s', place, expected, given)
  end

  local function walk(row, depth)
    for i = 1, sizes[depth] do
      local value = rawget(row, i)
      path[depth] = i
      if depth == rank then
        filled = filled + 1
        traced[filled] = door.cells[value] and value
        local number = elements.toNumber(door.plain(value)) or refuse(depth, 'a number', value)
        door.call(name, C.th_tensor_put_flat, tensor, filled, number)
      elseif type(value) == 'table' and #value == sizes[depth + 1] then
        walk(value, depth + 1)
      else
        refuse(depth, 'a table of ' .. sizes[depth + 1], value)
      end
    end
  end
  walk(nested, 1)
  for position, number in pairs(traced) do
    tensor:view(-1)[position] = number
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
---@return table
function elements.toTable(name, tensor)
  local rank, taken = C.th_tensor_rank(tensor), 0
  check.that(rank <= MAX_NESTING, name, 'x', ('at most %d dimensions'):format(MAX_NESTING), tensor)
  check.that(C.th_tensor_count(tensor) <= 2 ^ 27, name, 'x', 'at most 2^27 elements', tensor)
  tensor = elements.onHost(name, tensor)
  if elements.unheld(tensor) then
    elements.refuseUnheld(name)
  end
  local function walk(dim)
    local row = {}
    for i = 1, C.th_tensor_size(tensor, dim) do
      if dim == rank then
        taken = taken + 1
        row[i] = door.number(name, C.th_tensor_get_flat, tensor, taken)
      else
        row[i] = walk(dim + 1)
      end
    end
    return row
  end
  return walk(1)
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
