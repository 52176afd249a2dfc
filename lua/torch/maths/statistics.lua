---Quantiles, totals that leave out NaN, and covariances.
local check = require('torch.check')
local composing = require('torch.maths.composing')
local declare = require('torch.binding.declare')
local door = require('torch.binding.door')
local steps = require('torch.tensor.steps')
local torch = require('torch.public')

declare.topic('Reductions')

local beside, real = composing.beside, composing.real

---@param x torch.Tensor
---@param q number
---@param dim integer
---@return torch.Tensor quantiles In Double.
local function quantileAlong(x, q, dim)
  local name = 'torch.quantile'
  check.that(q >= 0 and q <= 1, name, 'q', 'a number from 0 to 1', door.plain(q))
  local place = q * (x:size(dim) - 1)
  local below = math.floor(door.plain(place))
  local count = place > below and 2 or 1
  local nearest = steps.ranks(name, beside(x), beside(x, 'Long'), x, dim, false, below + 1, count)
  nearest = composing.as(name, nearest, 'Double')
  local value = torch.lerp(nearest:narrow(dim, 1, 1), nearest:narrow(dim, count, 1), place - below)
  return value:maskedFill(steps.isnan(name, beside(x, 'Byte'), (x:max(dim))), 0 / 0)
end

declare.both('quantile', {
  doc = 'The value below which the fraction `q` of the elements lie, interpolated linearly between '
    .. 'the two nearest: a number, or a tensor of them along `dim`. It is NaN if any element is.',
  {
    'x: Tensor, q: number',
    run = function(x, q)
      composing.expectElements('torch.quantile', 'x', x)
      return steps.element('torch.quantile', quantileAlong(composing.flat(x), q, 1))
    end,
  },
  {
    '[out result: Tensor], x: Tensor, q: number, dim: integer',
    run = function(result, x, q, dim)
      local name = 'torch.quantile'
      dim = composing.dimension(name, x, dim)
      return composing.deliver(name, result, quantileAlong(real(name, 'x', x), q, dim))
    end,
  },
})

---@param name string
---@param x torch.Tensor
---@return torch.Tensor cleaned With zeros in place of NaN.
---@return torch.Tensor isNumber
local function withoutNan(name, x)
  local isNumber = x:eq(x)
  return steps.whereNumber(name, beside(x), isNumber, x, 0), isNumber
end

declare.both('nansum', {
  doc = 'The sum of the elements that are not NaN: a number, or a tensor of them along `dim`.',
  {
    'x: Tensor',
    run = function(x)
      return withoutNan('torch.nansum', x):sum()
    end,
  },
  {
    '[out result: Tensor], x: Tensor, dim: integer',
    run = function(result, x, dim)
      return steps.sum('torch.nansum', result, withoutNan('torch.nansum', x), dim)
    end,
  },
})

composing.declareReduction(
  'nanmean',
  'The mean of the elements that are not NaN, or NaN if there are none: a number, or a tensor of '
    .. 'them along `dim`.',
  function(name, x, dim)
    local cleaned, isNumber = withoutNan(name, composing.as(name, real(name, 'x', x), 'Double'))
    local counts = steps.countAlong(name, beside(x, 'Long'), isNumber, dim)
    return cleaned:sum(dim):cdiv(composing.as(name, counts, 'Double'))
  end
)

---@param name string
---@param x torch.Tensor
---@return torch.Tensor
local function covariance(name, x)
  x = real(name, 'x', x)
  check.that(x:dim() <= 2, name, 'x', 'a matrix or a vector', x)
  x = x:dim() == 1 and x:unsqueeze(2) or x
  local centred = x - x:mean(1)
  return torch.mm(centred:t(), centred):div(x:size(1) - 1)
end

---@param name string
---@param x torch.Tensor
---@return torch.Tensor
local function correlation(name, x)
  local covariances = covariance(name, x)
  local deviations = torch.diag(covariances):sqrt()
  return torch.cdiv(covariances, deviations:unsqueeze(2)):cdiv(deviations):clamp(-1, 1)
end

for key, row in pairs({
  cov = { covariance, 'sample covariance' },
  corrcoef = { correlation, 'Pearson correlation' },
}) do
  local name = 'torch.' .. key
  declare.both(key, {
    doc = ('The %s of each pair of columns. Rows are samples and columns are variables. '):format(
      row[2]
    ) .. 'A vector is one variable, and gives a number.',
    {
      '[out result: Tensor], x: Tensor',
      run = function(result, x)
        local isVector, matrix = x:dim() == 1, row[1](name, x)
        composing.deliver(name, result, matrix)
        return isVector and steps.element(name, result) or result
      end,
    },
  })
end
