---The registry of classes, and the metamethods that they all share.
local errors = require('torch.binding.errors')
local ffi = require('ffi')
local scopes = require('torch.binding.scopes')

---@alias torch.Class table<string, any> The metatable of its instances. Its own is its parent.

local classes = {
  ---@type table<string, torch.Class>
  byName = {},
  ---@type table<any, string>
  names = errors.classNames,
  ---Class names by the text of an FFI type.
  ---@type table<string, string>
  foreign = {},
  ---The classes of our other packages, as against those of scripts.
  ---@type table<any, true>
  builtIn = {},
}

local names = classes.names
local metatableOf = debug.getmetatable

---@param value any
---@return string?
function classes.nameOf(value)
  if type(value) == 'cdata' then
    return classes.foreign[tostring(ffi.typeof(value))]
  end
  return names[metatableOf(value)]
end

---A trace may hold only a few tail calls, and a few levels of recursion. So this makes no tail call,
---and takes two classes at a time.
---@param class torch.Class
---@param key any
---@return any
local function lookUp(class, key)
  local value, parent = rawget(class, key), metatableOf(class)
  if value == nil and names[parent] then
    class, value, parent = parent, rawget(parent, key), metatableOf(parent)
  end
  if value ~= nil then
    return value
  elseif names[parent] then
    return (lookUp(parent, key))
  end
  return class[key]
end

---@param value any
---@param name string
---@return function?
local function handlerOf(value, name)
  local class = metatableOf(value)
  return names[class] and lookUp(class, name) or nil
end

-- A class is also the metatable of its subclasses, which the hooks must not take for instances.
local metamethods = {}
classes.metamethods = metamethods

function metamethods.__index(self, key)
  local class = metatableOf(self)
  if not class then
    return nil
  end
  if scopes.open > 0 and type(self) == 'table' and not names[self] then
    scopes.use(self)
  end
  local hook = not names[self] and lookUp(class, '__index__')
  if hook then
    local value, found = hook(self, key)
    if found then
      return value
    end
  end
  return (lookUp(class, key))
end

function metamethods.__newindex(self, key, value)
  local hook = not names[self] and handlerOf(self, '__newindex__')
  if hook and hook(self, key, value) then
    return
  end
  if type(self) ~= 'table' then
    errors.raise(classes.nameOf(self) or 'torch', 'cannot set the field %s', tostring(key))
  end
  rawset(self, key, value)
end

function metamethods.__tostring(self)
  local handler = handlerOf(self, '__tostring__')
  return handler and handler(self) or classes.nameOf(self)
end

function metamethods.__eq(a, b)
  local handler = handlerOf(a, '__eq__') or handlerOf(b, '__eq__') or rawequal
  return handler(a, b)
end

---@param name string
---@param a any
---@param b any
---@return function
local function operator(name, a, b)
  local handler = handlerOf(a, name) or handlerOf(b, name)
  if not handler then
    errors.raise(classes.nameOf(a) or classes.nameOf(b) or 'torch', 'has no operator %s', name)
  end
  return handler --[[@as function]]
end

for _, event in ipairs({ 'add', 'sub', 'mul', 'div', 'mod', 'pow', 'concat', 'lt', 'le' }) do
  local name = ('__%s__'):format(event)
  metamethods['__' .. event] = function(a, b)
    local class = metatableOf(a)
    return (names[class] and rawget(class, name) or operator(name, a, b))(a, b)
  end
end

function metamethods.__unm(self)
  return operator('__unm__', self)(self)
end

function metamethods.__len(self)
  return operator('__len__', self)(self)
end

function metamethods.__call(self, ...)
  return operator('__call__', self)(self, ...)
end

---@param name string
---@param class table
function classes.register(name, class)
  classes.byName[name] = class
  names[class] = name
end

---Makes a class, and puts its constructor into `module` under the last part of the name. A class
---of that name is emptied and reused, so that its instances and subclasses get the new methods.
---@param name string
---@param parent torch.Class?
---@param module table
---@param new? function
---@param factory? function Makes an instance for a file to fill.
---@return torch.Class
function classes.define(name, parent, module, new, factory)
  local class = setmetatable(classes.byName[name] or {}, nil)
  for key in next, class do
    class[key] = nil
  end
  class.__typename, class.__version, class.__factory, class.new = name, 1, factory, new
  for event, metamethod in pairs(metamethods) do
    class[event] = metamethod
  end
  class.__constructor = setmetatable({}, {
    __index = class,
    __newindex = class,
    __metatable = class,
    __call = function(_, ...)
      local construct = new or rawget(class, 'new')
      if not construct then
        errors.raise(name, 'has no constructor')
      end
      return construct(...)
    end,
  })
  classes.register(name, setmetatable(class, parent))
  module[name:match('[^.]*$')] = class.__constructor
  return class
end

return classes
