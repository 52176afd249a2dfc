---Reductions, whole and along a dimension.
local C = require('torch.binding.library')
local declare = require('torch.binding.declare')
local door = require('torch.binding.door')
local flip = require('torch.maths.arrange').flip
local lists = require('torch.binding.lists')
local rules = require('torch.gradient.rules')
local steps = require('torch.tensor.steps')
local torch = require('torch.public')

declare.topic('Reductions')

local ALONG = '[out result: Tensor], x: Tensor, dim: integer'
local reduce, reduceAlong, times = C.th_reduce, C.th_reduce_along, rules.times

-- In a reduction's rule, `g` and `result` are numbers unless there is a `dim`.

---@param sizes integer[]
---@param g any
---@return number count How many elements went into each result.
local function reduced(sizes, g)
  return math.floor(lists.countOf(sizes) / (torch.isTensor(g) and g:nElement() or 1) + 0.5)
end

---@param g any
---@param result any
---@return any quotient Zero where `result` is, as a norm has no slope at zero.
local function over(g, result)
  if torch.isTensor(g) then
    return rules.except(torch.cdiv(g, result), result:eq(0))
  end
  return result == 0 and 0 or g / result
end

---@param x torch.Tensor
---@param dim integer
---@return torch.Tensor products For each element, that of those before it.
local function productsBefore(x, dim)
  local products, length = x:clone():fill(1), x:size(dim)
  if length > 1 then
    products:narrow(dim, 2, length - 1):copy(x:narrow(dim, 1, length - 1):cumprod(dim))
  end
  return products
end

---It does not divide by `x`, which may have zeros.
local function productGradient(g, x, dim)
  x, dim = dim and x or x:contiguous():view(-1), dim or 1
  return times(productsBefore(x, dim):cmul(flip(productsBefore(flip(x, dim), dim), dim)), g)
end

-- The public name, the statistic, which may be any reduction of lib/core/reductions.def, the gradient,
-- and the ONNX form.
for _, row in ipairs({
  { 'sum', 'sum', rules.same, 'ReduceSum' },
  { 'prod', 'product', productGradient, 'ReduceProd' },
  {
    'mean',
    'mean',
    function(g, sizes)
      return g / reduced(sizes, g)
    end,
    'ReduceMean',
  },
}) do
  local with, gradient = { C.th_statistic_named(row[2]), 0 }, { x = row[3] }
  declare.both(row[1], {
    doc = ('The %s of all elements as a number, or a tensor of them along `dim`.'):format(row[2]),
    { 'x: Tensor', number = reduce, with = with, gradient = gradient, onnx = row[4] },
    steps.add(
      row[1],
      { ALONG, call = reduceAlong, with = with, gradient = gradient, onnx = row[4] }
    ),
  })
end

---Equal extremes share the gradient.
local function extremeGradient(g, x, result)
  local isExtreme = x:eq(result):typeAs(x)
  return isExtreme * (g / isExtreme:sum())
end

for _, row in ipairs({
  { 'min', C.TH_MIN, 'smallest', 'ReduceMin' },
  { 'max', C.TH_MAX, 'largest', 'ReduceMax' },
}) do
  declare.both(row[1], {
    doc = ('The %s element as a number. With `dim`, the %s along it and their first positions. '):format(
      row[3],
      row[3]
    ) .. 'The result is NaN if any element is.',
    {
      'x: Tensor',
      number = reduce,
      with = { row[2], 0 },
      gradient = { x = extremeGradient },
      onnx = row[4],
    },
    {
      '[out values: Tensor], [out indices: LongTensor], x: Tensor, dim: integer',
      call = C.th_extreme,
      with = { row[2] },
      gradient = { x = rules.scattered },
      onnx = row[4],
    },
  })
end

local function varianceGradient(g, x, sizes, dim, biased)
  local centred = x - (dim and x:mean(dim) or x:mean())
  return times(centred, g * (2 / (reduced(sizes, g) - (biased and 0 or 1))))
end

local function deviationGradient(g, x, sizes, dim, biased, result)
  return varianceGradient(over(g, result) / 2, x, sizes, dim, biased)
end

for _, row in ipairs({
  { 'var', C.TH_VARIANCE, 'variance', varianceGradient, 'Variance' },
  { 'std', C.TH_DEVIATION, 'standard deviation', deviationGradient, 'Deviation' },
}) do
  declare.both(row[1], {
    doc = ('The %s of all elements, or along `dim`. It divides by `n - 1`, or by `n` if `biased`.'):format(
      row[3]
    ),
    {
      'x: Tensor, [biased: boolean = false]',
      number = function(x, biased)
        return reduce(x, row[2], biased and 0 or 1)
      end,
      gradient = { x = row[4] },
      onnx = row[5],
    },
    {
      ALONG .. ', [biased: boolean = false]',
      call = function(result, x, dim, biased)
        return reduceAlong(result, x, dim, row[2], biased and 0 or 1)
      end,
      gradient = { x = row[4] },
      onnx = row[5],
    },
  })
end

