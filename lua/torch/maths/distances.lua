---The distances between the rows of two tensors.
local C = require('torch.binding.library')
local declare = require('torch.binding.declare')
local rules = require('torch.gradient.rules')
local torch = require('torch.public')

declare.topic('Products')

---@param weights torch.Tensor One for each pair of rows.
---@param x torch.Tensor
---@param y torch.Tensor
---@return torch.Tensor sums For each row of `x`, that of its weighted differences from the rows of `y`.
local function weightedDifferences(weights, x, y)
  x, y = x:contiguous():view(x:size(1), -1), y:contiguous():view(y:size(1), -1)
  local centre = y:mean(1)
  return (x - centre):cmul(weights:sum(2)) - torch.mm(weights, y - centre)
end

---A distance has no slope at zero.
local function overDistances(g, result)
  return rules.except(torch.cdiv(g, result), result:eq(0))
end

local PAIR = '[out result: Tensor], x: Tensor, y: Tensor'

-- stylua: ignore start
declare.both('cdist', {
  doc = 'The Euclidean distance from each row of `x` to each row of `y`. It stays accurate for '
    .. 'points that are close together, or far from zero.',
  { PAIR, call = C.th_cdist, onnx = 'Distances', gradient = {
    x = function(g, result, x, y) return weightedDifferences(overDistances(g, result), x, y) end,
    y = function(g, result, x, y) return weightedDifferences(overDistances(g, result):t(), y, x) end,
  } },
})

declare.both('match', {
  doc = '`gain` times the squared distance between each row of `x` and each row of `y`.',
  inPlace = true,
  { PAIR .. ', [gain: number = 1]', call = C.th_match, onnx = 'Distances', gradient = {
    x = function(g, x, y, gain) return weightedDifferences(g * (2 * gain), x, y) end,
    y = function(g, x, y, gain) return weightedDifferences(g:t() * (2 * gain), y, x) end,
    gain = function(g, x, y) return torch.match(x, y):cmul(g) end,
  } },
})
-- stylua: ignore end
