---Public functions from their declarations. The function form, the method form, argument errors,
---what observers see and the reference all come from one declaration.
local dispatch = require('torch.binding.dispatch')
local door = require('torch.binding.door')
local errors = require('torch.binding.errors')
local signature = require('torch.binding.signature')
local torch = require('torch.public')
local types = require('torch.binding.types')

---A signature, and exactly one of the next five fields, which gets the values of its parameters.
---@class torch.Overload
---@field [1] string
---@field call? function A C function that returns a status. The written parameters are the results.
---@field formula? string The same, for an element-wise formula of lib/core.
---@field number? function A C function that returns the result, or NaN and leaves a status.
---@field truth? function The same, for a result that is true unless zero.
---@field run? function Returns the results.
---@field with? any[] Constants that follow the parameters.
---@field view? boolean It changes what its result shows, and writes no element.
---@field gradient? table<string, function|false>|function|false A rule for each parameter or one for all, or false if the results are constants.
---@field [string] any Observers may read further fields.

---An overload as observers see it.
---@class torch.Operation: torch.Overload
---@field name string Such as "torch.add" or "Tensor:add".
---@field parameters torch.Signature
---@field perform function Runs it unobserved, on a value for each parameter.
---@field blames? boolean The first parameter is `caller`, which errors name.

---@class torch.Declaration: torch.Manner
---@field [integer] torch.Overload Tried in order.
---@field doc? string Without it, the function is internal, and is not in the reference.
---@field inPlace? boolean The method writes to self.
---@field methods? torch.Overload[] The method's overloads, where they are not the function's.
---@field isFunction? boolean Set for those that `torch` has.
---@field skipsFirst? boolean The first argument is supplied by the package, and is not shown.

---What is known of one name: its declaration, or else its text for the reference.
---@class torch.Listing
---@field name string
---@field topic string
---@field declaration? torch.Declaration
---@field holders? table[] Those that have the function, under `key`.
---@field key? string
---@field stub? function
---@field compiled? function
---@field doc? string
---@field signature? string

local declare = {
  ---@type torch.Listing[]
  listings = {},
  ---By what `torch.device` gives.
  ---@type table<any, torch.Place>
  devices = {},
}

local topic = ''

---Names the section of the reference that the next declarations belong to.
---@param title string
function declare.topic(title)
  topic = title
end

---Adds to the reference what has no declaration, such as a class of nn.
---@param name string
---@param doc string
---@param text string Its signature.
function declare.describe(name, doc, text)
  table.insert(declare.listings, { name = name, topic = topic, doc = doc, signature = text })
end

---The method of an in-place function needs its result, which is self, and may leave out what is `= self`.
---@param text string
---@return string
local function inPlaceForm(text)
  return (text:gsub('^%[(out .-)%]', '%1'):gsub(', ([%w_]+: %w+ = self)', ', [%1]'))
end

---@param name string A colon in it asks for the method.
---@param declaration torch.Declaration
---@return torch.Operation[]
function declare.operationsOf(name, declaration)
  local isMethod, operations = name:find(':') ~= nil, {}
  for i, overload in ipairs(isMethod and declaration.methods or declaration) do
    local operation = setmetatable({ name = name }, { __index = overload }) --[[@as torch.Operation]]
    local isInPlace = isMethod and declaration.inPlace and not declaration.methods
    operation.parameters = signature.parse(isInPlace and inPlaceForm(overload[1]) or overload[1])
    operation.blames = overload[1]:find('^caller: ') ~= nil
    function operation.perform(...)
      operation.perform = dispatch.performer(operation)
      return operation.perform(...)
    end
    operations[i] = operation
  end
  return operations
end

---Numeric strings count as numbers, and a last type name or device, or both in that order, choose
---the result's.
---@param arguments any[]
---@param count integer
---@param first? torch.Parameter
---@return any[]? reread, integer count
local function reread(arguments, count, first)
  local reading, changed = {}, false
  for i = 1, count do
    reading[i] = type(arguments[i]) == 'string' and tonumber(arguments[i]) or arguments[i]
    changed = changed or type(reading[i]) ~= type(arguments[i])
  end
  local device = declare.devices[arguments[count]]
  local last = device and count - 1 or count
  local named, isMade =
    types.named(arguments[last]), first and first.mode == 'out' and first.optional
  if (named or device) and isMade and not types.ofTensor(arguments[1]) then
    local element = named or types.default
    local result = device and device.newTensor(element) or element.newTensor()
    last = named and last - 1 or last
    return { result, unpack(reading, 1, last) }, last + 1
  end
  return changed and reading or nil, count
end

