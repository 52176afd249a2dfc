---Hansen's evolution strategy with covariance matrix adaptation. It works in doubles.
local define = require('optim.define')
local extend = require('torch.extend')
local torch = require('torch')

---@class optim.Strategy
---@field [string] any
local Strategy = {}
Strategy.__index = Strategy

---@param mean torch.Tensor
---@param sigma number
---@param population integer
---@return optim.Strategy
function Strategy.new(mean, sigma, population)
  local size, parents = mean:size(1), math.floor(population / 2)
  local weights = torch.DoubleTensor():range(1, parents):log():neg():add(math.log(parents + 0.5))
  local mass = weights:div(weights:sum()):norm() ^ -2
  local self =
    { mean = mean, sigma = sigma, size = size, weights = weights, mass = mass, generations = 0 }
  self.pathRate, self.sigmaRate =
    (4 + mass / size) / (size + 4 + 2 * mass / size), (mass + 2) / (size + mass + 5)
  self.rankOneRate = 2 / ((size + 1.3) ^ 2 + mass)
  self.rankManyRate =
    math.min(1 - self.rankOneRate, 2 * (mass - 2 + 1 / mass) / ((size + 2) ^ 2 + mass))
  self.damping = 2 * mass / population + 0.3 + self.sigmaRate
  self.path, self.sigmaPath, self.lengths =
    mean:clone():zero(), mean:clone():zero(), mean:clone():fill(1)
  self.covariance, self.axes = torch.diag(self.lengths), torch.diag(self.lengths)
  return setmetatable(self, Strategy)
end

---@param count integer
---@return torch.Tensor offsets A row for each member, in units of sigma.
function Strategy:sample(count)
  return torch.DoubleTensor(count, self.size):normal():cmul(self.lengths:view(1, -1))
    * self.axes:t()
end

---@param parents torch.Tensor The best offsets, best first.
function Strategy:learn(parents)
  local move, rate = parents:t() * self.weights, self.sigmaRate
  self.mean:add(self.sigma, move)
  self.generations = self.generations + 1
  local whitened = self.axes * (self.axes:t() * move):cdiv(self.lengths)
  local progress = self.sigmaPath
    :mul(1 - rate)
    :add(math.sqrt(rate * (2 - rate) * self.mass), whitened)
    :norm() ^ 2 / self.size
  local steady = progress / (1 - (1 - rate) ^ (2 * self.generations)) < 2 + 4 / (self.size + 1)
  local gain = self.pathRate * (2 - self.pathRate)
  self.path:mul(1 - self.pathRate):add(steady and math.sqrt(gain * self.mass) or 0, move)
  local kept = 1 - self.rankOneRate * (steady and 1 or 1 - gain) - self.rankManyRate
  self.covariance:addmm(
    kept,
    self.rankManyRate,
    parents:t(),
    torch.cmul(parents, self.weights:view(-1, 1))
  )
  self.covariance:addr(self.rankOneRate, self.path, self.path)
  self.sigma = self.sigma * math.exp(math.min(0.6, rate / self.damping * (progress - 1) / 2))
  -- The axes change slowly, and finding them is the dear part.
  if
    self.generations % math.ceil(1 / (self.rankOneRate + self.rankManyRate) / self.size / 10) == 0
  then
    self.lengths, self.axes = torch.symeig(self.covariance, 'V')
    self.lengths:cmax(1e-300):sqrt()
  end
end

define(
  'cmaes',
  'CMA-ES, an evolution strategy for an objective that returns only a loss. `sigma`, the '
    .. 'first step size, is required. For `n` parameters, `popsize` is `4 + 3 * log(n)` and '
    .. '`maxEval` is `1000 * n ^ 2` by default. It returns the best point, a list of the losses, '
    .. 'and the number of evaluations.',
  '[sigma: number], [popsize: number], [maxEval: number], [ftarget: number], '
    .. '[min_iterations: number = 1], [verb_disp: number = 0]',
  function(run, x, state)
    local size, sigma = x:nElement(), state.sigma or run.sigma
    local population = state.popsize or run.popsize or 4 + math.floor(3 * math.log(size))
    local budget, target =
      state.maxEval or run.maxEval or 1000 * size ^ 2, state.ftarget or run.ftarget or -math.huge
    extend.expect(
      type(sigma) == 'number' and sigma > 0,
      run.name,
      'sigma',
      'a positive number',
      sigma
    )
    extend.expect(population >= 2, run.name, 'popsize', '2 or more', population)
    local strategy = Strategy.new(torch.DoubleTensor(size):copy(x), sigma, population)
    local best, least = x:clone():view(-1), run.objective(x:clone())
    local losses, evaluations, scores = { least }, 0, torch.DoubleTensor(population)
    repeat
      local offsets = strategy:sample(population)
      for member = 1, population do
        local point = torch.add(strategy.mean, strategy.sigma, offsets[member])
        scores[member] = run.objective(x:clone():copy(point))
        if scores[member] < least then
          least, best = scores[member], best:copy(point)
        end
      end
      local sorted, order = scores:sort()
      strategy:learn(offsets:index(1, order:narrow(1, 1, strategy.weights:size(1))))
      losses[#losses + 1], evaluations = sorted[1], evaluations + population
      if run.verb_disp > 0 and strategy.generations % run.verb_disp == 0 then
        print(
          ('<optim.cmaes> %d evaluations: loss %g, sigma %g'):format(
            evaluations,
            least,
            strategy.sigma
          )
        )
      end
      local longest = strategy.lengths:max()
      local settled = sorted[population] - sorted[1] < 1e-12
        or longest > 1e7 * strategy.lengths:min()
      local done = settled
        or evaluations >= budget
        or least <= target
        or strategy.sigma * longest < 1e-11
    until done and strategy.generations >= run.min_iterations
    losses[#losses + 1] = least
    return best, losses, evaluations
  end
)
