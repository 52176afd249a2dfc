---Choosing by a mask, testing for NaN and infinity, and counting.
local C = require('torch.binding.library')
local check = require('torch.check')
local composing = require('torch.maths.composing')
local declare = require('torch.binding.declare')
local rules = require('torch.gradient.rules')
local steps = require('torch.tensor.steps')
local torch = require('torch.public')
local types = require('torch.binding.types')

declare.topic('Element-wise maths')

for name, words in pairs({
  isnan = 'NaN',
  isinf = 'infinite',
  isfinite = 'neither NaN nor infinite',
}) do
  declare.both(name, {
    doc = ('A mask that is 1 where an element is %s, and 0 elsewhere.'):format(words),
    steps.add(name, { '[out result: ByteTensor], x: Tensor', formula = name, gradient = false }),
  })
end

local ofChoices = {
  x = function(g, mask)
    return steps.whereNumber('torch.where', composing.beside(g), mask, g, 0)
  end,
  y = function(g, mask)
    return rules.except(g, mask)
  end,
}

---@param formula string
---@param choices string
---@return torch.Overload
local function choosing(formula, choices)
  return { '[out result: Tensor], mask: Mask, ' .. choices, formula = formula, gradient = ofChoices }
end

steps.add('whereNumbers', choosing('where_numbers', 'x: number, y: number'))

declare.both('where', {
  doc = 'Takes each element from `x` where the mask is not zero, and from `y` elsewhere. Either may '
    .. 'be a number. If both are, the result has the default type.',
  choosing('where', 'x: Tensor, y: Tensor'),
  steps.add('whereNumber', choosing('where_number', 'x: Tensor, y: number')),
  choosing('number_where', 'x: number, y: Tensor'),
  {
    '[result: Tensor], mask: Mask, x: number, y: number',
    run = function(result, mask, x, y)
      result = result or composing.beside(mask, types.default.base)
      return steps.whereNumbers('torch.where', result, mask, x, y)
    end,
  },
})

declare.topic('Reductions')

local NONZERO = { C.TH_NONZERO_COUNT, 0 }

declare.both('count', {
  doc = 'How many elements are not zero: a number, or a LongTensor of counts along `dim`.',
  steps.add('count', { 'x: Tensor', number = C.th_reduce, with = NONZERO, gradient = false }),
  steps.add('countAlong', {
    '[out result: LongTensor], x: Tensor, dim: integer',
    call = C.th_reduce_along,
    with = NONZERO,
    gradient = false,
  }),
})

steps.add(
  'differs',
  { 'out result: ByteTensor, x: Tensor, y: Tensor', formula = 'ne', gradient = false }
)

declare.both('allclose', {
  doc = 'Whether `abs(x - y) <= atol + rtol * abs(y)` holds for every element. NaN is close to '
    .. 'nothing, and an infinity only to itself.',
  {
    'x: Tensor, y: Tensor, [rtol: number = 1e-5], [atol: number = 1e-8]',
    gradient = false,
    run = function(x, y, rtol, atol)
      local name = 'torch.allclose'
      check.that(rtol >= 0, name, 'rtol', '0 or more', rtol)
      check.that(atol >= 0, name, 'atol', '0 or more', atol)
      local differs = steps.differs(name, composing.beside(x, 'Byte'), x, y)
      if not differs:any() then
        return true
      end
      x, y = composing.as(name, x, 'Double'), composing.as(name, y, 'Double')
      local excess = (x - y):abs()
      -- Longs past 2^53 that differ may be equal as doubles.
      if rtol == 0 and atol == 0 then
        return false
      end
      local isFinite = steps.isfinite(name, differs.new(), excess)
      local isNear = excess:csub(torch.abs(y):mul(rtol):add(atol)):le(0):cmul(isFinite)
      return not differs:gt(isNear):any()
    end,
  },
})
