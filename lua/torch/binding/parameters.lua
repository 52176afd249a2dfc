---The words in which signatures are written.
local types = require('torch.binding.types')

---@class torch.Parameter
---@field name string
---@field text string The type, as the reference shows it.
---@field test string Lua source, in which $k is the argument's class or Lua type, $a the argument and $c the constant.
---@field constant? any
---@field typed? 'tensor'|'storage' It has the element type of the call.
---@field optional? boolean
---@field default? any
---@field creates? string|true The type to make, on the call's device, if it is left out; true for the call's.
---@field returned? boolean
---@field hidden? boolean It is never given.
---@field isOperand? boolean In a method whose self is the result, it defaults to self.
---@field yes? string For a choice that reaches C as a flag, the one that is true.
---@field isInteger? boolean
---@field isList? boolean It takes the remaining arguments, and is passed on as a count and an array.

local parameters = {}

---@param parameter torch.Parameter
---@param changes table
---@return torch.Parameter
local function with(parameter, changes)
  for key, value in pairs(parameter) do
    if changes[key] == nil then
      changes[key] = value
    end
  end
  return changes
end
parameters.with = with

---@param parameter torch.Parameter
---@param default? any
---@return torch.Parameter
function parameters.optional(parameter, default)
  return with(parameter, { optional = true, default = default })
end

---An instance of one class.
---@param name string
---@param class torch.Class
---@return torch.Parameter
function parameters.instance(name, class)
  return {
    name = name,
    text = class.__typename:match('[^.]*$'),
    test = '$k == $c',
    constant = class,
  }
end

---An instance of any class that is a key of `set`.
---@param name string
---@param text string
---@param set table
---@return torch.Parameter
function parameters.oneOf(name, text, set)
  return { name = name, text = text, test = '$c[$k]', constant = set }
end

---A tensor of the call's element type, or of the one named.
---@param name string
---@param typeName? string
---@return torch.Parameter
function parameters.tensor(name, typeName)
  if typeName then
    return parameters.oneOf(name, typeName .. 'Tensor', types.classesOf[typeName])
  end
  return with(parameters.oneOf(name, 'Tensor', types.tensors), { typed = 'tensor' })
end

---Indices or a mask. A GPU also takes them as floats.
---@param name string
---@param typeName string
---@return torch.Parameter
function parameters.selector(name, typeName)
  local classes = {}
  types.each(function(element)
    classes[element.tensorClass] = element.base == typeName
      or element.isRemote and element.base == 'Float'
  end)
  return parameters.oneOf(name, typeName .. 'Tensor', classes)
end

---A storage of the call's element type, or of the one named.
---@param name string
---@param typeName? string
---@return torch.Parameter
function parameters.storage(name, typeName)
  if typeName then
    return parameters.instance(name, types.all[typeName].storageClass)
  end
  return with(parameters.oneOf(name, 'Storage', types.storages), { typed = 'storage' })
end

---@param name string
---@return torch.Parameter
function parameters.anyTensor(name)
  return parameters.oneOf(name, 'any Tensor', types.tensors)
end

---A tensor that is written and returned.
---@param name? string
---@param typeName? string
---@return torch.Parameter
function parameters.target(name, typeName)
  return with(parameters.tensor(name or 'x', typeName), { returned = true })
end

---The same, but made if it is left out.
---@param name? string
---@param typeName? string
---@return torch.Parameter
function parameters.result(name, typeName)
  local creates = typeName or true
  return with(parameters.target(name or 'result', typeName), { optional = true, creates = creates })
end

---A result that is always made.
---@param typeName? string
---@return torch.Parameter
function parameters.fresh(typeName)
  return with(parameters.result(nil, typeName), { hidden = true })
end

---The first operand of an operation whose method works in place.
---@param name string
---@return torch.Parameter
function parameters.operand(name)
  return with(parameters.tensor(name), { isOperand = true })
end

---@param text string
---@param test string
---@param extras? table
---@return fun(name: string, default?: any): torch.Parameter
local function plain(text, test, extras)
  return function(name, default)
    local parameter = { name = name, text = text, test = test }
    return with(extras or {}, with(parameter, { optional = default ~= nil, default = default }))
  end
end

parameters.number = plain('number', "$k == 'number'")
---Fractions are cut. NaN, and what 64 bits cannot hold, is refused.
parameters.integer =
  plain('integer', "$k == 'number' and $a > -2 ^ 63 and $a < 2 ^ 63", { isInteger = true })
parameters.boolean = plain('boolean', "$k == 'boolean'")
parameters.string = plain('string', "$k == 'string'")
---A file name or command. C would stop at a zero byte, and use another.
parameters.path = plain('path', "$k == 'string' and not $a:find('%z')")
parameters.table = plain('table', "$k == 'table'")
parameters.callback = plain('function', "$k == 'function'")
parameters.value = plain('any', 'true')

---One of some strings, by default the first.
---@param name string
---@param ... string
---@return torch.Parameter
function parameters.choice(name, ...)
  local set = {}
  for _, choice in ipairs({ ... }) do
    set[choice] = true
  end
  local text = ("'%s'"):format(table.concat({ ... }, "'|'"))
  return parameters.optional({ name = name, text = text, test = '$c[$a]', constant = set }, (...))
end

---A LongStorage, or any count of numbers. It comes last.
---@param name string
---@return torch.Parameter
function parameters.sizes(name)
  return { name = name, text = 'LongStorage|integer...', test = 'true', isList = true }
end

return parameters
