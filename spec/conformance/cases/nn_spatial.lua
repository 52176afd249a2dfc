-- Convolution, pooling, padding, resampling and normalisation in one, two and three dimensions.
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

-- Temporal: frames x features.
declare({
  { 'TemporalConvolution', { 3, 2, 2 }, { 4, 3 }, { 2, 4, 3 }, float = true },
  { 'TemporalConvolution', { 2, 3, 3, 2 }, { 2, 6, 2 }, scale = 0.5 },
  { 'TemporalDynamicKMaxPooling', { 2 }, { 5, 2 }, { 2, 4, 2 } },
  { 'TemporalDynamicKMaxPooling', { 1, 0.5 }, { 5, 2 } },
  { 'TemporalMaxPooling', { 2 }, { 5, 2 }, { 2, 4, 3 }, float = true },
  { 'TemporalMaxPooling', { 3, 1 }, { 5, 2 } },
  { 'TemporalRowConvolution', { 3, 2 }, { 4, 3 }, { 2, 4, 3 } },
  { 'TemporalRowConvolution', { 2, 3, 2, true }, { 2, 2, 5 }, scale = 0.5 },
  { 'TemporalSubSampling', { 3, 2 }, { 4, 3 } },
  { 'TemporalSubSampling', { 2, 3, 2 }, { 7, 2 }, scale = 0.5 },
})

-- Spatial convolutions: planes x height x width.
declare({
  {
    'SpatialConvolution',
    { 2, 3, 3, 2 },
    { 2, 3, 4 },
    { 1, 2, 3, 4 },
    { 2, 2, 3, 4 },
    float = true,
  },
  { 'SpatialConvolution', { 2, 2, 3, 3, 1, 1, 1, 1 }, { 2, 2, 3, 3 }, float = true },
  { 'SpatialConvolution', { 1, 2, 3, 2, 2, 1, 1, 0 }, { 1, 3, 6 }, { 2, 1, 3, 5 }, scale = 0.5 },
  { 'SpatialConvolution', { 1, 2, 4, 4, 2, 2, 1 }, { 2, 1, 4, 6 }, float = true },
  { 'SpatialConvolution', { 3, 2, 1, 1, 2, 2 }, { 2, 3, 3, 3 }, call = { 'noBias' }, float = true },
  { 'SpatialConvolution', { 1, 1, 2, 2, 1, 1, 3, 2 }, { 1, 2, 2 }, call = { 'reset', 0.02 } },
  { 'SpatialConvolutionMM', { 2, 3, 3, 2 }, { 2, 3, 4 }, { 2, 2, 3, 4 }, float = true },
  {
    'SpatialConvolutionMM',
    { 1, 2, 3, 3, 2, 2, 1 },
    { 2, 1, 4, 5 },
    call = { 'noBias' },
    scale = 0.5,
  },
  { 'SpatialConvolutionLocal', { 2, 2, 4, 3, 3, 2 }, { 2, 3, 4 }, { 2, 2, 3, 4 } },
  { 'SpatialConvolutionLocal', { 1, 2, 3, 3, 3, 3, 2, 2, 1, 1 }, { 2, 1, 3, 3 }, scale = 0.5 },
  { 'SpatialDepthWiseConvolution', { 2, 3, 2, 2 }, { 2, 3, 3 }, { 2, 2, 3, 3 } },
  { 'SpatialDepthWiseConvolution', { 3, 1, 3, 3, 2, 2, 1, 1 }, { 2, 3, 4, 4 }, float = true },
  {
    'SpatialDilatedConvolution',
    { 2, 2, 2, 2, 1, 1, 0, 0, 2, 3 },
    { 2, 5, 4 },
    { 2, 2, 4, 4 },
    float = true,
  },
  { 'SpatialDilatedConvolution', { 1, 2, 3, 3, 2, 1, 2, 2, 2, 2 }, { 2, 1, 3, 4 }, scale = 0.5 },
  { 'SpatialFullConvolution', { 2, 3, 3, 2 }, { 2, 2, 2 }, { 2, 2, 2, 2 } },
  { 'SpatialFullConvolution', { 2, 1, 4, 4, 2, 2, 1, 1 }, { 2, 2, 2, 3 }, float = true },
  { 'SpatialFullConvolution', { 1, 2, 3, 3, 2, 3, 1, 0, 1, 2 }, { 1, 2, 2 }, scale = 0.5 },
  { 'SpatialFullConvolution', { 2, 2, 2, 2, 2, 2 }, { 1, 2, 2, 2 }, call = { 'noBias' } },
  { 'SpatialFullConvolution', { 1, 1, 3, 3, 2, 2, 1, 1 }, { { 1, 2, 2 }, { 1, 4, 3 } } },
  { 'SpatialSubSampling', { 2, 2, 2 }, { 2, 3, 3 } },
  { 'SpatialSubSampling', { 2, 3, 2, 2, 2 }, { 2, 2, 4, 5 }, scale = 0.5 },
})

