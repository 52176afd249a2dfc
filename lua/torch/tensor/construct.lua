---Making tensors, and changing what they show.
local C = require('torch.binding.library')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local elements = require('torch.tensor.elements')
local ffi = require('ffi')
local lists = require('torch.binding.lists')
local rules = require('torch.gradient.rules')
local steps = require('torch.tensor.steps')
local types = require('torch.binding.types')

declare.topic('Tensors')

---@param name string
---@param sizes torch.Storage
---@param strides? torch.Storage
---@return integer rank, ffi.cdata* sizes, ffi.cdata*? strides
local function geometry(name, sizes, strides)
  local rank, sizeArray = lists.fromStorage(sizes)
  if not strides then
    return rank, sizeArray, nil
  end
  local count, strideArray = lists.fromStorage(strides)
  check.that(count == rank, name, 'strides', ('%d, one for each size'):format(rank), count)
  return rank, sizeArray, strideArray
end

---@param count integer
---@param list ffi.cdata* Sizes and strides in turn. The last stride may be missing.
---@return integer rank, ffi.cdata* sizes, ffi.cdata* strides
local function unzip(count, list)
  local rank = math.ceil(count / 2)
  local sizes, strides = ffi.new('int64_t[?]', rank), ffi.new('int64_t[?]', rank, -1)
  for i = 0, count - 1 do
    (i % 2 == 0 and sizes or strides)[math.floor(i / 2)] = list[i]
  end
  return rank, sizes, strides
end

local set = steps.add('set', { 'out x: Tensor, source: Tensor', call = C.th_set, view = true })

---The overloads that `set` and the constructors share.
---@param name string
---@param doc string
---@return torch.Declaration
local function setting(name, doc)
  local overloads = {
    {
      'out x: Tensor',
      call = function(x)
        return C.th_set_storage(x, nil, 1, 0, nil, nil)
      end,
    },
    set,
    {
      'out x: Tensor, storage: Storage',
      run = function(x, storage)
        return elements.vectorOver(name, storage, x)
      end,
    },
    {
      'out x: Tensor, storage: Storage, offset: integer, [sizes: LongStorage], [strides: LongStorage]',
      call = function(x, storage, offset, sizes, strides)
        if not sizes then
          return C.th_set_storage(x, storage, offset, 0, nil, nil)
        end
        return C.th_set_storage(x, storage, offset, geometry(name, sizes, strides))
      end,
    },
    {
      'out x: Tensor, storage: Storage, offset: integer, sizesAndStrides: integer...',
      call = function(x, storage, offset, count, list)
        return C.th_set_storage(x, storage, offset, unzip(count, list))
      end,
    },
    {
      'out x: Tensor, sizes: LongStorage, strides: LongStorage',
      call = function(x, sizes, strides)
        return C.th_set_storage(x, nil, 1, geometry(name, sizes, strides))
      end,
    },
    {
      'out x: Tensor, sizes: LongStorage|integer...',
      call = function(x, rank, sizes)
        return C.th_set_storage(x, nil, 1, rank, sizes, nil)
      end,
    },
  }
  for _, overload in ipairs(overloads) do
    overload.view = true
  end
  return { doc = doc, lenient = true, unpack(overloads) }
end

local constructing = setting(
  'torch.Tensor',
  'Makes a tensor, as does each class from `torch.ByteTensor` to `torch.DoubleTensor`, and `x.new`. '
    .. 'The tensor is empty, a view of a tensor or storage, uninitialised, or a copy of a nested '
    .. 'table. A LongTensor takes one LongStorage as its data. A negative stride means contiguous.'
)
constructing.skipsFirst = true
table.insert(constructing, {
  'x: Tensor, values: table',
  run = function(x, values)
    elements.fill('torch.Tensor', x, values)
    return x
  end,
})

local constructor = {}
declare.into({ constructor }, 'torch.Tensor', constructing)

types.each(function(element)
  local newTensor = element.newTensor
  element.tensorClass.__factory = newTensor
  function element.tensorClass.new(...)
    if select('#', ...) == 0 then
      return newTensor()
    end
    return constructor.Tensor(newTensor(), ...)
  end
end)

declare.method(
  'set',
  setting(
    'Tensor:set',
    'Makes `x` a view of another tensor or of a storage, or gives it new memory.'
  )
)

declare.method('resize', {
  doc = 'Changes the sizes, and grows the storage if it is too small. No element moves. If the '
    .. 'sizes are the present ones, the strides stay as they are.',
  {
    'inout x: Tensor, sizes: LongStorage|integer...',
    view = true,
    call = function(x, rank, sizes)
      return C.th_resize(x, rank, sizes, nil)
    end,
  },
  {
    'inout x: Tensor, sizes: LongStorage, strides: LongStorage',
    view = true,
    call = function(x, sizes, strides)
      return C.th_resize(x, geometry('Tensor:resize', sizes, strides))
    end,
  },
  {
    'inout x: Tensor',
    view = true,
    call = function(x)
      return C.th_resize(x, 0, nil, nil)
    end,
  },
})

declare.method('resizeAs', {
  doc = 'Resizes `x` to the sizes of another tensor.',
  lenient = true,
  steps.add('resizeAs', { 'inout x: Tensor, like: AnyTensor', call = C.th_resize_as, view = true }),
})

steps.add('convert', {
  'out result: AnyTensor, x: Tensor',
  call = C.th_clone,
  elementwise = 'copy',
  onnx = 'Identity',
  gradient = { x = rules.same },
})

declare.method('clone', {
  doc = 'A contiguous copy.',
  lenient = true,
  {
    'new result: Tensor, x: Tensor',
    call = C.th_clone,
    elementwise = 'copy',
    onnx = 'Identity',
    gradient = { x = rules.same },
  },
})

declare.method('contiguous', {
  doc = 'The tensor itself if it is contiguous, and otherwise a contiguous copy.',
  lenient = true,
  {
    'x: Tensor',
    run = function(x)
      return C.th_is_contiguous(x) and x
        or steps.convert('Tensor:contiguous', types.of(x).newTensor(), x)
    end,
  },
})

declare.method('copy', {
  doc = 'Copies the elements of a tensor of any type into `x`. It has as many elements, or broadcasts.',
  lenient = true,
  steps.add('copy', {
    'inout x: Tensor, source: AnyTensor',
    call = C.th_copy,
    elementwise = 'copy',
    onnx = 'Identity',
    gradient = { x = false, source = rules.same },
  }),
})

declare.both('fill', {
  doc = 'Sets every element to `value`.',
  steps.add('fill', {
    'inout x: Tensor, value: number',
    call = C.th_fill,
    elementwise = 'fill',
    onnx = 'Constant',
    gradient = { x = false, value = rules.same },
  }),
})

declare.both('zero', {
  doc = 'Sets every element to 0.',
  {
    'inout x: Tensor',
    call = C.th_fill,
    with = { 0 },
    elementwise = 'fill',
    onnx = 'Constant',
    gradient = false,
  },
})
