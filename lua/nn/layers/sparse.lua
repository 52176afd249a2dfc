---Linear layers for inputs that list their few elements that are not zero.
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local parameters = require('nn.support.parameters')
local shapes = require('nn.support.shapes')
local torch = require('torch')

---@class nn.Entries The elements of all samples, end to end.
---@field keys torch.Tensor
---@field values torch.Tensor A column.
---@field samples torch.Tensor The sample of each.
---@field count integer The samples.
---@field single boolean

---@param layer nn.Module
---@param keys torch.Tensor[]
---@param values torch.Tensor[]
---@param most integer
---@param offset integer Added to the keys.
---@return nn.Entries
local function join(layer, keys, values, most, offset)
  local longs, scratch, total =
    buffers.scratch(layer, 'Long'), buffers.scratch(layer, layer.weight), 0
  for i, own in ipairs(keys) do
    local alike = torch.isTensor(own)
      and torch.isTensor(values[i])
      and own:nElement() == values[i]:nElement()
    expect.that(alike, layer, 'input', values[i], 'a value for each key of sample %d', i)
    total = total + own:nElement()
  end
  local entries = {
    keys = longs.keys:resize(total),
    values = scratch.values:resize(total, 1),
    samples = longs.samples:resize(total),
    count = #keys,
  }
  local first = 1
  for i, own in ipairs(keys) do
    local size = own:nElement()
    if size > 0 then
      expect.indices(layer, longs.own, own, most - offset, 'input keys', 1 - offset)
      entries.keys:narrow(1, first, size):copy(longs.own):add(offset)
      entries.values:narrow(1, first, size):copy(values[i])
      entries.samples:narrow(1, first, size):fill(i)
    end
    first = first + size
  end
  return entries
end

---@param layer nn.Module
---@param weights torch.Tensor A row for each key.
---@param entries nn.Entries
---@return torch.Tensor
local function multiply(layer, weights, entries)
  local output =
    buffers.like(layer, 'output', weights):resize(entries.count, weights:size(2)):copy(layer.bias)
  if entries.keys:dim() > 0 then
    local terms = buffers.scratch(layer, weights).terms:index(weights, 1, entries.keys)
    output:indexAdd(1, entries.samples, terms:cmul(entries.values))
  end
  return entries.single and torch.view(output, output, -1) or output
end

---@param layer nn.Module
---@param entries nn.Entries
---@param gradOutput any
---@return torch.Tensor
local function gradientRows(layer, entries, gradOutput)
  local rows = shapes.rows(layer, gradOutput, layer.bias:nElement(), 'gradOutput')
  expect.size(layer, rows, 1, entries.count, 'gradOutput')
  return rows
end

---@param layer nn.Module
---@param deviation? number
---@param fanIn integer
local function reset(layer, deviation, fanIn)
  parameters.draw(layer, deviation, fanIn).bias:mul(1e-6)
end

---@class nn.SparseLinear: nn.Module
local SparseLinear = define('SparseLinear', {
  doc = 'A fully connected layer for sparse inputs. A sample is an `n x 2` tensor of indices and '
    .. 'values, and a batch is a table of samples or a `batch x n x 2` tensor. The field '
    .. '`weightDecay` adds that much of the weight to its gradient.',
  takes = 'local inputSize: count, local outputSize: count, [doGradInput: flag = false]',
  init = function(self, inputSize, outputSize)
    parameters.create(self, 'weight', outputSize, inputSize)
    parameters.create(self, 'bias', outputSize)
    self.weightDecay, self.gradInput = 0, {}
    self:reset()
  end,
})

function SparseLinear:reset(deviation)
  reset(self, deviation, self.weight:size(2))
end

---@param self nn.SparseLinear
---@param input any
---@return nn.Entries
local function pairsOf(self, input)
  local single = type(input) ~= 'table' and expect.rank(self, input, 2, 3) == 2
  local samples, keys, values = single and { input } or input, {}, {}
  for i = 1, type(samples) == 'table' and expect.list(self, samples) or samples:size(1) do
    local sample = samples[i]
    keys[i], values[i] = sample, sample
    if not torch.isTensor(sample) or sample:dim() > 0 then
      expect.rank(self, sample, 2)
      expect.size(self, sample, 2, 2)
      keys[i], values[i] = sample:select(2, 1), sample:select(2, 2)
    end
  end
  local entries = join(self, keys, values, self.weight:size(2), 0)
  entries.single = single
  return entries
