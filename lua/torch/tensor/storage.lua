---The storage classes.
local C = require('torch.binding.library')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local elements = require('torch.tensor.elements')
local door = require('torch.binding.door')
local ffi = require('ffi')
local lists = require('torch.binding.lists')
local types = require('torch.binding.types')

declare.topic('Storages')

local NAME = 'torch.Storage'
local NEW = 'inout s: Storage, [allocator: Allocator], '

---@param storage torch.Storage
---@param source userdata?
---@param size number
---@return integer status
local function allocate(storage, source, size)
  local element = types.of(storage)
  return C.th_storage_new(storage, element.id, C.th_current_device(element.device), size, source)
end

local constructor = {}
declare.into({ constructor }, NAME, {
  doc = 'Each of `torch.ByteStorage` to `torch.DoubleStorage`, or its `new`. A storage is empty, '
    .. 'uninitialised, a copy of a list, a window that follows another storage, a mapped file (whole '
    .. 'if `size` is 0; `shared` writes to it, and creates or extends it) or foreign memory. `s[i]` '
    .. 'reads and writes an element, and `#s` is the size.',
  lenient = true,
  skipsFirst = true,
  { NEW .. '[size: integer = 0]', call = allocate },
  {
    NEW .. 'values: table',
    run = function(storage, source, values)
      door.call(NAME, allocate, storage, source, #values)
      elements.fill(NAME, elements.vectorOver(NAME, storage), values, true)
      return storage
    end,
  },
  {
    NEW .. 'parent: Storage, [offset: integer = 1], [size: integer]',
    call = function(storage, _, parent, offset, size)
      size = size or C.th_storage_size(parent) - math.floor(offset) + 1
      return C.th_storage_window(storage, parent, offset, size)
    end,
  },
  {
    NEW
      .. 'path: path, [shared: boolean = false], [size: integer = 0], [sharedMemory: boolean = false]',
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
    NEW .. 'size: integer, address: integer',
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

local sizeOf = { 's: Storage', run = C.th_storage_size, query = true }
declare.storageMethod('size', { doc = 'The number of elements.', lenient = true, sizeOf })
declare.storageMethod(
  '__len__',
  { doc = '`#s` is the number of elements.', lenient = true, sizeOf }
)

declare.storageMethod('resize', {
  doc = 'Changes the size, and keeps the leading elements.',
  lenient = true,
  { 'inout s: Storage, size: integer', call = C.th_storage_resize },
})

declare.storageMethod('fill', {
  doc = 'Sets every element.',
  lenient = true,
  { 'inout s: Storage, value: number', call = C.th_storage_fill },
})

declare.storageMethod('copy', {
  doc = 'Converts the elements of a storage of the same size.',
  lenient = true,
  { 'inout s: Storage, source: AnyStorage', call = C.th_storage_copy },
})

local byteClasses = { types.all.Byte.storageClass, types.all.Char.storageClass }

declare.into(byteClasses, 'Storage:string', {
  doc = 'For Byte and Char: the elements as a string, or resizes to a string and copies it in.',
  lenient = true,
  {
    's: ByteStorage|CharStorage',
    run = function(storage)
      local size = C.th_storage_size(storage)
      check.that(size < 2 ^ 31 - 256, 'Storage:string', 's', 'a size that a string can have', size)
      return size > 0 and ffi.string(C.th_storage_data(storage), size) or ''
    end,
  },
  {
    'inout s: ByteStorage|CharStorage, text: string',
    run = function(storage, text)
      door.call('Storage:string', C.th_storage_resize, storage, #text)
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
    return constructor.Storage(element.storageHandle(), ...)
  end

  function class.__factory()
    return lists.newStorage(name, element, 0)
  end

  function class.__index__(storage, key)
    local position = positionIn(name, storage, key)
    return position and door.number(name, C.th_storage_get, storage, position), position ~= nil
  end

  function class.__newindex__(storage, key, value)
    local position = positionIn(name, storage, key)
    if position then
      door.call(name, C.th_storage_set, storage, position, elements.number(name, 'value', value))
    end
    return position ~= nil
  end
end)
