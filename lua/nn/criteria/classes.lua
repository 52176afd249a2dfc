---Losses of scores against class labels. A label is a number from 1, in a tensor of any type.
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local elementwise = require('nn.criteria.elementwise')
local expect = require('nn.support.expect')
local extend = require('torch.extend')
local kernels = require('nn.support.kernels')
local nn = require('nn.public')
local readLabels = require('nn.support.readLabels')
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
    local ignored = self.ignoreIndex or -100
    if type(target) == 'number' then
      target = buffers.scratch(self, 'Double').label:resize(1):fill(target)
    elseif extend.typeOf(input).isRemote then
      local labels, classes = buffers.scratch(self, 'Long').labels, input:size(math.min(rank, 2))
      target = expect.later(self, labels, target, 'target', 1, classes, ignored) or target
    end
    return target, self.weights or nil, ignored
  end

  function class:updateOutput(input, target)
    local totals = buffers.scratch(self, 'Double').totals
    kernels.classLoss(self, totals, input, labelsOf(self, input, target))
    totals = extend.typeOf(totals).isRemote and totals:double() or totals -- One wait reads both.
    local total, weight = totals[1], totals[2]
    self.output = self.sizeAverage and weight ~= 0 and total / weight or total
    buffers.own(self, 'output_tensor'):resize(1):fill(self.output)
    buffers.own(self, 'total_weight_tensor'):resize(1):fill(weight)
    return self.output, weight
  end

  function class:updateGradInput(input, target)
    local result, labels, weights, ignored =
      buffers.result(self, 'gradInput', input), labelsOf(self, input, target)
    return kernels.classLossGradient(
      self,
      result,
      input,
      labels,
      weights,
      ignored,
      self.sizeAverage
    )
  end
end

local WEIGHTED = '[weights: AnyTensor], [sizeAverage: flag = true]'

defineLikelihood(
  'ClassNLLCriterion',
  'The negative log-likelihood, for the output of `nn.LogSoftMax`. It is the mean of '
    .. '`-x[t]` over the class labels `t`, which count from 1. `weights` can give each class a '
    .. 'weight, and labels equal to `ignoreIndex` are left out. `forward` returns the sum of the '
    .. 'weights second.',
  WEIGHTED .. ', [ignoreIndex: integer = -100]',
  1
)
defineLikelihood(
  'SpatialClassNLLCriterion',
  'The negative log-likelihood of each pixel. The input holds log-probabilities as `batch x '
    .. 'classes x height x width`, and the target holds labels as `batch x height x width`.',
  WEIGHTED,
  4
)

---@class nn.CrossEntropyCriterion: nn.Criterion
local CrossEntropy = define('CrossEntropyCriterion', {
  parent = 'Criterion',
  doc = 'The usual loss for classification. The input has a row of unnormalised scores for each '
    .. 'sample, and the target has class labels counted from 1. `weights` can give each class a '
    .. 'weight. It applies `nn.LogSoftMax` (the field `lsm`) and then `nn.ClassNLLCriterion` '
    .. '(the field `nll`), and ignores extra dimensions of size 1.',
  takes = '[local weights: AnyTensor], [local sizeAverage: flag = true]',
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
  doc = 'A hinge loss for classification. For the label `t`, it sums `weights[t] * max(0, margin '
    .. '- x[t] + x[i]) ^ p` over the other classes `i`, and divides by the number of scores. `p` '
    .. 'is 1 or 2.',
  takes = '[p: count = 1], [weights: AnyTensor], [margin: number = 1]',
  init = function(self, p)
    elementwise.averageByDefault(self)
    expect.that(p <= 2, self, 'p', p, '1 or 2')
  end,
}, function(self, scores, target, slopes)
  local scratch, classes = buffers.scratch(self, scores), scores:size(2)
  local labels = readLabels(self, target, classes):view(-1, 1)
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
  doc = 'A hinge loss for samples that have several labels. It sums `max(0, 1 - x[j] + x[i])` '
    .. 'over each label `j` and each other class `i`, and divides by the number of scores. The '
    .. 'target has the sizes of the input, and each row lists labels up to its first 0.',
  init = elementwise.averageByDefault,
}, function(self, scores, target, slopes)
  local scratch, classes = buffers.scratch(self, scores), scores:size(2)
  local labels = readLabels(self, target, classes, 0)
  expect.that(labels:nElement() == scores:nElement(), self, 'target', target, "the input's sizes")
  labels = labels:viewAs(scores)
  local listed = torch.cumprod(scratch.listed, buffers.assign(scratch.flags, labels):sign(), 2)
  -- What is not listed marks a spare column, the first.
  local marks = buffers.assign(buffers.scratch(self, 'Long').marks, listed):cmul(labels):add(1)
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
