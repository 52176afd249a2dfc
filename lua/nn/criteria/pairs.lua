---Losses of a table of two tensors.
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local elementwise = require('nn.criteria.elementwise')
local expect = require('nn.support.expect')
local formulas = require('nn.support.formulas')
local nn = require('nn.public')
local torch = require('torch')

---@class nn.PairLoss: nn.Description A module compares the two, and a formula scores the result.
---@field compare fun(): nn.Module
---@field formula string
---@field shape? fun(self: any, compared: torch.Tensor): torch.Tensor, number, number What the formula gets, its slope and its margin.

---@param name string
---@param row nn.PairLoss
local function pairLoss(name, row)
  row.parent = 'Criterion'
  ---@param self nn.Layer
  row.init = function(self)
    self.sizeAverage = name ~= 'L1HingeEmbeddingCriterion' and self.sizeAverage ~= false or nil
    self.gradInput = { torch.Tensor(), torch.Tensor() }
  end
  local class = define(name, row)

  local function evaluate(self, formula, input, target)
    local a, b = expect.pair(self, input)
    local helper = buffers.helper(self, row.compare)
    local compared = helper:updateOutput({ a, b })
    local signs =
      elementwise.signsFor(self, name == 'DistanceRatioCriterion' and -1 or target, compared)
    signs = expect.like(self, signs, compared, 'target')
    local slope, margin = 1, self.margin
    if row.shape then
      compared, slope, margin = row.shape(self, compared)
    end
    local share = self.sizeAverage and 1 / compared:nElement() or 1
    local terms = buffers.scratch(self, compared).terms
    return formulas[formula](self, terms, compared, signs, nil, share * slope, margin),
      share,
      helper
  end

  function class:updateOutput(input, target)
    local terms, share = evaluate(self, row.formula, input, target)
    self.output = terms:sum() * share
    return self.output
  end

  function class:updateGradInput(input, target)
    local gradient, _, helper = evaluate(self, row.formula .. '_gradient', input, target)
    self.gradInput = helper:updateGradInput(input, gradient)
    return self.gradInput
  end
end

pairLoss('L1HingeEmbeddingCriterion', {
  doc = 'A loss for a table of two vectors. With `d` as their L1 distance, it is `d` if the '
    .. 'target is 1, and `max(0, margin - d)` if it is -1.',
  takes = '[margin: number = 1]',
  formula = 'hinge_loss',
  compare = function()
    return nn.PairwiseDistance(1)
  end,
})

pairLoss('CosineEmbeddingCriterion', {
  doc = 'A loss for a table of two vectors, or of two batches. It is the mean of `1 - cosine` '
    .. 'where the target is 1, and of `max(0, cosine - margin)` where it is -1.',
  takes = '[margin: number = 0]',
  formula = 'hinge_loss',
  compare = nn.CosineDistance.new,
  shape = function(self, cosines)
    return cosines:neg():add(1), -1, 1 - self.margin
  end,
})

pairLoss('MarginRankingCriterion', {
  doc = 'A ranking loss for a table `{a, b}` of scores: the mean of `max(0, margin - t * (a - '
    .. 'b))`. A target of 1 says that `a` should be the higher, and -1 that `b` should.',
  takes = '[margin: number = 1]',
  formula = 'margin_loss',
  compare = nn.CSubTable.new,
})

pairLoss('DistanceRatioCriterion', {
  doc = 'A triplet loss for a table `{a, b}` of distances, to a similar and to a dissimilar '
    .. 'sample. It is the mean of `a + log(exp(-a) + exp(-b))`, and takes no target.',
  takes = '[sizeAverage: flag = true]',
  formula = 'soft_margin',
  compare = nn.CSubTable.new,
})
