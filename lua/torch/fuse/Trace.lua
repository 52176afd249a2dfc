---An observer that puts off element-wise operations, and records them as steps.
local C = require('torch.binding.library')
local door = require('torch.binding.door')
local errors = require('torch.binding.errors')
local types = require('torch.binding.types')

---@class torch.Step
---@field operation torch.Operation
---@field arguments table What it was called with.
---@field formula? string Without one, the step converts.
---@field [integer] integer The variables of the result and the inputs.
---@field s? number
---@field t? number
---@field keepsSize? boolean The result is not resized.

---@class torch.Trace: torch.Observer
---@field steps torch.Step[]
---@field tensors torch.Tensor[] By variable.
---@field variables table<torch.Tensor, integer>
---@field isWritten table<integer, boolean>
---@field isMask table<integer, boolean> It holds only zeros and ones.
local Trace = {}
Trace.__index = Trace

---@param ... any The fused function's arguments.
---@return torch.Trace
function Trace.new(...)
  local trace = { steps = {}, tensors = {}, variables = {}, isWritten = {}, isMask = {} }
  setmetatable(trace, Trace)
  for i = 1, select('#', ...) do
    local argument = select(i, ...)
    if types.ofTensor(argument) then
      trace:variableOf(argument)
    end
  end
  return trace
end

---@param tensor torch.Tensor
---@return integer
function Trace:variableOf(tensor)
  if not self.variables[tensor] then
    self.tensors[#self.tensors + 1] = tensor
    self.variables[tensor] = #self.tensors
  end
  return self.variables[tensor]
end

---Runs the steps so far one at a time.
function Trace:replay()
  local steps = self.steps
  self.steps, self.isWritten = {}, {}
  for _, step in ipairs(steps) do
    step.operation.perform(unpack(step.arguments))
  end
end

---@param operation torch.Operation
---@param arguments table
---@return torch.Tensor? result Nil if it cannot be a step.
function Trace:record(operation, arguments)
  local first = operation.blames and 2 or 1
  local formula = operation.formula or operation.elementwise
  local step = { operation = operation, arguments = arguments, s = nil, t = nil }
  step.formula = formula ~= 'copy' and formula or nil
  step.keepsSize = operation.parameters[first].mode == 'inout'
  step[1] = self:variableOf(arguments[first])
  if formula == 'masked_fill' then
    -- Any other mask needs a pass of its own, to check its values.
    if not self.isMask[self.variables[arguments[first + 1]] or 0] then
      return nil
    end
    step[2] = step[1]
  end
  for i = first + 1, #arguments do
    if type(arguments[i]) == 'number' then
      step[step.s and 't' or 's'] = arguments[i]
    else
      step[#step + 1] = self:variableOf(arguments[i])
    end
  end
  step.s = step.s or operation.with and operation.with[1]
  self.steps[#self.steps + 1], self.isWritten[step[1]] = step, true
  self.isMask[step[1]] = operation.parameters[first].kind.base == 'Byte'
  return arguments[first]
end

---@param values table
---@param set table<integer, any> By variable.
---@return boolean
function Trace:involves(values, set)
  for _, value in pairs(values) do
    local isList = type(value) == 'table' and types.ofTensor(rawget(value, 1))
    if set[self.variables[value] or 0] or isList and self:involves(value, set) then
      return true
    end
  end
  return false
end

---@param operation torch.Operation
---@param ... any
---@return ...
function Trace:see(operation, ...)
  if operation.run and not (operation.query or operation.view or operation.exposes) then
    return door.under(self, operation.perform, ...)
  end
  local arguments = table.pack(...)
  local result = (operation.formula or operation.elementwise) and self:record(operation, arguments)
  if result then
    return result
  elseif not operation.query and self:involves(arguments, self.tensors) then
    local name = operation.blames and errors.nameOf(arguments[1]) or operation.name
    errors.raise('torch.fuse', 'expected only element-wise operations, got %s', name)
  end
  for _, tensor in pairs(arguments) do
    -- A step that is put off may be about to change another view of these elements, or these sizes.
    local isAffected = not operation.query or self.isWritten[self.variables[tensor] or 0]
    if isAffected and type(tensor) == 'userdata' then
      self:replay()
    end
  end
  return operation.perform(...)
end

---Whether a variable is the result of a step that has not run, and has never had elements.
---@param variable integer
---@return boolean
function Trace:isUnborn(variable)
  return self.isWritten[variable] and not C.th_lua_has_storage(self.tensors[variable]) or false
end

return Trace
