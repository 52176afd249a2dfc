---Runs a function on stand-ins for its tensors, and records its element-wise steps.
local C = require('torch.binding.library')
local declare = require('torch.binding.declare')
local errors = require('torch.binding.errors')
local numbers = require('torch.fuse.numbers')
local p = require('torch.binding.parameters')
local types = require('torch.binding.types')

---@class torch.Variable A tensor of the traced function.
---@field element torch.ElementType
---@field argument? integer Its position, if it is an argument.
---@field captured? torch.Tensor Itself, if the function found it elsewhere.
---@field written? boolean
---@field isMask? boolean It holds only zeros and ones.

---@class torch.Step
---@field formula? ffi.cdata* Without one, the step converts.
---@field [integer] torch.Variable The result, then the inputs.
---@field numbers torch.Expression[]
---@field keepsSize? boolean The result is not resized.

---@class torch.Trace
---@field steps torch.Step[]
---@field results { n: integer } What the function returned. A tensor is its variable.
---@field variables table<any, torch.Variable> By stand-in, and by captured tensor.
local Trace = {}
Trace.__index = Trace

---@type torch.Trace?
local current

local StandIn = {}

---@param what string
---@return any
local function refuse(what)
  return errors.raise('torch.fuse', 'expected only element-wise operations, got %s', what)
end

---@param value any
---@return boolean
local function isTensor(value)
  return getmetatable(value) == StandIn or types.ofTensor(value) ~= nil
end

---@param value any
---@return torch.Variable
local function variableOf(value)
  if current and not current.variables[value] and types.ofTensor(value) then
    current.variables[value] = { element = types.of(value), captured = value }
  end
  return current and current.variables[value] or refuse('a tensor from another trace')
end

---@param element torch.ElementType
---@return table
local function newStandIn(element)
  local standIn = setmetatable({}, StandIn)
  assert(current).variables[standIn] = { element = element }
  return standIn
end

---@param formula ffi.cdata*?
---@param result any
---@param ... any Tensors and numbers, each in the formula's order.
---@return any result, torch.Step step
local function record(formula, result, ...)
  local step = { variableOf(result), formula = formula, numbers = {} }
  for _, operand in ipairs({ ... }) do
    if isTensor(operand) then
      step[#step + 1] = variableOf(operand)
    else
      step.numbers[#step.numbers + 1] = numbers.expressionOf(operand)
    end
  end
  step[1].written, step[1].isMask = true, false
  table.insert(assert(current).steps, step)
  return result, step
end

---@param overload torch.Overload
---@return torch.Overload?
local function recording(overload)
  if not overload.formula then
    return nil
  end
  local adapted, made = {}, overload[1].creates --[[@as any]]
  for i, parameter in ipairs(overload) do
    local test = parameter.text == 'number' and numbers.is or isTensor
    adapted[i] =
      p.with(parameter, { test = '$c($a)', constant = test, typed = false, creates = false })
  end
  function adapted.run(result, first, ...)
    local element = variableOf(isTensor(first) and first or (...)).element
    local standIn, step = record(
      overload.formula,
      result or newStandIn(made == true and element or element.kin[made]),
      first,
      ...
    )
    step[1].isMask = made == 'Byte'
    return standIn
  end
  return adapted
end

---What is element-wise, but is not declared by a formula.
local methods = {}

---@param holds any
---@param name string
local function expectArguments(holds, name)
  return holds or refuse(name .. ' with other arguments')
end

function methods.copy(result, source)
  expectArguments(isTensor(source), 'copy')
  select(2, record(nil, result, source)).keepsSize = true
  return result
end

function methods.clone(source)
  return (record(nil, newStandIn(variableOf(source).element), source))
end

function methods.fill(result, value)
  expectArguments(numbers.is(value), 'fill')
  select(2, record(C.th_formula_named('fill'), result, value)).keepsSize = true
  return result
end

function methods.zero(result)
  return methods.fill(result, 0)
end

function methods.maskedFill(result, mask, value)
  local holds = isTensor(mask) and variableOf(mask).isMask and numbers.is(value)
  if not holds then
    refuse('maskedFill with a mask that is not a traced comparison')
  end
  return (record(C.th_formula_named('masked_fill'), result, result, mask, value))
end

function methods.type(source, name)
  local own = variableOf(source).element
  if not name then
    return own.tensorClass.__typename
  end
  expectArguments(types.named(name), 'type')
  return types.named(name) == own and source
    or (record(nil, newStandIn(assert(types.named(name))), source))
end

function methods.typeAs(source, like)
  expectArguments(isTensor(like), 'typeAs')
  return methods.type(source, methods.type(like))
end

types.each(function(element)
  methods[element.conversion] = function(source)
    return methods.type(source, element.tensorClass.__typename)
  end
end)

local adapted = {}

---@param name string Such as "torch.add" or "Tensor:add".
---@return function
local function tracerOf(name)
  adapted[name] = adapted[name] or methods[name:match('[%w_]+$')] or declare.adapt(name, recording)
  return adapted[name] or refuse(name)
end

function StandIn.__index(_, key)
  return type(key) == 'string' and tracerOf('Tensor:' .. key) or refuse('indexing')
end

for event, what in pairs({ __newindex = 'indexing', __call = 'a call', __lt = '<', __le = '<=' }) do
  StandIn[event] = function()
    refuse(what)
  end
end

for _, event in ipairs({ 'add', 'sub', 'mul', 'div', 'mod', 'unm' }) do
  StandIn['__' .. event] = function(a, b)
    if event == 'mul' and isTensor(a) and isTensor(b) then
      refuse('the matrix product of two tensors, and not cmul')
    end
    return tracerOf(('Tensor:__%s__'):format(event))(a, b)
  end
end

local intercepting = false

---@param name string
---@param ... any
---@return function?
local function intercept(name, ...)
  for _, value in pairs({ ... }) do
    if not intercepting and (getmetatable(value) == StandIn or type(value) == 'cdata') then
      -- A tracer that no overload fits comes back here, and must then give the usual error.
      return function(...)
        local tracer = tracerOf(name)
        intercepting = true
        local result = tracer(...)
        intercepting = false
        return result
      end
    end
  end
end

---@param body function
---@param arguments { n: integer }
---@param symbolic boolean Whether numbers get stand-ins too.
---@return torch.Trace?, any problem
function Trace.of(body, arguments, symbolic)
  local trace, given = setmetatable({ steps = {}, variables = {} }, Trace), {}
  current, declare.interceptor, intercepting = trace, intercept, false
  for i = 1, arguments.n do
    given[i] = arguments[i]
    if types.ofTensor(given[i]) then
      given[i] = newStandIn(types.of(given[i]))
      trace.variables[given[i]].argument = i
    elseif symbolic and type(given[i]) == 'number' then
      given[i] = numbers.symbol(function(values)
        return values[i]
      end)
    end
  end
  local ok, problem = pcall(function()
    trace.results = table.pack(body(unpack(given, 1, arguments.n)))
    for i = 1, trace.results.n do
      local value = trace.results[i]
      if type(value) == 'table' and not isTensor(value) then
        errors.raise('torch.fuse', 'expected tensors and numbers as results, got a table')
      end
      trace.results[i] = isTensor(value) and variableOf(value) or numbers.expressionOf(value)
    end
  end)
  current, declare.interceptor = nil, nil
  return ok and trace or nil, problem
end

return Trace
