---Gradient descent, with momentum and with averaging.
local check = require('torch.check')
local define = require('optim.define')
local torch = require('torch')

---@param x torch.Tensor
---@param direction torch.Tensor
---@param rate number
---@param rates? torch.Tensor
local function descend(x, direction, rate, rates)
  if rates then
    x:addcmul(-rate, rates, direction)
  else
    x:add(-rate, direction)
  end
end

---@param run optim.Run
---@param key string
---@return torch.Tensor?
local function perElement(run, key)
  local given = run[key]
  local holds = not given or (torch.isTensor(given) and given:nElement() == run.x:nElement())
  return check.that(holds, run.name, key, 'a tensor as large as x', given) and given:typeAs(run.x)
end

local momentumStep = torch.fuse(function(x, gradient, velocity, kept, added, nesterov, rate, rates)
  velocity:mul(kept):add(added, gradient)
  descend(x, nesterov and gradient:add(kept, velocity) or velocity, rate, rates)
end)

define(
  'sgd',
  'Gradient descent. `dampening` is the momentum unless given, and must be 0 for `nesterov`. '
    .. 'State: `evalCounter`, `dfdx`.',
  {
    learningRate = 1e-3,
    learningRateDecay = 0,
    weightDecay = 0,
    momentum = 0,
    dampening = false,
    nesterov = false,
    learningRates = false,
    weightDecays = false,
  },
  function(run, x, state)
    local momentum, dampening = run.momentum, run.dampening or run.momentum
    local holds = not run.nesterov or (momentum > 0 and dampening == 0)
    check.that(holds, run.name, 'nesterov', 'a momentum and a dampening of 0 with it', true)
    local rates, decays = perElement(run, 'learningRates'), perElement(run, 'weightDecays')
    local loss, gradient = run:decayed()
    if decays and run.weightDecay == 0 then
      gradient:addcmul(decays, x)
    end
    local rate = run:count('evalCounter')
    if momentum == 0 then
      descend(x, gradient, rate, rates)
    else
      -- The velocity starts as the whole gradient.
      local added = state.dfdx and 1 - dampening or 1
      momentumStep(
        x,
        gradient,
        run:tensor('dfdx', gradient),
        momentum,
        added,
        not not run.nesterov,
        rate,
        rates
      )
    end
    return x, { loss }
  end
)

local nesterovStep = torch.fuse(function(x, gradient, velocity, momentum, rate, rates)
  descend(velocity:mul(momentum), gradient, rate, rates)
  descend(x, gradient, rate, rates)
end)

define(
  'nag',
  "Nesterov's accelerated gradient, which looks ahead before it evaluates. State: `evalCounter`, `dfdx`.",
  {
    learningRate = 1e-3,
    learningRateDecay = 0,
    weightDecay = 0,
    momentum = 0.9,
    learningRates = false,
  },
  function(run, x)
    check.that(run.momentum > 0, run.name, 'momentum', 'a positive number', run.momentum)
    local rates, velocity = perElement(run, 'learningRates'), run:tensor('dfdx', x)
    x:add(run.momentum, velocity)
    local loss, gradient = run:decayed()
    nesterovStep(x, gradient, velocity, run.momentum, run:count('evalCounter'), rates)
    return x, { loss }
  end
)

local averagedStep = torch.fuse(function(x, gradient, average, shrink, rate, share)
  average:add(share, x:mul(shrink):add(-rate, gradient) - average)
end)

define(
  'asgd',
  'Averaged gradient descent. Gives the average third. State: `eta_t`, `mu_t`, `t`, `ax`.',
  {
    eta0 = 1e-4,
    lambda = 1e-4,
    alpha = 0.75,
    t0 = 1e6,
  },
  function(run, x, state)
    local config, rate = run.config, state.eta_t or run.eta0
    config.eta0, config.lambda, config.alpha, config.t0 = run.eta0, run.lambda, run.alpha, run.t0
    local loss, gradient = run:evaluate()
    averagedStep(x, gradient, run:tensor('ax', x), 1 - run.lambda * rate, rate, state.mu_t or 1)
    run:count('t')
    state.eta_t = run.eta0 / (1 + run.lambda * run.eta0 * state.t) ^ run.alpha
    state.mu_t = 1 / math.max(1, state.t - run.t0)
    return x, { loss }, state.ax
  end
)
