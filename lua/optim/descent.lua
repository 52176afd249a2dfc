---Gradient descent, with momentum and with averaging.
local define = require('optim.define')
local extend = require('torch.extend')
local torch = require('torch')
local trees = require('optim.trees')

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
---@return any
local function perElement(run, key)
  return run[key]
    and trees.conform(run.name, key, run[key], run.x, function(path, given, x)
      if type(x) == 'number' then
        return extend.expect(type(given) == 'number', run.name, path, 'a number', given)
      end
      local holds = torch.isTensor(given) and given:nElement() == x:nElement()
      return extend.expect(holds, run.name, path, 'a tensor as large as x', given):typeAs(x)
    end)
end

---@param x torch.Tensor
---@param gradient torch.Tensor
---@param decays torch.Tensor
local function addDecays(x, gradient, decays)
  gradient:addcmul(decays, x)
end

local momentumStep = torch.fuse(function(x, gradient, velocity, kept, added, nesterov, rate, rates)
  velocity:mul(kept):add(added, gradient)
  descend(x, nesterov and gradient:add(kept, velocity) or velocity, rate, rates)
end)

define(
  'sgd',
  'Stochastic gradient descent, with optional momentum. `dampening` equals the momentum by '
    .. 'default: set it to 0 for the classical form, as `nesterov` requires. `learningRates` and '
    .. '`weightDecays` give a factor for each element. Its state is `evalCounter` and `dfdx`.',
  '[learningRate: number = 1e-3], [learningRateDecay: number = 0], '
    .. '[weightDecay: number = 0], [momentum: number = 0], [dampening: number], '
    .. '[nesterov: flag], [learningRates: AnyTensor|table], [weightDecays: AnyTensor|table]',
  function(run, x, state)
    local momentum, dampening = run.momentum, run.dampening or run.momentum
    local holds = not run.nesterov or (momentum > 0 and dampening == 0)
    extend.expect(holds, run.name, 'nesterov', 'a momentum and a dampening of 0 with it', true)
    local rates, decays = perElement(run, 'learningRates'), perElement(run, 'weightDecays')
    local loss, gradient = run:decayed()
    if decays and run.weightDecay == 0 then
      run:apply(addDecays, gradient, decays)
    end
    local rate = run:count('evalCounter')
    if momentum == 0 then
      run:apply(descend, gradient, rate, rates)
    else
      -- The velocity starts as the whole gradient.
      local added = state.dfdx and 1 - dampening or 1
      run:apply(
        momentumStep,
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
  end,
  true
)

local nesterovStep = torch.fuse(function(x, gradient, velocity, momentum, rate, rates)
  descend(velocity:mul(momentum), gradient, rate, rates)
  descend(x, gradient, rate, rates)
end)

define(
  'nag',
  "Nesterov's accelerated gradient, which moves by its momentum before it evaluates the "
    .. 'gradient. Its state is `evalCounter` and `dfdx`.',
  '[learningRate: number = 1e-3], [learningRateDecay: number = 0], '
    .. '[weightDecay: number = 0], [momentum: number = 0.9], '
    .. '[learningRates: AnyTensor|table]',
  function(run, x)
    extend.expect(run.momentum > 0, run.name, 'momentum', 'a positive number', run.momentum)
    local rates, velocity = perElement(run, 'learningRates'), run:tensor('dfdx', x)
    run:apply(descend, velocity, -run.momentum)
    local loss, gradient = run:decayed()
    run:apply(nesterovStep, gradient, velocity, run.momentum, run:count('evalCounter'), rates)
    return x, { loss }
  end,
  true
)

local averagedStep = torch.fuse(function(x, gradient, average, shrink, rate, share)
  average:add(share, x:mul(shrink):add(-rate, gradient) - average)
end)

define(
  'asgd',
  'Averaged stochastic gradient descent. Its third result is the average of `x` over the '
    .. 'steps after `t0`. Its state is `eta_t`, `mu_t`, `t` and `ax`.',
  '[eta0: number = 1e-4], [lambda: number = 1e-4], [alpha: number = 0.75], ' .. '[t0: number = 1e6]',
  function(run, x, state)
    local config, rate = run.config, state.eta_t or run.eta0
    config.eta0, config.lambda, config.alpha, config.t0 = run.eta0, run.lambda, run.alpha, run.t0
    local loss, gradient = run:evaluate()
    run:apply(
      averagedStep,
      gradient,
      run:tensor('ax', x),
      1 - run.lambda * rate,
      rate,
      state.mu_t or 1
    )
    run:count('t')
    state.eta_t = run.eta0 / (1 + run.lambda * run.eta0 * state.t) ^ run.alpha
    state.mu_t = 1 / math.max(1, state.t - run.t0)
    return x, { loss }, state.ax
  end,
  true
)
