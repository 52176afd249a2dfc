-- The optimisers, ConfusionMatrix, Logger and checkgrad.
local function optim_case(name, body, tolerance)
  case(name, function()
    return body(require('optim'))
  end, tolerance)
end

-- A LongTensor of whole numbers in 1..limit.
local function picks(limit, ...)
  return drawn('Double', function(u)
    return 1 + math.floor(limit * u)
  end, ...):long()
end

-- A convex function that is not quadratic, with its gradient.
local function bowl(x)
  local loss, gradient = 0, x.new(x:size())
  for i = 1, x:size(1) do
    local d = x[i] - 0.5 * i
    loss, gradient[i] = loss + i * d ^ 2 + 0.1 * d ^ 4, 2 * i * d + 0.4 * d ^ 3
  end
  return loss, gradient
end

local function valley(x)
  local a, b = 1 - x[1], x[2] - x[1] ^ 2
  return a ^ 2 + 10 * b ^ 2, x.new({ -2 * a - 40 * x[1] * b, 20 * b })
end

local function described(config)
  local words = {}
  for key, value in pairs(config) do
    words[#words + 1] = key .. '=' .. (type(value) == 'table' and 'tensor' or tostring(value))
  end
  table.sort(words)
  return '{' .. table.concat(words, ', ') .. '}'
end

-- The state that a checkpoint needs. Scratch tensors are not compared.
local STATE = {
  sgd = { 'evalCounter', 'dfdx' },
  nag = { 'evalCounter', 'dfdx' },
  adam = { 't', 'm', 'v' },
  adamax = { 't', 'm' },
  adagrad = { 'evalCounter', 'paramVariance' },
  adadelta = { 'evalCounter', 'paramVariance', 'accDelta' },
  rmsprop = { 'm' },
  rprop = { 'stepsize', 'delta' },
  asgd = { 't', 'eta_t', 'mu_t', 'ax' },
}

-- A row is { optimiser, config }; a list in a config stands for a tensor. Each takes five steps.
for _, row in ipairs({
  { 'sgd', {} },
  { 'sgd', { learningRate = 0.05, learningRateDecay = 0.5, weightDecay = 0.1 } },
  { 'sgd', { learningRate = 0.05, momentum = 0.9 }, float = true },
  { 'sgd', { learningRate = 0.02, momentum = 0.9, dampening = 0 } },
  {
    'sgd',
    { learningRate = 0.02, momentum = 0.8, dampening = 0, nesterov = true, weightDecay = 0.01 },
    float = true,
  },
  { 'sgd', { learningRate = 0.05, learningRates = { 1, 0, 0.5 }, weightDecays = { 0.1, 0.2, 0 } } },
  { 'nag', {} },
  { 'nag', { learningRate = 0.02, momentum = 0.5, learningRateDecay = 0.1, weightDecay = 0.1 } },
  { 'nag', { learningRate = 0.02, learningRates = { 1, 0, 0.5 } } },
  { 'adam', {}, float = true },
  { 'adam', { learningRate = 0.1, beta1 = 0.5, beta2 = 0.9, epsilon = 0.01 } },
  { 'adam', { learningRate = 0.1, learningRateDecay = 0.2, weightDecay = 0.3 } },
  { 'adamax', {} },
  { 'adamax', { learningRate = 0.1, beta1 = 0.5, beta2 = 0.7, epsilon = 0.01, weightDecay = 0.1 } },
  { 'adagrad', {}, float = true },
  { 'adagrad', { learningRate = 0.3, learningRateDecay = 0.1, weightDecay = 0.1 } },
  { 'adadelta', {} },
  { 'adadelta', { rho = 0.5, eps = 0.01, weightDecay = 0.1 } },
  { 'rmsprop', {}, float = true },
  {
    'rmsprop',
    { learningRate = 0.05, alpha = 0.9, epsilon = 0.01, weightDecay = 0.1, initialMean = 1 },
  },
  { 'rprop', {} },
  {
    'rprop',
    {
      stepsize = 0.5,
      etaplus = 1.5,
      etaminus = 0.3,
      stepsizemax = 0.8,
      stepsizemin = 0.1,
      niter = 2,
    },
  },
  { 'asgd', {} },
  { 'asgd', { eta0 = 0.05, lambda = 0.1, alpha = 0.5, t0 = 1 } },
}) do
  local name = row[1]
  for _, kind in ipairs(row.float and REALS or { 'Double' }) do
    optim_case(('%s %s, %s'):format(name, described(row[2]), kind), function(optim)
      local x, config, losses, state = data(kind, 3), {}, {}, {}
      for key, value in pairs(row[2]) do
        config[key] = type(value) == 'table' and x.new(value) or value
      end
      for step = 1, 5 do
        losses[step] = select(2, optim[name](bowl, x, config))
      end
      for _, key in ipairs(STATE[name]) do
        state[key] = config[key]
      end
      return x, losses, state
    end)
  end
end

optim_case('state kept apart from config', function(optim)
  local x, config, state = data('Double', 3), { learningRate = 0.1, momentum = 0.5 }, {}
  local returned = optim.sgd(bowl, x, config, state)
  config.learningRate = 0.01
  optim.sgd(bowl, x, config, state)
  return x, rawequal(returned, x), config, state
end)

optim_case("weight decay is added to the caller's gradient", function(optim)
  local gradient = torch.ones(3)
  optim.sgd(function()
    return 0, gradient
  end, counted('Double', 3), { weightDecay = 0.5 })
  return gradient
end)

optim_case('parameters of any shape', function(optim)
  local x = data('Double', 2, 2)
  for _, name in ipairs({ 'sgd', 'adam', 'rmsprop', 'adagrad' }) do
    optim[name](function(at)
      return at:sum(), at * 2
    end, x, { learningRate = 0.1 })
  end
  return x
end)

optim_case('bad momentum raises', function(optim)
  return raises(optim.sgd, bowl, torch.ones(2), { nesterov = true, momentum = 0.9 }),
    raises(optim.nag, bowl, torch.ones(2), { momentum = 0 })
end)

for _, row in ipairs({
  { 'lbfgs', bowl, {} },
  { 'lbfgs', bowl, { maxIter = 4, learningRate = 0.5 } },
  { 'lbfgs', bowl, { maxIter = 8, nCorrection = 2, tolX = -1, tolFun = -1 } },
  { 'lbfgs', valley, { maxIter = 50, maxEval = 6 } },
  { 'cg', bowl, { maxIter = 8 } },
  { 'cg', valley, { maxEval = 15 } },
}) do
  optim_case(row[1] .. ' ' .. described(row[3]), function(optim)
    local config = {}
    for key, value in pairs(row[3]) do
      config[key] = value
    end
    return optim[row[1]](row[2], data('Double', 2), config)
  end, 1e-6)
end

optim_case('lbfgs goes on from its state', function(optim)
  local x, config = data('Double', 3), { maxIter = 3 }
  optim.lbfgs(bowl, x, config)
  local _, losses = optim.lbfgs(bowl, x, config)
  return x, losses, config.nIter, config.funcEval
end, 1e-6)

optim_case('lbfgs with a Wolfe line search', function(optim)
  return optim.lbfgs(
    valley,
    data('Double', 2),
    { maxIter = 6, maxEval = 40, lineSearch = optim.lswolfe }
  )
end, 1e-6)

for _, step in ipairs({ 0.001, 0.1, 2 }) do
  optim_case('lswolfe from a step of ' .. step, function(optim)
    local x = data('Double', 3)
    local loss, gradient = bowl(x)
    return optim.lswolfe(
      bowl,
      x,
      step,
      -gradient,
      loss,
      gradient,
      -gradient:dot(gradient),
      { c2 = 0.5 }
    )
  end, 1e-6)
end

optim_case('polyinterp', function(optim)
  local points = torch.Tensor({ { 0, 1, -2 }, { 2, 3, 5 } })
  return optim.polyinterp(points),
    { optim.polyinterp(points, 0, 3) },
    { optim.polyinterp(points, 1, 3) }
end)

optim_case('FistaLS', function(optim)
  local function shrink(x, L)
    x:apply(function(v)
      return v > 0 and math.max(v - 0.7 / L, 0) or math.min(v + 0.7 / L, 0)
    end)
  end
  local function penalty(x)
    return 0.7 * x:norm(1)
  end
  local x, history =
    optim.FistaLS(bowl, penalty, shrink, torch.zeros(3), { maxiter = 6, doFistaUpdate = true })
  return x, history
end)

optim_case('cmaes reaches the minimum', function(optim)
  local x = optim.cmaes(bowl, torch.zeros(2), { sigma = 0.5, maxEval = 2000, verb_disp = 0 })
  return x
end, 1e-3)

optim_case('de', function(optim)
  local config = {
    popsize = 5,
    scaleFactor = 0.5,
    crossoverRate = 0.9,
    maxFEs = 30,
    minRegion = -2,
    maxRegion = 2,
  }
  return optim.de(bowl, torch.zeros(2), config)
end)

optim_case('checkgrad', function(optim)
  local difference, analytic, estimated = optim.checkgrad(bowl, data('Double', 3))
  local wrong = optim.checkgrad(function(x)
    return x:sum(), x:clone():fill(3)
  end, data('Double', 3), 1e-4)
  return difference < 1e-6, analytic, estimated, wrong
end, 1e-5)

local function summary(matrix)
  matrix:updateValids()
  return matrix.mat,
    matrix.valids,
    matrix.unionvalids,
    matrix.totalValid,
    matrix.averageValid,
    matrix.averageUnionValid
end

optim_case('ConfusionMatrix add', function(optim)
  local matrix = optim.ConfusionMatrix(3)
  matrix:add(1, 1)
  matrix:add(2, 1)
  matrix:add(2, 0)
  matrix:add(torch.Tensor({ 0.1, 0.7, 0.2 }), 2)
  matrix:add(torch.Tensor({ 0.1, 0.2, 0.7 }), torch.Tensor({ 0, 1, 0 }))
  return summary(matrix)
end)

optim_case('ConfusionMatrix batchAdd', function(optim)
  local matrix = optim.ConfusionMatrix({ 'a', 'b', 'c' })
  matrix:batchAdd(data('Double', 8, 3), picks(3, 8))
  matrix:batchAdd(picks(3, 6), data('Float', 6, 3))
  matrix:batchAdd(picks(3, 3, 1), torch.Tensor({ 1, 0, 3 }))
  return matrix.nclasses, matrix.classes, { matrix:farFrr() }, summary(matrix)
end)

optim_case('ConfusionMatrix printed and zeroed', function(optim)
  local texts = {}
  for i, matrix in ipairs({ optim.ConfusionMatrix(2), optim.ConfusionMatrix(2, { 'cat', 'dog' }) }) do
    matrix:batchAdd(
      torch.Tensor({ 1, 1, 1, 2, 2, 2, 2, 2 }),
      torch.Tensor({ 1, 1, 1, 1, 2, 2, 2, 2 })
    )
    texts[i] = tostring(matrix)
    matrix:zero()
    texts[i + 2] = matrix.mat
  end
  return texts
end)

local function logged(optim, write)
  local path = os.tmpname()
  local logger = optim.Logger(path)
  write(logger)
  local file = assert(io.open(path))
  local text = file:read('*a')
  file:close()
  os.remove(path)
  return text, logger.symbols
end

optim_case('Logger with names', function(optim)
  return logged(optim, function(logger)
    logger:setNames({ 'loss', 'note' }):style({ '-', '+' })
    logger:add({ 1.5, 'first' })
    logger:add({ -1234.5678, 'second' })
  end)
end)

optim_case('Logger with keys', function(optim)
  return logged(optim, function(logger)
    logger:add({ ['% accuracy'] = 50 })
    logger:add({ ['% accuracy'] = 0 })
  end)
end)
