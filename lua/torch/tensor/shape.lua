---What a tensor says about itself.
local C = require('torch.binding.library')
local declare = require('torch.binding.declare')
local door = require('torch.binding.door')
local lists = require('torch.binding.lists')
local types = require('torch.binding.types')

declare.topic('Tensors')

---@param name string
---@param doc string
---@param answer function
---@param other? string A second parameter.
local function declareQuery(name, doc, answer, other)
  local parameters = other and 'x: Tensor, ' .. other or 'x: Tensor'
  declare.method(name, { doc = doc, lenient = true, { parameters, run = answer, query = true } })
end

declareQuery('dim', 'The number of dimensions; 0 for an empty tensor.', C.th_tensor_rank)
declareQuery('nDimension', 'The number of dimensions, like `dim`.', C.th_tensor_rank)
declareQuery('nElement', 'The number of elements.', C.th_tensor_count)
declare.both(
  'numel',
  { doc = 'The number of elements.', { 'x: Tensor', run = C.th_tensor_count, query = true } }
)
declareQuery(
  'isContiguous',
  'Whether the elements lie packed in row-major order.',
  C.th_is_contiguous
)
declareQuery('isSameSizeAs', 'Whether the sizes are equal.', C.th_is_same_size, 'other: AnyTensor')
declareQuery(
  'isSetTo',
  'Whether both show one storage through the same offset, sizes and strides.',
  C.th_is_set_to,
  'other: AnyTensor'
)

declareQuery('isTensor', 'Always true for a tensor.', function()
  return true
end)

declareQuery('isSize', 'Whether the tensor has these sizes.', function(x, sizes)
  local rank, list = lists.fromStorage(sizes)
  for dim = 1, rank do
    if C.th_tensor_size(x, dim) ~= tonumber(list[dim - 1]) then
      return false
    end
  end
  return rank == C.th_tensor_rank(x)
end, 'sizes: LongStorage')

declareQuery('storageOffset', 'The position of the first element in the storage.', function(x)
  return C.th_lua_offset(x) + 1
end)

declareQuery('storage', 'The storage, or nil if the tensor has never had elements.', function(x)
  local storage = types.of(x).storageHandle()
  return C.th_lua_has_storage(x) and C.th_tensor_storage(storage, x) == 0 and storage or nil
end)

---@param value torch.Tensor|torch.Storage
---@return integer
local function elementSize(value)
  return C.th_type_size(types.of(value).id)
end

declareQuery('elementSize', 'The bytes in one element.', elementSize)
declare.storageMethod('elementSize', {
  doc = 'The bytes in one element.',
  lenient = true,
  { 's: Storage', run = elementSize, query = true },
})

---@param key string
---@param doc string
---@param read fun(x: torch.Tensor, dim: number): number
local function declareGeometry(key, doc, read)
  local name = 'Tensor:' .. key
  declare.method(key, {
    doc = doc,
    lenient = true,
    {
      'x: Tensor',
      query = true,
      run = function(x)
        local rank = C.th_tensor_rank(x)
        local list = lists.newStorage(name, types.all.Long, rank)
        for dim = 1, rank do
          C.th_storage_set(list, dim, read(x, dim))
        end
        return list
      end,
    },
    {
      'x: Tensor, dim: integer',
      query = true,
      run = function(x, dim)
        local value = read(x, dim)
        if value == 0 then
          door.call(name, C.th_check_dim, x, dim)
        end
        return value
      end,
    },
  })
end

declareGeometry('size', 'The size of one dimension, or of all as a LongStorage.', C.th_tensor_size)
declareGeometry(
  'stride',
  'The stride of one dimension, or of all as a LongStorage.',
  C.th_tensor_stride
)
declareGeometry('__len__', '`#x` gives the sizes as a LongStorage.', C.th_tensor_size)
