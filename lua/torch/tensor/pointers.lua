---Raw pointers for FFI code, under the C type names that Torch7 declared.
local C = require('torch.binding.library')
local declare = require('torch.binding.declare')
local errors = require('torch.binding.errors')
local ffi = require('ffi')
local header = require('torch.header')
local p = require('torch.binding.parameters')
local types = require('torch.binding.types')

declare.topic('FFI')

local C_TYPES = {
  Byte = 'unsigned char',
  Char = 'char',
  Short = 'short',
  Int = 'int',
  Long = 'long',
  Half = 'uint16_t',
  Float = 'float',
  Double = 'double',
}

---The public header's fields up to the reference count, in Torch7's spelling.
---@param fields string
---@param element torch.ElementType
---@return string
local function leadingFields(fields, element)
  local spelling = {
    void = C_TYPES[element.base],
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
    dataTypes[class] = ffi.typeof(C_TYPES[element.base] .. ' *')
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
      parameter,
      p.boolean('asNumber', false),
      run = function(object, asNumber)
        local pointer = pointerOf(object)
        if pointer == nil then
          return nil
        end
        return ffi.cast(asNumber and 'intptr_t' or pointerTypes[getmetatable(object)], pointer)
      end,
    }
  end
  local tensor, storage = overload(p.tensor('x'), ofTensor), overload(p.storage('s'), ofStorage)
  local nothing = { run = function() end }
  declare.both(name, { doc = doc, lenient = true, methods = { tensor }, tensor, storage, nothing })
  declare.storageMethod(name, { doc = doc, lenient = true, storage })
end

declarePointer(
  'data',
  'A typed pointer to the first element, or an `intptr_t`; nil if there is none. It is stale once the '
    .. 'storage is resized or collected.',
  dataTypes,
  function(x)
    errors.check('torch.data', C.th_check_storage, x)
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