-- Spatial pooling.
declare({
  { 'SpatialMaxPooling', { 2, 2 }, { 2, 4, 5 }, { 2, 2, 4, 4 }, float = true },
  { 'SpatialMaxPooling', { 3, 3, 2, 2, 1, 1 }, { 2, 1, 5, 6 }, float = true },
  { 'SpatialMaxPooling', { 3, 2, 1, 2 }, { 1, 4, 5 } },
  { 'SpatialMaxPooling', { 2, 2, 2, 2 }, { 1, 5, 5 }, call = { 'ceil' }, float = true },
  { 'SpatialMaxPooling', { 3, 3, 2, 2, 1, 1 }, { 1, 4, 6 }, call = { 'ceil' } },
  { 'SpatialMaxPooling', { 2, 2, 2, 2, 1, 1 }, { 1, 3, 5 }, call = { 'ceil' } },
  { 'SpatialDilatedMaxPooling', { 2, 2, 1, 1, 0, 0, 2, 3 }, { 2, 5, 4 } },
  { 'SpatialDilatedMaxPooling', { 2, 2, 2, 2, 1, 1, 2, 2 }, { 2, 1, 4, 6 }, call = { 'ceil' } },
  { 'SpatialAveragePooling', { 2, 2 }, { 2, 3, 3 } },
  { 'SpatialAveragePooling', { 2, 2, 2, 2 }, { 2, 4, 5 }, { 2, 2, 4, 4 }, float = true },
  { 'SpatialAveragePooling', { 3, 3, 2, 2, 1, 1 }, { 1, 4, 5 }, float = true },
  { 'SpatialAveragePooling', { 3, 3, 2, 2, 1, 1 }, { 1, 4, 5 }, call = { 'setCountExcludePad' } },
  { 'SpatialAveragePooling', { 2, 2, 2, 2 }, { 1, 5, 5 }, call = { 'ceil' } },
  { 'SpatialAveragePooling', { 3, 3, 2, 2, 1, 1 }, { 1, 4, 6 }, call = { 'ceil' } },
  { 'SpatialAdaptiveAveragePooling', { 3, 2 }, { 2, 5, 4 }, { 2, 1, 4, 7 }, float = true },
  { 'SpatialAdaptiveAveragePooling', { 1, 1 }, { 2, 2, 3, 3 } },
  { 'SpatialAdaptiveMaxPooling', { 3, 2 }, { 2, 5, 4 }, { 2, 1, 4, 7 } },
  { 'SpatialFractionalMaxPooling', { 2, 2, 4, 3 }, { 2, 6, 7 }, { 2, 1, 5, 6 } },
  { 'SpatialLPPooling', { 2, 2, 2, 2 }, { 2, 4, 4 } },
  { 'SpatialLPPooling', { 1, 3, 3, 2, 1, 1 }, { 2, 1, 3, 4 }, draw = positive },
})

