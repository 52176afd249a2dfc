---Optimisers with a step size for each element. Each update is one pass over memory.
local define = require('optim.define')
local torch = require('torch')

local adamStep = torch.fuse(function(x, gradient, mean, square, beta1, beta2, epsilon, rate, shrink)
  mean:mul(beta1):add(1 - beta1, gradient)
  square:mul(beta2):addcmul(1 - beta2, gradient, gradient)
  x = shrink and x:mul(shrink) or x
  x:addcdiv(-rate, mean, torch.sqrt(square):add(epsilon))
end)

---@param run optim.Run
---@param decoupled boolean
---@return torch.Tensor, table
local function adam(run, decoupled)
  local loss, gradient = (decoupled and run.evaluate or run.decayed)(run)
  local mean, square, rate = run:tensor('m', gradient), run:tensor('v', gradient), run:count('t')
  local root = math.sqrt(1 - run.beta2 ^ run.state.t)
  local epsilon, corrected =
    run.epsilon * (decoupled and root or 1), rate * root / (1 - run.beta1 ^ run.state.t)
  local shrink = decoupled and 1 - rate * run.weightDecay
  run:apply(adamStep, gradient, mean, square, run.beta1, run.beta2, epsilon, corrected, shrink)
  return run.x, { loss }
end

for name, doc in pairs({
  adam = "Adam, which scales each element's step by running averages of its gradient and of the "
    .. "gradient's square.",
  adamw = 'AdamW: Adam with decoupled weight decay. Each step shrinks `x` by the fraction '
    .. '`learningRate * weightDecay`, and `epsilon` is added after the bias correction.',
}) do
  define(
    name,
    doc .. ' Its state is `t`, `m` and `v`.',
    (
      '[learningRate: number = 1e-3], [learningRateDecay: number = 0], '
      .. '[beta1: number = 0.9], [beta2: number = 0.999], [epsilon: number = 1e-8], '
      .. '[weightDecay: number = %s]'
    ):format(name == 'adamw' and 1e-2 or 0),
    function(run)
      return adam(run, name == 'adamw')
    end,
    true
  )
end

local adamaxStep = torch.fuse(function(x, gradient, mean, peak, beta1, beta2, epsilon, rate)
  mean:mul(beta1):add(1 - beta1, gradient)
  x:addcdiv(-rate, mean, peak:mul(beta2):cmax(torch.abs(gradient):add(epsilon)))
end)

define(
  'adamax',
  'Adamax, a variant of Adam that scales each step by the largest recent gradient. Its '
    .. 'state is `t`, `m` and `u`.',
  '[learningRate: number = 2e-3], [beta1: number = 0.9], [beta2: number = 0.999], '
    .. '[epsilon: number = 1e-38], [weightDecay: number = 0]',
  function(run, x, state)
    local loss, gradient = run:decayed()
    local mean, peak =
      run:tensor('m', gradient), run:tensor('u', type(x) == 'table' and x or gradient:unsqueeze(1))
    -- Checkpoints have a leading dimension of 1 in `u`.
    peak = type(x) == 'table' and peak or peak:squeeze(1)
    local rate = run:count('t') / (1 - run.beta1 ^ state.t)
    run:apply(adamaxStep, gradient, mean, peak, run.beta1, run.beta2, run.epsilon, rate)
    return x, { loss }
  end,
  true
)

local rootMeanStep = torch.fuse(function(x, gradient, square, kept, added, epsilon, rate)
  square:mul(kept):addcmul(added, gradient, gradient)
  x:addcdiv(-rate, gradient, torch.sqrt(square):add(epsilon))
end)

define(
  'adagrad',
  "AdaGrad, which divides each element's step by the root of the sum of its squared "
    .. 'gradients. Its state is `evalCounter` and `paramVariance`.',
  '[learningRate: number = 1e-3], [learningRateDecay: number = 0], ' .. '[weightDecay: number = 0]',
  function(run, x)
    local loss, gradient = run:decayed()
    run:apply(
      rootMeanStep,
      gradient,
      run:tensor('paramVariance', gradient),
      1,
      1,
      1e-10,
      run:count('evalCounter')
    )
    return x, { loss }
  end,
  true
)

define(
  'rmsprop',
  "RMSProp, which divides each element's step by the root of a running average of its "
    .. 'squared gradient. Its state is `m`.',
  '[learningRate: number = 1e-2], [alpha: number = 0.99], [epsilon: number = 1e-8], '
    .. '[weightDecay: number = 0], [initialMean: number = 0]',
  function(run, x)
    local loss, gradient = run:decayed()
    local square = run:tensor('m', gradient, run.initialMean)
    run:apply(
      rootMeanStep,
      gradient,
      square,
      run.alpha,
      1 - run.alpha,
      run.epsilon,
      run.learningRate
    )
    return x, { loss }
  end,
  true
)

local adadeltaStep = torch.fuse(function(x, gradient, square, squaredSteps, rho, eps)
  square:mul(rho):addcmul(1 - rho, gradient, gradient)
  local step = (squaredSteps + eps):sqrt():cdiv((square + eps):sqrt()):cmul(gradient)
  x:csub(step)
  squaredSteps:mul(rho):addcmul(1 - rho, step, step)
end)

define(
  'adadelta',
  'AdaDelta, which needs no learning rate: it scales each step by the sizes of recent steps '
    .. 'and gradients. Its state is `evalCounter`, `paramVariance` and `accDelta`.',
  '[rho: number = 0.9], [eps: number = 1e-6], [weightDecay: number = 0]',
  function(run, x)
    local loss, gradient = run:decayed()
    run:apply(
      adadeltaStep,
      gradient,
      run:tensor('paramVariance', gradient),
      run:tensor('accDelta', gradient),
      run.rho,
      run.eps
    )
    run:count('evalCounter')
    return x, { loss }
  end,
  true
)

local rpropStep = torch.fuse(function(x, gradient, steps, previous, up, down, least, most)
  local agreement = torch.cmul(gradient, previous)
  local turned = agreement:lt(0)
  local factors = agreement:clone():fill(1):maskedFill(agreement:gt(0), up):maskedFill(turned, down)
  steps:cmul(factors):clamp(least, most)
  x:addcmul(-1, torch.sign(previous:copy(gradient):maskedFill(turned, 0)), steps)
end)

define(
  'rprop',
  'Rprop, which takes `niter` steps by the sign of the gradient alone, and adapts a step '
    .. 'size for each element. Its state is `stepsize` and `delta`.',
  '[stepsize: number|AnyTensor|table = 0.1], [etaplus: number = 1.2], '
    .. '[etaminus: number = 0.5], [stepsizemax: number = 50], [stepsizemin: number = 1e-6], '
    .. '[niter: number = 1]',
  function(run, x)
    local losses = {}
    for i = 1, run.niter do
      local loss, gradient = run:evaluate()
      local steps, previous =
        run:tensor('stepsize', gradient, run.stepsize), run:tensor('delta', gradient)
      run:apply(
        rpropStep,
        gradient,
        steps,
        previous,
        run.etaplus,
        run.etaminus,
        run.stepsizemin,
        run.stepsizemax
      )
      losses[i] = loss
    end
    return x, losses
  end,
  true
)
