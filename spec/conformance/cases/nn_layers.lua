-- Activations, layers with parameters, normalisation, noise and reshaping.
local function each(value, f)
  if type(value) ~= 'table' then
    return f(value)
  end
  local result = {}
  for i, item in ipairs(value) do
    result[i] = each(item, f)
  end
  return result
end

local function copy(value)
  return each(value, function(item)
    return torch.isTensor(item) and item:clone() or item
  end)
end

-- A list of numbers stands for a tensor of that size, and a list of such lists for a table.
local function sample(draw, kind, shape)
  if type(shape[1]) == 'number' then
    return draw(kind, unpack(shape))
  end
  local result = {}
  for i, item in ipairs(shape) do
    result[i] = sample(draw, kind, item)
  end
  return result
end

-- One forward and one backward pass. `next_random` shows how much of the random stream has been used.
local function exercise(module, input, scale)
  local weights, gradients = module:parameters()
  local result = { text = tostring(module), initial = copy(weights) }
  module:zeroGradParameters()
  result.output = copy(module:forward(input))
  local gradOutput = each(result.output, function(t)
    return data('Double', unpack(t:size():totable())):typeAs(t)
  end)
  result.gradInput = copy(module:backward(input, gradOutput, scale))
  result.gradients, result.next_random = gradients, torch.random()
  return result
end

local function listed(list)
  local words = {}
  for i = 1, table.maxn(list) do
    words[i] = type(list[i]) == 'table' and '{' .. listed(list[i]) .. '}' or tostring(list[i])
  end
  return table.concat(words, ', ')
end

