---Turns operations into a Lua function that tests its arguments in straight lines. Walking them at
---run time would abort the JIT's traces.
local C = require('torch.binding.library')
local door = require('torch.binding.door')
local errors = require('torch.binding.errors')
local kinds = require('torch.binding.kinds')
local lists = require('torch.binding.lists')
local signature = require('torch.binding.signature')
local types = require('torch.binding.types')

---An operation with a choice of which optional parameters are given.
---@class torch.Variant
---@field operation torch.Operation
---@field positions table<integer, integer> The argument for each parameter that has one.
---@field count integer

---@class torch.Manner
---@field lenient? boolean Extra arguments are ignored, and nil asks for the default.
---@field positional? boolean Besides, no optional parameter is skipped.
---@field traced? boolean Traced numbers count as numbers.

-- This file runs once for each function, so compiling it would cost more than it saves.
jit.off(true, true)

local dispatch = {}

---In Torch7's order, which gives an argument to the earliest optional parameter that can take it.
---@param operation torch.Operation
---@param positional boolean?
---@param variants torch.Variant[]
local function addVariants(operation, positional, variants)
  local optionals = 0
  for _, parameter in ipairs(operation.parameters) do
    optionals = optionals + (parameter.optional and 1 or 0)
  end
  for choice = positional and 2 ^ optionals - 1 or 0, 2 ^ optionals - 1 do
    local variant, bits = { operation = operation, positions = {}, count = 0 }, choice
    for i, parameter in ipairs(operation.parameters) do
      local given = not signature.isHidden(parameter)
      if parameter.optional then
        given, bits = bits % 2 == 1, math.floor(bits / 2)
      end
      if given then
        variant.count = variant.count + 1
        variant.positions[i] = variant.count
      end
    end
    variants[#variants + 1] = variant
  end
end

---Source under construction. Values reach it as upvalues, never as text.
---@class torch.Source
---@field lines string[]
---@field constants any[]
---@field names table<any, string>
---@field manner torch.Manner
local Source = {}
Source.__index = Source

---@param manner torch.Manner
---@return torch.Source
local function newSource(manner)
  return setmetatable({ lines = {}, constants = {}, names = {}, manner = manner }, Source)
end

---@param format string
---@param ... any
function Source:add(format, ...)
  self.lines[#self.lines + 1] = format:format(...)
end

---@param value any
---@return string
function Source:constant(value)
  if value == nil or type(value) == 'boolean' or type(value) == 'number' and value % 1 == 0 then
    return tostring(value)
  elseif not self.names[value] then
    self.constants[#self.constants + 1] = value
    self.names[value] = 'c' .. #self.constants
  end
  return self.names[value]
end

---@return function
function Source:load()
  local locals = { 'type', 'metatableOf', 'select', 'door', 'fence' }
  for i = 1, #self.constants do
    locals[i + 5] = 'c' .. i
  end
  local text = ('local %s = ...\n'):format(table.concat(locals, ', '))
  local chunk = assert(loadstring(text .. table.concat(self.lines, '\n'), errors.GENERATED))
  return chunk(type, debug.getmetatable, select, door, door.fence, unpack(self.constants))
end

---@param parameter torch.Parameter
---@return boolean
local function isMadeIfAbsent(parameter)
  return parameter.mode == 'new' or parameter.mode == 'out' and parameter.optional or false
end

---@param variant torch.Variant
---@return string condition, string? element Source for the test, and for the operands' element type.
function Source:conditionOf(variant)
  local tests, element, lead = { 'true' }, nil, {}
  for i, parameter in ipairs(variant.operation.parameters) do
    local at, kind = variant.positions[i], parameter.kind
    if at then
      local test = kind.test:gsub('%$(%a)', function(word)
        return word == 'c' and self:constant(kind.constant) or word .. at
      end)
      local mayBeNil = parameter.optional
        and (self.manner.positional or self.manner.lenient and not kind.typed)
        and not isMadeIfAbsent(parameter)
      if lead[kind.typed] then
        test = ('k%d == k%d'):format(at, lead[kind.typed])
      elseif kind.typed and not mayBeNil then
        local own = ('%s[k%d]'):format(self:constant(kind.constant), at)
        test, element = element and own .. ' == ' .. element or test, element or own
        lead[kind.typed] = at
      end
      tests[#tests + 1] = mayBeNil and ('(a%d == nil or %s)'):format(at, test) or test
    end
  end
  return table.concat(tests, ' and '), element
end

---Names a local or a constant for each parameter.
---@param variant torch.Variant
---@param element? string
---@return string[] values
function Source:bind(variant, element)
  local operation, values = variant.operation, { self = 'a1' }
  for i, parameter in ipairs(operation.parameters) do
    local at, kind = variant.positions[i], parameter.kind
    local default = parameter.follows and values[parameter.follows]
      or parameter.default ~= nil and self:constant(parameter.default)
    -- After a copy, compiled code would leave an older tensor in the slot, safe from the retry's collection.
    local value = at and 'a' .. at or default or 'nil'
    if kind.isList then
      value = 'count, list'
    elseif parameter.fields then
      local check, name = self:constant(signature.options), self:constant(operation.name)
      self:add('local v%d = %s(%s, %s, %s or {})', i, check, name, self:constant(parameter), value)
      value = 'v' .. i
    elseif at then
      if default and parameter.optional and self.manner.lenient then
        self:add('if %s == nil then %s = %s end', value, value, default)
      end
      if kind == kinds.flag then
        self:add('%s = not not %s', value, value)
      elseif kind.isInteger and (operation.run or self.manner.traced) then
        local plain = self.manner.traced and ('door.plain(%s)'):format(value) or value
        self:add('%s = %s and %s(%s)', value, value, self:constant(lists.truncate), plain)
      end
    elseif isMadeIfAbsent(parameter) then
      local kin = element and element .. '.kin' or self:constant(types.all)
      local of = kind.base and ('%s.%s'):format(kin, kind.base)
        or element
        or self:constant(types) .. '.default'
      value = 'v' .. i
      self:add('local %s = %s.newTensor()', value, of)
    end
    values[i], values[parameter.name] = value, value
  end
  return values
end

---A formula has the tensors a, b and c and the numbers s and t, each in the order of the parameters.
---@param operation torch.Operation
---@param values string[]
---@return string[] arguments Those of th_pointwise.
function Source:formulaArguments(operation, values)
  local formula = C.th_formula_named(operation.formula)
  assert(formula ~= nil, 'a declaration names an unknown formula')
  local arguments = { self:constant(formula), '', 'nil', 'nil', 'nil', '1', '0' }
  local tensor, number = 2, 6
  for i = operation.blames and 2 or 1, #values do
    if operation.parameters[i].kind == kinds.number then
      arguments[number], number = values[i], number + 1
    else
      arguments[tensor], tensor = values[i], tensor + 1
    end
  end
  return arguments
end

---Adds what runs the operation and returns its results.
---@param operation torch.Operation
---@param values string[]
function Source:addCall(operation, values)
  local name = operation.blames and values[1] or self:constant(operation.name)
  local arguments = operation.formula and self:formulaArguments(operation, values)
    or { unpack(values, operation.blames and not operation.run and 2 or 1) }
  for _, constant in ipairs(operation.with or {}) do
    arguments[#arguments + 1] = self:constant(constant)
  end
  local list, gives = table.concat(arguments, ', '), operation.number or operation.truth
  local call = self:constant(operation.run or operation.call or gives or C.th_pointwise)
  local again = list == '' and call or call .. ', ' .. list
  if operation.run then
    self:add('return %s(%s)', call, list)
    return
  end
  local results = {}
  for i, parameter in ipairs(operation.parameters) do
    results[#results + 1] = signature.isResult(parameter) and values[i] or nil
  end
  self:add((operation.view or gives and not results[1]) and '' or 'fence[0] = 0')
  if gives then
    self:add('local number = %s(%s)', call, list)
    self:add('if number ~= number then number = door.settle(%s, %s) end', name, again)
    self:add(operation.truth and 'return number ~= 0' or 'return number')
  else
    self:add('local status = %s(%s)', call, list)
    self:add('if status ~= 0 then door.recover(%s, status, %s) end', name, again)
    self:add('return %s', table.concat(results, ', '))
  end
end

---@param operation torch.Operation
---@return boolean
local function isListed(operation)
  local last = operation.parameters[#operation.parameters]
  return last ~= nil and last.kind.isList or false
end

---@param variant torch.Variant
function Source:addVariant(variant)
  local operation = variant.operation
  local condition, element = self:conditionOf(variant)
  self:add('if %s then', condition)
  if isListed(operation) then
    local reader = self:constant(lists.fromArguments)
    self:add('local count, list = %s(select(%d, ...)) if count then', reader, variant.count)
  end
  local values = self:bind(variant, element)
  values[#values + 1] = operation.parameters.isOpen
      and ('select(%d, ...)'):format(variant.count + 1)
    or nil
  local passed = table.concat({ self:constant(operation), unpack(values) }, ', ')
  self:add(
    'if %s then return door.pass(%s) end',
    self.manner.traced and 'true' or 'door.observer',
    passed
  )
  self:addCall(operation, values)
  self:add(isListed(operation) and 'end end' or 'end')
end

---@param count integer
function Source:classify(count)
  for at = 1, count do
    self:add("local k%d = type(a%d) if k%d == 'userdata' then", at, at, at)
    self:add('k%d = metatableOf(a%d) end', at, at)
    self:add(self.manner.traced and "if door.cells[a%d] then k%d = 'number' end" or '', at, at)
  end
end

---The function that runs an operation on a value for each parameter, with no check and no observer.
---@param operation torch.Operation
---@return function
function dispatch.performer(operation)
  local source, values = newSource({}), {}
  for i, parameter in ipairs(operation.parameters) do
    values[i] = parameter.kind.isList and 'count, list' or 'a' .. i
  end
  values[#values + 1] = operation.parameters.isOpen and '...' or nil
  source:add('return function(%s)', table.concat(values, ', '))
  source:addCall(operation, values)
  source:add('end')
  return source:load()
end

---@param operations torch.Operation[]
---@param manner torch.Manner
---@param unmatched fun(padded: boolean, ...) Gets the arguments, perhaps padded with nils, when no operation fits.
---@return function
function dispatch.compile(operations, manner, unmatched)
  local variants, byCount, uncounted, longest, isVariadic = {}, {}, {}, 0, false
  for _, operation in ipairs(operations) do
    addVariants(operation, manner.positional or operation.parameters.isOpen, variants)
  end
  for _, variant in ipairs(variants) do
    local takesRest = isListed(variant.operation) or variant.operation.parameters.isOpen
    byCount[variant.count] = byCount[variant.count] or {}
    table.insert((takesRest or manner.positional) and uncounted or byCount[variant.count], variant)
    longest, isVariadic = math.max(longest, variant.count), isVariadic or takesRest or false
  end

  local source, names = newSource(manner), {}
  for at = 1, longest + 1 do
    names[at] = 'a' .. at
  end
  local arguments = table.concat(names, ', ')
  source:add(
    isVariadic and 'return function(...) local %s = ...' or 'return function(%s)',
    arguments
  )
  if #uncounted < #variants then
    -- The last argument that is not nil gives the count.
    local tooMany = manner.lenient and not isVariadic and 'false' or names[longest + 1] .. ' ~= nil'
    -- But a nil in place of a size is a mistake, and not a shorter list.
    source:add(
      'if %s%s then',
      tooMany,
      isVariadic and " or a2 == nil and select('#', ...) > 1" or ''
    )
    for count = longest, 0, -1 do
      source:add(count > 0 and 'elseif a%d ~= nil then' or 'else', count)
      source:classify(byCount[count] and byCount[count][1] and count or 0)
      for _, variant in ipairs(byCount[count] or {}) do
        source:addVariant(variant)
      end
    end
    source:add('end')
  end
  source:classify(uncounted[1] and longest or 0)
  for _, variant in ipairs(uncounted) do
    source:addVariant(variant)
  end
  local given = isVariadic and 'false, ...' or 'true, ' .. arguments
  source:add('return %s(%s) end', source:constant(unmatched), given)
  return source:load()
end

return dispatch
