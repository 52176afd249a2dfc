---The identity of objects, and handing them between Lua states.
local C = require('torch.binding.library')
local check = require('torch.check')
local classes = require('torch.binding.classes')
local declare = require('torch.binding.declare')
local ffi = require('ffi')
local types = require('torch.binding.types')

local objects = {}

declare.topic('Classes')

---@param value any
---@return boolean
local function isHandle(value)
  return type(value) == 'userdata' and types.handles[debug.getmetatable(value)] ~= nil
end

---Several userdata may hold one tensor or storage, and then have one address.
---@param value any
---@return number? address Nil for a value that has no identity.
function objects.address(value)
  if isHandle(value) or type(value) == 'cdata' then
    local pointer = isHandle(value) and C.th_lua_object(value) or value
    return tonumber(ffi.cast('intptr_t', pointer))
  elseif value ~= nil and type(value) ~= 'number' and type(value) ~= 'boolean' then
    return tonumber(('%p'):format(value))
  end
end

---@param a any
---@param b any
---@return boolean
local function same(a, b)
  return rawequal(a, b)
    or (isHandle(a) and isHandle(b) and objects.address(a) == objects.address(b))
end

types.each(function(element)
  for _, class in ipairs({ element.tensorClass, element.storageClass }) do
    class.__eq__ = same
    class.retain, class.free = types.handles[class].retain, types.handles[class].free
  end
end)

for _, kind in ipairs({ 'Tensor', 'Storage' }) do
  local retain, free = kind .. ':retain', kind .. ':free'
  declare.describe(retain, 'Adds a reference, for `torch.pushudata` to take over.', retain .. '()')
  local doc = 'Undoes a `retain`. If there was none, it lets go of the elements at once.'
  declare.describe(free, doc, free .. '()')
end

declare.func('pointer', {
  doc = 'A number that identifies an object. It is the same for every userdata of one storage.',
  lenient = true,
  {
    'object: any',
    run = function(object)
      local address = objects.address(object)
      check.that(address, 'torch.pointer', 'object', 'a value with an identity', object)
      return address
    end,
  },
})

declare.func('isequal', {
  doc = 'Whether two values are one object.',
  lenient = true,
  { 'a: any, b: any', run = same },
})

declare.func('pushudata', {
  doc = 'A userdata of the named class that takes over one reference: that of an earlier `x:retain()`, '
    .. 'given as `torch.pointer(x)`, or any given as an FFI pointer. `x:free()` undoes a `retain`, '
    .. 'and otherwise empties `x`.',
  {
    'pointer: any, name: string',
    run = function(pointer, name)
      local class = classes.byName[name]
      local known = types.tensors[class] or types.storages[class] or class == types.allocatorClass
      check.that(known, 'torch.pushudata', 'name', 'a tensor, storage or allocator class', name)
      local raw = type(pointer) == 'cdata'
      local address = raw and objects.address(pointer) or pointer
      local object = type(address) == 'number' and types.handles[class].adopt(address, raw)
      check.that(object, 'torch.pushudata', 'pointer', 'that of a retained ' .. name, pointer)
      return object
    end,
  },
})

declare.func('setenv', {
  doc = 'Attaches a table to a userdata, or sets the environment of a function.',
  lenient = true,
  {
    'object: userdata|function, environment: table',
    run = function(object, environment)
      debug.setfenv(object, environment)
    end,
  },
})

declare.func('getenv', {
  doc = 'The table that `torch.setenv` attached.',
  lenient = true,
  { 'object: userdata|function', run = debug.getfenv },
})

return objects
