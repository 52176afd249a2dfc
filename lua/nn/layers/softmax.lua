---Softmax and its kin.
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local kernels = require('nn.support.kernels')

---@param layer nn.Module
---@param input any
---@return integer
local function classesIn(layer, input)
  return 2 - expect.rank(layer, input, 1, 4) % 2
end

local WHERE = ' Over dimension 1 of a 1D or 3D input, and dimension 2 of a 2D or 4D one.'

for name, doc in pairs({
  SoftMax = '`exp(x)` over its sum.' .. WHERE,
  LogSoftMax = 'The logarithm of SoftMax.',
  SoftMin = 'The SoftMax of `-x`.',
  SpatialSoftMax = 'The same as SoftMax.',
  SpatialLogSoftMax = 'The same as LogSoftMax.',
}) do
  local class = define(name, { doc = doc })
  local logarithm, negates = name:find('Log') ~= nil, name == 'SoftMin'

  function class:updateOutput(input)
    local output = buffers.result(self, 'output', input)
    input = negates and buffers.scratch(self, input).negated:neg(input) or input
    return kernels.softmax(self, output, input, nil, classesIn(self, input), logarithm)
  end

  function class:updateGradInput(input, gradOutput)
    local result = buffers.result(self, 'gradInput', input)
    local output = expect.like(self, self.output, input, 'output')
    gradOutput = expect.like(self, gradOutput, input)
    kernels.softmax(self, result, output, gradOutput, classesIn(self, input), logarithm)
    return negates and result:neg() or result
  end
end