-- Spatial padding, resampling and normalisation. Linear resampling finds positions in single precision.
declare({
  { 'SpatialZeroPadding', { 1 }, { 1, 2, 2 } },
  { 'SpatialZeroPadding', { 2, 0, 1, -1 }, { 2, 3, 2 }, { 2, 1, 3, 2 }, float = true },
  { 'SpatialReflectionPadding', { 1 }, { 1, 2, 3 }, float = true },
  { 'SpatialReflectionPadding', { 2, 1, 0, 2 }, { 2, 1, 3, 3 } },
  { 'SpatialReflectionPadding', { -1, 1, 1, -1 }, { 1, 3, 4 } },
  { 'SpatialReplicationPadding', { 1 }, { 1, 2, 3 }, float = true },
  { 'SpatialReplicationPadding', { 3, -1, 0, 2 }, { 2, 1, 2, 3 } },
  { 'SpatialUpSamplingNearest', { 2 }, { 2, 2, 2 }, { 2, 1, 2, 3 }, float = true },
  {
    'SpatialUpSamplingBilinear',
    { 2 },
    { 1, 2, 3 },
    { 2, 1, 3, 2 },
    tolerance = 1e-5,
    float = true,
  },
  { 'UpSampling', { 2 }, { 1, 2, 2, 2 }, { 1, 1, 2, 2, 2 } },
  { 'UpSampling', { 2, 'linear' }, { 1, 2, 2, 2 }, { 1, 1, 2, 2, 2 }, tolerance = 1e-5 },
  { 'PixelShuffle', { 2 }, { 4, 2, 3 }, { 2, 8, 1, 2 }, float = true },
  { 'SpatialBatchNormalization', { 2 }, { 3, 2, 2, 2 }, float = true },
  { 'SpatialBatchNormalization', { 2, 1e-3, 0.2, false }, { 2, 2, 2, 3 } },
  { 'SpatialBatchNormalization', { 3 }, { 2, 3, 1, 2 }, scale = 0.5 },
  { 'SpatialBatchNormalization', { 2 }, { 2, 2, 2, 2 }, call = { 'evaluate' }, float = true },
  { 'SpatialCrossMapLRN', { 3 }, { 4, 2, 2 } },
  { 'SpatialCrossMapLRN', { 5, 0.5, 0.6, 2 }, { 2, 1, 2 }, { 2, 6, 1, 2 }, float = true },
  { 'SpatialSubtractiveNormalization', {}, { 1, 3, 4 } },
  { 'SpatialDivisiveNormalization', {}, { 1, 3, 4 } },
  { 'SpatialContrastiveNormalization', { 2 }, { 2, 3, 3 } },
})

