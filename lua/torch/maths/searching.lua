---Positions in an order, and how often values occur.
local check = require('torch.check')
local composing = require('torch.maths.composing')
local declare = require('torch.binding.declare')
local lists = require('torch.binding.lists')
local steps = require('torch.tensor.steps')
local types = require('torch.binding.types')

declare.topic('Ordering')

local beside, deliver, flat = composing.beside, composing.deliver, composing.flat

for key, words in pairs({ max = 'largest', min = 'smallest' }) do
  composing.declareReduction(
    'arg' .. key,
    ('The first position of the %s element, or of NaN if there is one: along `dim`, or as a number '):format(
      words
    ) .. 'in row-major order.',
    function(_, x, dim)
      return (select(2, x[key](x, dim)))
    end,
    'LongTensor'
  )
end

declare.both('argsort', {
  doc = 'The positions that sort `x` along `dim`. Equal elements keep their order, and NaN counts as '
    .. 'larger than every number.',
  {
    '[out result: LongTensor], x: Tensor, [dim: integer = -1], [descending: boolean = false]',
    run = function(result, x, dim, descending)
      return (select(2, steps.sort('torch.argsort', beside(x), result, x, dim, descending)))
    end,
  },
})

---@param name string
---@param sorted torch.Tensor A vector.
---@return torch.Tensor mask 1 where a run of equal elements starts. All NaNs are one run.
local function startsOfRuns(name, sorted)
  local count = sorted:size(1)
  local starts = beside(sorted, 'Byte'):ones(count)
  if count > 1 then
    local earlier, later = sorted:narrow(1, 1, count - 1), starts:narrow(1, 2, count - 1)
    steps.differs(name, later, sorted:narrow(1, 2, count - 1), earlier)
    later:csub(steps.isnan(name, starts.new(), earlier))
  end
  return starts
end

declare.both('unique', {
  doc = 'The distinct values in rising order, how often each occurs, and for each element of `x` the '
    .. 'position of its value among them. All NaNs count as one value.',
  {
    '[out values: Tensor], [out counts: LongTensor], [out inverse: LongTensor], x: Tensor',
    run = function(values, counts, inverse, x)
      local name = 'torch.unique'
      if x:dim() == 0 then
        return values:resize(0), counts:resize(0), inverse:resize(0)
      end
      local sorted, order = flat(x):sort()
      local starts = startsOfRuns(name, sorted)
      local runs = composing.as(name, starts, 'Long')
      runs:cumsum(runs, 1)
      local positions = beside(order):resizeAs(order):indexCopy(1, order, runs):viewAs(x)
      local firsts = order:range(1, order:size(1)):maskedSelect(starts)
      local lengths, last = composing.copied(firsts):neg(), firsts:size(1)
      lengths:narrow(1, last, 1):add(order:size(1) + 1)
      if last > 1 then
        lengths:narrow(1, 1, last - 1):add(firsts:narrow(1, 2, last - 1))
      end
      return deliver(name, values, sorted:index(1, firsts)),
        deliver(name, counts, lengths),
        deliver(name, inverse, positions)
    end,
  },
})

---A binary search for all the values at once.
---@param name string
---@param sorted torch.Tensor
---@param values torch.Tensor|number
---@param right boolean
---@param found torch.Tensor Ones, with the rank of `sorted`. They become the positions.
local function search(name, sorted, values, right, found)
  local probed, isBefore, moves = beside(sorted), beside(sorted, 'Byte'), composing.copied(found)
  local isNan = values ~= values and beside(isBefore):ones(1)
    or types.ofTensor(values) and steps.isnan(name, beside(isBefore), values)
  isNan = isNan and isNan:any() and isNan
  local left, length = sorted:size(-1), sorted:size(-1)
  while left > 0 do
    local half = math.floor(left / 2)
    probed:gather(sorted:narrow(-1, half + 1, length - half), -1, found)
    isBefore[right and 'le' or 'lt'](isBefore, probed, values)
    if isNan then
      isBefore:cmax(right and isNan or probed:eq(probed):cmul(isNan))
    end
    found:add(math.max(half, 1), moves:copy(isBefore))
    left = left - math.max(half, 1)
  end
end

declare.both('searchsorted', {
  doc = 'The position at which each value would be inserted into `sorted` to keep it in rising order: '
    .. 'before equal elements, or after them if `right`. If `sorted` is not a vector, each of its '
    .. 'rows is searched for the matching row of values.',
  {
    '[out result: LongTensor], sorted: Tensor, values: Tensor, [right: boolean = false]',
    gradient = false,
    run = function(result, sorted, values, right)
      local name, wanted = 'torch.searchsorted', lists.sizesOf(sorted)
      if #wanted > 1 then
        wanted[#wanted] = values:dim() > 0 and values:size(-1) or 1
        local fits = lists.areEqual(wanted, lists.sizesOf(values))
        check.that(fits, name, 'values', 'a row for each row of ' .. types.describe(sorted), values)
      end
      local rows = #wanted > 1 and values or flat(values)
      local found = beside(values, 'Long'):resizeAs(rows):fill(1)
      if #wanted > 0 and found:dim() > 0 then
        search(name, sorted, rows, right, found)
      end
      return deliver(name, result, found:resizeAs(values))
    end,
  },
  {
    'sorted: Tensor, value: number, [right: boolean = false]',
    gradient = false,
    run = function(sorted, value, right)
      local name, found = 'torch.searchsorted', beside(sorted, 'Long'):ones(1)
      check.that(sorted:dim() <= 1, name, 'sorted', 'a vector', sorted)
      if sorted:dim() == 1 then
        search(name, sorted, value, right, found)
      end
      return found[1]
    end,
  },
})

---@param result torch.Tensor
---@param x torch.Tensor
---@param n? integer
---@param weights torch.Tensor Long or Double, with an element for each of `x`.
---@return torch.Tensor
local function addIntoBins(result, x, n, weights)
  local name, least, most = 'torch.bincount', 1, 0
  if x:dim() > 0 then
    least, most = x:min(), x:max()
  end
  check.that(least >= 1, name, 'x', 'values of 1 or more', least)
  check.that(most <= (n or most), name, 'n', ('at least the largest value, %.0f'):format(most), n)
  local totals = steps.zeros(name, beside(weights), n or most)
  if most > 0 then
    totals:indexAdd(1, composing.as(name, flat(x), 'Long'), weights)
  end
  return deliver(name, result, totals)
end

declare.topic('Reductions')

declare.both('bincount', {
  doc = 'How often each of the values 1 to `n` occurs in `x`. By default `n` is the largest value. '
    .. 'With `weights`, it gives the sum of the weights of each value.',
  lenient = true,
  {
    '[result: LongTensor], x: IntegerTensor, [n: integer]',
    gradient = false,
    run = function(result, x, n)
      result = result or beside(x, 'Long')
      return addIntoBins(result, x, n, beside(x, 'Long'):ones(1):expand(x:nElement()))
    end,
  },
  {
    '[result: AnyTensor], x: IntegerTensor, [n: integer], weights: AnyTensor',
    run = function(result, x, n, weights)
      local name, isInteger = 'torch.bincount', composing.isInteger(weights)
      local wanted = ('%.0f elements'):format(x:nElement())
      check.that(weights:nElement() == x:nElement(), name, 'weights', wanted, weights)
      result = result or beside(weights, isInteger and 'Long' or nil)
      return addIntoBins(
        result,
        x,
        n,
        composing.as(name, flat(weights), isInteger and 'Long' or 'Double')
      )
    end,
  },
})
