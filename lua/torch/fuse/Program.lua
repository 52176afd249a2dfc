---A trace in the form that the library runs. One program serves all traces of the same form.
local C = require('torch.binding.library')
local door = require('torch.binding.door')
local ffi = require('ffi')
local header = require('torch.header')
local lists = require('torch.binding.lists')
local types = require('torch.binding.types')

local Step = ffi.typeof('struct' .. header.th_step:gsub('th_formula', 'void'))
local Steps, Pointers = ffi.typeof('$[?]', Step), ffi.typeof('void *[$]', C.TH_MAX_FUSED_OPERANDS)

---What becomes of a variable: it has elements already, it must get some, or only steps need it.
---@alias torch.Role 'given'|'result'|'register'

---@class torch.Program
---@field form any[]
---@field roles torch.Role[]
---@field operands integer[] Variables, the written ones first.
---@field written integer
---@field slots table<integer, integer>
---@field registers torch.ElementType[]
---@field code ffi.cdata*
---@field registerTypes ffi.cdata*
local Program = {}
Program.__index = Program

---All that a program depends on, as a flat list.
---@param trace torch.Trace
---@param roles torch.Role[]
---@return any[]
function Program.formOf(trace, roles)
  local form, count = {}, 0
  for variable, tensor in ipairs(trace.tensors) do
    form[count + 1], form[count + 2], count = types.of(tensor), roles[variable], count + 2
  end
  for _, step in ipairs(trace.steps) do
    form[count + 1], form[count + 2], form[count + 3] = step.operation, step[1], step[2] or 0
    form[count + 4], form[count + 5], count = step[3] or 0, step[4] or 0, count + 5
  end
  return form
end

---@param form any[]
---@return boolean
function Program:has(form)
  for i = 1, math.max(#form, #self.form) do
    if not rawequal(form[i], self.form[i]) then
      return false
    end
  end
  return true
end

---New results come first, so that the library can store one without reading it into the cache.
---@param trace torch.Trace
function Program:chooseOperands(trace)
  local function add(role, onlyWritten)
    for _, step in ipairs(trace.steps) do
      for _, variable in ipairs(step) do
        local fits = self.roles[variable] == role and (trace.isWritten[variable] or not onlyWritten)
        if fits and not self.slots[variable] then
          self.slots[variable], self.operands[#self.operands + 1] = #self.operands, variable
        end
      end
    end
  end
  add('result', true)
  add('given', true)
  self.written = #self.operands
  add('given', false)
end

---A register is used again once its variable has been read for the last time.
---@param trace torch.Trace
function Program:chooseRegisters(trace)
  local lastUse, holders = {}, {}
  for number, step in ipairs(trace.steps) do
    for _, variable in ipairs(step) do
      lastUse[variable] = number
    end
  end
  for number, step in ipairs(trace.steps) do
    local result, element, free = step[1], types.of(trace.tensors[step[1]]), 1
    if not self.slots[result] then
      while
        holders[free] and (self.registers[free] ~= element or lastUse[holders[free]] > number)
      do
        free = free + 1
      end
      holders[free], self.registers[free] = result, element
      self.slots[result] = #self.operands + free - 1
    end
  end
end

---@param trace torch.Trace
---@param roles torch.Role[]
---@param form any[]
---@return torch.Program
function Program.of(trace, roles, form)
  local self = { form = form, roles = roles, operands = {}, slots = {}, registers = {} }
  setmetatable(self, Program)
  self:chooseOperands(trace)
  self:chooseRegisters(trace)
  self.code, self.registerTypes = Steps(#trace.steps), ffi.new('int[?]', #self.registers)
  for number, step in ipairs(trace.steps) do
    self.code[number - 1].formula = step.formula and C.th_formula_named(step.formula)
    for i, variable in ipairs(step) do
      self.code[number - 1].slots[i - 1] = self.slots[variable]
    end
  end
  for i, element in ipairs(self.registers) do
    self.registerTypes[i - 1] = element.id
  end
  return self
end

---@param one integer[]
---@param other integer[]
---@return integer[]? sizes Nil unless they are equal, or broadcast with no other reading.
local function broadcast(one, other)
  local sizes, rank, counts, grown = {}, math.max(#one, #other), { 1, 1 }, 1
  for dim = 1, rank do
    local a, b = one[#one - rank + dim] or 1, other[#other - rank + dim] or 1
    if a ~= b and math.min(a, b) > 1 then
      return nil
    end
    sizes[dim], counts[1], counts[2] = math.max(a, b), counts[1] * a, counts[2] * b
    grown = grown * sizes[dim]
  end
  if counts[1] == counts[2] then
    return grown == counts[1] and #one == #other and sizes or nil
  end
  return (#one == #other or grown == math.max(counts[1], counts[2])) and sizes or nil
end

---Follows the sizes through the steps, for operands whose sizes differ.
---@param trace torch.Trace
---@return integer[]? sizes Those of all results, or nil if one pass over one shape would not do.
function Program:sizesOf(trace)
  local shapes = {}
  for variable, role in ipairs(self.roles) do
    shapes[variable] = role == 'given' and lists.sizesOf(trace.tensors[variable]) or nil
  end
  for _, step in ipairs(trace.steps) do
    local before, shape = shapes[step[1]], shapes[step[step.keepsSize and 1 or 2]]
    for i = 2, #step do
      shape = shape and shapes[step[i]][1] and broadcast(shape, shapes[step[i]])
    end
    if not shape or before and not lists.areEqual(before, shape) then
      return nil
    end
    shapes[step[1]] = shape
  end
  local sizes = shapes[self.operands[1]]
  for _, step in ipairs(trace.steps) do
    local isOperand = self.roles[step[1]] ~= 'register'
    if
      not lists.areEqual(
        sizes,
        isOperand and shapes[step[1]] or broadcast(sizes, shapes[step[1]]) or {}
      )
    then
      return nil
    end
  end
  return sizes
end

---@param trace torch.Trace
---@return boolean ran False if the steps cannot be taken in one pass.
function Program:run(trace)
  local operands, tensors, like, alike = self.operands, trace.tensors, nil, true
  for _, variable in ipairs(operands) do
    if self.roles[variable] == 'given' then
      like = like or tensors[variable]
      alike = alike and C.th_is_same_size(tensors[variable], like)
    end
  end
  local fits = like and self.written > 0 and #operands <= C.TH_MAX_FUSED_OPERANDS
  local sizes = fits and not alike and self:sizesOf(trace)
  if not (fits and alike or sizes) then
    return false
  end
  local pointers = Pointers()
  for i, variable in ipairs(operands) do
    if self.roles[variable] == 'result' and sizes then
      door.call(
        'torch.fuse',
        C.th_resize,
        tensors[variable],
        #sizes,
        lists.toArray(sizes, #sizes),
        nil
      )
    elseif self.roles[variable] == 'result' then
      door.call('torch.fuse', C.th_resize_as, tensors[variable], like)
    end
    pointers[i - 1] = C.th_lua_object(tensors[variable])
  end
  for number, step in ipairs(trace.steps) do
    self.code[number - 1].s, self.code[number - 1].t = step.s or 1, step.t or 0
  end
  door.fence[0] = 0
  local steps, registers = #trace.steps, #self.registers
  return C.th_fuse(
    pointers,
    #operands,
    self.written,
    self.code,
    steps,
    self.registerTypes,
    registers
  ) == 0
end

return Program
