---The backward pass over a tape. It lets go of each value and gradient as soon as it is done with it.
local C = require('torch.binding.library')
local Region = require('torch.gradient.Region')
local Tape = require('torch.gradient.Tape')
local door = require('torch.binding.door')
local errors = require('torch.binding.errors')
local nested = require('torch.gradient.nested')
local scopes = require('torch.binding.scopes')
local types = require('torch.binding.types')

local Kept = Tape.Kept

---@class torch.Pass
---@field frame torch.Frame Has the temporaries of the present node.
---@field targets torch.Region[]
---@field gradients torch.Tensor[] What is to be added at each.
local Pass = {}
Pass.__index = Pass

---@param node torch.Node
---@param value any What the tape kept.
---@return any
local function restored(node, value)
  if debug.getmetatable(value) == Kept then
    if value.watch and C.th_tensor_writes(value.tensor) ~= value.watch.writes then
      Tape.refuseChanged(node.name)
    end
    return value.tensor
  elseif nested.isBranch(value) then
    return nested.mapWith(value, restored, node)
  end
  return door.observer and value or door.plain(value)
end

---@param value any
local function releaseKept(value)
  if debug.getmetatable(value) == Kept then
    scopes.release(value.tensor)
  elseif nested.isBranch(value) then
    nested.map(value, releaseKept)
  end
end

---@param keepsThem? boolean They are a user's, and go to the scope around.
function Pass:endTemporaries(keepsThem)
  local frame = self.frame
  for i = 1, frame.count do
    local tensor, parent = frame.tensors[i], frame.parent
    if tensor and not keepsThem then
      scopes.release(tensor)
    elseif tensor and parent then
      parent.count = parent.count + 1
      parent.tensors[parent.count] = tensor
    end
    frame.tensors[i] = nil
  end
  frame.count = 0
end

---@param regions table
---@param gradients table
function Pass:collectEach(regions, gradients)
  nested.map(regions, function(region, g)
    self:collect(region, g)
  end, gradients)
end

---@param regions any A region, or nested tables of them.
---@param g any In the same form.
function Pass:collect(regions, g)
  if debug.getmetatable(regions) ~= Region then
    self:collectEach(regions, g)
  elseif g then
    g = regions:fit(g)
    local view = regions.version.element.newUnscoped()
    if C.th_set(view, g) ~= 0 then
      door.raiseLast('torch.grad')
    end
    self.targets[#self.targets + 1], self.gradients[#self.gradients + 1] = regions, view
  end
end

---Called once nothing else holds the collected tensors, so that they can be taken over with no copy.
function Pass:deliver()
  for i, region in ipairs(self.targets) do
    region:add(self.gradients[i])
    self.targets[i], self.gradients[i] = nil, nil
  end
  self:endTemporaries()
end

---@param region torch.Region
local function dropGradient(region)
  if region.version.gradient then
    scopes.release(region.version.gradient)
    region.version.gradient = nil
  end
end

---@param node torch.Node
---@param rule function
---@param g any
---@param region any
---@return any gradient
local function apply(node, rule, g, region)
  local plan, arguments, own = assert(node.plan), {}, nil
  local sources = plan.sources[rule]
  for i, source in ipairs(sources) do
    local value
    if source == 'g' then
      value = g
    elseif source == 'sizes' then
      value = region.sizes
    elseif source == 'zeros' or source == 'total' and region.strides then
      value = region:newTensor():zero()
      own = source == 'total' and value or nil
    elseif source == 'total' then
      value = region:gradient()
    else
      value = restored(node, node.values[source])
      -- Operands of equal count pair up, whatever their sizes.
      local pairs = plan.operation.formula
        and types.ofTensor(value)
        and value:nElement() == g:nElement()
      value = pairs and not value:isSameSizeAs(g) and value:contiguous():viewAs(g) or value
    end
    arguments[i] = value
  end
  return rule(unpack(arguments, 1, #sources)) or own
end

---@param node torch.Node
function Pass:derive(node)
  local output, plan = node.output, node.plan
  if node.refusal then
    errors.raise(node.name, '%s', node.refusal)
  end
  local g = output:gradient()
  if node.replaces then
    dropGradient(output)
  else
    local part = g
    g = plan and part:clone()
    if not node.keeps then
      part:zero()
    end
  end
  if not plan then
    return
  end
  ---@cast g any
  g = node.givesNumber and g[1] or g
  local all = plan.joint and apply(node, plan.joint, g)
  for _, i in ipairs(plan.operands) do
    local regions = i ~= node.keeps and node.regions[i]
    if regions and all then
      self:collect(regions, all[plan.operation.parameters[i].name])
    elseif regions then
      self:collect(regions, apply(node, plan.rules[i] --[[@as function]], g, regions))
    end
  end
end

---@param node torch.Node
function Pass:derivePrimitive(node)
  local isUsed, result = false, restored(node, node.values.result)
  nested.map(node.output, function(region)
    isUsed = isUsed or region and region.version.gradient ~= nil
  end)
  if not isUsed then
    return
  end
  local g = nested.map(result, function(leaf, region)
    local gradient = region and region:gradient()
    return gradient and (types.ofTensor(leaf) and gradient or gradient[1])
  end, node.output)
  local arguments = restored(node, node.values[2])
  local found = { node.values[1](g, result, unpack(arguments, 1, arguments.n)) }
  nested.map(node.regions, function(region, gradient)
    local count = types.ofTensor(gradient) and gradient:nElement()
      or type(door.plain(gradient)) == 'number' and 1
    if count ~= region.count then
      local wanted, given = table.concat(region.sizes, 'x'), types.describe(gradient)
      errors.raise(node.name, 'backward: expected a gradient of size %s, got %s', wanted, given)
    end
    self:collect(region, gradient)
  end, found)
  nested.map(node.output, function(region)
    return region and dropGradient(region)
  end)
end

---@param nodes torch.Node[]
function Pass:run(nodes)
  for i = #nodes, 1, -1 do
    local node = nodes[i]
    nodes[i] = nil
    if node.isPrimitive then
      self:derivePrimitive(node)
      self:endTemporaries(true)
    elseif node.output.version.gradient then
      self:derive(node)
      self:endTemporaries()
    end
    -- What a user's function was given, it may have kept.
    for _, value in pairs(not node.isPrimitive and node.values or {}) do
      releaseKept(value)
    end
    self:deliver()
  end
end

---Runs a tape backwards from one traced number.
---@param tape torch.Tape
---@param start torch.Region
return function(tape, start)
  start.version.gradient = start.version.element.newUnscoped():ones(1)
  local pass = setmetatable({ frame = scopes.push(), targets = {}, gradients = {} }, Pass)
  local ok, problem = pcall(pass.run, pass, tape.nodes)
  scopes.pop(pass.frame)
  if not ok then
    error(problem, 0)
  end
end
