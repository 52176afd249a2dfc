---Losses that sum a formula of lib/core/layers.def over pairs of elements.
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local extend = require('torch.extend')
local formulas = require('nn.support.formulas')
local readLabels = require('nn.support.readLabels')
local shapes = require('nn.support.shapes')
local torch = require('torch')

extend.topic('Criteria')

---@class nn.Loss: nn.Description
---@field formula string
---@field constant? fun(self: any): number
---@field target? fun(self: any, target: any, input: torch.Tensor): any What the input is compared with.
---@field weighted? boolean The field `weights` may have a factor for each column.

---@param self nn.Criterion
local function averageByDefault(self)
  self.sizeAverage = self.sizeAverage ~= false
end

---@param name string
---@param row nn.Loss
---@return any class
local function loss(name, row)
  local init = row.init
  row.parent = row.parent or 'Criterion'
  ---@param self nn.Criterion
  row.init = function(self, ...)
    averageByDefault(self)
    if init then
      init(self, ...)
    end
  end
  local class, gradient = define(name, row), row.formula .. '_gradient'

  local function evaluate(self, formula, result, input, target)
    target =
      expect.like(self, row.target and row.target(self, target, input) or target, input, 'target')
    local share = self.sizeAverage and 1 / input:nElement() or 1
    formulas[formula](self, result, input, target, nil, share, row.constant and row.constant(self))
    if row.weighted and self.weights then
      local dim = math.min(2, input:dim())
      expect.size(self, input, dim, self.weights:nElement())
      result:cmul(shapes.along(self.weights, dim, input:dim()))
    end
    return result, share
  end

  function class:updateOutput(input, target)
    local terms = buffers.scratch(self, expect.tensor(self, input)).terms
    local _, share = evaluate(self, row.formula, terms, input, target)
    self.output = terms:sum() * share
    return self.output
  end

  function class:updateGradInput(input, target)
    return (evaluate(self, gradient, buffers.result(self, 'gradInput', input), input, target))
  end

  return class
end

local AVERAGED = '[sizeAverage: flag = true]'

loss('MSECriterion', {
  formula = 'squared_loss',
  takes = AVERAGED,
  doc = 'The mean squared error: the mean of `(x - t) ^ 2`.',
})
loss('AbsCriterion', {
  formula = 'absolute_loss',
  takes = AVERAGED,
  doc = 'The mean absolute error, or L1 loss: the mean of `|x - t|`.',
})
loss('DistKLDivCriterion', {
  formula = 'divergence',
  doc = 'The Kullback-Leibler divergence. The input holds log-probabilities and the target '
    .. 'probabilities. It is the mean of `t * (log(t) - x)`, where a target of 0 adds nothing.',
})
loss('SoftMarginCriterion', {
  formula = 'soft_margin',
  doc = 'The logistic loss for targets of 1 and -1: the mean of `log(1 + exp(-t * x))`.',
})

loss('SmoothL1Criterion', {
  formula = 'smooth_loss',
  takes = AVERAGED,
  doc = 'The Huber loss. With `d = |x - t|`, it is the mean of `d ^ 2 / 2` where `d` is below 1, '
    .. 'and of `d - 1 / 2` elsewhere.',
})

loss('WeightedMSECriterion', {
  parent = 'MSECriterion',
  formula = 'squared_loss',
  takes = 'weight: AnyTensor',
  doc = 'The mean of `(x - weight * t) ^ 2`. The weights scale the target, and are the same for '
    .. 'each sample.',
  init = function(self, weight)
    self.weight = weight:clone()
  end,
  target = function(self, target)
    local count = self.weight:nElement()
    local fits = expect.tensor(self, target, 'target'):nElement() % count == 0
    expect.that(fits, self, 'target', target, '%d elements in a sample', count)
    local scaled = buffers.assign(buffers.scratch(self, self.weight).target, target)
    return scaled:view(-1, count):cmul(shapes.along(self.weight, 2, 2))
  end,
})

loss('SpatialAutoCropMSECriterion', {
  parent = 'MSECriterion',
  formula = 'squared_loss',
  takes = AVERAGED,
  doc = 'The mean squared error against the centre of a larger target, which is cropped to the '
    .. "input's height and width.",
  target = function(self, target, input)
    local rank = expect.rank(self, target, expect.rank(self, input, 2, math.huge), nil, 'target')
    for dim = rank - 1, rank do
      local spare = target:size(dim) - input:size(dim)
      expect.that(
        spare >= 0,
        self,
        'target',
        target,
        'at least %d in dimension %d',
        input:size(dim),
        dim
      )
      target = target:narrow(dim, math.floor(spare / 2) + 1, input:size(dim))
    end
    return target
  end,
})

