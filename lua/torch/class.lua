---torch.class, and the functions that ask about classes or reach them by name.
local check = require('torch.check')
local classes = require('torch.binding.classes')
local declare = require('torch.binding.declare')
local errors = require('torch.binding.errors')
local ffi = require('ffi')
local scopes = require('torch.binding.scopes')
local settings = require('torch.tools.settings')
local torch = require('torch.public')
local types = require('torch.binding.types')

declare.topic('Classes')

---@param caller string
---@param argument string
---@param name string
---@return torch.Class
local function classNamed(caller, argument, name)
  check.that(classes.byName[name], caller, argument, 'the name of a class', name)
  return classes.byName[name]
end

---The names of the classes that `torch.class` has made.
---@type table<string, true>
local ordinary = {}

---At the prompt, a script's class can be defined again.
---@param name string
---@param parent? torch.Class
---@return boolean
local function mayRedefine(name, parent)
  local class = classes.byName[name]
  while parent and not rawequal(parent, class) do
    parent = getmetatable(parent)
  end
  local isOurs = classes.builtIn[class] or name:find('^torch%.')
  return settings.redefinesClasses and ordinary[name] and not isOurs and not parent
end

---@param caller string
---@param name string
---@param parentName? string
---@param module? table
---@param new? function
---@param factory? function
---@return torch.Class, torch.Class?
local function define(caller, name, parentName, module, new, factory)
  local parent = parentName and classNamed(caller, 'parent', parentName)
  local isFree = not classes.byName[name] or mayRedefine(name, parent)
  check.that(isFree, caller, 'name', 'one that no class has yet', name)
  if not module then
    module = _G
    for part in name:gmatch('([^.]*)%.') do
      module = module[part]
      check.that(type(module) == 'table', caller, 'name', 'one in an existing namespace', name)
    end
  end
  return classes.define(name, parent, module, new, factory), parent
end

---@param name string
---@param parentName? string
---@param module? table
---@return torch.Class, torch.Class?
local function defineWithInit(name, parentName, module)
  local class, parent
  local function factory()
    local instance = setmetatable({}, class)
    scopes.use(instance)
    return instance
  end
  class, parent = define('torch.class', name, parentName, module, function(...)
    local instance = factory()
    local init = class.__init
    if init then
      init(instance, ...)
    end
    return instance
  end, factory)
  ordinary[name] = true
  return class, parent
end

declare.func('class', {
  doc = 'Defines a class, and returns it and its parent. The constructor goes into `module`, or the '
    .. 'namespace that the name spells, and calls `__init`. Operators are methods such as '
    .. '`__add__`, `__call__`, `__index__` and `__tostring__`.',
  lenient = true,
  {
    'name: string, [parent: string], [module: table]',
    run = defineWithInit,
  },
})

declare.func('newmetatable', {
  doc = 'Defines a class from its own constructor and factory, and returns it.',
  lenient = true,
  {
    'name: string, [parent: string], [constructor: function], [destructor: function], [factory: function], [module: table]',
    run = function(name, parent, constructor, destructor, factory, module)
      local class = define('torch.newmetatable', name, parent, module, constructor, factory)
      rawset(class, '__gc', destructor)
      return class
    end,
  },
})

declare.func('metatype', {
  doc = 'Gives a class name to a plain metatable, and to the values of an FFI type if one is named.',
  lenient = true,
  {
    'name: string, metatable: table, [ctype: string]',
    run = function(name, metatable, ctype)
      local known = classes.byName[name] or metatable
      local unique = rawequal(known, metatable) and (classes.names[metatable] or name) == name
      check.that(unique, 'torch.metatype', 'name', 'one name for one metatable', name)
      if ctype then
        classes.foreign[tostring(ffi.typeof(ctype))] = name
      end
      classes.register(name, metatable)
    end,
  },
})

for name, entry in pairs({
  getmetatable = { 'The class of that name, or nil.' },
  getconstructortable = { 'The constructor of the class of that name, or nil.', '__constructor' },
  factory = { 'The function that makes an instance without `__init`, or nil.', '__factory' },
}) do
  declare.func(name, {
    doc = entry[1],
    lenient = true,
    {
      'name: string',
      run = function(className)
        local class = classes.byName[className]
        if class and entry[2] then
          return rawget(class, entry[2])
        end
        return class
      end,
    },
  })
end

declare.func('setmetatable', {
  doc = 'Makes a table an instance of the class of that name, and returns it.',
  lenient = true,
  {
    'object: table, name: string',
    run = function(object, name)
      return setmetatable(object, classNamed('torch.setmetatable', 'name', name))
    end,
  },
})

---@param name string
---@param doc string
---@param answer fun(value: any): any
local function declareQuestion(name, doc, answer)
  declare.func(name, { doc = doc, lenient = true, { '[value: any]', run = answer, query = true } })
end

declareQuestion('typename', "The name of the value's class, or nil.", classes.nameOf)

declareQuestion('type', "The name of the value's class, or else its Lua type.", function(value)
  return classes.nameOf(value) or type(value)
end)

declareQuestion('version', "The `__version` of the value's own class, or nil.", function(value)
  local class = classes.byName[classes.nameOf(value)]
  return class and rawget(class, '__version')
end)

declareQuestion('isTensor', 'Whether the value is a tensor.', function(value)
  return types.ofTensor(value) ~= nil
end)

declareQuestion('isStorage', 'Whether the value is a storage.', function(value)
  return types.ofStorage(value) ~= nil
end)

---@param value any
---@param matches fun(name: string): boolean
---@return boolean
local function descendsFrom(value, matches)
  local class = classes.byName[classes.nameOf(value)]
  while classes.names[class] do
    if matches(classes.names[class]) then
      return true
    end
    class = getmetatable(class)
  end
  return false
end

declare.func('isTypeOf', {
  doc = "Whether the value's class or one of its parents has that name, matches that Lua pattern, "
    .. 'or has that constructor.',
  {
    'value: any, pattern: string',
    run = function(value, pattern)
      return descendsFrom(value, function(name)
        -- A plain name must match in full. What matched differs from it only if it is a pattern.
        local matched = name:match(pattern)
        return name == pattern or (matched ~= nil and matched ~= pattern)
      end)
    end,
  },
  {
    'value: any, constructor: table',
    run = function(value, constructor)
      return descendsFrom(value, function(name)
        return name == constructor.__typename
      end)
    end,
  },
})

declare.func('setdefaulttensortype', {
  doc = 'Chooses what `torch.Tensor` and `torch.Storage` are, and what functions without a tensor make.',
  lenient = true,
  {
    'name: string',
    run = function(name)
      local element = types.named(name)
      if not element then
        return errors.raise(
          'torch.setdefaulttensortype',
          'name: expected a tensor class, got %q',
          name
        )
      end
      types.default = element
      torch.Tensor = element.tensorClass.__constructor
      torch.Storage = element.storageClass.__constructor
    end,
  },
})

declare.func('getdefaulttensortype', {
  doc = 'The name of the default tensor class: `torch.DoubleTensor` at first.',
  lenient = true,
  {
    '',
    run = function()
      return types.default.tensorClass.__typename
    end,
  },
})
