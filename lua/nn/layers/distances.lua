---Layers that compare their input with learned vectors.
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local directions = require('nn.support.directions')
local expect = require('nn.support.expect')
local inPlace = require('nn.support.inPlace')
local parameters = require('nn.support.parameters')
local shapes = require('nn.support.shapes')
local torch = require('torch')

---@param layer nn.Module
---@param deviation? number
---@return nn.Layer
local function reset(layer, deviation)
  return parameters.draw(layer, deviation, layer.weight:size(1))
end

---The scratch that the forward pass of this input filled, and the gradient as rows.
---@param layer nn.Module
---@param input any
---@param gradOutput any
---@param key string A tensor that the forward pass leaves in the scratch.
---@return table scratch, torch.Tensor gradient, torch.Tensor output
local function afterForward(layer, input, gradOutput, key)
  local scratch = buffers.scratch(layer, expect.tensor(layer, input))
  if scratch[key]:dim() == 0 or scratch[key]:size(1) ~= shapes.rows(layer, input):size(1) then
    layer:updateOutput(input)
  end
  local gradient = expect.like(layer, gradOutput, layer.output)
  return scratch, shapes.rows(layer, gradient), shapes.rows(layer, layer.output)
end

---@class nn.Cosine: nn.Module
local Cosine = define('Cosine', {
  doc = 'The cosine similarity between the input and each of `outputSize` learned vectors.',
  takes = 'local inputSize: count, local outputSize: count',
  init = function(self, inputSize, outputSize)
    parameters.create(self, 'weight', outputSize, inputSize)
    self:reset()
  end,
})

Cosine.reset = reset

---@param self nn.Cosine
---@param input any
---@return nn.Directions inputs, nn.Directions weights
local function directionsOf(self, input)
  local rows = shapes.rows(self, input, self.weight:size(2))
  return directions.of(self, 'input', rows), directions.of(self, 'weight', self.weight)
end

function Cosine:updateOutput(input)
  local output, inputs, weights = buffers.result(self, 'output', input), directionsOf(self, input)
  return shapes.unbatch(output:mm(inputs.units, weights.units:t()), input)
end

---The gradient of the cosines with respect to the inputs or the weights.
---@param self nn.Cosine
---@param result torch.Tensor
---@param input any
---@param gradOutput any
---@param ofWeights boolean
---@return torch.Tensor result
local function turn(self, result, input, gradOutput, ofWeights)
  local scratch, own, others = buffers.scratch(self, input), directionsOf(self, input)
  local gradient = shapes.rows(self, gradOutput, self.weight:size(1), 'gradOutput')
  expect.size(self, gradient, 1, own.units:size(1), 'gradOutput')
  if ofWeights then
    own, others, gradient = others, own, gradient:t()
  end
  result:mm(gradient, others.units)
  local along = torch.sum(scratch.along, scratch.terms:cmul(result, own.units), 2)
  return directions.divide(own, result:addcmul(-1, own.units, along))
end

function Cosine:updateGradInput(input, gradOutput)
  local result = buffers.result(self, 'gradInput', input)
  return shapes.unbatch(turn(self, result, input, gradOutput, false), input)
end

function Cosine:accGradParameters(input, gradOutput, scale)
  local step =
    turn(self, buffers.scratch(self, expect.tensor(self, input)).step, input, gradOutput, true)
  buffers.gradient(self, 'gradWeight', self.weight):add(scale or 1, step)
end

---@param name string
---@param description nn.Description
---@return any class
local function defineDistance(name, description)
  description.takes = 'local inputSize: count, local outputSize: count'
  local class = define(name, description)
  class.reset = reset

  function class:updateOutput(input)
    local output, scratch = buffers.result(self, 'output', input), buffers.scratch(self, input)
    local rows = shapes.rows(self, input, self.weight:size(1)):unsqueeze(3)
    local offsets = rows:expand(rows:size(1), self.weight:size(1), self.weight:size(2))
    offsets = scratch.offsets:csub(offsets, self.weight)
    scratch.weighted = self.diagCov and scratch.products:cmul(offsets, self.diagCov) or offsets
    torch.squeeze(output, torch.norm(output, scratch.weighted, 2, 2), 2)
    if self.diagCov then
      buffers.assign(scratch.diagCov, self.diagCov)
    end
    return inPlace.hold(shapes.unbatch(output, input))
  end

  ---The gradient of each weighted offset.
  local function pulls(self, input, gradOutput)
    local scratch, gradient, distances = afterForward(self, input, gradOutput, 'offsets')
    local shares = scratch.shares:add(distances, 1e-7):cinv():cmul(gradient)
    return scratch.pulls:cmul(scratch.weighted, shares:unsqueeze(2)), scratch
  end

  function class:updateGradInput(input, gradOutput)
    if not self.fastBackward then
      self:updateOutput(input)
    end
    local terms, scratch = pulls(self, input, gradOutput)
    local result = buffers.result(self, 'gradInput', input)
    torch.sum(result, self.diagCov and terms:cmul(scratch.diagCov) or terms, 3)
    return torch.viewAs(result, result, input)
  end

  function class:accGradParameters(input, gradOutput, scale)
    local terms, scratch = pulls(self, input, gradOutput)
    if self.diagCov then
      local sums = torch.sum(scratch.sums, scratch.terms:cmul(terms, scratch.offsets), 1)
      buffers.gradient(self, 'gradDiagCov', self.diagCov):add(scale or 1, sums)
      terms:cmul(scratch.diagCov)
    end
    buffers
      .gradient(self, 'gradWeight', self.weight)
      :csub(scale or 1, torch.sum(scratch.sums, terms, 1))
  end

  return class
