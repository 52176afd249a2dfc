---Losses of scores against class labels. A label is a number from 1, in a tensor of any type.
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local elementwise = require('nn.criteria.elementwise')
local expect = require('nn.support.expect')
local kernels = require('nn.support.kernels')
local nn = require('nn.public')
local shapes = require('nn.support.shapes')
local torch = require('torch')

---@param name string
---@param doc string
---@param takes string
---@param leastRank integer
local function defineLikelihood(name, doc, takes, leastRank)
  local class = define(name, {
    parent = 'Criterion',
    doc = doc,
    takes = takes,
    init = function(self, weights)
      if weights then
        expect.rank(self, weights, 1, nil, 'weights')
      end
      self.output_tensor, self.total_weight_tensor = torch.zeros(1), torch.ones(1)
      self.target = torch.LongTensor(1):zero()
    end,
  })

  local function labelsOf(self, input, target)
    local rank = expect.rank(self, input, leastRank, 4)
    expect.that(rank ~= 3, self, 'input', input, 'a sample or a batch')
    return type(target) == 'number' and buffers.scratch(self, 'Double').label:resize(1):fill(target)
      or target,
      self.ignoreIndex or -100
  end

  function class:updateOutput(input, target)
    local totals = buffers.scratch(self, 'Double').totals
    kernels.classLoss(self, totals, input, labelsOf(self, input, target))
    local total, weight = totals[1], totals[2]
    self.output = self.sizeAverage and weight ~= 0 and total / weight or total
    buffers.own(self, 'output_tensor'):resize(1):fill(self.output)
    buffers.own(self, 'total_weight_tensor'):resize(1):fill(weight)
    return self.output, weight
  end

  function class:updateGradInput(input, target)
    return kernels.classLossGradient(
      self,
      buffers.result(self, 'gradInput', input),
      input,
      labelsOf(self, input, target)
    )
  end
end

local WEIGHTED = 'weights: tensor?, sizeAverage: flag = true'

defineLikelihood(
  'ClassNLLCriterion',
  'The mean of `-x[t]`, weighted by class, over the labels other than `ignoreIndex`. `forward` gives '
    .. 'the sum of the weights second.',
  WEIGHTED .. ', ignoreIndex: integer = -100',
  1
)
defineLikelihood(
  'SpatialClassNLLCriterion',
  'A ClassNLLCriterion at each position of a 4D batch.',
  WEIGHTED,
  4
)

---@class nn.CrossEntropyCriterion: nn.Criterion
local CrossEntropy = define('CrossEntropyCriterion', {
  parent = 'Criterion',
  doc = 'A LogSoftMax, `lsm`, and then a ClassNLLCriterion, `nll`. Dimensions of size 1 do not count.',
  takes = '~weights: tensor?, ~sizeAverage: flag = true',
  init = function(self, weights, average)
    self.lsm, self.nll = nn.LogSoftMax(), nn.ClassNLLCriterion(weights, average)
    self.sizeAverage, self.oldSizeAverage = average, average
  end,
  restore = function(self)
    self.lsm = self.lsm or self.slsm
  end,
})

---Calls a part's method, and names the whole in its errors.
---@param self nn.CrossEntropyCriterion
---@param part nn.Layer
---@param method string
---@param first any
---@param second any
---@return any
local function callPart(self, part, method, first, second)
  local ok, result = pcall(part[method], part, first, second)
  if not ok then
    error(type(result) == 'string' and result:gsub(torch.type(part), torch.type(self)) or result, 0)
  end
  return result
end

---@param self nn.CrossEntropyCriterion
---@param input any
---@param target any
---@return torch.Tensor
local function scoresOf(self, input, target)
  if self.sizeAverage ~= self.oldSizeAverage then
    self.nll.sizeAverage, self.oldSizeAverage = self.sizeAverage, self.sizeAverage
  end
  local rank, labels =
    expect.tensor(self, input):dim(), torch.isTensor(target) and target:nElement() or 1
  local suits = rank == 1
    or (rank % 2 == 0 and rank <= 4 and labels * input:size(2) == input:nElement())
  return (suits or input:nElement() == 1) and input or input:squeeze()
end

function CrossEntropy:updateOutput(input, target)
  local scores = callPart(self, self.lsm, 'updateOutput', scoresOf(self, input, target))
  self.output = callPart(self, self.nll, 'updateOutput', scores, target)
  return self.output
end

function CrossEntropy:updateGradInput(input, target)
  local scores = scoresOf(self, input, target)
  local gradient = callPart(self, self.nll, 'updateGradInput', self.lsm.output, target)
  gradient = callPart(self, self.lsm, 'updateGradInput', scores, gradient)
  return torch.viewAs(buffers.like(self, 'gradInput', gradient), gradient, input)
