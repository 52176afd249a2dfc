---The loss of scores against labels.
local composing = require('nn.functional.composing')
local declaring = require('nn.functional.declaring')
local extend = require('torch.extend')
local layers = require('nn.support.kernels')
local torch = require('torch')

local C, kernels = extend.library('torch'), declaring.kernels

local GIVEN = 'scores: Tensor, labels: AnyTensor, ignored: integer'
local NO_LABEL = -2 ^ 53

declaring.kernel(
  'checkCrossEntropy',
  { 'scores: Tensor, labels: AnyTensor', call = C.th_check_cross_entropy, query = true }
)
declaring.kernel('fusedCrossEntropy', { GIVEN, number = C.th_cross_entropy })
declaring.kernel('fusedCrossEntropyGradient', {
  'new result: Tensor, ' .. GIVEN .. ', scale: number',
  call = C.th_cross_entropy_gradient,
})

---@param scores torch.Tensor
---@return torch.Tensor
local function asRows(scores)
  return composing.widened(scores):contiguous():view(-1, scores:size(-1))
end

---@param caller string
---@param scores torch.Tensor
---@param labels torch.Tensor
---@param ignored integer
---@return number
local function compose(caller, scores, labels, ignored)
  local totals = composing.newBeside(scores, 'Double')
  layers.classLoss(caller, totals, torch.logSoftmax(asRows(scores)), labels, nil, ignored)
  totals = totals:double()
  return totals[1] / totals[2]
end

declaring.kernel('crossEntropy', {
  GIVEN,
  run = function(caller, scores, labels, ignored)
    if composing.isFused(scores) then
      return kernels.fusedCrossEntropy(caller, scores, labels, ignored)
    end
    kernels.checkCrossEntropy(caller, scores, labels)
    return torch.scope(compose, caller, scores, labels, ignored)
  end,
  gradient = {
    scores = function(g, caller, scores, labels, ignored)
      if composing.isGradientFused(scores) then
        return kernels.fusedCrossEntropyGradient(caller, scores, labels, ignored, g)
      end
      local rows = asRows(scores)
      local picked =
        layers.classLossGradient(caller, rows.new(), torch.detach(rows), labels, nil, ignored, true)
      return (picked - torch.softmax(rows):cmul(picked:sum(2):expandAs(rows))):mul(g)
    end,
    labels = false,
  },
})

declaring.define(
  'crossEntropy',
  'Gives the mean of `-log(softmax(scores)[label])`, as a number. The classes lie along the last '
    .. 'dimension, and `labels` has the other dimensions and counts from 1. Labels that equal '
    .. '`ignore` are left out of the mean, which is NaN if none is left.',
  {
    'scores: Tensor, labels: AnyTensor|integer, [options: { [ignore: integer] }]',
    run = function(name, scores, labels, options)
      labels = type(labels) == 'number' and torch.DoubleTensor({ labels }) or labels
      return kernels.crossEntropy(name, scores, labels, options.ignore or NO_LABEL)
    end,
  }
)
