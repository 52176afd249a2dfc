-- The nn.Module protocol, nn.utils, the gradient checkers, and short training runs.
local function nn_case(name, body, tolerance)
  case(name, function()
    return body(require('nn'))
  end, tolerance)
end

-- A LongTensor of whole numbers in 1..limit.
local function picks(limit, ...)
  return drawn('Double', function(u)
    return 1 + math.floor(limit * u)
  end, ...):long()
end

local function mlp(nn)
  local model = nn.Sequential():add(nn.Linear(3, 4)):add(nn.Tanh()):add(nn.Linear(4, 2))
  model:zeroGradParameters()
  return model
end

local function pass(model, input, scale)
  return model:backward(input, model:forward(input):clone(), scale)
end

local function names(modules)
  local result = {}
  for i, module in ipairs(modules) do
    result[i] = torch.type(module)
  end
  return result
end

local function same_storage(a, b)
  return torch.pointer(a:storage()) == torch.pointer(b:storage())
end

nn_case('a bare Module', function(nn)
  local module = nn.Module()
  return module.output,
    module.gradInput,
    module:type(),
    module:parameters() == nil,
    module.train == nil,
    module:forward(torch.ones(2)),
    tostring(module),
    module:getParameters()
end)

nn_case('classes have their parents', function(nn)
  local parents = {}
  for _, name in ipairs({
    'ReLU',
    'Clamp',
    'Mean',
    'Sequential',
    'DepthConcat',
    'Bottle',
    'WeightNorm',
    'Maxout',
    'LinearWeightNorm',
    'SpatialBatchNormalization',
    'SpatialDilatedConvolution',
    'SpatialConvolutionMM',
    'SpatialDilatedMaxPooling',
    'WeightedMSECriterion',
    'CrossEntropyCriterion',
  }) do
    parents[name] = getmetatable(torch.getmetatable('nn.' .. name)).__typename
  end
  return parents,
    torch.isTypeOf(nn.ReLU(), 'nn.Module'),
    torch.isTypeOf(nn.MSECriterion(), 'nn.Module')
end)

nn_case('a class can be required by name', function(nn)
  return (pcall(require, 'nn.Linear')), (pcall(require, 'nn.Module')), nn == _G.nn
end)

nn_case("the default tensor type decides a new module's", function(nn)
  torch.setdefaulttensortype('torch.FloatTensor')
  local module = nn.Linear(3, 2)
  return module.weight, module.bias, module:type(), module:forward(data('Float', 3))
end)

nn_case('gradients accumulate until zeroed', function(nn)
  local model = mlp(nn)
  pass(model, data('Double', 3))
  pass(model, data('Double', 2, 3), 0.5)
  local sum = model:get(1).gradWeight:clone()
  model:updateParameters(0.1)
  model:zeroGradParameters()
  return sum, model:parameters()
end)

nn_case('forward returns the same tensor each time', function(nn)
  local model = mlp(nn)
  local first = model:forward(data('Double', 3))
  local gradInput = pass(model, data('Double', 3))
  return rawequal(first, model.output),
    rawequal(first, model:get(3).output),
    rawequal(gradInput, model.gradInput)
end)

nn_case('backwardUpdate changes the weights and not the gradients', function(nn)
  local model, input = mlp(nn), data('Double', 2, 3)
  local gradInput = model:backwardUpdate(input, model:forward(input):clone(), 0.1)
  return gradInput, model:parameters()
end)

nn_case('a first layer may have no gradInput', function(nn)
  local model = nn.Sequential():add(nn.SpatialConvolution(1, 1, 2, 2)):add(nn.Tanh())
  model:get(1).gradInput = nil
  model:zeroGradParameters()
  return pass(model, data('Double', 1, 3, 3)) == nil, model:get(1).gradWeight
end)

nn_case('calling a module', function(nn)
  local model = mlp(nn)
  return model(data('Double', 3)):clone(), model(data('Double', 3), data('Double', 2))
end)

nn_case('getParameters makes views of one vector', function(nn)
  local model = mlp(nn)
  local weights, gradients = model:getParameters()
  local before = weights:clone()
  weights:copy(counted('Double', 26))
  pass(model, data('Double', 3))
  return before, gradients, model:get(3).weight, model:get(3).bias:storageOffset()
end)