end

function SparseLinear:updateOutput(input)
  return multiply(self, self.weight:t(), pairsOf(self, input))
end

function SparseLinear:updateGradInput(input, gradOutput)
  local count = 0
  if self.doGradInput then
    local rows, width = gradientRows(self, pairsOf(self, input), gradOutput), self.weight:size(2)
    count = rows:size(1)
    for i = 1, count do
      local listed = buffers.like(buffers.list(self, 'gradInput', count), i, rows):resize(width, 2)
      listed:select(2, 1):range(1, width)
      listed:select(2, 2):mv(self.weight:t(), rows[i])
    end
  end
  return buffers.list(self, 'gradInput', count)
end

function SparseLinear:accGradParameters(input, gradOutput, scale)
  local entries = pairsOf(self, input)
  local rows = gradientRows(self, entries, gradOutput)
  local total = buffers.gradient(self, 'gradWeight', self.weight)
  if entries.keys:dim() > 0 then
    local terms = buffers.scratch(self, rows).terms:index(rows, 1, entries.samples)
    total:t():indexAdd(1, entries.keys, terms:cmul(entries.values):mul(scale or 1))
  end
  if (self.weightDecay or 0) ~= 0 then
    total:add((scale or 1) * self.weightDecay, self.weight)
  end
  parameters.addBiasGradient(self, scale, rows, 2)
end

-- With `normalize`, these columns come before each key's weights.
local LARGEST, INVERSE, RATE, SHIFT = 1, 2, 3, 4

---@class nn.IndexLinear: nn.Module
local IndexLinear = define('IndexLinear', {
  doc = 'A fully connected layer for very wide, sparse inputs, with a row of weights for each '
    .. 'key. The input is `{keys, values}`, where both are tensors or lists of them, or `{keys, '
    .. 'values, sizes}` with the samples end to end. The weights are zero until `reset()`. '
    .. 'Gradients stay sparse, so train it with `updateParameters`. `normalize` scales each '
    .. 'value by the largest that its key has had.',
  takes = 'local inputSize: count, local outputSize: count, [doGradInput: flag = false], [local keysOffset: integer = 0], '
    .. '[weight: AnyTensor], [bias: AnyTensor], [local normalize: flag = false]',
  init = function(self, inputSize, outputSize, _, keysOffset, weight, bias, normalize)
    self.inputSize, self.outputSize, self.offset = inputSize, outputSize, keysOffset
    self.normalize, self.weightDecay = normalize and SHIFT or 0, 0
    self.weight = weight or torch.zeros(inputSize, outputSize + self.normalize)
    self.bias = bias or torch.zeros(outputSize)
    self.gradBias, self.gradInput = self.bias:clone():zero(), {}
    self.running = { keys = {}, gradWeight = {}, counter = 1 }
  end,
})

function IndexLinear:reset(deviation)
  reset(self, deviation, self.weight:size(2))
  if self.normalize > 0 then
    self.weight:narrow(2, 1, SHIFT):zero()
  end
end

---@param self nn.IndexLinear
---@return torch.Tensor
local function weightsOf(self)
  return self.weight:narrow(2, self.normalize + 1, self.bias:nElement())
end

---@param self nn.IndexLinear
---@param entries nn.Entries
---@param learns boolean
local function normalise(self, entries, learns)
  for i = 1, entries.keys:nElement() do
    local row, value = self.weight[entries.keys[i]], entries.values[i][1]
    if learns then
      row[LARGEST], row[RATE] = math.max(row[LARGEST], math.abs(value)), 1
      row[INVERSE] = row[LARGEST] > 0 and 1 / row[LARGEST] or 0
    end
    local beyond = math.abs(value) > row[LARGEST]
    entries.values[i][1] = (beyond and value / math.abs(value) or value * row[INVERSE]) + row[SHIFT]
  end
end

