---Matrix, cross and convolution products.
local C = require('torch.binding.library')
local declare = require('torch.binding.declare')
local p = require('torch.binding.parameters')

declare.topic('Products')

local multiply = C.th_multiply
local result, target = p.result(), p.target('result')
local left, right, x, y = p.tensor('left'), p.tensor('right'), p.tensor('x'), p.tensor('y')
local beta, alpha, addend =
  p.number('beta', 1), p.number('alpha', 1), p.optional(p.operand('addend'))

for _, row in ipairs({
  { C.TH_MATRIX_VECTOR, 'addmv', 'mv', 'product of a matrix and a vector' },
  { C.TH_MATRIX_MATRIX, 'addmm', 'mm', 'product of two matrices' },
  { C.TH_OUTER_PRODUCT, 'addr', 'ger', 'outer product of two vectors' },
  { C.TH_BATCH_PRODUCT, 'baddbmm', 'bmm', 'product of each pair from two batches of matrices' },
  { C.TH_BATCH_SUM, 'addbmm', false, 'sum of the products of two batches of matrices' },
}) do
  local product = row[1]

  local function addProduct(sum, scale, added, factor, a, b)
    return multiply(product, sum, scale, added, factor, a, b)
  end

  declare.both(row[2], {
    doc = ('`beta * addend`, plus `alpha` times the %s.'):format(row[4]),
    { result, beta, p.tensor('addend'), alpha, left, right, call = addProduct },
    methods = {
      { target, p.with(beta, { hidden = true }), addend, alpha, left, right, call = addProduct },
      { target, p.number('beta'), addend, p.number('alpha'), left, right, call = addProduct },
    },
  })

  if row[3] then
    declare.both(row[3], {
      doc = ('The %s.'):format(row[4]),
      selfIsResult = true,
      {
        result,
        left,
        right,
        call = function(sum, a, b)
          return multiply(product, sum, 0, nil, 1, a, b)
        end,
      },
    })
  end
end

declare.both('match', {
  doc = '`gain` times the squared distance between each row of `x` and each row of `y`.',
  selfIsResult = true,
  { result, x, y, p.number('gain', 1), call = C.th_match },
})

declare.both('cross', {
  doc = 'The cross product along `dim`, by default the first of size 3.',
  {
    result,
    x,
    y,
    p.optional(p.integer('dim')),
    call = function(product, a, b, dim)
      local larger = C.th_tensor_count(b) > C.th_tensor_count(a) and b or a
      for candidate = 1, C.th_tensor_rank(larger) do
        dim = dim or C.th_tensor_size(larger, candidate) == 3 and candidate or nil
      end
      return C.th_cross(product, a, b, dim or 1)
    end,
  },
})

for _, name in ipairs({ 'conv2', 'xcorr2', 'conv3', 'xcorr3' }) do
  local dimensions, flips = tonumber(name:sub(-1)), name:find('conv') ~= nil
  declare.both(name, {
    doc = ('The valid or full %s over the last %d dimensions. '):format(
      flips and 'convolution' or 'correlation',
      dimensions
    ) .. 'One more dimension on both pairs planes with kernels; two more on the kernel make a bank.',
    {
      result,
      x,
      p.tensor('kernel'),
      p.choice('mode', 'V', 'F'),
      call = function(output, input, kernel, mode)
        return C.th_convolve(output, input, kernel, dimensions, flips, mode == 'F')
      end,
    },
  })
end
