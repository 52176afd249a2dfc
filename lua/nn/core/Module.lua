---The base of every layer and container.
local buffers = require('nn.support.buffers')
local classes = require('torch.binding.classes')
local expect = require('nn.support.expect')
local nn = require('nn.public')
local parameters = require('nn.support.parameters')
local protocol = require('nn.core.protocol')
local torch = require('torch')

---@alias nn.Value any A tensor, or tensors in nested tables.

---@class nn.Module: nn.Layer
local Module = torch.class('nn.Module', nil, nn)

function Module:__init()
  self.output, self.gradInput = torch.Tensor(), torch.Tensor()
  self._type = torch.getdefaulttensortype()
end

---@param _ nn.Value The input.
---@return nn.Value
function Module:updateOutput(_)
  return self.output
end

---@param _input nn.Value
---@param _gradOutput nn.Value
---@return nn.Value
function Module:updateGradInput(_input, _gradOutput)
  return self.gradInput
end

---@param _input nn.Value
---@param _gradOutput nn.Value
---@param _scale? number
function Module.accGradParameters(_, _input, _gradOutput, _scale) end

---@param _deviation? number
function Module.reset(_, _deviation) end

---@param input nn.Value
---@return nn.Value
function Module:forward(input)
  return self:updateOutput(input)
end

---@param input nn.Value
---@param gradOutput nn.Value
---@param scale? number
---@return nn.Value
function Module:backward(input, gradOutput, scale)
  self:updateGradInput(input, gradOutput)
  self:accGradParameters(input, gradOutput, scale or 1)
  return self.gradInput
end

---@param input nn.Value
---@param gradOutput? nn.Value
---@return nn.Value output, nn.Value? gradInput
function Module:__call__(input, gradOutput)
  self:forward(input)
  if not gradOutput then
    return self.output
  end
  self:backward(input, gradOutput)
  return self.output, self.gradInput
end

