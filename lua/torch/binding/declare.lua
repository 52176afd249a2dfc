---Public functions from their signatures. The function form, the method form, argument errors and
---the reference all come from one declaration.
local dispatch = require('torch.binding.dispatch')
local errors = require('torch.binding.errors')
local parameters = require('torch.binding.parameters')
local torch = require('torch.public')
local types = require('torch.binding.types')

---@class torch.Declaration
---@field [integer] torch.Overload Tried in order.
---@field doc string
---@field selfIsResult? boolean The method writes to self, which is also the operand if none is given.
---@field methods? torch.Overload[] The method's overloads, where they are not the function's.
---@field lenient? boolean As in a plain Lua function, extra arguments are ignored and nil means the default.
---@field isFunction? boolean Set for those that `torch` has.
---@field skipsFirst? boolean The first argument is supplied by the package, and is not shown.

---@class torch.Entry What the reference says about one public function.
---@field name string
---@field topic string
---@field doc string
---@field signatures string[]
---@field value? function The function, if it was declared here.

local declare = {
  ---@type (fun(): torch.Entry)[]
  entries = {},
  ---While torch.fuse traces, it is offered the calls that fit no overload.
  ---@type (fun(name: string, ...: any): function?)?
  interceptor = nil,
  ---By what `torch.device` gives.
  ---@type table<any, torch.Place>
  devices = {},
}

local topic = ''

---@type table<string, torch.Declaration>
local declarations = {}

---Names the section of the reference that the next declarations belong to.
---@param title string
function declare.topic(title)
  topic = title
end