nn_case('getParameters keeps the tensor objects', function(nn)
  local model = mlp(nn)
  local weight = model:get(1).weight
  model:getParameters()
  local second = model:getParameters()
  return rawequal(weight, model:get(1).weight), same_storage(weight, second), second
end)

nn_case('getParameters counts shared parameters once', function(nn)
  local layer = nn.Linear(2, 2)
  local model = nn.Sequential()
    :add(layer)
    :add(nn.Tanh())
    :add(layer:clone('weight', 'bias', 'gradWeight', 'gradBias'))
  local weights, gradients = model:getParameters()
  gradients:zero()
  pass(model, data('Double', 2))
  return weights, gradients
end)

nn_case('getParameters with transposed tied weights', function(nn)
  local encoder, decoder = nn.Linear(3, 2), nn.Linear(2, 3)
  decoder.weight:set(encoder.weight:t())
  decoder.gradWeight:set(encoder.gradWeight:t())
  local model = nn.Sequential():add(encoder):add(decoder)
  local weights, gradients = model:getParameters()
  gradients:zero()
  pass(model, data('Double', 2, 3))
  return weights, gradients, decoder.weight:stride()
end)

nn_case('getParameters drops the unused part of a storage', function(nn)
  local model = mlp(nn)
  model:getParameters()
  return model:get(3):getParameters()
end)

nn_case('getParameters refuses weights shared without their gradients', function(nn)
  local layer = nn.Linear(2, 2)
  local model = nn.Sequential():add(layer):add(layer:clone('weight'))
  return raises(model.getParameters, model)
end)

nn_case('Module.flatten', function(nn)
  local a, b = counted('Float', 2, 2), data('Float', 3)
  local flat = nn.Module.flatten({ a, b, a:t() })
  flat:mul(2)
  return flat, a, b
end)

nn_case('clone is deep', function(nn)
  local model = mlp(nn)
  model:forward(data('Double', 3))
  local twin = model:clone()
  model:get(1).weight:zero()
  return twin:get(1).weight, twin.output, rawequal(twin.output, twin:get(3).output), torch.random()
end)

nn_case('clone and share by field name', function(nn)
  local model = mlp(nn)
  local twin, other = model:clone('weight'), mlp(nn):share(model, 'bias')
  model:get(3).weight:fill(1)
  model:get(3).bias:fill(2)
  return twin:get(3).weight, twin:get(3).bias, other:get(3).weight, other:get(3).bias
end)

nn_case('type keeps shared storages shared', function(nn)
  local layer = nn.Linear(2, 2)
  local model = nn.Sequential():add(layer):add(layer:clone('weight', 'gradWeight'))
  local returned = model:float()
  layer.weight:fill(3)
  return rawequal(returned, model),
    model:type(),
    layer:type(),
    model:get(2).weight,
    model:forward(data('Float', 2))
end)

nn_case('type with a cache shared between models', function(nn)
  local first, cache = nn.Linear(2, 2), {}
  local second, third = first:clone('weight'), first:clone('weight')
  first:type('torch.FloatTensor', cache)
  second:type('torch.FloatTensor', cache)
  return same_storage(first.weight, second.weight), same_storage(first.weight, third:float().weight)
end)

nn_case('type converts every tensor field', function(nn)
  local module = nn.Identity()
  module.extra = { counted('Int', 2), inner = { nn.Mul() } }
  module.size = torch.LongStorage({ 2 })
  module:float()
  return module.extra[1], module.extra.inner[1].weight, module.size
end)

nn_case('a model still runs after a change of type', function(nn)
  local model =
    nn.Sequential():add(nn.LookupTable(4, 4)):add(nn.View(1, 3, 4)):add(nn.SpatialMaxPooling(2, 2))
  model:add(nn.Max(3))
  local input = picks(4, 3)
  pass(model, input)
  return model:float():forward(input):clone(), model:double():forward(input)
end, 1e-6)

