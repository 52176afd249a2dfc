---The base of every layer and container.
local buffers = require('nn.support.buffers')
local children = require('nn.support.children')
local expect = require('nn.support.expect')
local extend = require('torch.extend')
local feedback = require('nn.support.feedback')
local nn = require('nn.public')
local parameters = require('nn.support.parameters')
local protocol = require('nn.core.protocol')
local steps = require('nn.support.steps')
local torch = require('torch')

---@alias nn.Value any A tensor, or tensors in nested tables.

---The base class of every layer and container. A subclass defines `updateOutput`, `updateGradInput`
---and, if it has parameters, `accGradParameters`.
---@class nn.Module: nn.Layer
local Module = torch.class('nn.Module', nil, nn)

function Module:__init()
  self.output, self.gradInput = torch.Tensor(), torch.Tensor()
  self._type = torch.getdefaulttensortype()
end

---Computes the field `output` from the input, and returns it. Define this, and call `forward`.
---@param _ nn.Value The input.
---@return nn.Value
function Module:updateOutput(_)
  return self.output
end

---Computes the field `gradInput`, the gradient with respect to the input, and returns it. Define
---this, and call `backward`.
---@param _input nn.Value
---@param _gradOutput nn.Value
---@return nn.Value
function Module:updateGradInput(_input, _gradOutput)
  expect.noteNoBackward(self)
  return self.gradInput
end

---Adds `scale` times the parameters' gradients to `gradWeight` and `gradBias`. `backward` calls it.
---@param _input nn.Value
---@param _gradOutput nn.Value
---@param _scale? number
function Module.accGradParameters(_, _input, _gradOutput, _scale) end

---Draws new random values for the parameters.
---@param _deviation? number
function Module.reset(_, _deviation) end

---@param module nn.Module
---@param input nn.Value
---@return nn.Value
local function forward(module, input)
  return module:updateOutput(feedback(module, input))
end

---Computes the output for an input. The next call reuses the tensor that it returns, so clone it to
---keep it.
---@param input nn.Value
---@return nn.Value
function Module:forward(input)
  if extend.isTraced() then
    return require('nn.gradient.traced')(self, forward, input)
  end
  return forward(self, input)
end

---Returns the gradient with respect to the input, and adds to the parameters' gradients. Call it
---after `forward`, with the same input.
---@param input nn.Value
---@param gradOutput nn.Value
---@param scale? number
---@return nn.Value
function Module:backward(input, gradOutput, scale)
  self:updateGradInput(input, gradOutput)
  if not children.isFrozen(self) then
    self:accGradParameters(input, gradOutput, scale or 1)
  end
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

---Gives a list of the parameters that are trained, and a list of their gradients.
---@return torch.Tensor[]? parameters, torch.Tensor[]? gradients
function Module:parameters()
  if not (self.weight or self.bias) or self.frozen == true then
    return
  end
  -- A script's own class may have a weight that is not trained.
  local restores = extend.isPackaged(getmetatable(self)) and not self.accUpdate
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

---Sets the parameters' gradients to zero. `backward` adds to them.
function Module:zeroGradParameters()
  local _, gradients = self:parameters()
  -- A vector from before the freezing may still hold these.
  gradients = self.frozen and not gradients and { self.gradWeight, self.gradBias } or gradients
  for _, gradient in pairs(gradients or {}) do
    gradient:zero()
  end
end

---@param module nn.Module
---@return torch.Tensor[] parameters, torch.Tensor[] gradients
local function trainedIn(module)
  if children.isFrozen(module) then
    return {}, {}
  end
  local values, gradients = module:parameters()
  return values or {}, gradients or {}
end

---@param module nn.Module
---@param rate number
local function update(module, rate)
  local values, gradients = trainedIn(module)
  for i, value in ipairs(values) do
    steps.take(value, expect.tensor(module, gradients[i], 'gradients'), rate)
  end
end

---Subtracts `rate` times its gradient from each parameter.
---@param rate number
function Module:updateParameters(rate)
  steps.once(update, self, rate)
end

