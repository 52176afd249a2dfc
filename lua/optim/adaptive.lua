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
  adamStep(run.x, gradient, mean, square, run.beta1, run.beta2, epsilon, corrected, shrink)
  return run.x, { loss }
end

for name, doc in pairs({
  adam = 'Adam.',
  adamw = 'Adam whose weight decay shrinks `x` by `learningRate * weightDecay`, apart from the gradient, '
    .. 'and whose `epsilon` is added after the bias correction.',
}) do
  define(name, doc .. ' State: `t`, `m`, `v`.', {
    learningRate = 1e-3,
    learningRateDecay = 0,
    beta1 = 0.9,
    beta2 = 0.999,
    epsilon = 1e-8,
    weightDecay = name == 'adamw' and 1e-2 or 0,
  }, function(run)
    return adam(run, name == 'adamw')
  end)
end

local adamaxStep = torch.fuse(function(x, gradient, mean, peak, beta1, beta2, epsilon, rate)
  mean:mul(beta1):add(1 - beta1, gradient)
  x:addcdiv(-rate, mean, peak:mul(beta2):cmax(torch.abs(gradient):add(epsilon)))
end)

define('adamax', 'Adam with the infinity norm. State: `t`, `m`, `u`.', {
  learningRate = 2e-3,
  beta1 = 0.9,
  beta2 = 0.999,
  epsilon = 1e-38,
  weightDecay = 0,
}, function(run, x, state)
  local loss, gradient = run:decayed()
  local mean, peak = run:tensor('m', gradient), run:tensor('u', gradient:unsqueeze(1))
  local rate = run:count('t') / (1 - run.beta1 ^ state.t)
  adamaxStep(x, gradient, mean, peak, run.beta1, run.beta2, run.epsilon, rate)
  return x, { loss }
end)

local rootMeanStep = torch.fuse(function(x, gradient, square, kept, added, epsilon, rate)
  square:mul(kept):addcmul(added, gradient, gradient)
  x:addcdiv(-rate, gradient, torch.sqrt(square):add(epsilon))
end)

define('adagrad', 'AdaGrad. State: `evalCounter`, `paramVariance`.', {
  learningRate = 1e-3,
  learningRateDecay = 0,
  weightDecay = 0,
}, function(run, x)
  local loss, gradient = run:decayed()
  rootMeanStep(
    x,
    gradient,
    run:tensor('paramVariance', gradient),
    1,
    1,
    1e-10,
    run:count('evalCounter')
  )
  return x, { loss }
end)

define('rmsprop', 'RMSProp. State: `m`.', {
  learningRate = 1e-2,
  alpha = 0.99,
  epsilon = 1e-8,
  weightDecay = 0,
  initialMean = 0,
}, function(run, x)
  local loss, gradient = run:decayed()
  local square = run:tensor('m', gradient, run.initialMean)
  rootMeanStep(x, gradient, square, run.alpha, 1 - run.alpha, run.epsilon, run.learningRate)
  return x, { loss }
end)

local adadeltaStep = torch.fuse(function(x, gradient, square, squaredSteps, rho, eps)
  square:mul(rho):addcmul(1 - rho, gradient, gradient)
  local step = (squaredSteps + eps):sqrt():cdiv((square + eps):sqrt()):cmul(gradient)
  x:csub(step)
  squaredSteps:mul(rho):addcmul(1 - rho, step, step)
end)

define('adadelta', 'AdaDelta. State: `evalCounter`, `paramVariance`, `accDelta`.', {
  rho = 0.9,
  eps = 1e-6,
  weightDecay = 0,
}, function(run, x)
  local loss, gradient = run:decayed()
  adadeltaStep(
    x,
    gradient,
    run:tensor('paramVariance', gradient),
    run:tensor('accDelta', gradient),
    run.rho,
    run.eps
  )
  run:count('evalCounter')
  return x, { loss }
end)

local rpropStep = torch.fuse(function(x, gradient, steps, previous, up, down, least, most)
  local agreement = torch.cmul(gradient, previous)
  local turned = agreement:lt(0)
  local factors = agreement:clone():fill(1):maskedFill(agreement:gt(0), up):maskedFill(turned, down)
  steps:cmul(factors):clamp(least, most)
  x:addcmul(-1, torch.sign(previous:copy(gradient):maskedFill(turned, 0)), steps)
end)

define('rprop', "Steps by the gradient's sign, `niter` times. State: `stepsize`, `delta`.", {
  stepsize = 0.1,
  etaplus = 1.2,
  etaminus = 0.5,
  stepsizemax = 50,
  stepsizemin = 1e-6,
  niter = 1,
}, function(run, x)
  local losses = {}
  for i = 1, run.niter do
    local loss, gradient = run:evaluate()
    local steps, previous =
      run:tensor('stepsize', gradient, run.stepsize), run:tensor('delta', gradient)
    rpropStep(
      x,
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
end)
