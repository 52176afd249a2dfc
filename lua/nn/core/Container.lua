---The base of modules that hold others.
local buffers = require('nn.support.buffers')
local children = require('nn.support.children')
local expect = require('nn.support.expect')
local nn = require('nn.public')
local steps = require('nn.support.steps')
local torch = require('torch')

---The base class of modules that hold others, in the list `modules`.
---@class nn.Container: nn.Module
local Container, Module = torch.class('nn.Container', 'nn.Module', nn)

function Container:__init()
  Module.__init(self)
  self.modules = {}
end

---Appends a module, and returns the container.
---@param module? nn.Module
---@return nn.Container
function Container:add(module)
  local holds = module == nil or (type(module) == 'table' and module.updateOutput)
  self.modules[#self.modules + 1] = expect.that(holds, self, 'module', module, 'a module')
  return self
end

---Gives the module at a position.
---@param index integer
---@return nn.Module
function Container:get(index)
  return self.modules[index]
end

---Counts the modules that the container holds directly.
---@return integer
function Container:size()
  return #self.modules
end

---Calls a function on each module that the container holds directly.
---@param visit fun(module: nn.Module)
function Container:applyToModules(visit)
  for _, module in ipairs(self.modules) do
    visit(module)
  end
end

---Calls a child's method, and puts the child's place before the message of an error.
---@param child nn.Module
---@param index integer
---@param method string
---@param ... any
---@return any
function Container:rethrowErrors(child, index, method, ...)
  local ok, result
  if select('#', ...) <= 3 then
    ok, result = pcall(children.call, child, method, ...)
  else
    ok, result = pcall(child[method], child, ...)
  end
  if not ok then
    expect.rethrow(self, child, index, result, (select(2, ...)))
  end
  return result
end

for _, method in ipairs({ 'zeroGradParameters', 'reset' }) do
  Container[method] = function(self, argument)
    self:applyToModules(function(module)
      module[method](module, argument)
    end)
  end
end

for _, method in ipairs({ 'training', 'evaluate' }) do
  Container[method] = function(self)
    self:applyToModules(function(module)
      if children.isFrozen(module) then
        -- A script's own `training` might not know about freezing.
        for _, part in ipairs(module:listModules()) do
          Module[method](part)
        end
      else
        module[method](module)
      end
    end)
    Module[method](self)
  end
end

---@param container nn.Container
---@param rate number
local function updateChildren(container, rate)
  container:applyToModules(function(module)
    if not children.isFrozen(module) then
      module:updateParameters(rate)
    end
  end)
end

---@param rate number
function Container:updateParameters(rate)
  steps.once(updateChildren, self, rate)
end

---@param other nn.Module
---@param ... string
---@return nn.Container
function Container:share(other, ...)
  local alike = type(other) == 'table' and other.modules and #other.modules >= #self.modules
  expect.that(alike, self, 'other', other, 'a container of %d modules', #self.modules)
  for i, module in ipairs(self.modules) do
    module:share(other.modules[i], ...)
  end
  return self
end

---@param list any[]
---@param more any
local function append(list, more)
  if type(more) ~= 'table' then
    list[#list + 1] = more
    return
  end
  for _, item in ipairs(more) do
    append(list, item)
  end
end

---@return torch.Tensor[] parameters, torch.Tensor[] gradients
function Container:parameters()
  local values, gradients = {}, {}
  for _, module in ipairs(self.modules) do
    if not children.isFrozen(module) then
      local own, ownGradients = module:parameters()
      append(values, own)
      append(gradients, ownGradients)
    end
  end
  return values, gradients
end

---Its output and gradInput may be a child's or the caller's, so they are replaced and not emptied.
---@return nn.Container
function Container:clearState()
  for _, key in ipairs({ 'output', 'gradInput' }) do
    local value = self[key]
    self[key] = torch.isTensor(value) and value.new() or type(value) == 'table' and {} or nil
  end
  buffers.release(self)
  for _, module in ipairs(self.modules or {}) do
    module:clearState()
  end
  return self
end