---Takes a step of gradient descent directly on the weight and the bias, without storing their
---gradients.
---@param input nn.Value
---@param gradOutput nn.Value
---@param rate number
function Module:defaultAccUpdateGradParameters(input, gradOutput, rate)
  local totals = { gradWeight = self.weight or false, gradBias = self.bias or false }
  parameters.swapped(self, totals, self.accGradParameters, self, input, gradOutput, -rate)
end

---Takes a step of gradient descent for a module that shares its parameters. It overwrites their
---gradients.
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

---Computes the parameters' gradients, and takes a step of gradient descent with them at once.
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

---Returns the gradient with respect to the input, and takes a step of gradient descent at once.
---@param input nn.Value
---@param gradOutput nn.Value
---@param rate number
---@return nn.Value
function Module:backwardUpdate(input, gradOutput, rate)
  self:updateGradInput(input, gradOutput)
  if not children.isFrozen(self) then
    self:accUpdateGradParameters(input, gradOutput, rate)
  end
  return self.gradInput
end

---A frozen module goes on evaluating, and only notes the mode for when it is unfrozen.
---@param module nn.Module
---@param trains boolean
local function setMode(module, trains)
  if module.frozen == true then
    module.train, module.trainWhenUnfrozen = false, trains
  else
    module.train = trains
  end
end

---Puts the module into training mode, which matters for dropout and batch normalisation.
function Module:training()
  setMode(self, true)
end

---Puts the module into evaluation mode: dropout is off, and batch normalisation uses its running
---statistics.
function Module:evaluate()
  setMode(self, false)
end

---Makes the named fields, such as 'weight' and 'bias', use the memory of another module's.
---@param other nn.Module
---@param ... string
---@return nn.Module
function Module:share(other, ...)
  expect.that(type(other) == 'table', self, 'other', other, 'a module')
  for _, key in ipairs(table.pack(...)) do
    if self[key] ~= nil then
      self[key]:set(expect.that(torch.isTensor(other[key]), self, key, other[key], 'a tensor'))
      self.shared, other.shared = true, true
    end
  end
  return self
end

Module.clone = require('nn.core.clone')

---Converts the module's tensors to a class such as 'torch.FloatTensor', and returns the module.
---With no argument, it gives the present class.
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

---Moves all parameters into one vector and all their gradients into another, and returns the two.
---Optimisers work on these vectors.
---@return torch.Tensor parameters, torch.Tensor gradients
function Module:getParameters()
  local values, gradients = trainedIn(self)
  local flat, flatGradients = Module.flatten(values), Module.flatten(gradients)
  local aligned = flat:nElement() == flatGradients:nElement()
  local shift = flatGradients:storageOffset() - flat:storageOffset()
  for i, value in ipairs(values) do
    local gradient = gradients[i]
    aligned = aligned
      and gradient ~= nil
      and value:storageOffset() + shift == gradient:storageOffset()
  end
  if not aligned then
    local problem = 'getParameters: expected gradients that are shared as their parameters are, '
    expect.fail(self, problem .. 'got %d for %d', flatGradients:nElement(), flat:nElement())
  end
  return flat, flatGradients
end

---Calls a function on the module, and on every module inside it.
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

---Lists the module, and every module inside it.
---@return nn.Module[]
function Module:listModules()
  local found = {}
  walk(self, self, function(module)
    found[#found + 1] = module
  end)
  return found
end

---Lists the modules of a class such as 'nn.Linear', and the container of each.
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

---Replaces each module by what a function returns for it, and gives the new top module.
---@param exchange fun(module: nn.Module): nn.Module
---@return nn.Module
function Module:replace(exchange)
  local replacement = exchange(self)
  for i, child in ipairs(self.modules or {}) do
    self.modules[i] = child:replace(exchange)
  end
  return replacement
end

---Drops the outputs and buffers of past passes, which makes a saved model smaller.
---@return nn.Module
function Module:clearState()
  buffers.release(self)
  return nn.utils.clear(self, 'output', 'gradInput')
end

---Writes the module's fields. `torch.save` calls it.
---@param file torch.File
function Module:write(file)
  local fields = {}
  for key, value in pairs(self) do
    fields[key] = value
  end
  file:writeObject(fields)
end

---Reads the module's fields. `torch.load` calls it.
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