end

---@param self nn.Module
---@param inputSize integer
---@param outputSize integer
local function createCentres(self, inputSize, outputSize)
  parameters.create(self, 'weight', inputSize, outputSize)
  self.fastBackward = true
  self:reset()
end

defineDistance('Euclidean', {
  doc = 'The Euclidean distance from the input to each of `outputSize` learned centres, which are '
    .. 'the columns of the weight.',
  init = createCentres,
})

---@class nn.WeightedEuclidean: nn.Module
local WeightedEuclidean = defineDistance('WeightedEuclidean', {
  doc = 'The distance from the input to each of `outputSize` learned centres. Each difference is '
    .. 'first multiplied by the learned scales in `diagCov`.',
  init = function(self, inputSize, outputSize)
    parameters.create(self, 'diagCov', inputSize, outputSize)
    createCentres(self, inputSize, outputSize)
  end,
})

function WeightedEuclidean:reset(deviation)
  self.diagCov:fill(1)
  return reset(self, deviation)
end

function WeightedEuclidean:parameters()
  return { self.weight, self.diagCov }, { self.gradWeight, self.gradDiagCov }
end

function WeightedEuclidean:accUpdateGradParameters(input, gradOutput, rate)
  local update = self.defaultAccUpdateGradParameters
  parameters.swapped(self, { gradDiagCov = self.diagCov }, update, self, input, gradOutput, rate)
end

---@class nn.Kmeans: nn.Module
local Kmeans = define('Kmeans', {
  doc = 'Online k-means clustering. It returns the index of the nearest of `k` centres for each '
    .. 'row, and its gradient moves the centres towards their rows. The field `loss` is the sum '
    .. 'of the squared distances. `initRandom(x)` and `initKmeansPlus(x, [p = 0.95])` choose the '
    .. 'first centres from the rows of `x`.',
  takes = 'k: count, dim: count, [scale: number]',
  init = function(self, k, dim)
    parameters.create(self, 'weight', k, dim)
    self.loss, self.clusterSampleCount = 0, torch.zeros(k)
    self:reset()
  end,
})

function Kmeans:reset(bound)
  self.weight:uniform(-(bound or 1), bound or 1)
end

---@param self nn.Kmeans
---@param input any
---@param count integer The centres that count.
---@return torch.Tensor squaredDistances, torch.Tensor centres Each a column.
local function nearest(self, input, count)
  expect.rank(self, input, 2)
  expect.size(self, input, 2, self.weight:size(2))
  local scratch = buffers.scratch(self, input)
  local all = scratch.all:match(input, self.weight:narrow(1, 1, count))
  return torch.min(scratch.least, buffers.scratch(self, 'Long').centres, all, 2)
end

---Sets each centre to a random row of the input.
---@param input torch.Tensor
function Kmeans:initRandom(input)
  expect.rank(self, input, 2)
  for centre = 1, self.k do
    self.weight[centre]:copy(input[torch.random(1, input:size(1))])
  end
end

---Chooses rows of the input as centres, preferring those far from the centres so far.
---@param input torch.Tensor
---@param share? number The share of the samples, nearest first, that cannot be the next centre.
function Kmeans:initKmeansPlus(input, share)
  expect.rank(self, input, 2)
  local candidates = math.max(1, math.ceil((1 - (share or 0.95)) * input:size(1)))
  self.weight[1]:copy(input[torch.random(input:size(1))])
  for centre = 2, self.k do
    local _, farthest = nearest(self, input, centre - 1):sort(1, true)
    self.weight[centre]:copy(input[farthest[torch.random(candidates)][1]])
  end
end

function Kmeans:updateOutput(input)
  local output = buffers.result(self, 'output', input)
  local distances, centres = nearest(self, input, self.k)
  self.loss = distances:sum()
  return inPlace.hold(output:resize(input:size(1)):copy(centres))
end

function Kmeans:updateGradInput(input)
  return buffers.result(self, 'gradInput', input):resizeAs(input):zero()
end

function Kmeans:accGradParameters(input, _, scale)
  local scratch = buffers.scratch(self, expect.tensor(self, input))
  local centres =
    expect.indices(self, buffers.scratch(self, 'Long').centres, self.output, self.k, 'output')
  local counts = buffers.like(self, 'clusterSampleCount', input):resize(self.k):zero()
  counts:indexAdd(1, centres, scratch.ones:resize(centres:size(1)):fill(1))
  local offsets = scratch.offsets:index(self.weight, 1, centres)
  offsets:csub(expect.like(self, input, offsets, 'input'))
  local sums = scratch.sums:resizeAs(self.weight):zero():indexAdd(1, centres, offsets)
  local divisors = scratch.divisors:add(counts, 1e-7):unsqueeze(2)
  buffers
    .gradient(self, 'gradWeight', self.weight)
    :addcdiv(self.scale or scale or 1, sums, divisors)
end
