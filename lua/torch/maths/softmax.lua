---Sums of exponentials, which are shifted so that they cannot overflow.
local C = require('torch.binding.library')
local composing = require('torch.maths.composing')
local declare = require('torch.binding.declare')
local steps = require('torch.tensor.steps')
local torch = require('torch.public')

declare.topic('Reductions')

composing.declareReduction(
  'logsumexp',
  '`log(sum(exp(x)))` without overflow: a number, or a tensor of them along `dim`.',
  function(name, x, dim)
    x = composing.real(name, 'x', x)
    local largest = x:max(dim)
    local isFinite = steps.isfinite(name, composing.beside(x, 'Byte'), largest)
    local shift = steps.whereNumber(name, composing.beside(x), isFinite, largest, 0)
    return (x - shift):exp():sum(dim):log():add(shift)
  end
)

local ALONG = '[out result: Tensor], x: Tensor, [dim: integer = -1]'

-- stylua: ignore start
declare.both('softmax', {
  doc = '`exp(x)`, scaled to add up to 1 along `dim`.',
  { ALONG, call = C.th_softmax, with = { false }, onnx = 'Softmax', gradient = {
    x = function(g, result, dim) return (g - torch.cmul(g, result):sum(dim)):cmul(result) end,
  } },
})

declare.both('logSoftmax', {
  doc = 'The logarithm of the softmax along `dim`. It stays accurate where the softmax is tiny.',
  { ALONG, call = C.th_softmax, with = { true }, onnx = 'Softmax', gradient = {
    x = function(g, result, dim) return g - torch.exp(result):cmul(g:sum(dim)) end,
  } },
})
-- stylua: ignore end
