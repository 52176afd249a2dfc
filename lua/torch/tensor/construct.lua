---Making tensors, and changing what they show.
local C = require('torch.binding.library')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local elements = require('torch.tensor.elements')
local errors = require('torch.binding.errors')
local ffi = require('ffi')
local lists = require('torch.binding.lists')
local p = require('torch.binding.parameters')
local types = require('torch.binding.types')

declare.topic('Tensors')

local self = p.target()
local sizeStorage, strideStorage = p.storage('sizes', 'Long'), p.storage('strides', 'Long')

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

---The overloads that `set` and the constructors share.
---@param name string
---@param doc string
---@return torch.Declaration
local function setting(name, doc)
  return {
    doc = doc,
    lenient = true,
    {
      self,
      call = function(x)
        return C.th_set_storage(x, nil, 1, 0, nil, nil)
      end,
    },
    { self, p.tensor('source'), call = C.th_set },
    {
      self,
      p.storage('storage'),
      run = function(x, storage)
        return elements.vectorOver(name, storage, x)
      end,
    },
    {
      self,
      p.storage('storage'),
      p.integer('offset'),
      p.optional(sizeStorage),
      p.optional(strideStorage),
      call = function(x, storage, offset, sizes, strides)
        if not sizes then
          return C.th_set_storage(x, storage, offset, 0, nil, nil)
        end
        return C.th_set_storage(x, storage, offset, geometry(name, sizes, strides))
      end,
    },
    {
      self,
      p.storage('storage'),
      p.integer('offset'),
      p.with(p.sizes('size1, stride1, size2'), { text = 'integer...' }),
      call = function(x, storage, offset, count, list)
        return C.th_set_storage(x, storage, offset, unzip(count, list))
      end,
    },
    {
      self,
      sizeStorage,
      strideStorage,
      call = function(x, sizes, strides)
        return C.th_set_storage(x, nil, 1, geometry(name, sizes, strides))
      end,
    },
    {
      self,
      p.sizes('sizes'),
      call = function(x, rank, sizes)
        return C.th_set_storage(x, nil, 1, rank, sizes, nil)
      end,
    },
  }
end

local constructing = setting(
  'torch.Tensor',
  'Each of `torch.ByteTensor` to `torch.DoubleTensor`, or its `new`. A tensor is empty, a view of a '
    .. 'tensor or storage, uninitialised, or a copy of a nested table. A LongTensor takes one '
    .. 'LongStorage as its data. A negative stride means contiguous.'
)
constructing.skipsFirst = true
table.insert(constructing, {
  self,
  p.table('values'),
  run = function(x, values)
    elements.fill('torch.Tensor', x, values)
    return x
  end,
})

local constructor = {}
declare.into({ constructor }, 'fill', 'torch.Tensor', constructing)

types.each(function(element)
  local newTensor = element.newTensor
  element.tensorClass.__factory = newTensor
  function element.tensorClass.new(...)
    if select('#', ...) == 0 then
      return newTensor()
    end
    return constructor.fill(newTensor(), ...)
  end
end)

declare.method('set', setting('Tensor:set', 'Makes the tensor show what the constructor would.'))

declare.method('resize', {
  doc = 'Changes the sizes, and grows the storage if need be. No element moves, and the present '
    .. 'sizes keep their strides.',
  {
    self,
    p.sizes('sizes'),
    call = function(x, rank, sizes)
      return C.th_resize(x, rank, sizes, nil)
    end,
  },
  {
    self,
    sizeStorage,
    strideStorage,
    call = function(x, sizes, strides)
      return C.th_resize(x, geometry('Tensor:resize', sizes, strides))
    end,
  },
  {
    self,
    call = function(x)
      return C.th_resize(x, 0, nil, nil)
    end,
  },
})

declare.method('resizeAs', {
  doc = 'Resizes to the sizes of another tensor.',
  lenient = true,
  { self, p.anyTensor('like'), call = C.th_resize_as },
})

declare.method('clone', {
  doc = 'A contiguous copy.',
  lenient = true,
  { p.fresh(), p.tensor('x'), call = C.th_clone },
})

declare.method('contiguous', {
  doc = 'The tensor itself if it is contiguous, and otherwise a contiguous copy.',
  lenient = true,
  {
    p.tensor('x'),
    run = function(x)
      if C.th_is_contiguous(x) then
        return x
      end
      local copy = types.of(x).newTensor()
      errors.check('Tensor:contiguous', C.th_clone, copy, x)
      return copy
    end,
  },
})

declare.method('copy', {
  doc = 'Converts the elements of a tensor of equal count, or of one that broadcasts.',
  lenient = true,
  { self, p.anyTensor('source'), call = C.th_copy },
})
