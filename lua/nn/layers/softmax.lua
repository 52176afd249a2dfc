---Softmax and its kin.
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local inPlace = require('nn.support.inPlace')
local kernels = require('nn.support.kernels')

---@param layer nn.Module
---@param input any
---@return integer
local function classesIn(layer, input)
  return 2 - expect.rank(layer, input, 1, 4) % 2
end

local WHERE = ' It works along dimension 1 of a 1D or 3D input, and dimension 2 of a 2D or 4D one.'

for name, doc in pairs({
  SoftMax = 'Turns scores into probabilities: `exp(x) / sum(exp(x))`.',
  LogSoftMax = 'Turns scores into log-probabilities: `x - log(sum(exp(x)))`.',
  SoftMin = 'Turns costs into probabilities: `exp(-x) / sum(exp(-x))`.',
  SpatialSoftMax = "Turns each pixel's scores into probabilities over the channels.",
  SpatialLogSoftMax = "Turns each pixel's scores into log-probabilities over the channels.",
}) do
  local class = define(name, { doc = doc .. WHERE })
  local logarithm, negates = name:find('Log') ~= nil, name == 'SoftMin'

  local function compute(self, output, input)
    input = negates and buffers.scratch(self, input).negated:neg(input) or input
    return kernels.softmax(self, output, input, classesIn(self, input), logarithm)
  end

  function class:updateOutput(input)
    return inPlace.keepOutput(self, compute(self, buffers.result(self, 'output', input), input))
  end

  function class:updateGradInput(input, gradOutput)
    local result = buffers.result(self, 'gradInput', input)
    local output = expect.like(self, self.output, input, 'output')
    if inPlace.isSpoilt(self, input) then
      output = compute(self, buffers.scratch(self, input).again, input)
    end
    gradOutput = expect.like(self, gradOutput, input)
    kernels.softmaxGradient(self, result, output, gradOutput, classesIn(self, input), logarithm)
    return negates and result:neg() or result
  end
end
