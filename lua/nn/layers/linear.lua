---Fully connected layers.
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local extend = require('torch.extend')
local kernels = require('nn.support.kernels')
local nn = require('nn.public')
local parameters = require('nn.support.parameters')
local shapes = require('nn.support.shapes')
local torch = require('torch')

extend.topic('Layers with parameters')

---@param layer nn.Module
---@param inputs integer
---@param outputs integer
---@return string
local function describe(layer, inputs, outputs)
  local bias = layer.bias and '' or ' without bias'
  return ('%s(%d -> %d)%s'):format(torch.type(layer), inputs, outputs, bias)
end

---@class nn.Linear: nn.Module
local Linear, Module = define('Linear', {
  doc = 'A fully connected layer, `weight * x + bias`. The input is a vector of `inputSize` '
    .. 'elements, or a batch with one in each row. `noBias()` removes the bias.',
  takes = 'local inputSize: count, local outputSize: count, [local bias: flag = true]',
  clears = { 'addBuffer' },
  init = function(self, inputSize, outputSize, bias)
    parameters.create(self, 'weight', outputSize, inputSize)
    if bias then
      parameters.create(self, 'bias', outputSize)
    end
    self:reset()
  end,
})

Linear.noBias = parameters.noBias
Linear.sharedAccUpdateGradParameters = Module.defaultAccUpdateGradParameters

function Linear:reset(deviation)
  return parameters.draw(self, deviation, self.weight:size(2))
end

---For subclasses, which add their bias as an outer product with ones.
---@param input torch.Tensor
function Linear:updateAddBuffer(input)
  buffers.like(self, 'addBuffer', expect.tensor(self, input)):resize(input:size(1)):fill(1)
end

function Linear:updateOutput(input)
  return kernels.linear(
    self,
    buffers.result(self, 'output', input),
    input,
    self.weight,
    self.bias or nil
  )
end

function Linear:updateGradInput(_, gradOutput)
  if self.gradInput then
    local result = buffers.result(self, 'gradInput', expect.tensor(self, gradOutput, 'gradOutput'))
    return kernels.linearInputGradient(self, result, gradOutput, self.weight)
  end
end

function Linear:accGradParameters(input, gradOutput, scale)
  local total = buffers.gradient(self, 'gradWeight', self.weight)
  kernels.linearWeightGradient(self, total, scale or 1, input, gradOutput)
  parameters.addBiasGradient(self, scale, gradOutput, gradOutput:dim())
end

function Linear:__tostring__()
  return describe(self, self.weight:size(2), self.weight:size(1))
end

---@class nn.Bilinear: nn.Module
local Bilinear = define('Bilinear', {
  doc = 'Takes a table `{a, b}` of two batches of vectors. Output `k` is `a * weight[k] * b + '
    .. 'bias[k]`.',
  takes = 'local inputSize1: count, local inputSize2: count, local outputSize: count, [local bias: flag = true]',
  init = function(self, inputSize1, inputSize2, outputSize, bias)
    parameters.create(self, 'weight', outputSize, inputSize1, inputSize2)
    if bias then
      parameters.create(self, 'bias', outputSize)
    end
    self.gradInput = { torch.Tensor(), torch.Tensor() }
    self:reset()
  end,
})

Bilinear.reset = Linear.reset
Bilinear.sharedAccUpdateGradParameters = Module.defaultAccUpdateGradParameters

---@param self nn.Bilinear
---@param input any
---@return torch.Tensor a, torch.Tensor b, table scratch
local function factors(self, input)
  expect.list(self, input, 2, 2)
  for i, name in ipairs({ 'input[1]', 'input[2]' }) do
    expect.rank(self, input[i], 2, nil, name)
    expect.size(self, input[i], 2, self.weight:size(i + 1), name)
    expect.size(self, input[i], 1, input[1]:size(1), name)
    buffers.result(self, 'output', input[i])
  end
  return input[1], input[2], buffers.scratch(self, input[1])
end

---@param self nn.Bilinear
---@param a torch.Tensor
---@param gradOutput any
---@return torch.Tensor
local function gradientRows(self, a, gradOutput)
  expect.size(
    self,
    shapes.rows(self, gradOutput, self.weight:size(1), 'gradOutput'),
    1,
    a:size(1),
    'gradOutput'
  )
  return shapes.rows(self, gradOutput)
end

function Bilinear:updateOutput(input)
  local a, b, scratch = factors(self, input)
  local output = self.output:resize(a:size(1), self.weight:size(1))
  for k = 1, self.weight:size(1) do
    torch.sum(output:narrow(2, k, 1), scratch.terms:mm(a, self.weight[k]):cmul(b), 2)
  end
  return self.bias and output:add(self.bias) or output
end

