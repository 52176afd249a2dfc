---The elements of other tools' arrays, on their way to and from tensors.
local C = require('torch.binding.library')
local elements = require('torch.tensor.elements')
local door = require('torch.binding.door')
local lists = require('torch.binding.lists')
local torch = require('torch.public')
local types = require('torch.binding.types')

local arrays = { MAX_RANK = 64 }

---@class torch.Dtype
---@field name string NumPy's.
---@field stored torch.ElementType One of the same width.
---@field size integer
---@field npy? string
---@field safetensors string
---@field idx? integer
---@field largest? number If it is none of our types, what it can hold.
---@field widen? fun(bits: torch.Tensor, transfer: torch.Transfer): any

---@param bits torch.Tensor
---@param transfer torch.Transfer
---@return any
local function fromUint64(bits, transfer)
  return bits:min() >= 0 and bits
    or transfer:unreadable('uint64 values below 2^63, which a LongTensor holds', 'a larger one')
end

---Every float of 8 bits is also a bfloat16.
---@param fraction integer Its bits.
---@param bias integer
---@param special table<integer, number> The codes that are not finite.
---@return fun(bits: torch.Tensor): torch.Tensor
local function fromFloat8(fraction, bias, special)
  return function(bits)
    local values = torch.BFloat16Tensor(256)
    for code = 0, 255 do
      local exponent, digits = math.floor(code % 128 / 2 ^ fraction), code % 2 ^ fraction
      local size = (math.min(exponent, 1) + digits / 2 ^ fraction)
        * 2 ^ (math.max(exponent, 1) - bias)
      values[code + 1] = (code < 128 and 1 or -1) * (special[code % 128] or size)
    end
    local positions = bits:long():add(1)
    local x = values:index(1, positions)
    positions:free()
    return x
  end
end

local NAN = 0 / 0

---@type torch.Dtype[]
arrays.dtypes = {}
-- stylua: ignore
for i, row in ipairs({
  { 'uint8', 'Byte', 'u1', 'U8', idx = 0x08 },
  { 'int8', 'Char', 'i1', 'I8', idx = 0x09 },
  { 'int16', 'Short', 'i2', 'I16', idx = 0x0b },
  { 'int32', 'Int', 'i4', 'I32', idx = 0x0c },
  { 'int64', 'Long', 'i8', 'I64' },
  { 'float16', 'Half', 'f2', 'F16' },
  { 'float32', 'Float', 'f4', 'F32', idx = 0x0d },
  { 'float64', 'Double', 'f8', 'F64', idx = 0x0e },
  { 'bfloat16', 'BFloat16', nil, 'BF16' },
  { 'bool', 'Byte', 'b1', 'BOOL', largest = 1 },
  { 'uint16', 'Short', 'u2', 'U16', largest = 2 ^ 16 - 1, widen = function(bits) return bits:int():bitand(2 ^ 16 - 1) end },
  { 'uint32', 'Int', 'u4', 'U32', largest = 2 ^ 32 - 1, widen = function(bits) return bits:long():bitand(2 ^ 32 - 1) end },
  { 'uint64', 'Long', 'u8', 'U64', largest = 2 ^ 63, widen = fromUint64 },
  { 'float8_e4m3', 'Byte', nil, 'F8_E4M3', widen = fromFloat8(3, 7, { [127] = NAN }) },
  { 'float8_e5m2', 'Byte', nil, 'F8_E5M2', widen = fromFloat8(2, 15, { [124] = math.huge, [125] = NAN, [126] = NAN, [127] = NAN }) },
}) do
  local stored = types.all[row[2]]
  arrays.dtypes[i] = {
    name = row[1], stored = stored, size = C.th_type_size(stored.id), npy = row[3], safetensors = row[4],
    idx = row.idx, largest = row.largest, widen = row.widen,
  }
end

---@param field string
---@param value any
---@return torch.Dtype?
function arrays.dtypeWith(field, value)
  for _, dtype in ipairs(value ~= nil and arrays.dtypes or {}) do
    if dtype[field] == value then
      return dtype
    end
  end
end

