-- Tensors in plain Lua, to compare the product with. An array is a list of elements in row-major
-- order, with `sizes` and perhaps a `kind` such as "Float".
local ffi = require('ffi')
local torch = require('torch')

local reference = {}

reference.INTEGERS = { 'Byte', 'Char', 'Short', 'Int', 'Long' }
reference.REALS = { 'Half', 'Float', 'Double' }
reference.KINDS = { 'Byte', 'Char', 'Short', 'Int', 'Long', 'Half', 'Float', 'Double' }
reference.BITS = { Byte = 8, Char = 8, Short = 16, Int = 32, Long = 64 }

function reference.count(sizes)
  local count = sizes[1] and 1 or 0
  for _, size in ipairs(sizes) do
    count = count * size
  end
  return count
end

-- `valueAt` gets each position, as a list, in row-major order.
function reference.build(sizes, valueAt, kind)
  local array = { sizes = sizes, kind = kind }
  for flat = 1, reference.count(sizes) do
    local position, rest = {}, flat - 1
    for dim = #sizes, 1, -1 do
      position[dim], rest = rest % sizes[dim] + 1, math.floor(rest / sizes[dim])
    end
    array[flat] = reference.round(kind, valueAt(position, flat))
  end
  return array
end

-- A position may have more dimensions than the array, and any value where the array has size 1.
function reference.flatten(array, position)
  local flat, skipped = 0, #position - #array.sizes
  for dim, size in ipairs(array.sizes) do
    flat = flat * size + (size == 1 and 0 or position[dim + skipped] - 1)
  end
  return flat + 1
end

function reference.at(array, position)
  return array[reference.flatten(array, position)]
end

-- A copy of a list with one entry changed.
function reference.with(list, index, value)
  local copy = { unpack(list) }
  copy[index] = value
  return copy
end

local function ofTensor(tensor)
  local storage, strides = tensor:storage(), tensor:stride():totable()
  local offset, kind = tensor:storageOffset(), tensor:type():match('%.(%w+)Tensor')
  if storage and tensor.getDevice then
    -- Each element that is read from a GPU would wait for it.
    storage = tensor.new(storage):to('cpu'):storage()
  end
  local array = reference.build(tensor:size():totable(), function(position)
    local at = offset
    for dim, index in ipairs(position) do
      at = at + (index - 1) * strides[dim]
    end
    return storage[at]
  end)
  array.kind = kind
  return array
end

function reference.of(value)
  if torch.isTensor(value) then
    return ofTensor(value)
  elseif type(value) == 'number' then
    return { value, sizes = {} }
  elseif value.sizes then
    return value
  end
  local sizes, level = {}, value
  while type(level) == 'table' and level[1] do
    sizes[#sizes + 1], level = #level, level[1]
  end
  return reference.build(sizes, function(position)
    local element = value
    for _, index in ipairs(position) do
      element = element[index]
    end
    return element
  end)
end

function reference.truncate(value)
  return (math.modf(value))
end

-- The digits of each 16-bit real, the exponent of its least number, and where it overflows.
local NARROW = { Half = { 11, -24, 65520 }, BFloat16 = { 8, -133, 2 ^ 128 - 2 ^ 119 } }

local function roundToNarrow(value, digits, least, overflow)
  if value ~= value or math.abs(value) >= overflow then
    return value * math.huge
  end
  local unit = 2 ^ math.max(select(2, math.frexp(value)) - digits, least)
  local below = math.floor(value / unit)
  local rest = value / unit - below
  return (below + ((rest > 0.5 or (rest == 0.5 and below % 2 == 1)) and 1 or 0)) * unit
end

-- What an element of that kind holds after it is given the value.
function reference.round(kind, value)
  local bits = reference.BITS[kind]
  if bits then
    local lowest = kind == 'Byte' and 0 or -2 ^ (bits - 1)
    value = reference.truncate(value)
    return bits == 64 and value or (value - lowest) % 2 ^ bits + lowest
  elseif NARROW[kind] then
    return roundToNarrow(value, unpack(NARROW[kind]))
  end
  return kind == 'Float' and ffi.new('float[1]', value)[0] or value
end

-- Applies `f` to the elements of tensors of equal count, in the shape of the first.
function reference.map(kind, f, ...)
  local arrays = {}
  for i, tensor in ipairs({ ... }) do
    arrays[i] = reference.of(tensor)
  end
  return reference.build(arrays[1].sizes, function(_, flat)
    local elements = {}
    for i, array in ipairs(arrays) do
      elements[i] = array[flat]
    end
    return f(unpack(elements))
  end, kind)
end

-- Replaces each lane along `dim` by the `length` values that `f(lane)` lists.
function reference.lanes(kind, tensor, dim, length, f)
  local array, done = reference.of(tensor), {}
  return reference.build(reference.with(array.sizes, dim, length), function(position)
    local key = reference.flatten(array, reference.with(position, dim, 1))
    if not done[key] then
      local lane = {}
      for i = 1, array.sizes[dim] do
        lane[i] = reference.at(array, reference.with(position, dim, i))
      end
      done[key] = f(lane)
    end
    return done[key][position[dim]]
  end, kind)
end

function reference.sum(count, termAt)
  local total = 0
  for i = 1, count do
    total = total + termAt(i)
  end
  return total
end

return reference