---@param self nn.IndexLinear
---@param input any
---@param learns? boolean
---@return nn.Entries
local function keyedOf(self, input, learns)
  expect.list(self, input, 2)
  local keys, values, sizes = input[1], input[2], input[3]
  local single = type(keys) ~= 'table' and not sizes
  if sizes then
    local first = 1
    sizes = type(sizes) == 'number' and { sizes } or expect.tensor(self, sizes, 'sizes'):totable()
    local allKeys, allValues =
      expect.tensor(self, keys, 'keys'), expect.tensor(self, values, 'values')
    keys, values = {}, {}
    for i, size in ipairs(sizes) do
      keys[i] = size ~= 0 and allKeys:narrow(1, first, size) or allKeys.new()
      values[i] = size ~= 0 and allValues:narrow(1, first, size) or allValues.new()
      first = first + size
    end
  elseif single then
    keys, values = { keys }, { values }
  end
  expect.list(self, values, expect.list(self, keys, 1, nil, 'keys'), nil, 'values')
  local entries = join(self, keys, values, self.weight:size(1), self.offset or 0)
  entries.single = single
  if self.normalize > 0 then
    normalise(self, entries, learns or false)
  end
  return entries
end

function IndexLinear:updateOutput(input)
  return multiply(self, weightsOf(self), keyedOf(self, input, self.train and not self.frozen))
end

function IndexLinear:updateGradInput(input, gradOutput)
  self.gradInput = {}
  if self.doGradInput then
    expect.that(self.normalize == 0, self, 'doGradInput', true, 'false with normalize')
    local entries = keyedOf(self, input)
    local dense = buffers
      .scratch(self, self.weight).dense
      :mm(gradientRows(self, entries, gradOutput), self.weight:t())
    local all = buffers.scratch(self, 'Long').all:range(1, dense:size(2))
    local keys, values = {}, {}
    for i = 1, entries.count do
      keys[i], values[i] = all, dense[i]
    end
    self.gradInput = entries.single and { all, values[1] }
      or input[3] and { all:expand(entries.count, dense:size(2)), dense }
      or { keys, values }
  end
  return self.gradInput
end

function IndexLinear:accGradParameters(input, gradOutput, scale)
  local entries, running = keyedOf(self, input), self.running
  local rows, scratch = gradientRows(self, entries, gradOutput), buffers.scratch(self, self.weight)
  parameters.addBiasGradient(self, scale, rows, 2)
  if entries.keys:dim() == 0 then
    return
  end
  local terms = scratch.terms:index(rows, 1, entries.samples):mul(scale or 1)
  local steps = buffers.like(running.gradWeight, running.counter, rows)
  steps:resize(terms:size(1), self.weight:size(2)):zero()
  steps:narrow(2, self.normalize + 1, terms:size(2)):cmul(terms, entries.values)
  if self.normalize > 0 then
    terms:cmul(scratch.weights:index(weightsOf(self), 1, entries.keys))
    torch.sum(steps:narrow(2, SHIFT, 1), terms, 2)
  end
  buffers.assign(buffers.like(running.keys, running.counter, entries.keys), entries.keys)
  running.counter = running.counter + 1
end

function IndexLinear:zeroGradParameters()
  self.gradBias:zero()
  self.running.counter = 1
end

function IndexLinear:updateParameters(rate)
  local running, scratch = self.running, buffers.scratch(self, self.weight)
  for pass = 1, running.counter - 1 do
    local keys = running.keys[pass]:long()
    local rows = scratch.weights:index(self.weight, 1, keys)
    local steps = buffers.assign(scratch.steps, running.gradWeight[pass])
    local first, width = self.normalize + 1, self.bias:nElement()
    steps:narrow(2, first, width):add(self.weightDecay, rows:narrow(2, first, width))
    if self.normalize > 0 then
      steps:cmul(rows:narrow(2, RATE, 1))
    end
    self.weight:indexAdd(1, keys, steps:mul(-rate))
  end
  self.bias:add(-rate, self.gradBias)
  running.counter = 1
end

function IndexLinear:accUpdateGradParameters(input, gradOutput, rate)
  local apart = { running = { keys = {}, gradWeight = {}, counter = 1 } }
  apart.gradBias = buffers.scratch(self, self.bias).gradBias:resizeAs(self.bias)
  parameters.swapped(self, apart, self.sharedAccUpdateGradParameters, self, input, gradOutput, rate)
end

function IndexLinear:parameters()
  return { self.weight, self.bias }, { self.running, self.gradBias }
end