-- Volumetric: planes x time x height x width.
declare({
  { 'VolumetricConvolution', { 2, 2, 2, 3, 2 }, { 2, 3, 2, 4 }, { 2, 2, 2, 3, 3 }, float = true },
  { 'VolumetricConvolution', { 1, 2, 2, 2, 2, 2, 1, 2, 1, 0, 1 }, { 2, 1, 3, 3, 3 }, scale = 0.5 },
  { 'VolumetricConvolution', { 1, 1, 3, 3, 3, 1, 1, 1, 1 }, { 1, 2, 2, 2 }, call = { 'noBias' } },
  {
    'VolumetricDilatedConvolution',
    { 1, 2, 2, 2, 2, 1, 1, 1, 0, 1, 0, 2, 3, 1 },
    { 1, 4, 2, 3 },
    { 2, 1, 3, 2, 3 },
  },
  { 'VolumetricFullConvolution', { 2, 1, 2, 2, 2 }, { 2, 2, 1, 2 }, { 2, 2, 1, 2, 2 } },
  {
    'VolumetricFullConvolution',
    { 1, 2, 3, 3, 3, 2, 2, 2, 1, 1, 1, 1, 1, 1 },
    { 1, 1, 1, 2, 2 },
    scale = 0.5,
  },
  { 'VolumetricMaxPooling', { 2, 2, 2 }, { 1, 4, 2, 5 }, { 2, 1, 2, 4, 4 }, float = true },
  { 'VolumetricMaxPooling', { 2, 3, 2, 2, 2, 1, 1, 1, 0 }, { 1, 3, 3, 4 }, call = { 'ceil' } },
  {
    'VolumetricDilatedMaxPooling',
    { 2, 2, 2, 1, 1, 1, 0, 0, 0, 2, 2, 1 },
    { 1, 4, 3, 4 },
    { 2, 1, 3, 2, 3 },
  },
  { 'VolumetricAveragePooling', { 2, 2, 2 }, { 1, 4, 2, 5 }, { 2, 1, 2, 4, 4 } },
  { 'VolumetricAveragePooling', { 2, 3, 1, 1, 1, 2 }, { 1, 3, 3, 4 } },
  { 'VolumetricFractionalMaxPooling', { 2, 2, 2, 3, 2, 2 }, { 1, 4, 4, 6 }, { 2, 1, 4, 4, 5 } },
  { 'VolumetricReplicationPadding', { 1 }, { 1, 1, 2, 2 } },
  { 'VolumetricReplicationPadding', { 1, 0, 0, 2, 1, -1 }, { 2, 1, 2, 2, 2 } },
  { 'VolumetricBatchNormalization', { 2 }, { 2, 2, 2, 1, 2 } },
})

for _, row in ipairs({
  { { 2, 1, 2, false }, { 4 } },
  { { 2, 1, 2, false }, { 4, 2, 2 } },
  { { 3, 2, 3, true }, { 2, 5 } },
  { { 3, 2, 3, true }, { 2, 5, 1, 2 } },
}) do
  nn_case(('FeatureLPPooling(%s) on {%s}'):format(listed(row[1]), listed(row[2])), function(nn)
    local module, input = nn.FeatureLPPooling(unpack(row[1])), sample(positive, 'Double', row[2])
    local output = module:forward(input)
    return output, module:backward(input, data('Double', unpack(output:size():totable())))
  end)
end

nn_case('connection tables', function(nn)
  return nn.tables.full(2, 3), nn.tables.oneToOne(3), nn.tables.random(5, 4, 2)
end)

for _, class in ipairs({ 'SpatialConvolutionMap', 'SpatialFullConvolutionMap' }) do
  nn_case(class .. ' with uneven connections', function(nn)
    local connections = torch.Tensor({ { 1, 1 }, { 2, 1 }, { 2, 2 } })
    return exercise(nn[class](connections, 2, 2), data('Double', 2, 3, 3))
  end)
  nn_case(class .. ' with a stride', function(nn)
    return exercise(nn[class](nn.tables.oneToOne(2), 3, 3, 2, 2), data('Double', 2, 3, 5), 0.5)
  end)
end

nn_case('SpatialConvolutionMap on a batch', function(nn)
  return exercise(nn.SpatialConvolutionMap(nn.tables.full(2, 2), 2, 2), data('Double', 2, 2, 3, 3))
end)

for _, class in ipairs({ 'Subtractive', 'Divisive', 'Contrastive' }) do
  class = 'Spatial' .. class .. 'Normalization'
  nn_case(class .. ' with a 2D kernel', function(nn)
    return exercise(nn[class](2, positive('Double', 3, 3)), data('Double', 2, 2, 3, 4))
  end)
  nn_case(class .. ' with a 1D kernel', function(nn)
    return exercise(nn[class](2, torch.Tensor({ 1, 2, 1 })), data('Double', 2, 4, 3))
  end)
end

nn_case('SpatialMaxUnpooling', function(nn)
  local pooling = nn.SpatialMaxPooling(2, 2)
  local unpooling = nn.SpatialMaxUnpooling(pooling)
  local single = exercise(unpooling, pooling:forward(data('Double', 2, 4, 5)))
  return single, exercise(unpooling, pooling:forward(data('Double', 2, 1, 4, 4))), pooling.indices
end)