---@param transfer torch.Transfer
---@param shape any
---@return number count
function arrays.countOf(transfer, shape)
  transfer:expect(type(shape) == 'table' and #shape <= arrays.MAX_RANK, 'at most 64 sizes', shape)
  local count = 1
  for _, size in pairs(shape) do
    transfer:expect(lists.isInteger(size) and size >= 0 and size % 1 == 0, 'a size', size)
    count = math.min(count * size, 2 ^ 63)
  end
  transfer:expect(count < 2 ^ 50, 'fewer than 2^50 elements', count)
  return count
end

---The next elements as a window on the mapped file, if they lie there as a tensor needs them.
---@param transfer torch.Transfer
---@param dtype torch.Dtype
---@param count number
---@return torch.Storage?
local function mapped(transfer, dtype, count)
  local file, Storage = transfer.file, dtype.stored.storageClass
  if C.th_file_remaining(file) < count * dtype.size then
    return nil
  end
  local start = file:position() - 1
  if start % dtype.size ~= 0 then
    return nil
  end
  transfer.mappings = transfer.mappings or {}
  local whole = transfer.mappings[dtype.stored] or Storage.new(transfer.path)
  transfer.mappings[dtype.stored] = whole
  file:seek(start + count * dtype.size + 1)
  return Storage.new(whole, start / dtype.size + 1, count)
end

---Reads the elements of a row-major array. One with no dimension gives a vector of one element.
---@param transfer torch.Transfer
---@param dtype torch.Dtype
---@param shape number[]
---@param bigEndian? boolean
---@return any tensor Or what stands for an unreadable array.
function arrays.read(transfer, dtype, shape, bigEndian)
  local count, swapped = arrays.countOf(transfer, shape), bigEndian and dtype.size > 1 or false
  local maps = transfer.options.map and transfer.path and count > 0 and not swapped
  C.th_file_set_option(transfer.file, C.TH_SWAP_BYTES, swapped)
  local storage = maps and mapped(transfer, dtype, count) or transfer:elements(dtype.stored, count)
  -- An empty array still has a type, which is that of what one element widens to.
  local x = count > 0 and elements.vectorOver(transfer.name, storage)
    or dtype.stored.newTensor():resize(1):zero()
  x = dtype.widen and dtype.widen(x, transfer) or x
  if type(x) == 'table' then
    return x
  end
  return count == 0 and x.new() or shape[2] and x:view(torch.LongStorage(shape)) or x
end

---What is to be written for a tensor or a number.
---@class torch.Array
---@field name? string
---@field dtype torch.Dtype
---@field shape number[]
---@field source torch.Tensor

---@param transfer torch.Transfer
---@param value any
---@param name? string
---@return torch.Array
function arrays.describe(transfer, value, name)
  local isNumber = type(value) == 'number'
  local x = isNumber and torch.DoubleTensor({ value }) or value
  local element = transfer:expect(types.ofTensor(x), 'a tensor or a number', value)
  transfer:expect(x:dim() <= arrays.MAX_RANK, 'at most 64 dimensions', x:dim())
  local asked = transfer.options.dtype
  if type(asked) == 'table' then
    asked = asked[name]
  end
  local dtype = asked and arrays.dtypeWith('name', asked)
    or not asked and arrays.dtypeWith('stored', types.all[element.base])
  local isKnown = dtype
    and (dtype.npy or not dtype.widen and transfer.options.format == 'safetensors')
  -- NumPy has no bfloat16, and float32 holds every one.
  dtype = isKnown and dtype or not asked and arrays.dtypeWith('name', 'float32')
  transfer:expect(dtype, "a dtype of the format, such as 'bool', 'uint16' or 'float32'", asked)
  local shape = isNumber and {} or x:dim() == 0 and { 0 } or lists.sizesOf(x)
  return { name = name, dtype = dtype, shape = shape, source = x }
end

---@param transfer torch.Transfer
---@param array torch.Array
---@return torch.Tensor contiguous On the CPU, with the bytes to write.
function arrays.pack(transfer, array)
  local x, dtype = elements.onHost(transfer.name, array.source), array.dtype
  door.call(transfer.name, C.th_check_storage, x)
  if x:dim() == 0 or (types.of(x) == dtype.stored and not dtype.largest) then
    return x:contiguous()
  elseif dtype.name:find('float') then
    return x:type(dtype.stored.tensorClass.__typename)
  end
  local whole = x:long()
  local packed = whole:type(dtype.stored.tensorClass.__typename):contiguous()
  local fits = dtype.largest and whole:min() >= 0 and whole:max() <= dtype.largest
    or not dtype.largest and packed:long():equal(whole)
  if not (fits and whole:typeAs(x):equal(x)) then
    transfer:fail('expected values that %s holds, got %g to %g', dtype.name, x:min(), x:max())
  end
  return packed
end

---@param transfer torch.Transfer
---@param array torch.Array
function arrays.write(transfer, array)
  local x = arrays.pack(transfer, array)
  local data, id = C.th_tensor_data(x), array.dtype.stored.id
  door.call(transfer.name, C.th_file_write, transfer.file, id, data, x:nElement())
  x:dim() -- It must not be collected while its pointer is in use.
end

---Sizes as decimal digits, however large.
---@param shape number[]
---@param separator string
---@return string
function arrays.joined(shape, separator)
  local words = {}
  for i, size in ipairs(shape) do
    words[i] = ('%.0f'):format(size)
  end
  return table.concat(words, separator)
end

return arrays
