---Raw pointers for FFI code, under the C type names that Torch7 declared.
local C = require('torch.binding.library')
local declare = require('torch.binding.declare')
local door = require('torch.binding.door')
local ffi = require('ffi')
local header = require('torch.header')
local types = require('torch.binding.types')

declare.topic('FFI')

-- Torch7's spellings, where the FFI takes them for other types than the library's own.
local SPELLINGS = { Char = 'char', Long = 'long' }

---@param element torch.ElementType
---@return string
local function cTypeOf(element)
  return SPELLINGS[element.base] or ffi.string(C.th_type_c_name(element.id))
end

---The public header's fields up to the reference count, in Torch7's spelling.
---@param fields string
---@param element torch.ElementType
---@return string
local function leadingFields(fields, element)
  local spelling = {
    void = cTypeOf(element),
    th_storage = ('TH%sStorage'):format(element.name),
    rank = 'nDimension',
    offset = 'storageOffset',
  }
  return fields:match('^.- refcount;'):gsub('[%w_]+', spelling) .. ' }'
end

local dataTypes, objectTypes = {}, {}
types.each(function(element)
  for _, kind in ipairs({ 'Storage', 'Tensor' }) do
    local name, class = 'TH' .. element.name .. kind, element[kind:lower() .. 'Class']
    local fields = leadingFields(header['th_' .. kind:lower()], element)
    ffi.cdef(('typedef struct %s %s %s;'):format(name, fields, name))
    dataTypes[class] = ffi.typeof(cTypeOf(element) .. ' *')
    objectTypes[class] = ffi.typeof(name .. ' *')
  end
end)

---@param name string
---@param doc string
---@param pointerTypes table<table, ffi.ctype*>
---@param ofTensor fun(x: torch.Tensor): ffi.cdata*
---@param ofStorage fun(s: torch.Storage): ffi.cdata*
local function declarePointer(name, doc, pointerTypes, ofTensor, ofStorage)
  local function overload(parameter, pointerOf)
    return {
      parameter .. ', [asNumber: boolean = false]',
      exposes = true,
      run = function(object, asNumber)
        local pointer, storage =
          pointerOf(object), types.ofStorage(object) and object or object:storage()
        if storage then
          C.th_storage_escape(storage)
        end
        if pointer == nil then
          return nil
        end
        return ffi.cast(asNumber and 'intptr_t' or pointerTypes[getmetatable(object)], pointer)
      end,
    }
  end
  local tensor, storage = overload('x: Tensor', ofTensor), overload('s: Storage', ofStorage)
  local nothing = { '', run = function() end }
  declare.both(name, { doc = doc, lenient = true, methods = { tensor }, tensor, storage, nothing })
  declare.storageMethod(name, { doc = doc, lenient = true, storage })
end

declarePointer(
  'data',
  'A typed pointer to the first element, or an `intptr_t`; nil if there is none. It is stale once the '
    .. 'storage is resized or collected.',
  dataTypes,
  function(x)
    door.call('torch.data', C.th_check_storage, x)
    return C.th_tensor_data(x)
  end,
  C.th_storage_data
)

declarePointer(
  'cdata',
  'A pointer such as `THFloatTensor *` (`size`, `stride`, `nDimension`, `storage`, `storageOffset`, '
    .. '`refcount`) or `THFloatStorage *` (`data`, `size`, `refcount`). The fields are for reading.',
  objectTypes,
  C.th_lua_object,
  C.th_lua_object
)