---Raises for the first argument that does not fit its position.
---@param operation torch.Operation
---@param arguments any[]
local function refuseByPosition(operation, arguments)
  local name, at, lead = operation.blames and arguments[1] or operation.name, 0, nil
  for _, parameter in ipairs(operation.parameters) do
    at = signature.isHidden(parameter) and at or at + 1
    local value = arguments[at]
    if not signature.isHidden(parameter) and (value ~= nil or not parameter.optional) then
      signature.accept(name, parameter, value)
      lead = lead or parameter.kind.typed and types.of(value)
      if parameter.kind.typed and types.of(value) ~= lead then
        local wanted, given = lead.name .. parameter.text, types.describe(value)
        errors.raise(name, '%s: expected a %s, got %s', parameter.name, wanted, given)
      end
    end
  end
end

---@param operations torch.Operation[]
---@param declaration torch.Declaration
---@param arguments any[]
---@param count integer
local function refuse(operations, declaration, arguments, count)
  if declaration.positional then
    refuseByPosition(operations[1], arguments)
  end
  local given, expected = {}, {}
  for i = declaration.skipsFirst and 2 or 1, math.min(count, 12) do
    given[#given + 1] = types.describe(arguments[i])
  end
  for i, operation in ipairs(operations) do
    local omitted = declaration.skipsFirst and operation.parameters[1] or nil
    expected[i] = ('\n  (%s)'):format(signature.show(operation.parameters, omitted))
  end
  errors.raise(
    operations[1].name,
    'got the arguments (%s), expected%s%s',
    table.concat(given, ', '),
    #expected > 1 and ' one of' or '',
    table.concat(expected)
  )
end

---@param operations torch.Operation[]
---@param declaration torch.Declaration
---@param traced? boolean
---@return function
local function compile(operations, declaration, traced)
  local positional = declaration.positional
  local compiled, forTraced ---@type function, function
  local manner =
    { lenient = declaration.lenient or positional, positional = positional, traced = traced }
  compiled = dispatch.compile(operations, manner, function(padded, ...)
    local arguments, count = table.pack(...), select('#', ...)
    while padded and count > 0 and arguments[count] == nil do
      count = count - 1
    end
    for i = 1, traced and 0 or count do
      if door.cells[arguments[i]] then
        forTraced = forTraced or compile(operations, declaration, true)
        return forTraced(unpack(arguments, 1, count))
      end
    end
    local reading, length = reread(arguments, count, operations[1].parameters[1])
    if reading then
      return compiled(unpack(reading, 1, length))
    end
    refuse(operations, declaration, arguments, count)
  end)
  return compiled
end

---Compiles a listed function, and puts it wherever its stub still stands.
---@param listing torch.Listing
---@return function
local function complete(listing)
  local declaration, key = assert(listing.declaration), listing.key
  listing.compiled = compile(declare.operationsOf(listing.name, declaration), declaration)
  for _, holder in ipairs(listing.holders) do
    if rawget(holder, key) == listing.stub then
      rawset(holder, key, listing.compiled)
    end
  end
  return listing.compiled
end

---Puts a function in each holder, under the last part of its name. It is compiled at its first call.
---@param holders table[]
---@param name string
---@param declaration torch.Declaration
---@param key? string Another key.
function declare.into(holders, name, declaration, key)
  key = key or name:match('[%w_]+$')
  local listing =
    { name = name, topic = topic, declaration = declaration, holders = holders, key = key }
  -- Every collection visits each upvalue of each stub, so a stub has only one of its own.
  function listing.stub(...)
    return (listing.compiled or complete(listing))(...)
  end
  for _, holder in ipairs(holders) do
    rawset(holder, key, listing.stub)
  end
  declare.listings[#declare.listings + 1] = listing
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
local inTorch = { torch }

---torch.NAME
---@param name string
---@param declaration torch.Declaration
function declare.func(name, declaration)
  declaration.isFunction = true
  declare.into(inTorch, 'torch.' .. name, declaration, name)
end

---Tensor:NAME
---@param name string
---@param declaration torch.Declaration
function declare.method(name, declaration)
  declare.into(tensorClasses, 'Tensor:' .. name, declaration, name)
end

---Storage:NAME
---@param name string
---@param declaration torch.Declaration
function declare.storageMethod(name, declaration)
  declare.into(storageClasses, 'Storage:' .. name, declaration, name)
end

---torch.NAME and Tensor:NAME
---@param name string
---@param declaration torch.Declaration
function declare.both(name, declaration)
  declare.func(name, declaration)
  declare.method(name, declaration)
end

---A function that is not in the reference, and that takes its arguments strictly by position.
---@param holder table
---@param key string
---@param name string For errors and observers.
---@param overload torch.Overload
function declare.internal(holder, key, name, overload)
  declare.into({ holder }, name, { positional = true, overload }, key)
end

return declare