---@return torch.Tensor[]? parameters, torch.Tensor[]? gradients
function Module:parameters()
  if not (self.weight or self.bias) then
    return
  end
  -- A script's own class may have a weight that is not trained.
  local restores = classes.builtIn[getmetatable(self)] and not self.accUpdate
  local values, gradients = {}, {}
  for _, keys in ipairs({ { 'weight', 'gradWeight' }, { 'bias', 'gradBias' } }) do
    local value = self[keys[1]]
    if value then
      values[#values + 1] = value
      gradients[#values] = restores and buffers.gradient(self, keys[2], value) or self[keys[2]]
    end
  end
  return values, gradients
end

function Module:zeroGradParameters()
  local _, gradients = self:parameters()
  for _, gradient in pairs(gradients or {}) do
    gradient:zero()
  end
end

---@param rate number
function Module:updateParameters(rate)
  local values, gradients = self:parameters()
  for i, value in ipairs(values or {}) do
    value:add(-rate, expect.tensor(self, gradients and gradients[i], 'gradients'))
  end
end

---@param input nn.Value
---@param gradOutput nn.Value
---@param rate number
function Module:defaultAccUpdateGradParameters(input, gradOutput, rate)
  local totals = { gradWeight = self.weight or false, gradBias = self.bias or false }
  parameters.swapped(self, totals, self.accGradParameters, self, input, gradOutput, -rate)
end

---@param input nn.Value
---@param gradOutput nn.Value
---@param rate number
function Module:sharedAccUpdateGradParameters(input, gradOutput, rate)
  if self:parameters() then
    self:zeroGradParameters()
    self:accGradParameters(input, gradOutput, 1)
    self:updateParameters(rate)
  end
end

---@param input nn.Value
---@param gradOutput nn.Value
---@param rate number
function Module:accUpdateGradParameters(input, gradOutput, rate)
  if self.shared then
    self:sharedAccUpdateGradParameters(input, gradOutput, rate)
  else
    self:defaultAccUpdateGradParameters(input, gradOutput, rate)
  end
end

---@param input nn.Value
---@param gradOutput nn.Value
---@param rate number
---@return nn.Value
function Module:backwardUpdate(input, gradOutput, rate)
  self:updateGradInput(input, gradOutput)
  self:accUpdateGradParameters(input, gradOutput, rate)
  return self.gradInput
end

function Module:training()
  self.train = true
end

function Module:evaluate()
  self.train = false
end

---@param other nn.Module
---@param ... string
---@return nn.Module
function Module:share(other, ...)
  expect.that(type(other) == 'table', self, 'other', other, 'a module')
  for _, key in ipairs({ ... }) do
    if self[key] ~= nil then
      self[key]:set(expect.that(torch.isTensor(other[key]), self, key, other[key], 'a tensor'))
      self.shared, other.shared = true, true
    end
  end
  return self
end

---@param ... string The fields to share.
---@return nn.Module
function Module:clone(...)
  local copy = protocol.copy(self)
  if select('#', ...) > 0 then
    copy:share(self, ...)
  end
  return copy
end

---@param name? string
---@param cache? table
---@return any
function Module:type(name, cache)
  if not name then
    return self._type
  end
  protocol.convert(self, name, cache)._type = name
  return self
end

protocol.addConversions(Module)

Module.flatten = require('nn.core.flatten')

---@return torch.Tensor parameters, torch.Tensor gradients
function Module:getParameters()
  local values, gradients = self:parameters()
  local flat, flatGradients = Module.flatten(values), Module.flatten(gradients)
  local aligned = flat:nElement() == flatGradients:nElement()
  for i, value in ipairs(values or {}) do
    local gradient = gradients and gradients[i]
    aligned = aligned and gradient ~= nil and value:storageOffset() == gradient:storageOffset()
  end
  if not aligned then
    local problem = 'getParameters: expected gradients that are shared as their parameters are, '
    expect.fail(self, problem .. 'got %d for %d', flatGradients:nElement(), flat:nElement())
  end
  return flat, flatGradients
end

---@param visit fun(module: nn.Module)
function Module:apply(visit)
  visit(self)
  for _, child in ipairs(self.modules or {}) do
    child:apply(visit)
  end
end

---Depth first. It does not go through `apply`, which a script's class may define otherwise.
---@param module nn.Module
---@param container nn.Module
---@param visit fun(module: nn.Module, container: nn.Module)
local function walk(module, container, visit)
  visit(module, container)
  for _, child in ipairs(type(module.modules) == 'table' and module.modules or {}) do
    walk(child, module, visit)
  end
end

---@return nn.Module[]
function Module:listModules()
  local found = {}
  walk(self, self, function(module)
    found[#found + 1] = module
  end)
  return found
end

---@param name string
---@param container? nn.Module The container to report for this module itself.
---@return nn.Module[] modules, nn.Module[] containers
function Module:findModules(name, container)
  local found, containers = {}, {}
  walk(self, container or self, function(module, parent)
    if torch.typename(module) == name then
      found[#found + 1], containers[#found + 1] = module, parent
    end
  end)
  return found, containers
end

---@param exchange fun(module: nn.Module): nn.Module
---@return nn.Module
function Module:replace(exchange)
  local replacement = exchange(self)
  for i, child in ipairs(self.modules or {}) do
    self.modules[i] = child:replace(exchange)
  end
  return replacement
end

---@return nn.Module
function Module:clearState()
  buffers.release(self)
  return nn.utils.clear(self, 'output', 'gradInput')
end

---@param file torch.File
function Module:write(file)
  local fields = {}
  for key, value in pairs(self) do
    fields[key] = value
  end
  file:writeObject(fields)
end

---@param file torch.File
---@param _version? integer
function Module:read(file, _version)
  protocol.read(self, file)
  -- A missing gradInput alone is a choice: that gradient is not wanted.
  if self.output == nil then
    self.output = (torch.isTensor(self.weight) and self.weight.new or torch.Tensor)()
    self.output = torch.getmetatable(self._type or '') and self.output:type(self._type)
      or self.output
    self.gradInput = self.gradInput or self.output.new()
  end
end
