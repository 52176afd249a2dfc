---The base of every loss.
local extend = require('torch.extend')
local nn = require('nn.public')
local protocol = require('nn.core.protocol')
local torch = require('torch')

---The base class of every loss. A subclass defines `updateOutput` and `updateGradInput`.
---@class nn.Criterion: nn.Layer
local Criterion = torch.class('nn.Criterion', nil, nn)

function Criterion:__init()
  self.output, self.gradInput = 0, torch.Tensor()
end

---Computes the loss. Define this, and call `forward`.
---@param _input nn.Value
---@param _target any
---@return number?
function Criterion.updateOutput(_, _input, _target) end

---Computes the loss's gradient with respect to the input. Define this, and call `backward`.
---@param _input nn.Value
---@param _target any
---@return nn.Value
function Criterion.updateGradInput(_, _input, _target) end

---Computes the loss of an input against a target.
---@param input nn.Value
---@param target any
---@return number?
function Criterion:forward(input, target)
  if extend.isTraced() then
    return require('nn.gradient.traced')(self, self.updateOutput, input, target)
  end
  return self:updateOutput(input, target)
end

---Gives the loss's gradient with respect to the input. Call it after `forward`.
---@param input nn.Value
---@param target any
---@return nn.Value
function Criterion:backward(input, target)
  return self:updateGradInput(input, target)
end

---@param input nn.Value
---@param target any
---@return number loss, nn.Value gradInput
function Criterion:__call__(input, target)
  self.output = self:forward(input, target)
  self.gradInput = self:backward(input, target)
  return self.output, self.gradInput
end

Criterion.clone, Criterion.type, Criterion.read = protocol.copy, protocol.convert, protocol.read
protocol.addConversions(Criterion)
