---Reductions, whole and along a dimension.
local C = require('torch.binding.library')
local declare = require('torch.binding.declare')
local errors = require('torch.binding.errors')
local p = require('torch.binding.parameters')

declare.topic('Reductions')

local result, x, y, dim = p.result(), p.tensor('x'), p.tensor('y'), p.integer('dim')
local reduce, reduceAlong = C.th_reduce, C.th_reduce_along

---@param statistic integer
---@return torch.Overload
local function whole(statistic)
  return {
    x,
    number = function(source)
      return reduce(source, statistic, 0)
    end,
  }
end

for _, row in ipairs({ { 'sum', 'SUM' }, { 'prod', 'PRODUCT' }, { 'mean', 'MEAN' } }) do
  local statistic = C['TH_' .. row[2]]
  declare.both(row[1], {
    doc = ('The %s of all elements as a number, or along `dim`.'):format(row[2]:lower()),
    whole(statistic),
    {
      result,
      x,
      dim,
      call = function(totals, source, along)
        return reduceAlong(totals, source, along, statistic, 0)
      end,
    },
  })
end

for _, row in ipairs({ { 'min', C.TH_MIN, 'least' }, { 'max', C.TH_MAX, 'greatest' } }) do
  declare.both(row[1], {
    doc = ('The %s element, or those along `dim` and their first positions; NaN if any is.'):format(
      row[3]
    ),
    whole(row[2]),
    {
      p.result('values'),
      p.result('indices', 'Long'),
      x,
      dim,
      call = function(values, indices, source, along)
        return C.th_extreme(values, indices, source, along, row[2])
      end,
    },
  })
end

for _, row in ipairs({
  { 'var', C.TH_VARIANCE, 'variance' },
  { 'std', C.TH_DEVIATION, 'standard deviation' },
}) do
  local biased = p.boolean('biased', false)
  declare.both(row[1], {
    doc = ('The %s of reals, over `n - 1`, or over `n` if `biased`.'):format(row[3]),
    {
      x,
      biased,
      number = function(source, isBiased)
        return reduce(source, row[2], isBiased and 0 or 1)
      end,
    },
    {
      result,
      x,
      dim,
      biased,
      call = function(totals, source, along, isBiased)
        return reduceAlong(totals, source, along, row[2], isBiased and 0 or 1)
      end,
    },
  })
end

declare.both('norm', {
  doc = 'The p-norm of reals. 0 counts those that are not zero, and `math.huge` takes the largest.',
  {
    x,
    p.number('p', 2),
    number = function(source, power)
      return reduce(source, C.TH_NORM, power)
    end,
  },
  {
    result,
    x,
    p.number('p'),
    dim,
    call = function(norms, source, power, along)
      return reduceAlong(norms, source, along, C.TH_NORM, power)
    end,
  },
})

for _, row in ipairs({ { 'cumsum', 'SUM' }, { 'cumprod', 'PRODUCT' } }) do
  local statistic = C['TH_' .. row[2]]
  declare.both(row[1], {
    doc = ('The running %s along `dim`.'):format(row[2]:lower()),
    {
      result,
      x,
      p.integer('dim', 1),
      call = function(totals, source, along)
        return C.th_scan(totals, source, along, statistic)
      end,
    },
  })
end

for _, name in ipairs({ 'all', 'any' }) do
  declare.both(name, {
    doc = ('Whether %s of the elements are not zero.'):format(name),
    {
      p.tensor('x', 'Byte'),
      run = function(source)
        local count = errors.number('torch.' .. name, reduce, source, C.TH_NONZERO_COUNT, 0)
        return count >= (name == 'all' and C.th_tensor_count(source) or 1)
      end,
    },
  })
end

declare.both(
  'dot',
  { doc = 'The sum of the products of two tensors of equal count.', { x, y, number = C.th_dot } }
)
declare.both(
  'dist',
  { doc = 'The p-norm of `x - y`.', { x, y, p.number('p', 2), number = C.th_distance } }
)
declare.both(
  'equal',
  { doc = 'Whether the sizes and the elements are equal.', { x, y, truth = C.th_equal } }
)
declare.both('trace', { doc = "The sum of a matrix's diagonal.", { x, number = C.th_trace } })

declare.both('renorm', {
  doc = 'Scales down each slice along `dim` whose p-norm exceeds `limit`.',
  selfIsResult = true,
  { result, p.operand('x'), p.number('p'), dim, p.number('limit'), call = C.th_renorm },
})

for _, row in ipairs({
  {
    'histc',
    false,
    'Counts reals in equal bins from `low` to `high`. Equal bounds mean the extremes.',
  },
  { 'bhistc', true, '`histc` of each row of a matrix, over one range.' },
}) do
  declare.both(row[1], {
    doc = row[3],
    {
      result,
      x,
      p.integer('bins', 100),
      p.number('low', 0),
      p.number('high', 0),
      call = function(counts, source, bins, low, high)
        return C.th_histogram(counts, source, bins, low, high, row[2])
      end,
    },
  })
end
