---Lists of whole numbers, such as sizes, on their way between Lua and C.
local C = require('torch.binding.library')
local door = require('torch.binding.door')
local ffi = require('ffi')
local types = require('torch.binding.types')

local lists = {}

local Array = ffi.typeof('int64_t[?]')
-- The JIT compiles the making of an array only if its size is fixed.
local SHORT, ShortArray = 8, ffi.typeof('int64_t[8]')
local Long = types.all.Long

---@param value any
---@return boolean
function lists.isInteger(value)
  return type(value) == 'number' and value > -2 ^ 63 and value < 2 ^ 63
end

---Cuts towards zero.
---@param number number
---@return number
function lists.truncate(number)
  return number < 0 and math.ceil(number) or math.floor(number)
end

---@param count integer
---@return ffi.cdata*
local function newArray(count)
  return count <= SHORT and ShortArray() or Array(count)
end

---@param numbers number[]
---@param count integer
---@return ffi.cdata*
function lists.toArray(numbers, count)
  local array = newArray(count)
  for i = 1, count do
    array[i - 1] = numbers[i]
  end
  return array
end

---@param tensor torch.Tensor
---@return number[]
function lists.sizesOf(tensor)
  local sizes = {}
  for dim = 1, C.th_tensor_rank(tensor) do
    sizes[dim] = C.th_tensor_size(tensor, dim)
  end
  return sizes
end

---@param sizes integer[]
---@return integer count The elements of a tensor with those sizes.
function lists.countOf(sizes)
  local count = 1
  for _, size in ipairs(sizes) do
    count = count * size
  end
  return count
end

---@param one integer[]
---@param other integer[]
---@return boolean
function lists.areEqual(one, other)
  return table.concat(one, 'x') == table.concat(other, 'x')
end

---A copy, because the call that it is for may resize that very storage.
---@param storage torch.Storage A LongStorage.
---@return integer count, ffi.cdata* array
function lists.fromStorage(storage)
  -- One more than the limit is enough for the library to refuse.
  local count = math.min(C.th_storage_size(storage), C.TH_MAX_RANK + 1)
  local array = newArray(count)
  count = math.min(count, C.th_storage_size(storage))
  ffi.copy(array, C.th_storage_data(storage), count * 8)
  return count, array
end

---Tests the first `count` of up to SHORT values. A loop or a recursion would end the caller's trace.
---@param count integer
---@param ... any
---@return boolean
local function areIntegers(count, ...)
  local isInteger, a, b, c, d, e, f, g, h = lists.isInteger, ...
  return isInteger(a)
    and (count < 2 or isInteger(b))
    and (count < 3 or isInteger(c))
    and (count < 4 or isInteger(d))
    and (count < 5 or isInteger(e))
    and (count < 6 or isInteger(f))
    and (count < 7 or isInteger(g))
    and (count < 8 or isInteger(h))
end

---Reads one LongStorage, or any count of numbers. Gives nothing for other arguments.
---@param first any
---@param ... any
---@return integer? count, ffi.cdata*? array
function lists.fromArguments(first, ...)
  if types.ofStorage(first) == Long and (...) == nil then
    return lists.fromStorage(first)
  end
  local count = select('#', ...) + 1
  if count <= SHORT and areIntegers(count, first, ...) then
    return count, ShortArray(first, ...)
  end
  local numbers = { first, ... }
  for i = 1, count do
    if not lists.isInteger(numbers[i]) then
      return nil
    end
  end
  return count, lists.toArray(numbers, count)
end

---@param name string The function to name in an error.
---@param element torch.ElementType
---@param size number
---@return torch.Storage
function lists.newStorage(name, element, size)
  local storage = element.storageHandle()
  door.call(
    name,
    C.th_storage_new,
    storage,
    element.id,
    C.th_current_device(element.device),
    size,
    nil
  )
  return storage
end

return lists