function Bilinear:updateGradInput(input, gradOutput)
  local a, b, scratch = factors(self, input)
  local gradient, results = gradientRows(self, a, gradOutput), buffers.list(self, 'gradInput', 2)
  local forA = buffers.like(results, 1, a):resizeAs(a):zero()
  local forB = buffers.like(results, 2, b):resizeAs(b):zero()
  for k = 1, self.weight:size(1) do
    local column = gradient:narrow(2, k, 1)
    forA:addmm(scratch.terms:cmul(b, column), self.weight[k]:t())
    forB:addmm(scratch.terms:cmul(a, column), self.weight[k])
  end
  return results
end

function Bilinear:accGradParameters(input, gradOutput, scale)
  local a, b, scratch = factors(self, input)
  local gradient = gradientRows(self, a, gradOutput)
  local total = buffers.gradient(self, 'gradWeight', self.weight)
  for k = 1, self.weight:size(1) do
    total[k]:addmm(scale or 1, scratch.terms:cmul(a, gradient:narrow(2, k, 1)):t(), b)
  end
  parameters.addBiasGradient(self, scale, gradient, 2)
end

function Bilinear:__tostring__()
  local outputs, first, second = unpack(shapes.sizesOf(self.weight))
  local bias = self.bias and '' or ' without bias'
  return ('%s(%dx%d -> %d) %s'):format(torch.type(self), first, second, outputs, bias)
end

---@class nn.PartialLinear: nn.Module
local PartialLinear = define('PartialLinear', {
  doc = 'A fully connected layer for batches that can compute only some of its outputs. '
    .. '`setPartition(indices)` chooses them, and `resetPartition()` returns to all. Its weight '
    .. 'is in the field `network`.',
  takes = 'inputsize: count, outputsize: count, [local bias: flag = true]',
  init = function(self, inputs, outputs, bias)
    local operands = nn.ParallelTable():add(nn.Identity()):add(nn.LookupTable(outputs, inputs))
    self.network = nn.Sequential():add(operands):add(nn.MM(false, true))
    if bias then
      parameters.create(self, 'bias', 1, outputs)
    end
    self.allcolumns = torch.range(1, outputs)
    self:resetPartition()
  end,
})

---@param self nn.PartialLinear
---@return nn.Module
local function lookupOf(self)
  return self.network:get(1):get(2)
end

---Chooses which outputs are computed.
---@param indices torch.Tensor
function PartialLinear:setPartition(indices)
  self.partition = expect.tensor(self, indices, 'indices'):typeAs(self.allcolumns)
end

---Has all the outputs computed again.
function PartialLinear:resetPartition()
  self.partition = self.allcolumns
end

function PartialLinear:parameters()
  return { lookupOf(self).weight, self.bias }, { lookupOf(self).gradWeight, self.gradBias }
end

---@param self nn.PartialLinear
---@param input any
---@return table operands, torch.Tensor columns
local function partitioned(self, input)
  expect.rank(self, input, 2)
  expect.size(self, input, 2, self.inputsize)
  local columns = buffers.scratch(self, 'Long').columns
  return { input, self.partition },
    expect.indices(self, columns, self.partition, self.outputsize, 'partition')
end

function PartialLinear:updateOutput(input)
  local operands, columns = partitioned(self, input)
  local output =
    buffers.assign(buffers.result(self, 'output', input), self.network:forward(operands))
  return self.bias and output:add(buffers.scratch(self, input).bias:index(self.bias, 2, columns))
    or output
end

function PartialLinear:updateGradInput(input, gradOutput)
  self.gradInput = self.network:updateGradInput(partitioned(self, input), gradOutput)[1]
  return self.gradInput
end

function PartialLinear:accGradParameters(input, gradOutput, scale)
  local operands, columns = partitioned(self, input)
  self.network:accGradParameters(operands, gradOutput, scale)
  if self.bias then
    local sums = torch.sum(buffers.scratch(self, input).bias, gradOutput, 1):mul(scale or 1)
    buffers.gradient(self, 'gradBias', self.bias):indexAdd(2, columns, sums)
  end
end

function PartialLinear:accUpdateGradParameters(input, gradOutput, rate)
  local lookup, update = lookupOf(self), self.defaultAccUpdateGradParameters
  parameters.swapped(lookup, { gradWeight = lookup.weight }, update, self, input, gradOutput, rate)
end

function PartialLinear:__tostring__()
  return describe(self, self.inputsize, self.outputsize)
end

define('Maxout', {
  parent = 'Sequential',
  doc = 'Computes `maxoutNumber` linear functions for each output, and returns the largest. The '
    .. 'module `preprocess`, if given, runs before the maximum.',
  takes = 'inputSize: count, outputSize: count, maxoutNumber: count, [local preprocess: module]',
  init = function(self, inputSize, outputSize, count, preprocess)
    self:add(nn.Linear(inputSize, outputSize * count))
    self:add(nn.View(count, outputSize):setNumInputDims(1)):add(preprocess):add(nn.Max(1, 2))
  end,
})