---Adds to the reference what is not declared here, such as a class of nn.
---@param name string
---@param doc string
---@param signature string
function declare.describe(name, doc, signature)
  local section = topic
  declare.entries[#declare.entries + 1] = function()
    return { name = name, topic = section, doc = doc, signatures = { signature } }
  end
end

---@param name string
---@param overload torch.Overload
---@param implicit? torch.Parameter One to leave out.
---@return string
local function signatureOf(name, overload, implicit)
  local words = {}
  for _, parameter in ipairs(overload) do
    if not parameter.hidden and parameter ~= implicit then
      local word = ('%s: %s'):format(parameter.name, parameter.text)
      if parameter.default ~= nil and type(parameter.default) ~= 'userdata' then
        word = word .. ' = ' .. types.describe(parameter.default):gsub('"', "'")
      end
      words[#words + 1] = parameter.optional and '[' .. word .. ']' or word
    end
  end
  return ('%s(%s)'):format(name, table.concat(words, ', '))
end

---For the reference. A method that is just the function needs no signatures of its own.
---@param name string
---@param overloads torch.Overload[]
---@param declaration torch.Declaration
---@return string[]
local function signaturesOf(name, overloads, declaration)
  local signatures, isMethod = {}, name:find(':') ~= nil
  if isMethod and declaration.isFunction and overloads == declaration then
    return signatures
  end
  for _, overload in ipairs(overloads) do
    -- A method is shown without its self. Those on plain numbers have none.
    local self = overload[overload[1] and overload[1].hidden and 2 or 1]
    if not isMethod then
      signatures[#signatures + 1] =
        signatureOf(name, overload, declaration.skipsFirst and self or nil)
    elseif self.constant then
      signatures[#signatures + 1] = signatureOf(name, overload, not self.optional and self or nil)
    end
  end
  return signatures
end

---The slow path: numeric strings count as numbers, and a last type name or device, or both in
---that order, choose the result's.
---@param arguments any[]
---@param count integer
---@param overloads torch.Overload[]
---@return any[]? reread
local function reread(arguments, count, overloads)
  local reading, changed = {}, false
  for i = 1, count do
    reading[i] = type(arguments[i]) == 'string' and tonumber(arguments[i]) or arguments[i]
    changed = changed or type(reading[i]) ~= type(arguments[i])
  end
  local device = declare.devices[arguments[count]]
  local last = device and count - 1 or count
  local named, first = types.named(arguments[last]), overloads[1][1]
  if (named or device) and first and first.creates and not types.ofTensor(arguments[1]) then
    local element = named or types.default
    local result = device and device.newTensor(element) or element.newTensor()
    return { result, unpack(reading, 1, named and last - 1 or last) }
  end
  return changed and reading or nil
end

---@param name string
---@param overloads torch.Overload[]
---@param declaration torch.Declaration
---@return function
local function compile(name, overloads, declaration)
  local compiled
  compiled = dispatch.compile(name, overloads, declaration.lenient or false, function(padded, ...)
    local arguments, count = { ... }, select('#', ...)
    while padded and count > 0 and arguments[count] == nil do
      count = count - 1
    end
    local intercepted = declare.interceptor and declare.interceptor(name, ...)
    if intercepted then
      return intercepted(unpack(arguments, 1, count))
    end
    local reading = reread(arguments, count, overloads)
    if reading then
      return compiled(unpack(reading, 1, count))
    end
    local given, expected = {}, {}
    for i = declaration.skipsFirst and 2 or 1, math.min(count, 12) do
      given[#given + 1] = types.describe(arguments[i])
    end
    for i, overload in ipairs(overloads) do
      expected[i] = signatureOf('\n  ', overload, declaration.skipsFirst and overload[1] or nil)
    end
    errors.raise(
      name,
      'got the arguments (%s), expected%s%s',
      table.concat(given, ', '),
      #expected > 1 and ' one of' or '',
      table.concat(expected)
    )
  end)
  return compiled
end

---@param declaration torch.Declaration
---@return torch.Overload[]
local function methodOverloads(declaration)
  if declaration.methods or not declaration.selfIsResult then
    return declaration.methods or declaration
  end
  local overloads = {}
  for i, overload in ipairs(declaration) do
    overloads[i] = parameters.with(overload --[[@as any]], {})
    for j, parameter in ipairs(overload) do
      if parameter.isOperand or (j == 1 and parameter.creates) then
        overloads[i][j] = parameters.with(parameter, { optional = j > 1 })
      end
    end
  end
  return overloads
end

---@param name string A colon in it asks for the method.
---@param declaration torch.Declaration
---@return torch.Overload[]
local function overloadsOf(name, declaration)
  return name:find(':') and methodOverloads(declaration) or declaration
end

---A function like the declared one, from what `adapt` makes of each overload. Nil drops one.
---@param name string
---@param adapt fun(overload: torch.Overload): torch.Overload?
---@return function? adapted Nil if no overload is left.
function declare.adapt(name, adapt)
  local adapted, declaration = {}, declarations[name]
  for _, overload in ipairs(declaration and overloadsOf(name, declaration) or {}) do
    adapted[#adapted + 1] = adapt(overload)
  end
  return adapted[1] and compile(name, adapted, declaration)
end

---Puts a function under `key` in each holder. It is compiled at its first call.
---@param holders table[]
---@param key string
---@param name string
---@param declaration torch.Declaration
function declare.into(holders, key, name, declaration)
  declarations[name] = declaration
  local compiled
  local function stub(...)
    if not compiled then
      compiled = compile(name, overloadsOf(name, declaration), declaration)
      for _, holder in ipairs(holders) do
        rawset(holder, key, rawget(holder, key) == stub and compiled or rawget(holder, key))
      end
    end
    return compiled(...)
  end
  for _, holder in ipairs(holders) do
    rawset(holder, key, stub)
  end
  local section = topic
  declare.entries[#declare.entries + 1] = function()
    local signatures = signaturesOf(name, overloadsOf(name, declaration), declaration)
    return {
      name = name,
      topic = section,
      doc = declaration.doc,
      signatures = signatures,
      value = rawget(holders[1], key),
    }
  end
end

-- The first of each list is no class, and keeps the methods for those of other devices.
local tensorClasses, storageClasses = { {} }, { {} }
types.each(function(element)
  for holders, class in pairs({
    [tensorClasses] = element.tensorClass,
    [storageClasses] = element.storageClass,
  }) do
    holders[#holders + 1] = class
    for key, method in pairs(holders[1]) do
      rawset(class, key, method)
    end
  end
end)

---torch.NAME
---@param name string
---@param declaration torch.Declaration
function declare.func(name, declaration)
  declaration.isFunction = true
  declare.into({ torch }, name, 'torch.' .. name, declaration)
end

---Tensor:NAME
---@param name string
---@param declaration torch.Declaration
function declare.method(name, declaration)
  declare.into(tensorClasses, name, 'Tensor:' .. name, declaration)
end

---Storage:NAME
---@param name string
---@param declaration torch.Declaration
function declare.storageMethod(name, declaration)
  declare.into(storageClasses, name, 'Storage:' .. name, declaration)
end

---torch.NAME and Tensor:NAME
---@param name string
---@param declaration torch.Declaration
function declare.both(name, declaration)
  declare.func(name, declaration)
  declare.method(name, declaration)
end

return declare
