---Losses of a table of two tensors.
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local elementwise = require('nn.criteria.elementwise')
local expect = require('nn.support.expect')
local kernels = require('nn.support.kernels')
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
    return kernels.map(self, formula, terms, compared, signs, nil, share * slope, margin),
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
  doc = 'A HingeEmbeddingCriterion on the L1 distance of two vectors.',
  takes = 'margin: number = 1',
  formula = 'hinge_loss',
  compare = function()
    return nn.PairwiseDistance(1)
  end,
})

pairLoss('CosineEmbeddingCriterion', {
  doc = 'The mean of `1 - cosine` where `t` is 1, and of `max(0, cosine - margin)` where it is -1.',
  takes = 'margin: number = 0',
  formula = 'hinge_loss',
  compare = nn.CosineDistance.new,
  shape = function(self, cosines)
    return cosines:neg():add(1), -1, 1 - self.margin
  end,
})

pairLoss('MarginRankingCriterion', {
  doc = 'The mean of `max(0, margin - t * (a - b))`.',
  takes = 'margin: number = 1',
  formula = 'margin_loss',
  compare = nn.CSubTable.new,
})

pairLoss('DistanceRatioCriterion', {
  doc = 'The mean of `a + log(exp(-a) + exp(-b))`. It takes no target.',
  takes = 'sizeAverage: flag = true',
  formula = 'soft_margin',
  compare = nn.CSubTable.new,
})
