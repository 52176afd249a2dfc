---A trace in the form that the library runs.
local C = require('torch.binding.library')
local errors = require('torch.binding.errors')
local ffi = require('ffi')
local header = require('torch.header')
local lists = require('torch.binding.lists')

local Step = ffi.typeof('struct' .. header.th_step:gsub('th_formula', 'void'))
local Steps, Pointers = ffi.typeof('$[?]', Step), ffi.typeof('void *[$]', C.TH_MAX_FUSED_OPERANDS)

---@class torch.Program
---@field trace torch.Trace
---@field operands torch.Variable[] The written ones first.
---@field written integer
---@field slots table<torch.Variable, integer>
---@field registers torch.ElementType[]
---@field code ffi.cdata*
---@field registerTypes ffi.cdata*
local Program = {}
Program.__index = Program

---@param variable torch.Variable
---@return boolean
local function isGiven(variable)
  return (variable.argument or variable.captured) ~= nil
end

---@param variable torch.Variable
function Program:addOperand(variable)
  if not self.slots[variable] then
    self.slots[variable], self.operands[#self.operands + 1] = #self.operands, variable
  end
end

---New results come first, so that one can be written past the cache.
function Program:chooseOperands()
  for i = 1, self.trace.results.n do
    local result = self.trace.results[i]
    if type(result) == 'table' and not isGiven(result) then
      self:addOperand(result)
    end
  end
  for _, onlyWritten in ipairs({ true, false }) do
    self.written = #self.operands
    for _, step in ipairs(self.trace.steps) do
      for _, variable in ipairs(step) do
        if isGiven(variable) and (variable.written or not onlyWritten) then
          self:addOperand(variable)
        end
      end
    end
  end
end

---A register is used again once its variable has been read for the last time.
function Program:chooseRegisters()
  local lastUse, holders = {}, {}
  for number, step in ipairs(self.trace.steps) do
    for _, variable in ipairs(step) do
      lastUse[variable] = number
    end
  end
  for number, step in ipairs(self.trace.steps) do
    local result, free = step[1], 1
    if not self.slots[result] then
      while
        holders[free]
        and (holders[free].element ~= result.element or lastUse[holders[free]] > number)
      do
        free = free + 1
      end
      holders[free], self.registers[free] = result, result.element
      self.slots[result] = #self.operands + free - 1
    end
  end
end

---@param trace torch.Trace
---@return torch.Program
function Program.of(trace)
  local self = setmetatable({ trace = trace, operands = {}, slots = {}, registers = {} }, Program)
  self:chooseOperands()
  self:chooseRegisters()
  self.code, self.registerTypes = Steps(#trace.steps), ffi.new('int[?]', #self.registers)
  for number, step in ipairs(trace.steps) do
    self.code[number - 1].formula = step.formula
    self.code[number - 1].s = 1
    for i, variable in ipairs(step) do
      self.code[number - 1].slots[i - 1] = self.slots[variable]
    end
  end
  for i, element in ipairs(self.registers) do
    self.registerTypes[i - 1] = element.id
  end
  return self
end

---@class torch.Shape
---@field [integer] integer
---@field count integer

---@param one torch.Shape
---@param other torch.Shape
---@return torch.Shape? shape Nil if they do not broadcast, or would pair up in row-major order.
local function broadcast(one, other)
  local shape, rank = { count = 1 }, math.max(#one, #other)
  for dim = 1, rank do
    local a, b = one[#one - rank + dim] or 1, other[#other - rank + dim] or 1
    if a ~= b and (math.min(a, b) > 1 or one.count == other.count) then
      return nil
    end
    shape[dim], shape.count = math.max(a, b), shape.count * math.max(a, b)
  end
  return one.count == other.count and one or shape
end

---Follows the shapes through the steps, where the operands' sizes differ.
---@param tensors table<torch.Variable, torch.Tensor>
---@return table<torch.Variable, torch.Shape>? shapes Nil if one pass over one shape would not do.
function Program:shapes(tensors)
  local shapes, paired, count = {}, true, nil
  for variable, tensor in pairs(tensors) do
    shapes[variable] = lists.sizesOf(tensor)
    shapes[variable].count = C.th_tensor_count(tensor)
    count = count or shapes[variable].count
    paired = paired and count == shapes[variable].count
  end
  for _, step in ipairs(self.trace.steps) do
    local before, shape = shapes[step[1]], shapes[step[2] or step[1]]
    for i = step.keepsSize and 1 or 3, paired and 0 or #step do
      shape = shape and broadcast(shape, shapes[step[i]])
    end
    shape = step.keepsSize and shape and shape.count == before.count and before or shape
    if not shape or (before and table.concat(before, 'x') ~= table.concat(shape, 'x')) then
      return nil
    end
    shapes[step[1]] = shape
  end
  for i = 2, paired and 0 or self.written do
    if
      table.concat(shapes[self.operands[i]], 'x') ~= table.concat(shapes[self.operands[1]], 'x')
    then
      return nil
    end
  end
  return shapes
end

---@param arguments any[]
---@return table<torch.Variable, torch.Tensor>? tensors Nil if the steps cannot be taken in one pass.
function Program:run(arguments)
  local operands, tensors, like, alike = self.operands, {}, nil, true
  for _, variable in ipairs(operands) do
    local tensor = variable.captured or arguments[variable.argument]
    like = like or tensor
    tensors[variable], alike = tensor, alike and (not tensor or C.th_is_same_size(tensor, like))
  end
  local shapes = not alike and self:shapes(tensors)
  if not like or not (alike or shapes) or #operands > C.TH_MAX_FUSED_OPERANDS then
    return nil
  end
  local pointers = Pointers()
  for _, variable in ipairs(operands) do
    if not tensors[variable] then
      local made, shape =
        variable.element.newTensor(), shapes and shapes[variable] or lists.sizesOf(like)
      errors.check('torch.fuse', C.th_resize, made, #shape, lists.toArray(shape, #shape), nil)
      tensors[variable] = made
    end
  end
  -- Only now, as making a tensor may run finalisers.
  for i, variable in ipairs(operands) do
    pointers[i - 1] = C.th_lua_object(tensors[variable])
  end
  for number, step in ipairs(self.trace.steps) do
    for i, expression in ipairs(step.numbers) do
      self.code[number - 1][i == 1 and 's' or 't'] = expression(arguments)
    end
  end
  local steps, registers = #self.trace.steps, #self.registers
  local status =
    C.th_fuse(pointers, #operands, self.written, self.code, steps, self.registerTypes, registers)
  return status == 0 and tensors or nil
end

return Program