nn_case('VolumetricMaxUnpooling', function(nn)
  local pooling = nn.VolumetricMaxPooling(2, 2, 2)
  return exercise(
    nn.VolumetricMaxUnpooling(pooling),
    pooling:forward(data('Double', 2, 1, 2, 4, 4))
  )
end)

nn_case('max pooling gives a tie to the first', function(nn)
  return exercise(nn.SpatialMaxPooling(2, 2), torch.ones(1, 2, 4)),
    exercise(nn.TemporalMaxPooling(2), torch.ones(4, 1))
end)

nn_case('SpatialAveragePooling without division', function(nn)
  local module = nn.SpatialAveragePooling(2, 2, 2, 2)
  module.divide = false
  return exercise(module, data('Double', 1, 4, 4))
end)

nn_case('SpatialFractionalMaxPooling by ratios', function(nn)
  local result = exercise(nn.SpatialFractionalMaxPooling(2, 3, 0.6, 0.5), data('Double', 1, 7, 7))
  return result.output, result.gradInput
end)

nn_case('SpatialFractionalMaxPooling with fixed regions', function(nn)
  local module, input =
    nn.SpatialFractionalMaxPooling(2, 2, 3, 3):fixPoolingRegions(), data('Double', 2, 7, 7)
  return module:forward(input):clone(), module:forward(input), torch.random()
end)

nn_case('resampling to a given size', function(nn)
  return exercise(
    nn.SpatialUpSamplingBilinear({ owidth = 5, oheight = 3 }),
    data('Double', 1, 2, 3)
  ),
    exercise(
      nn.UpSampling({ odepth = 3, owidth = 4, oheight = 2 }, 'trilinear'),
      data('Double', 1, 1, 2, 2, 2)
    )
end, 1e-5)

nn_case('SpatialBatchNormalization keeps running statistics', function(nn)
  local module = nn.SpatialBatchNormalization(2)
  for _ = 1, 3 do
    module:forward(data('Double', 2, 2, 2, 3))
  end
  module:evaluate()
  return module.running_mean, module.running_var, module:forward(data('Double', 1, 2, 2, 2))
end)

nn_case('one module takes inputs of changing size', function(nn)
  local module = nn.SpatialConvolution(1, 2, 2, 2)
  return exercise(module, data('Double', 2, 1, 3, 3)).output,
    exercise(module, data('Double', 1, 2, 4)).output,
    exercise(module, data('Double', 3, 1, 2, 2))
end)

nn_case('inputs that are not contiguous', function(nn)
  local results = {}
  for i, module in ipairs({
    nn.SpatialConvolution(2, 1, 2, 2),
    nn.SpatialMaxPooling(2, 2),
    nn.SpatialAveragePooling(2, 2),
    nn.SpatialBatchNormalization(2),
    nn.SpatialFullConvolution(2, 1, 2, 2),
  }) do
    results[i] = exercise(module, data('Double', 2, 2, 3, 2):transpose(2, 4))
  end
  return results
end)

nn_case('bad arguments and inputs raise', function(nn)
  local function forward(module, ...)
    return raises(module.forward, module, data('Double', ...))
  end
  return forward(nn.SpatialConvolution(2, 1, 3, 3), 1, 4, 4),
    forward(nn.SpatialConvolution(1, 1, 3, 3), 1, 2, 2),
    forward(nn.SpatialConvolution(1, 1, 1, 1), 2, 2),
    forward(nn.SpatialMaxPooling(2, 2, 2, 2, 2, 2), 1, 4, 4),
    forward(nn.SpatialBatchNormalization(2), 2, 3, 3),
    forward(nn.TemporalConvolution(3, 1, 2), 4, 2),
    raises(nn.SpatialFullConvolution, 1, 1, 2, 2, 1, 1, 0, 0, 1, 1),
    raises(nn.SpatialUpSamplingNearest, 1.5)
end)
