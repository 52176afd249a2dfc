---The kinds of value that a signature can ask for.
local classes = require('torch.binding.classes')
local types = require('torch.binding.types')

---@class torch.Kind
---@field words string How an error describes it, such as "a number".
---@field test string Lua source. $a is the argument, $k its class if it is a userdata and otherwise its Lua type, and $c the constant.
---@field constant? any
---@field typed? 'tensor'|'storage' All such arguments of one call have one element type.
---@field base? string The element type of a result that is made for it.
---@field default? any For an optional parameter that names none.
---@field isInteger? boolean A fraction is truncated.
---@field isList? boolean It takes the remaining arguments, and is passed on as a count and a C array.

---@param words string
---@param least string Source for the lower bound.
---@return torch.Kind
local function integer(words, least)
  local test = ("$k == 'number' and $a %s and $a < 2 ^ 63"):format(least)
  return { words = words, test = test, isInteger = true }
end

---@param words string
---@param set table<any, any> By class.
---@return torch.Kind
local function oneOf(words, set)
  return { words = words, test = '$c[$k]', constant = set }
end

---GPU types also take floats as indices and masks.
---@param base string
---@return torch.Kind
local function selector(base)
  local set = {}
  types.each(function(element)
    set[element.tensorClass] = element.base == base or element.isGpu and element.base == 'Float'
  end)
  return oneOf(('a %sTensor'):format(base), set)
end

---@type table<string, torch.Kind>
local kinds = {
  any = { words = 'a value', test = 'true' },
  flag = { words = 'true or false', test = 'true' },
  integer = integer('a whole number', '> -2 ^ 63'),
  whole = integer('a whole number of 0 or more', '>= 0'),
  count = integer('a whole number of 1 or more', '>= 1'),
  -- C would stop at a zero byte, and use another file or command.
  path = { words = 'a string with no zero byte', test = "$k == 'string' and not $a:find('%z')" },
  userdata = { words = 'a userdata', test = "type($a) == 'userdata'" },
  ['integer...'] = { words = 'whole numbers', test = 'true', isList = true },
  AnyTensor = oneOf('a tensor', types.tensors),
  AnyStorage = oneOf('a storage', types.storages),
  Tensor = oneOf('a tensor', types.tensors),
  Storage = oneOf('a storage', types.storages),
  Indices = selector('Long'),
  Mask = selector('Byte'),
}
kinds.Tensor.typed, kinds.Storage.typed = 'tensor', 'storage'
kinds['LongStorage|integer...'] = kinds['integer...']

for _, name in ipairs({ 'boolean', 'number', 'string', 'table', 'function', 'cdata' }) do
  kinds[name] = { words = 'a ' .. name, test = ("$k == '%s'"):format(name) }
end

for _, element in ipairs(types.all) do
  local name = element.name .. 'Tensor'
  kinds[name] = oneOf('a ' .. name, types.classesOf[element.name])
  kinds[name].base = element.name
end

---@param class torch.Class
---@return torch.Kind
local function instanceOf(class)
  local words = 'a ' .. class.__typename:gsub('^torch%.', '')
  if types.handles[class] then
    return { words = words, test = '$k == $c', constant = class }
  end
  local function descends(value)
    local own = type(value) == 'table' and getmetatable(value)
    while classes.names[own] and not rawequal(own, class) do
      own = getmetatable(own)
    end
    return rawequal(own, class)
  end
  return { words = words, test = '$c($a)', constant = descends }
end

---@param text string Alternatives such as `number|Tensor` or `'U'|'L'`.
---@return torch.Kind
local function union(text)
  local tests, words, constants = {}, {}, {}
  for name in text:gmatch('[^|]+') do
    local i = #tests + 1
    local kind = name:find("^'") and { words = name, test = '$a == ' .. name } or kinds[name]
    tests[i], words[i] = kind.test:gsub('%$c', ('$c[%d]'):format(i)), kind.words
    constants[i] = kind.constant
  end
  local test = ('(%s)'):format(table.concat(tests, ' or '))
  return { words = table.concat(words, ' or '), test = test, constant = constants }
end

-- The name of a class is a kind too. Those of torch go without their prefix.
return setmetatable(kinds, {
  __index = function(_, name)
    local class = classes.byName[name] or classes.byName['torch.' .. name]
    assert(class or name:find("[|']"), 'a signature names the unknown kind ' .. name)
    kinds[name] = class and instanceOf(class) or union(name)
    return kinds[name]
  end,
})