nn_case('training and evaluate reach every module', function(nn)
  local model = nn.Sequential():add(nn.ConcatTable():add(nn.Dropout()):add(nn.Tanh()))
  local function modes()
    local result = {}
    model:apply(function(module)
      result[#result + 1] = tostring(module.train)
    end)
    return result
  end
  local initial = modes()
  model:evaluate()
  local evaluating = modes()
  model:training()
  return initial, evaluating, modes()
end)

nn_case('clearState', function(nn)
  local model, input =
    mlp(nn):add(nn.Dropout()):add(nn.SplitTable(1)):add(nn.CAddTable()), data('Double', 2, 3)
  pass(model, input)
  local returned = model:clearState()
  return rawequal(returned, model),
    model.output:clone(),
    model.gradInput:clone(),
    model:get(1).output:clone(),
    model:get(4).noise:clone(),
    #model:get(5).output,
    #model:get(6).gradInput,
    model:get(1).gradBias:clone(),
    pass(model, input)
end)

nn_case("clearState leaves the caller's input alone", function(nn)
  local model, input = nn.Sequential():add(nn.Identity()):add(nn.View(4)), data('Double', 2, 2)
  model:forward(input)
  model:clearState()
  return input
end)

nn_case('reset draws again', function(nn)
  local model = mlp(nn)
  model:reset()
  local first = model:get(3).weight:clone()
  model:reset(0.01)
  return first, (model:parameters())
end)

nn_case('apply, listModules and findModules', function(nn)
  local visited = {}
  local model =
    nn.Sequential():add(nn.ConcatTable():add(mlp(nn)):add(nn.Linear(3, 2))):add(nn.CAddTable())
  model:apply(function(module)
    visited[#visited + 1] = module
  end)
  local found, containers = model:findModules('nn.Linear')
  return names(visited),
    names(model:listModules()),
    names(found),
    names(containers),
    model:findModules('nn.Module')
end)

nn_case('replace', function(nn)
  local model = nn.Sequential():add(mlp(nn)):add(nn.Tanh())
  local function swap(module)
    return torch.type(module) == 'nn.Tanh' and nn.ReLU() or module
  end
  return tostring(model:replace(swap)),
    model:forward(data('Double', 3)),
    torch.type(nn.Tanh():replace(swap))
end)

nn_case('a subclass of Module', function(nn)
  local Gain, parent = torch.class('nn.ExampleGain', 'nn.Module')
  function Gain:__init(size)
    parent.__init(self)
    self.weight, self.gradWeight = torch.range(1, size), torch.zeros(size)
  end
  function Gain:updateOutput(input)
    return self.output:cmul(input, self.weight)
  end
  function Gain:updateGradInput(_, gradOutput)
    return self.gradInput:cmul(gradOutput, self.weight)
  end
  function Gain:accGradParameters(input, gradOutput, scale)
    self.gradWeight:addcmul(scale, input, gradOutput)
  end
  local model = mlp(nn):add(nn.ExampleGain(2)):clone():float()
  return tostring(model), pass(model, data('Float', 3)), model:getParameters()
end)

nn_case('a subclass of Linear overrides reset', function(nn)
  local Ones, parent = torch.class('nn.ExampleOnes', 'nn.Linear')
  function Ones:reset()
    self.weight:fill(1)
    self.bias:zero()
  end
  function Ones:updateOutput(input)
    return parent.updateOutput(self, input):mul(2)
  end
  local module = nn.ExampleOnes(3, 2)
  return tostring(module), module:forward(data('Double', 2, 3)), torch.random()
end)

nn_case('a method replaced on one instance', function(nn)
  local model = mlp(nn)
  model:get(1).accGradParameters = function() end
  pass(model, data('Double', 3))
  return model:get(1).gradWeight, model:get(3).gradWeight
end)

nn_case('utils: nested tables', function(nn)
  local source = { data('Double', 2), { data('Double', 1, 2) } }
  local total = nn.utils.recursiveFill(nn.utils.recursiveResizeAs(nil, source), 1)
  nn.utils.recursiveAdd(total, source)
  nn.utils.recursiveAdd(total, 0.5, source)
  local twin = nn.utils.recursiveCopy({}, source)
  return total, nn.utils.recursiveType(twin, 'torch.FloatTensor'), source
end)

nn_case('utils: views and clear', function(nn)
  local matrix, view = counted('Double', 2, 3), torch.Tensor()
  nn.utils.addSingletonDimension(view, matrix, 3)
  local cleared = nn.utils.clear({ a = torch.ones(2), b = { 1 }, c = 3, d = 4 }, 'a', 'b', 'c')
  return nn.utils.addSingletonDimension(matrix),
    view,
    same_storage(view, matrix),
    nn.utils.contiguousView(nil, matrix:t(), 6),
    cleared,
    nn.utils.clear({ a = 1, b = 2 }, { 'a' })
end)

nn_case('Jacobian matrices', function(nn)
  local module, input, jacobian = nn.Linear(3, 2), data('Double', 3), nn.Jacobian
  return jacobian.forward(module, input),
    jacobian.backward(module, input),
    jacobian.forward(module, input, module.weight),
    jacobian.backward(module, input, module.weight, module.gradWeight),
    jacobian.forwardUpdate(module, input, module.bias),
    jacobian.backwardUpdate(module, input, module.bias)
end, 1e-6)

nn_case('Jacobian tests', function(nn)
  local checks, module, input = nn.Jacobian, nn.Linear(3, 2), torch.zeros(3)
  local errors = checks.testAllUpdate(module, input, 'weight', 'gradWeight')
  errors.parameters = checks.testJacobianParameters(module, input, module.weight, module.gradWeight)
  errors.update = checks.testJacobianUpdateParameters(module, input, module.weight, -1, 1)
  errors.input = checks.testJacobian(module, input)
  errors.saved_output, errors.saved_gradient = checks.testIO(module, input)
  for key, value in pairs(errors) do
    errors[key] = value < 1e-6
  end
  return errors, input, torch.random()
end)

nn_case('SparseJacobian', function(nn)
  local checks, module, input =
    nn.SparseJacobian, nn.SparseLinear(4, 1), torch.Tensor({ { 1, 0.5 }, { 3, 2 } })
  return checks.forward(module, input),
    checks.forward(module, input, module.weight),
    checks.backward(module, input, module.weight, module.gradWeight),
    checks.testJacobianParameters(module, input, module.bias, module.gradBias) < 1e-6,
    input
end, 1e-6)

nn_case('Jacobian finds a wrong gradient', function(nn)
  return nn.Jacobian.testJacobian(nn.GradientReversal(), torch.zeros(3))
end)

for _, kind in ipairs(REALS) do
  nn_case('five steps of training, ' .. kind, function(nn)
    local model = nn.Sequential():add(nn.Linear(3, 5)):add(nn.BatchNormalization(5)):add(nn.ReLU())
    model:add(nn.Dropout(0.2)):add(nn.Linear(5, 3)):type('torch.' .. kind .. 'Tensor')
    local criterion = nn.CrossEntropyCriterion():type(model:type())
    local input, target, losses = data(kind, 6, 3), picks(3, 6), {}
    for step = 1, 5 do
      model:zeroGradParameters()
      losses[step] = criterion:forward(model:forward(input), target)
      model:backward(input, criterion:backward(model.output, target))
      model:updateParameters(0.2)
    end
    return losses, (model:getParameters())
  end, kind == 'Float' and 1e-4 or 1e-9)
end

nn_case('StochasticGradient', function(nn)
  local model, dataset, errors = mlp(nn), {
    size = function()
      return 4
    end,
  }, {}
  for i = 1, 4 do
    dataset[i] = { data('Double', 3), data('Double', 2) }
  end
  local trainer = nn.StochasticGradient(model, nn.MSECriterion())
  local defaults = {
    trainer.learningRate,
    trainer.learningRateDecay,
    trainer.maxIteration,
    trainer.shuffleIndices,
  }
  trainer.learningRate, trainer.learningRateDecay, trainer.maxIteration, trainer.verbose =
    0.1, 0.5, 3, false
  trainer.hookIteration = function(_, iteration, loss)
    errors[iteration] = loss
  end
  trainer:train(dataset)
  return defaults, errors, (model:getParameters())
end)

-- Last, because it changes nn for the rest of the process.
nn_case('hessian', function(nn)
  nn.hessian.enable()
  local model, criterion, input, target =
    mlp(nn), nn.MSECriterion(), data('Double', 3), data('Double', 2)
  model:initDiagHessianParameters()
  local _, _, diagonal = model:getParameters()
  diagonal:zero()
  model:backward(input, criterion:backward(model:forward(input), target))
  local curvature = criterion:updateDiagHessianInput(model.output, target)
  local result = model:updateDiagHessianInput(input, curvature)
  model:accDiagHessianParameters(input, curvature)
  return curvature, result, diagonal, nn.Jacobian.testDiagHessianWeight(model:get(1), input) < 1e-9
end)
