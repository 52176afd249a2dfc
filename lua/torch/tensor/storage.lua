---The storage classes.
local C = require('torch.binding.library')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local elements = require('torch.tensor.elements')
local errors = require('torch.binding.errors')
local fence = require('torch.binding.fence')
local ffi = require('ffi')
local lists = require('torch.binding.lists')
local p = require('torch.binding.parameters')
local types = require('torch.binding.types')

declare.topic('Storages')

local NAME = 'torch.Storage'
local self = p.with(p.storage('s'), { returned = true })
local allocator = p.optional(p.instance('allocator', types.allocatorClass))

---@param storage torch.Storage
---@param source userdata?
---@param size number
---@return integer status
local function allocate(storage, source, size)
  local element = types.of(storage)
  return C.th_storage_new(storage, element.id, C.th_current_device(element.device), size, source)
end

local constructor = {}
declare.into({ constructor }, 'fill', NAME, {
  doc = 'Each of `torch.ByteStorage` to `torch.DoubleStorage`, or its `new`. A storage is empty, '
    .. 'uninitialised, a copy of a list, a window that follows another storage, a mapped file (whole '
    .. 'if `size` is 0; `shared` writes to it, and creates or extends it) or foreign memory. `s[i]` '
    .. 'reads and writes an element, and `#s` is the size.',
  lenient = true,
  skipsFirst = true,
  { self, allocator, p.integer('size', 0), call = allocate },
  {
    self,
    allocator,
    p.table('values'),
    run = function(storage, source, values)
      errors.check(NAME, allocate, storage, source, #values)
      elements.fill(NAME, elements.vectorOver(NAME, storage), values, true)
      return storage
    end,
  },
  {
    self,
    allocator,
    p.storage('parent'),
    p.integer('offset', 1),
    p.optional(p.integer('size')),
    call = function(storage, _, parent, offset, size)
      size = size or C.th_storage_size(parent) - math.floor(offset) + 1
      return C.th_storage_window(storage, parent, offset, size)
    end,
  },
  {
    self,
    allocator,
    p.path('path'),
    p.boolean('shared', false),
    p.integer('size', 0),
    p.boolean('sharedMemory', false),
    call = function(storage, _, path, shared, size, sharedMemory)
      local element = types.of(storage)
      local mapping = sharedMemory and C.TH_MAP_SHARED_MEMORY or shared and C.TH_MAP_SHARED
      return C.th_storage_map(
        storage,
        element.id,
        C.th_current_device(element.device),
        path,
        mapping or C.TH_MAP_PRIVATE,
        size
      )
    end,
  },
  {
    self,
    allocator,
    p.integer('size'),
    p.integer('address'),
    call = function(storage, source, size, address)
      local element, data = types.of(storage), ffi.cast('void *', ffi.cast('intptr_t', address))
      return C.th_storage_wrap(
        storage,
        element.id,
        C.th_current_device(element.device),
        data,
        size,
        source
      )
    end,
  },
})

local sizeOf = { p.storage('s'), run = C.th_storage_size }
declare.storageMethod('size', { doc = 'The number of elements.', lenient = true, sizeOf })
declare.storageMethod('__len__', { doc = '`#s`', lenient = true, sizeOf })

declare.storageMethod('resize', {
  doc = 'Changes the size, and keeps the leading elements.',
  lenient = true,
  { self, p.integer('size'), call = C.th_storage_resize },
})

declare.storageMethod('fill', {
  doc = 'Sets every element.',
  lenient = true,
  { self, p.number('value'), call = C.th_storage_fill },
})

declare.storageMethod('copy', {
  doc = 'Converts the elements of a storage of the same size.',
  lenient = true,
  { self, p.oneOf('source', 'any Storage', types.storages), call = C.th_storage_copy },
})

local byteClasses = { types.all.Byte.storageClass, types.all.Char.storageClass }
local bytes =
  p.oneOf('s', 'ByteStorage|CharStorage', { [byteClasses[1]] = true, [byteClasses[2]] = true })

declare.into(byteClasses, 'string', 'Storage:string', {
  doc = 'For Byte and Char: the elements as a string, or resizes to a string and copies it in.',
  lenient = true,
  {
    bytes,
    run = function(storage)
      local size = C.th_storage_size(storage)
      check.that(size < 2 ^ 31 - 256, 'Storage:string', 's', 'a size that a string can have', size)
      return size > 0 and ffi.string(C.th_storage_data(storage), size) or ''
    end,
  },
  {
    bytes,
    p.string('text'),
    run = function(storage, text)
      errors.check('Storage:string', C.th_storage_resize, storage, #text)
      ffi.copy(C.th_storage_data(storage), text, #text)
      return storage
    end,
  },
})

---@param name string
---@param storage any
---@param key any
---@return number? position Nil if the key is a field name.
local function positionIn(name, storage, key)
  return types.ofStorage(storage) and elements.toNumber(key) and elements.position(name, key) or nil
end

types.each(function(element)
  local class = element.storageClass
  local name = class.__typename

  function class.new(...)
    return constructor.fill(element.storageHandle(), ...)
  end

  function class.__factory()
    return lists.newStorage(name, element, 0)
  end

  function class.__index__(storage, key)
    local position = positionIn(name, storage, key)
    return position and errors.number(name, C.th_storage_get, storage, position), position ~= nil
  end

  function class.__newindex__(storage, key, value)
    local position = positionIn(name, storage, key)
    if position then
      if fence then
        fence[0] = 0
      end
      errors.check(name, C.th_storage_set, storage, position, elements.number(name, 'value', value))
    end
    return position ~= nil
  end
end)