local function normGradient(g, x, p, result, dim)
  if p == 2 then
    return times(x, over(g, result))
  elseif p == 0 then
    return 0
  elseif math.abs(p) == math.huge then
    local isLargest = torch.abs(x):eq(result):typeAs(x)
    local share = dim and torch.cdiv(g, isLargest:sum(dim)) or g / isLargest:sum()
    return times(isLargest:cmul(torch.sign(x)), share)
  end
  local slope = times(torch.abs(x), over(g * 0 + 1, result)):pow(p - 1):cmul(torch.sign(x))
  return times(rules.except(slope, x:eq(0)), g)
end

declare.both('norm', {
  doc = 'The p-norm of all elements, or along `dim`. With `p` 0 it counts the elements that are not '
    .. 'zero, and with `math.huge` it is the largest absolute value.',
  {
    'x: Tensor, [p: number = 2]',
    number = function(x, p)
      return reduce(x, C.TH_NORM, p)
    end,
    gradient = { x = normGradient },
    onnx = 'Norm',
  },
  {
    '[out result: Tensor], x: Tensor, p: number, dim: integer',
    call = function(result, x, p, dim)
      return reduceAlong(result, x, dim, C.TH_NORM, p)
    end,
    gradient = { x = normGradient },
    onnx = 'Norm',
  },
})

local function runningSumGradient(g, dim)
  return flip(flip(g, dim):cumsum(dim), dim)
end

local function runningProductGradient(g, x, dim)
  local later = g:clone()
  for i = x:size(dim) - 1, 1, -1 do
    later:narrow(dim, i, 1):addcmul(x:narrow(dim, i + 1, 1), later:narrow(dim, i + 1, 1))
  end
  return productsBefore(x, dim):cmul(later)
end

for _, row in ipairs({
  { 'cumsum', 'sum', C.TH_SUM, runningSumGradient, 'CumSum' },
  { 'cumprod', 'product', C.TH_PRODUCT, runningProductGradient },
}) do
  declare.both(row[1], {
    doc = ('The running %s along `dim`.'):format(row[2]),
    {
      '[out result: Tensor], x: Tensor, [dim: integer = 1]',
      call = C.th_scan,
      with = { row[3] },
      gradient = { x = row[4] },
      onnx = row[5],
    },
  })
end

for _, name in ipairs({ 'all', 'any' }) do
  declare.both(name, {
    doc = ('Whether %s of the elements of a mask are not zero.'):format(name),
    {
      'x: ByteTensor',
      gradient = false,
      run = function(x)
        local count = door.number('torch.' .. name, reduce, x, C.TH_NONZERO_COUNT, 0)
        return count >= (name == 'all' and C.th_tensor_count(x) or 1)
      end,
    },
  })
end

-- stylua: ignore start
declare.both('dot', {
  doc = 'The sum of the products of two tensors with equally many elements.',
  steps.add('dot', { 'x: Tensor, y: Tensor', number = C.th_dot, onnx = 'Dot', gradient = {
    x = function(g, y) return y * g end,
    y = function(g, x) return x * g end,
  } }),
})

declare.both('dist', {
  doc = 'The p-norm of `x - y`.',
  { 'x: Tensor, y: Tensor, [p: number = 2]', number = C.th_distance, onnx = 'Norm', gradient = {
    x = function(g, x, y, p, result) return normGradient(g, x - y, p, result) end,
    y = function(g, x, y, p, result) return normGradient(-g, x - y, p, result) end,
  } },
})

declare.both('trace', {
  doc = "The sum of a matrix's diagonal.",
  { 'x: Tensor', number = C.th_trace, gradient = {
    x = function(g, zeros) return zeros:eye(zeros:size(1), zeros:size(2)) * g end,
  } },
})
-- stylua: ignore end

declare.both('equal', {
  doc = 'Whether two tensors have the same sizes and the same elements.',
  { 'x: Tensor, y: Tensor', truth = C.th_equal, gradient = false },
})

local function renormGradient(g, x, p, dim, limit)
  local function rows(tensor)
    return tensor:transpose(1, dim):contiguous():view(x:size(dim), -1)
  end
  local slices, given = rows(x), rows(g)
  local norms = slices:norm(p, 2)
  local isWithin, scale = norms:le(limit), (norms + 1e-7):cinv():mul(limit)
  local ofNorms = torch.cmul(given, slices):sum(2):cmul(scale):cmul(scale):div(-limit)
  local found = normGradient(ofNorms:maskedFill(isWithin, 0), slices, p, norms, 2)
  found = torch.cmul(given, scale:maskedFill(isWithin, 1)):add(found)
  return found:viewAs(x:transpose(1, dim)):transpose(1, dim)
end

declare.both('renorm', {
  doc = 'Scales down each slice along `dim` whose p-norm exceeds `limit`.',
  inPlace = true,
  {
    '[out result: Tensor], x: Tensor = self, p: number, dim: integer, limit: number',
    call = C.th_renorm,
    gradient = { x = renormGradient },
  },
})

for name, doc in pairs({
  histc = 'Counts the elements in equal bins from `low` to `high`.',
  bhistc = 'Counts the elements of each row of a matrix in equal bins from `low` to `high`.',
}) do
  declare.both(name, {
    doc = doc .. ' If the two are equal, the range is that of the elements.',
    {
      '[out result: Tensor], x: Tensor, [bins: integer = 100], [low: number = 0], [high: number = 0]',
      call = C.th_histogram,
      with = { name == 'bhistc' },
      gradient = false,
    },
  })
end