-- A row is { class, constructor arguments, input shape... }, and makes one case for each shape. Options:
--   call = { method, arguments... } after construction   scale = the third argument of backward
--   draw = where the input comes from                    float = also run the last shape in single precision
local function declare(rows)
  for _, row in ipairs(rows) do
    local class, arguments, call = row[1], row[2], row.call
    local function add(kind, shape)
      local name = ('%s(%s)'):format(class, listed(arguments))
      if call then
        name = ('%s:%s(%s)'):format(name, call[1], listed({ unpack(call, 2) }))
      end
      name = ('%s on %s {%s}%s'):format(
        name,
        kind,
        listed(shape),
        row.scale and ', scale ' .. row.scale or ''
      )
      case(name, function()
        local module = require('nn')[class](unpack(arguments, 1, table.maxn(arguments)))
        if call then
          module[call[1]](module, unpack(call, 2))
        end
        if kind == 'Float' then
          module:float()
        end
        return exercise(module, sample(row.draw or data, kind, shape), row.scale)
      end, row.tolerance)
    end
    for i = 3, #row do
      add('Double', row[i])
    end
    if row.float then
      add('Float', row[#row])
    end
  end
end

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

local function labels(_, ...)
  return picks(5, ...)
end

-- Element-wise functions and softmax.
declare({
  { 'Abs', {}, { 2, 3 } },
  { 'AddConstant', { 1.5 }, { 2, 3 } },
  { 'AddConstant', { -2, true }, { 4 } },
  { 'Clamp', { -0.5, 1 }, { 2, 4 } },
  { 'CReLU', { 1 }, { 3 }, { 2, 3 } },
  { 'CReLU', { 3 }, { 2, 2, 2 }, { 2, 1, 2, 2 } },
  { 'ELU', {}, { 2, 4 }, float = true },
  { 'ELU', { 0.3, true }, { 2, 4 } },
  { 'Exp', {}, { 2, 3 } },
  { 'GatedLinearUnit', {}, { 4 }, { 2, 6 } },
  { 'GatedLinearUnit', { 1 }, { 4, 3 } },
  { 'GradientReversal', {}, { 3 } },
  { 'GradientReversal', { 2 }, { 3 }, call = { 'setLambda', 0.25 } },
  { 'HardShrink', {}, { 2, 5 } },
  { 'HardShrink', { 1.2 }, { 2, 5 } },
  { 'HardTanh', {}, { 2, 4 }, float = true },
  { 'HardTanh', { -0.3, 0.7, true }, { 2, 4 } },
  { 'Identity', {}, { 2, 3 }, { { 2 }, { 3 } } },
  { 'L1Penalty', { 0.1 }, { 2, 3 } },
  { 'L1Penalty', { 0.1, true, false }, { 2, 3 } },
  { 'LeakyReLU', {}, { 2, 4 } },
  { 'LeakyReLU', { 0.2, true }, { 2, 4 }, float = true },
  { 'Log', {}, { 2, 3 }, draw = positive },
  { 'LogSigmoid', {}, { 2, 3 }, float = true },
  { 'LogSoftMax', {}, { 4 }, { 3, 2, 2 }, { 2, 3, 1, 2 }, { 2, 4 }, float = true },
  { 'MulConstant', { -1.5 }, { 2, 3 } },
  { 'MulConstant', { 4, true }, { 2, 3 } },
  { 'Power', { 3 }, { 2, 3 } },
  { 'Power', { 0.7 }, { 2, 3 }, draw = positive },
  { 'PReLU', {}, { 5 }, { 2, 4 }, float = true },
  { 'PReLU', { 3 }, { 3 }, { 4, 3 }, { 2, 3, 2, 2 }, scale = 0.5 },
  { 'ReLU', {}, { 5 }, { 2, 2, 3 }, float = true },
  { 'ReLU', { true }, { 2, 4 }, float = true },
  {
    'ReLU6',
    {},
    { 2, 5 },
    draw = function(kind, ...)
      return data(kind, ...):mul(5)
    end,
  },
  { 'ReLU6', { true }, { 2, 3 } },
  { 'RReLU', {}, { 2, 5 }, float = true },
  { 'RReLU', { 0.1, 0.6, true }, { 2, 5 } },
  { 'RReLU', {}, { 2, 5 }, call = { 'evaluate' } },
  { 'Sigmoid', {}, { 4 }, { 2, 3 }, float = true },
  { 'SoftMax', {}, { 4 }, { 3, 2, 2 }, { 2, 3, 1, 2 }, { 2, 4 }, float = true },
  { 'SoftMin', {}, { 4 }, { 2, 3 } },
  { 'SoftPlus', {}, { 2, 3 }, float = true },
  { 'SoftPlus', { 15 }, { 2, 5 } },
  { 'SoftShrink', {}, { 2, 5 } },
  { 'SoftShrink', { 1.1 }, { 2, 5 } },
  { 'SoftSign', {}, { 2, 3 } },
  { 'SpatialLogSoftMax', {}, { 3, 2, 2 }, { 2, 3, 2, 1 } },
  { 'SpatialSoftMax', {}, { 3, 2, 2 }, { 2, 3, 2, 1 } },
  { 'Sqrt', {}, { 2, 3 }, draw = positive },
  { 'Square', {}, { 2, 3 } },
  { 'Tanh', {}, { 4 }, { 2, 3 }, float = true },
  { 'TanhShrink', {}, { 2, 3 } },
  { 'Threshold', {}, { 2, 4 } },
  { 'Threshold', { 0.5, -3 }, { 2, 4 }, float = true },
  { 'Threshold', { 0.5, 0.25, true }, { 2, 4 } },
  { 'ZeroGrad', {}, { 2, 3 } },
})

-- Layers with parameters.
declare({
  { 'Add', { 3 }, { 3 }, { 2, 3 }, float = true },
  { 'Add', { 3, true }, { 3 }, { 2, 3 }, scale = 0.5 },
  { 'Bilinear', { 3, 2, 4 }, { { 2, 3 }, { 2, 2 } } },
  { 'Bilinear', { 2, 3, 1, false }, { { 3, 2 }, { 3, 3 } } },
  { 'CAdd', { 3 }, { 3 }, { 2, 3 } },
  { 'CAdd', { 1, 3, 1 }, { 2, 3, 2 }, scale = 0.5 },
  { 'CMul', { 3 }, { 3 }, { 2, 3 }, float = true },
  { 'CMul', { 2, 2 }, { 3, 2, 2 } },
  { 'CMul', { 1, 3, 1 }, { 2, 3, 2 }, scale = 0.5 },
  { 'Cosine', { 4, 3 }, { 4 }, { 2, 4 } },
  { 'Euclidean', { 4, 3 }, { 4 }, { 2, 4 }, scale = 0.5 },
  { 'Kmeans', { 3, 2 }, { 5, 2 } },
  { 'Linear', { 4, 3 }, { 4 }, { 1, 4 }, { 2, 4 }, float = true },
  { 'Linear', { 4, 3 }, { 4 }, { 2, 4 }, scale = -0.5 },
  { 'Linear', { 3, 2, false }, { 3 }, { 2, 3 } },
  { 'Linear', { 3, 2 }, { 2, 3 }, call = { 'noBias' } },
  { 'Linear', { 3, 2 }, { 2, 3 }, call = { 'reset', 0.1 } },
  { 'LinearWeightNorm', { 4, 3 }, { 4 }, { 2, 4 } },
  { 'LinearWeightNorm', { 3, 2, false }, { 2, 3 }, scale = 0.5 },
  { 'LookupTable', { 5, 3 }, { 6 }, { 2, 3 }, draw = labels, float = true },
  { 'LookupTable', { 5, 3, 4 }, { 8 }, draw = labels, scale = 0.5 },
  { 'LookupTable', { 5, 3, 0, 1 }, { 4 }, draw = labels },
  { 'LookupTable', { 5, 3, 0, 1.5, 1 }, { 2, 2 }, draw = labels },
  { 'LookupTable', { 5, 2 }, { 9 }, draw = labels, call = { 'scaleGradByFreq' } },
  { 'LookupTable', { 5, 2 }, { 3 }, draw = labels, call = { 'reset', 0.1 } },
  { 'Maxout', { 3, 2, 3 }, { 3 }, { 2, 3 } },
  { 'Mul', {}, { 3 }, { 2, 3 }, scale = 0.5 },
  { 'PartialLinear', { 3, 4 }, { 2, 3 } },
  { 'WeightedEuclidean', { 4, 3 }, { 4 }, { 2, 4 } },
})

-- Normalisation and noise.
declare({
  { 'BatchNormalization', { 3 }, { 4, 3 }, float = true },
  { 'BatchNormalization', { 3, 1e-2, 0.3, false }, { 4, 3 } },
  { 'BatchNormalization', { 2 }, { 1, 2 }, { 3, 2 }, scale = 0.5 },
  { 'BatchNormalization', { 3 }, { 2, 3 }, call = { 'evaluate' } },
  { 'LayerNormalization', { 4 }, { 4 } },
  { 'Normalize', { 2 }, { 4 }, { 2, 3 }, float = true },
  { 'Normalize', { 1 }, { 2, 3 } },
  { 'Normalize', { 2.5, 0.1 }, { 2, 3 } },
  { 'Normalize', { math.huge }, { 2, 3 } },
  { 'Dropout', {}, { 8 }, { 3, 4 }, float = true },
  { 'Dropout', { 0.3, true }, { 3, 4 } },
  { 'Dropout', { 0.3, false, true }, { 3, 4 } },
  { 'Dropout', { 0 }, { 4 } },
  { 'Dropout', { 0.3 }, { 4 }, call = { 'evaluate' } },
  { 'Dropout', { 0.3, true }, { 4 }, call = { 'evaluate' } },
  { 'Dropout', { 0.1 }, { 3, 4 }, call = { 'setp', 0.75 } },
  { 'SpatialDropout', {}, { 5, 1, 2 }, { 2, 4, 2, 1 }, float = true },
  { 'VolumetricDropout', { 0.4 }, { 5, 1, 2, 1 }, { 2, 4, 2, 1, 1 } },
  { 'WhiteNoise', {}, { 2, 3 } },
  { 'WhiteNoise', { 1, 2 }, { 4 } },
})

-- Shapes and reductions.
declare({
  { 'Collapse', { 2 }, { 2, 3 }, { 2, 3, 2 } },
  { 'Constant', { 7 }, { 3 } },
  { 'Constant', { 7, 1 }, { 2, 3 } },
  {
    'Contiguous',
    {},
    { 2, 3 },
    draw = function(kind, ...)
      return data(kind, ...):t()
    end,
  },
  { 'Copy', {}, { 2, 3 } },
  { 'Copy', { 'torch.DoubleTensor', 'torch.FloatTensor' }, { 2, 3 }, tolerance = 1e-6 },
  { 'Copy', { nil, nil, true }, { 3 } },
  { 'Max', {}, { 4 }, { 3, 2 } },
  { 'Max', { 2 }, { 2, 3, 2 }, float = true },
  { 'Max', { 1, 1 }, { 2, 3 } },
  { 'Max', { -1 }, { 2, 3 } },
  { 'Mean', {}, { 4 }, { 3, 2 } },
  { 'Mean', { 2, 2 }, { 2, 3 }, { 2, 2, 3 }, float = true },
  { 'Min', { 2 }, { 2, 3, 2 } },
  { 'Min', { 1, 1 }, { 3 }, { 2, 3 } },
  { 'Narrow', { 2, 2, 2 }, { 2, 4 }, float = true },
  { 'Narrow', { 1, 3 }, { 4, 2 } },
  { 'Narrow', { -1, 2, -2 }, { 2, 5 } },
  { 'Narrow', { 2, -1, 3 }, { 2, 5 } },
  { 'OneHot', { 5 }, { 3 }, { 2, 2 }, draw = labels },
  { 'Padding', { 1, 2 }, { 3 } },
  { 'Padding', { 1, -2, 1, 9 }, { 3 }, { 2, 3 } },
  { 'Padding', { 2, 1, 2, -1, 2 }, { 2, 3 } },
  { 'Padding', { 2, -1, 2, -1, 2 }, { 2, 3 } },
  { 'Replicate', { 3 }, { 2 }, { 2, 2 } },
  { 'Replicate', { 2, 2 }, { 2, 3 } },
  { 'Replicate', { 2, 1, 1 }, { 3 }, { 2, 3 } },
  { 'Reshape', { 6 }, { 2, 3 }, { 1, 2, 3 }, { 2, 2, 3 }, float = true },
  { 'Reshape', { 3, 2, false }, { 1, 6 } },
  { 'Reshape', { 2, 1, true }, { 3, 2 } },
  { 'Select', { 2, 3 }, { 2, 4 }, float = true },
  { 'Select', { -2, -1 }, { 2, 3, 2 } },
  { 'Squeeze', {}, { 1, 2, 1, 3 } },
  { 'Squeeze', { 1 }, { 1, 2, 1 } },
  { 'Squeeze', { 2, 2 }, { 3, 1 }, { 2, 3, 1 } },
  { 'Squeeze', { nil, 2 }, { 1, 3, 1 } },
  { 'Sum', {}, { 4 }, { 3, 2 } },
  { 'Sum', { 2 }, { 2, 3, 2 }, float = true },
  { 'Sum', { 1, 1, true }, { 2, 3 } },
  { 'Sum', { -1, nil, false, false }, { 2, 3 } },
  { 'Transpose', { { 1, 2 } }, { 2, 3 }, float = true },
  { 'Transpose', { { 1, 3 }, { 1, 2 } }, { 2, 3, 2 } },
  { 'Transpose', { { 1, 2 } }, { 2, 3, 2 }, call = { 'setNumInputDims', 2 } },
  { 'Unsqueeze', { 2 }, { 2, 3 } },
  { 'Unsqueeze', { 1, 1 }, { 3 }, { 2, 3 } },
  { 'View', { 6 }, { 2, 3 }, { 1, 2, 3 }, { 2, 2, 3 }, float = true },
  { 'View', { -1, 2 }, { 2, 3 } },
  { 'View', { -1 }, { 2, 3 }, { 1, 2, 3 }, { 2, 2, 3 }, call = { 'setNumInputDims', 2 } },
  { 'View', { 6 }, { 2, 3 }, call = { 'resetSize', 3, 2 } },
})

nn_case('AddConstant with a vector', function(nn)
  return exercise(nn.AddConstant(counted('Double', 3)), data('Double', 2, 3))
end)

nn_case('Constant with a tensor', function(nn)
  return exercise(nn.Constant(counted('Double', 2, 2), 1), data('Double', 3, 4))
end)

nn_case('sizes given as a LongStorage', function(nn)
  local size, input = torch.LongStorage({ 3, 2 }), data('Double', 2, 3, 2)
  return exercise(nn.CMul(size), input),
    exercise(nn.CAdd(size), input),
    exercise(nn.View(size), input),
    exercise(nn.Reshape(size), input)
end)

nn_case('BatchNormalization keeps running statistics', function(nn)
  local module = nn.BatchNormalization(3, nil, 0.25)
  for _ = 1, 3 do
    module:forward(data('Double', 4, 3))
  end
  local mean, deviation = module.save_mean:clone(), module.save_std:clone()
  module:evaluate()
  return mean,
    deviation,
    module.running_mean,
    module.running_var,
    exercise(module, data('Double', 2, 3))
end)

nn_case('noise when evaluating', function(nn)
  local outputs = {}
  for i, module in ipairs({
    nn.SpatialDropout(0.25),
    nn.SpatialDropout(0.5, true),
    nn.VolumetricDropout(0.25),
    nn.Dropout(0.5, false, false, true),
    nn.WhiteNoise(2, 1),
  }) do
    module:evaluate()
    outputs[i] = module:forward(counted('Double', 2, 3, 1, 2))
  end
  return outputs
end)

nn_case('in-place modules overwrite their input', function(nn)
  local inputs = {}
  for i, module in ipairs({
    nn.ReLU(true),
    nn.LeakyReLU(0.1, true),
    nn.ELU(1, true),
    nn.HardTanh(-1, 1, true),
    nn.MulConstant(2, true),
    nn.AddConstant(2, true),
    nn.Dropout(0.5, false, true),
    nn.ReLU(),
  }) do
    inputs[i] = data('Double', 5)
    module:forward(inputs[i])
  end
  return inputs
end)

nn_case('gradients at the corners', function(nn)
  local gradients = {}
  for i, module in ipairs({
    nn.ReLU(),
    nn.Abs(),
    nn.HardTanh(),
    nn.LeakyReLU(0.1),
    nn.PReLU(),
    nn.ReLU6(),
    nn.HardShrink(1),
    nn.SoftShrink(1),
    nn.ELU(0.5),
  }) do
    local input = torch.Tensor({ -1, 0, 1, 6 })
    module:forward(input)
    gradients[i] = module:updateGradInput(input, torch.ones(4))
  end
  return gradients
end)

nn_case('large inputs do not overflow', function(nn)
  local input = torch.Tensor({ -1000, 0, 999, 1000 })
  return nn.SoftMax():forward(input),
    nn.LogSoftMax():forward(input),
    nn.Sigmoid():forward(input),
    nn.Tanh():forward(input),
    nn.SoftPlus():forward(input)
end)

nn_case('inputs that are not contiguous', function(nn)
  local results = {}
  for i, module in ipairs({
    nn.Linear(3, 2),
    nn.Tanh(),
    nn.ReLU(),
    nn.LogSoftMax(),
    nn.BatchNormalization(3),
    nn.Reshape(12),
    nn.Dropout(),
  }) do
    results[i] = exercise(module, data('Double', 3, 4):t())
  end
  return results
end)

nn_case('LookupTable takes indices of any type', function(nn)
  local module, input = nn.LookupTable(5, 2), picks(5, 4)
  return exercise(module, input:double()), exercise(module, input:int())
end)

nn_case('LookupTable renormalises the rows it reads', function(nn)
  local module = nn.LookupTable(5, 3):setMaxNorm(0.5):setNormType(2):setPadding(1)
  module:forward(torch.LongTensor({ 2, 4, 2 }))
  return module.weight, module.paddingValue
end)

nn_case('LinearWeightNorm to and from Linear', function(nn)
  local module = nn.LinearWeightNorm.fromLinear(nn.Linear(3, 2))
  module.g:mul(2)
  local linear = module:toLinear()
  return module.v, module.g, linear.weight, linear.bias, torch.type(linear)
end)

nn_case('PartialLinear with a partition', function(nn)
  local module = nn.PartialLinear(3, 5)
  module:setPartition(torch.Tensor({ 4, 1 }))
  return exercise(module, data('Double', 2, 3))
end)

nn_case('Kmeans initialised from samples', function(nn)
  local first, second, input = nn.Kmeans(3, 2), nn.Kmeans(3, 2), data('Double', 8, 2)
  first:initRandom(input)
  second:initKmeansPlus(input, 0.6)
  return first.weight, second.weight, second:forward(input), second.loss
end)

nn_case('OneHot of a number', function(nn)
  return nn.OneHot(4):forward(3)
end)

nn_case('L1Penalty reports its loss', function(nn)
  local module = nn.L1Penalty(0.5, true)
  module:forward(data('Double', 2, 3))
  return module.loss
end)

nn_case('Index', function(nn)
  return exercise(nn.Index(2), { data('Double', 2, 4), torch.LongTensor({ 3, 1, 3 }) })
end)

nn_case('MaskedSelect', function(nn)
  local input = data('Double', 3, 3)
  return exercise(nn.MaskedSelect(), { input, input:gt(0) })
end)

nn_case('PrintSize passes its input through', function(nn)
  return exercise(nn.PrintSize('here'), data('Double', 2, 3))
end)

nn_case('SparseLinear on one sample', function(nn)
  local input = torch.Tensor({ { 2, 0.5 }, { 5, -1 } })
  local module = nn.SparseLinear(5, 3)
  local output = module:forward(input):clone()
  module:backward(input, data('Double', 3))
  return module.weight, module.bias, output, module.gradWeight, module.gradBias
end)

nn_case('SparseLinear on a batch', function(nn)
  local input = { torch.Tensor({ { 1, 2 }, { 4, -1 } }), torch.Tensor({ { 4, 0.5 } }) }
  local module = nn.SparseLinear(4, 2, true)
  local result = exercise(module, input)
  module:updateParameters(0.1)
  return result, module.weight, module.bias
end)

for _, form in ipairs({ 'one sample', 'lists', 'flat' }) do
  nn_case('IndexLinear, ' .. form, function(nn)
    local keys, values = torch.LongTensor({ 1, 4, 2, 4, 5 }), data('Double', 5)
    local input = form == 'one sample' and { keys, values }
      or form == 'lists' and { keys:split(3), values:split(3) }
      or { keys, values, torch.LongTensor({ 3, 2 }) }
    local module = nn.IndexLinear(5, 3)
    module:reset()
    module:zeroGradParameters()
    local output = module:forward(input):clone()
    module:accGradParameters(input, counted('Double', unpack(output:size():totable())))
    module:updateParameters(0.1)
    return output, module.weight, module.bias
  end)
end

nn_case('bad arguments and inputs raise', function(nn)
  local function forward(module, input)
    return raises(module.forward, module, input)
  end
  return raises(nn.Dropout, 1),
    raises(nn.HardTanh, 1, -1),
    raises(nn.Threshold, 0, 1, true),
    raises(nn.View, -1, -1),
    forward(nn.Linear(3, 2), data('Double', 4)),
    forward(nn.Linear(3, 2), data('Double', 2, 2, 3)),
    forward(nn.Linear(3, 2), data('Float', 3)),
    forward(nn.View(4), data('Double', 6)),
    forward(nn.BatchNormalization(3), data('Double', 3)),
    forward(nn.BatchNormalization(3), data('Double', 2, 4)),
    forward(nn.LookupTable(3, 2), torch.LongTensor({ 4 })),
    forward(nn.LookupTable(3, 2), torch.LongTensor({ 0 }))
end)