---@class nn.ClassSimplexCriterion: nn.Criterion
local Simplex = loss('ClassSimplexCriterion', {
  parent = 'MSECriterion',
  formula = 'squared_loss',
  takes = 'nClasses: count',
  doc = 'The mean squared error against a fixed unit vector for each class. These vectors are the '
    .. 'rows of the field `simplex`, and have equal angles between them. `getPredictions(x)` '
    .. 'gives a score for each class, and `getTopPrediction(x)` the best labels.',
  init = function(self, count)
    expect.that(count > 1, self, 'nClasses', count, '2 or more')
    self.simplex = torch.zeros(count, count)
    local used = 0
    for axis = 1, count - 1 do
      local own = math.sqrt(1 - used)
      local others = (-1 / (count - 1) - used) / own
      self.simplex:select(2, axis):narrow(1, axis, count - axis + 1):fill(others)[1] = own
      used = used + others * others
    end
  end,
  target = function(self, target)
    local labels = readLabels(self, target, self.nClasses)
    return buffers.scratch(self, self.simplex).target:index(self.simplex, 1, labels:view(-1))
  end,
})

---Gives a score for each class, for each row of the input.
---@param input torch.Tensor
---@return torch.Tensor
function Simplex:getPredictions(input)
  return torch.mm(shapes.rows(self, input, self.nClasses), self.simplex:t())
end

---Gives the best class for each row of the input.
---@param input torch.Tensor
---@return torch.Tensor
function Simplex:getTopPrediction(input)
  return (select(2, self:getPredictions(input):max(2))):view(-1)
end

loss('BCECriterion', {
  formula = 'entropy_loss',
  weighted = true,
  takes = '[weights: AnyTensor], ' .. AVERAGED,
  doc = 'The binary cross-entropy of probabilities from 0 to 1: the mean of `-(t * log(x) + (1 - '
    .. 't) * log(1 - x))`. `weights` can give each column a weight.',
  constant = function()
    return 1e-12
  end,
  target = function(self, target, input)
    local least, most = input:min(), input:max()
    expect.that(
      least >= 0 and most <= 1,
      self,
      'input',
      least >= 0 and most or least,
      'values from 0 to 1'
    )
    return target
  end,
})

loss('MultiLabelSoftMarginCriterion', {
  formula = 'logit_loss',
  weighted = true,
  takes = '[weights: AnyTensor], ' .. AVERAGED,
  doc = 'The binary cross-entropy of `sigmoid(x)`. It is more accurate than a Sigmoid layer '
    .. 'followed by `nn.BCECriterion`. `weights` can give each column a weight.',
})

---@param self nn.Criterion
---@return number
local function marginOf(self)
  return self.margin
end

---@param self nn.Criterion
---@param target any
---@param input torch.Tensor
---@return torch.Tensor
local function signsFor(self, target, input)
  local signs = buffers.scratch(self, input).signs
  if type(target) == 'number' then
    return signs:resizeAs(input):fill(target)
  end
  return buffers.assign(signs, expect.tensor(self, target, 'target'))
end

loss('MarginCriterion', {
  formula = 'margin_loss',
  takes = '[margin: number = 1]',
  doc = 'The hinge loss for targets of 1 and -1: the mean of `max(0, margin - t * x)`.',
  constant = marginOf,
  target = signsFor,
})

loss('HingeEmbeddingCriterion', {
  formula = 'hinge_loss',
  takes = '[margin: number = 1]',
  doc = 'A loss for distances between pairs. It is the mean of `x` where the target is 1 (a '
    .. 'similar pair), and of `max(0, margin - x)` where it is -1.',
  constant = marginOf,
  target = signsFor,
})

---@class nn.L1Cost: nn.Criterion
local L1Cost =
  define('L1Cost', { parent = 'Criterion', doc = 'The sum of `|x|`. It takes no target.' })

function L1Cost:updateOutput(input)
  self.output = expect.tensor(self, input):norm(1)
  return self.output
end

function L1Cost:updateGradInput(input)
  return buffers.result(self, 'gradInput', input):sign(input)
end

return { signsFor = signsFor, averageByDefault = averageByDefault }
