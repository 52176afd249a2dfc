---The base of every loss.
local nn = require('nn.public')
local protocol = require('nn.core.protocol')
local torch = require('torch')

---@class nn.Criterion: nn.Layer
local Criterion = torch.class('nn.Criterion', nil, nn)

function Criterion:__init()
  self.output, self.gradInput = 0, torch.Tensor()
end

---@param _input nn.Value
---@param _target any
---@return number?
function Criterion.updateOutput(_, _input, _target) end

---@param _input nn.Value
---@param _target any
---@return nn.Value
function Criterion.updateGradInput(_, _input, _target) end

---@param input nn.Value
---@param target any
---@return number?
function Criterion:forward(input, target)
  return self:updateOutput(input, target)
end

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
