---Limiting the size of a gradient.
local extend = require('torch.extend')
local optim = require('optim.public')
local torch = require('torch')
local trees = require('optim.trees')

local NAME = 'optim.clipNorm'

---@param gradients any
---@param visit fun(gradient: torch.Tensor)
local function eachOnce(gradients, visit)
  local seen = {}
  trees.apply(function(gradient)
    extend.expect(torch.isTensor(gradient), NAME, 'gradients', 'tensors in nested tables', gradient)
    -- The tensor is kept so that no other comes to have its address.
    local place = trees.placeOf(gradient)
    if not seen[place] and gradient:dim() > 0 then
      seen[place] = gradient
      visit(gradient)
    end
  end, gradients)
end

---@param gradients any
---@param limit number
---@return number norm
local function clipNorm(gradients, limit)
  extend.expect(limit >= 0, NAME, 'limit', 'a number of 0 or more', limit)
  local largest, squares = 0, 0
  eachOnce(gradients, function(gradient)
    -- The squares are relative to the largest norm so far, and so cannot overflow.
    local norm = gradient:norm()
    if norm > largest then
      largest, squares = norm, 1 + squares * (largest / norm) ^ 2
    elseif norm ~= 0 and norm ~= math.huge then
      largest, squares = norm ~= norm and norm or largest, squares + (norm / largest) ^ 2
    end
  end)
  local total = largest * math.sqrt(squares)
  if total > limit and total < math.huge then
    eachOnce(gradients, function(gradient)
      gradient:mul(limit / total)
    end)
  end
  return total
end

extend.declare(optim, NAME, {
  doc = 'Scales gradients in place so that their joint Euclidean norm is at most `limit`, and returns the norm from '
    .. 'before. `gradients` is a tensor or nested tables of tensors and numbers. If the norm is NaN or infinite, '
    .. 'nothing is changed, so that the caller can skip the step.',
  positional = true,
  { 'gradients: AnyTensor|table, limit: number', run = clipNorm },
})