end

---Losses that sum how far other classes come within a margin of the labelled ones.
---@param name string
---@param description nn.Description
---@param evaluate fun(self: any, scores: torch.Tensor, target: any, slopes: torch.Tensor?): number
local function defineMargin(name, description, evaluate)
  description.parent = 'Criterion'
  local class = define(name, description)

  local function divisorOf(self, scores)
    return self.sizeAverage and scores:nElement() or scores:size(2)
  end

  function class:updateOutput(input, target)
    local scores = shapes.rows(self, input)
    self.output = evaluate(self, scores, target) / divisorOf(self, scores)
    return self.output
  end

  function class:updateGradInput(input, target)
    local result, scores = buffers.result(self, 'gradInput', input), shapes.rows(self, input)
    evaluate(self, scores, target, result:resizeAs(scores):zero())
    return shapes.unbatch(result:div(divisorOf(self, scores)), input)
  end
end

---@param scratch table
---@param scores torch.Tensor
---@param labels torch.Tensor A column.
---@param margin number
---@return torch.Tensor
local function shortfalls(scratch, scores, labels, margin)
  local own = torch.gather(scratch.own, scores, 2, labels)
  return scratch.shortfalls:csub(scores, own):add(margin):cmax(0)
end

---Adds the slopes of the other classes, and takes their sum from the labelled one.
---@param scratch table
---@param slopes torch.Tensor
---@param others torch.Tensor
---@param labels torch.Tensor
local function push(scratch, slopes, others, labels)
  local own = torch.gather(scratch.own, slopes:add(others), 2, labels)
  slopes:scatter(2, labels, own:csub(torch.sum(scratch.sums, others, 2)))
end

defineMargin('MultiMarginCriterion', {
  doc = 'The mean over all classes of `weights[t] * max(0, margin - x[t] + x[i]) ^ p`, leaving out `t`. `p` is 1 or 2.',
  takes = 'p: count = 1, weights: tensor?, margin: number = 1',
  init = function(self, p)
    elementwise.averageByDefault(self)
    expect.that(p <= 2, self, 'p', p, '1 or 2')
  end,
}, function(self, scores, target, slopes)
  local scratch, classes = buffers.scratch(self, scores), scores:size(2)
  local labels = expect
    .indices(self, buffers.scratch(self, 'Long').labels, target, classes, 'target')
    :view(-1, 1)
  expect.that(labels:size(1) == scores:size(1), self, 'target', target, '%d labels', scores:size(1))
  local terms = shortfalls(scratch, scores, labels, self.margin):scatter(2, labels, 0)
  if slopes then
    terms = self.p == 1 and terms:sign() or terms:mul(2)
  else
    terms:pow(self.p)
  end
  if self.weights then
    expect.paired(self, self.weights, scores[1], 'weights')
    terms:cmul(scratch.weights:index(self.weights, 1, labels:view(-1)):view(-1, 1))
  end
  return slopes and push(scratch, slopes, terms, labels) or terms:sum()
end)

defineMargin('MultiLabelMarginCriterion', {
  doc = "The sum of `max(0, 1 - x[j] + x[i])` over labels j and other classes i, over the input's size. "
    .. 'Each row of the target lists labels up to its first 0.',
  init = elementwise.averageByDefault,
}, function(self, scores, target, slopes)
  local scratch, classes = buffers.scratch(self, scores), scores:size(2)
  local labels =
    expect.indices(self, buffers.scratch(self, 'Long').labels, target, classes, 'target', 0)
  expect.that(labels:nElement() == scores:nElement(), self, 'target', target, "the input's sizes")
  labels = labels:viewAs(scores)
  local listed =
    torch.cumprod(scratch.listed, kernels.assign(self, scratch.flags, labels):sign(), 2)
  -- What is not listed marks a spare column, the first.
  local marks =
    kernels.assign(self, buffers.scratch(self, 'Long').marks, listed):cmul(labels):add(1)
  local unlisted = scratch.unlisted
    :resize(scores:size(1), classes + 1)
    :fill(1)
    :scatter(2, marks, 0)
    :narrow(2, 2, classes)
  local total = 0
  labels:cmax(1)
  for slot = 1, torch.sum(scratch.sums, listed, 2):max() do
    local column = labels:narrow(2, slot, 1)
    local terms =
      shortfalls(scratch, scores, column, 1):cmul(unlisted):cmul(listed:narrow(2, slot, 1))
    total = total + terms:sum()
    if slopes then
      push(scratch, slopes, terms:sign(), column)
    end
  end
  return total
end)
