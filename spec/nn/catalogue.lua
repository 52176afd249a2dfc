-- Every module and criterion, with inputs that it takes. Each spec of spec/nn/layers_spec.lua runs
-- on every row.
--
-- A row is { class, arguments, input... }. An input is a list of sizes, a table of inputs, or a
-- function that makes one. An argument may be a function that makes it. Options:
--   add = functions that make children   target = an input, for a criterion
--   slopes = what the gradient should be as a multiple of the true one; false if it is none
--   fixed = the input is not varied      positive = its elements are      prepare = runs on the module
local nn = require('nn')
local torch = require('torch')

local function made(name, ...)
  local arguments = table.pack(...)
  return function()
    return nn[name](unpack(arguments, 1, arguments.n))
  end
end

local function given(values, kind)
  return function()
    return torch[(kind or 'Double') .. 'Tensor'](values)
  end
end

local function evaluating(module)
  module:evaluate()
end

local ROWS, PAIR, TRIPLE = { 3, 4 }, { { 3, 4 }, { 3, 4 } }, { { 2, 3 }, { 2, 3 }, { 2, 3 } }
local IMAGE, IMAGES, CLIPS = { 2, 5, 6 }, { 2, 2, 5, 6 }, { 2, 2, 4, 4, 5 }
local LABELS, SIGNS, WEIGHTS =
  given({ 2, 4, 2 }, 'Long'), given({ 1, -1, -1 }), given({ 0.5, 2, 1, 3 })
local linear, tanh, mse = made('Linear', 4, 2), made('Tanh'), made('MSECriterion')

local function chances()
  return torch.rand(3, 4):mul(0.9):add(0.05)
end

local function connections()
  return torch.Tensor({ { 1, 1 }, { 2, 1 }, { 2, 3 } })
end

local function pooled(name, sizes, ...)
  local pooling = made(name, ...)
  return function()
    local module = pooling()
    module:forward(torch.randn(unpack(sizes)))
    return module
  end
end

-- stylua: ignore
local catalogue = {
  { 'Sequential', {}, { 4 }, ROWS, add = { linear, tanh } },
  { 'Concat', { 2 }, ROWS, add = { linear, tanh } },
  { 'DepthConcat', { 1 }, IMAGE, add = { made('SpatialConvolution', 2, 1, 3, 2), tanh } },
  { 'Parallel', { 1, 1 }, { 2, 4 }, add = { linear, tanh } },
  { 'ConcatTable', {}, ROWS, add = { linear, tanh } },
  { 'ParallelTable', {}, PAIR, add = { linear, tanh } },
  { 'MapTable', { tanh }, PAIR },
  { 'Decorator', { linear }, ROWS },
  { 'Bottle', { linear }, { 2, 3, 4 }, ROWS },
  { 'WeightNorm', { linear }, ROWS },
  { 'WeightNorm', { made('SpatialConvolution', 2, 3, 2, 2), 2 }, IMAGES },
  { 'DontCast', { linear, true }, ROWS },
  { 'NaN', { linear }, ROWS },
  { 'Profile', { linear, 1e9 }, ROWS },
  { 'GPU', { linear, 1 }, ROWS },
  { 'Convert', { 'bchw', 'hwbc' }, IMAGES, IMAGE },
  { 'Convert', { 'chwb', 'bf' }, IMAGES },

  { 'CAddTable', {}, TRIPLE }, { 'CMulTable', {}, TRIPLE }, { 'CSubTable', {}, PAIR },
  { 'CDivTable', {}, PAIR, positive = true }, { 'CMaxTable', {}, TRIPLE }, { 'CMinTable', {}, TRIPLE },
  { 'CAddTensorTable', {}, { { 2, 3 }, TRIPLE } },
  { 'JoinTable', { 1, 1 }, { { 2, 3 }, { 2, 1 } }, { { 2 }, { 3 } } },
  { 'SplitTable', { 2 }, ROWS }, { 'SelectTable', { -2 }, TRIPLE }, { 'NarrowTable', { 2, 2 }, TRIPLE },
  { 'FlattenTable', {}, { { 2 }, PAIR } }, { 'ZipTable', {}, { PAIR, PAIR } },
  { 'ZipTableOneToMany', {}, { { 2 }, PAIR } },
  { 'MixtureTable', {}, { { 2, 3 }, TRIPLE }, { { 3 }, TRIPLE }, { { 2, 3 }, { 2, 3, 4 } }, { { 3 }, { 3 } } },
  { 'DotProduct', {}, PAIR, { { 4 }, { 4 } } }, { 'CosineDistance', {}, PAIR, { { 4 }, { 4 } } },
  { 'PairwiseDistance', { 1 }, PAIR }, { 'PairwiseDistance', { 3 }, PAIR, { { 4 }, { 4 } } },
  { 'MM', { true, true }, { { 2, 3, 4 }, { 2, 4, 3 } }, { { 3, 2 }, { 1, 3 } } },
  { 'MV', { true }, { { 2, 3, 4 }, { 2, 3 } }, { ROWS, { 3 } } },
  { 'CriterionTable', { mse }, PAIR, slopes = false },
  { 'Index', { 2 }, { ROWS, LABELS } },
  { 'MaskedSelect', {}, { { 3 }, given({ 1, 0, 1 }, 'Byte') } },

  { 'Linear', { 4, 3 }, { 4 }, ROWS }, { 'Linear', { 4, 3, false }, ROWS },
  { 'LinearWeightNorm', { 4, 3 }, { 4 }, ROWS },
  { 'Bilinear', { 4, 2, 3 }, { ROWS, { 3, 2 } } },
  { 'PartialLinear', { 4, 5 }, ROWS, prepare = function(module) module:setPartition(torch.Tensor({ 5, 2 })) end },
  { 'SparseLinear', { 5, 3 }, given({ { 2, 0.5 }, { 5, -1 } }), given({ { { 1, 2 } }, { { 1, 3 } } }), fixed = true },
  { 'IndexLinear', { 5, 3 }, { LABELS, { 3 } }, fixed = true, sparse = true, prepare = nn.IndexLinear.reset },
  { 'LookupTable', { 4, 3 }, LABELS, given({ { 1, 2 }, { 2, 4 } }, 'Int') },
  { 'Add', { 4 }, { 4 }, ROWS }, { 'Add', { 4, true }, ROWS }, { 'Mul', {}, ROWS },
  { 'CAdd', { 1, 2, 1, 6 }, IMAGES }, { 'CMul', { 4 }, { 4 }, ROWS }, { 'CMul', { 3, 1 }, ROWS },
  { 'Cosine', { 4, 3 }, { 4 }, ROWS }, { 'Euclidean', { 4, 3 }, { 4 }, ROWS },
  { 'WeightedEuclidean', { 4, 3 }, { 4 }, ROWS },
  { 'Kmeans', { 2, 4 }, ROWS, slopes = false }, { 'Maxout', { 4, 2, 3 }, { 4 }, ROWS },

  { 'Threshold', { 0.2, -1 }, ROWS }, { 'ReLU', {}, ROWS }, { 'ReLU6', {}, ROWS }, { 'LeakyReLU', { 0.2 }, ROWS },
  { 'PReLU', {}, ROWS }, { 'PReLU', { 2 }, IMAGES, { 2 } },
  { 'RReLU', {}, ROWS }, { 'RReLU', {}, ROWS, prepare = evaluating },
  { 'ELU', { 0.7 }, ROWS }, { 'CReLU', { 3 }, IMAGE, IMAGES }, { 'HardTanh', {}, ROWS }, { 'Clamp', { -0.5, 0.3 }, ROWS },
  { 'HardShrink', {}, ROWS }, { 'SoftShrink', {}, ROWS }, { 'Tanh', {}, ROWS }, { 'Sigmoid', {}, ROWS },
  { 'LogSigmoid', {}, ROWS }, { 'SoftSign', {}, ROWS }, { 'TanhShrink', {}, ROWS }, { 'SoftPlus', { 2 }, ROWS },
  { 'SoftMax', {}, { 37 }, ROWS }, { 'LogSoftMax', {}, { 37 }, IMAGES }, { 'SoftMin', {}, ROWS },
  { 'SpatialSoftMax', {}, IMAGE, IMAGES }, { 'SpatialLogSoftMax', {}, IMAGE },
  { 'GatedLinearUnit', {}, ROWS }, { 'Abs', {}, ROWS }, { 'Square', {}, ROWS }, { 'Exp', {}, ROWS },
  { 'Sqrt', {}, ROWS, positive = true }, { 'Log', {}, ROWS, positive = true }, { 'Power', { 1.7 }, ROWS, positive = true },
  { 'MulConstant', { -3 }, ROWS }, { 'AddConstant', { 2 }, ROWS }, { 'AddConstant', { WEIGHTS }, ROWS },
  { 'Identity', {}, ROWS, PAIR }, { 'PrintSize', {}, ROWS },
  { 'GradientReversal', { 2 }, ROWS, slopes = -2 }, { 'ZeroGrad', {}, ROWS, slopes = 0 },
  { 'L1Penalty', { 0 }, ROWS },

  { 'BatchNormalization', { 4 }, ROWS, { 1, 4 } }, { 'BatchNormalization', { 4 }, ROWS, prepare = evaluating },
  { 'SpatialBatchNormalization', { 2 }, IMAGES, { 3, 2, 1, 2 } },
  { 'SpatialBatchNormalization', { 2, 1e-3, 0.1, false }, IMAGE, prepare = evaluating },
  { 'VolumetricBatchNormalization', { 2 }, CLIPS },
  { 'LayerNormalization', { 4 }, { 4 }, ROWS },
  { 'Normalize', { 1.5 }, { 4 }, ROWS }, { 'Normalize', { math.huge }, ROWS },
  { 'SpatialCrossMapLRN', { 3, 0.5 }, { 5, 2, 2 }, IMAGES }, { 'SpatialCrossMapLRN', { 4, 0.5 }, { 5, 2, 2 } },
  { 'SpatialSubtractiveNormalization', { 2, given({ 1, 2, 1 }) }, IMAGE, IMAGES },
  { 'SpatialDivisiveNormalization', { 2, given({ { 1, 2, 1 } }) }, IMAGE, IMAGES },
  { 'SpatialContrastiveNormalization', { 2, given({ 1, 2, 1 }) }, IMAGE },
  { 'Dropout', {}, ROWS }, { 'Dropout', { 0.3, true }, ROWS, prepare = evaluating },
  { 'SpatialDropout', {}, IMAGE, IMAGES }, { 'VolumetricDropout', {}, CLIPS }, { 'WhiteNoise', {}, ROWS },

  { 'View', { 2, -1 }, ROWS }, { 'Reshape', { 2, 2 }, ROWS }, { 'Collapse', { 2 }, IMAGE }, { 'Contiguous', {}, ROWS },
  { 'Squeeze', {}, { 2, 1, 3 } }, { 'Unsqueeze', { 2, 1 }, ROWS }, { 'Transpose', { { 1, 2 }, { 2, 3 } }, IMAGE },
  { 'Select', { 2, -1 }, ROWS }, { 'Select', { 1, 2 }, { 4 } }, { 'Narrow', { 2, 2, -2 }, ROWS },
  { 'Replicate', { 3, 2 }, ROWS }, { 'Padding', { 2, -2, 2, 7, 2 }, ROWS },
  { 'Sum', { 2 }, ROWS }, { 'Mean', { 1, 1 }, { 4 }, ROWS }, { 'Max', { 2 }, IMAGE }, { 'Min', {}, { 4 }, ROWS },
  { 'Copy', { nil, nil, true }, ROWS }, { 'Constant', { 3, 1 }, ROWS }, { 'OneHot', { 4 }, LABELS },

  { 'SpatialConvolution', { 2, 3, 3, 2, 2, 1, 1, 0 }, IMAGE, IMAGES },
  { 'SpatialConvolutionMM', { 2, 3, 3, 3, 1, 1, 1 }, IMAGES },
  { 'SpatialDilatedConvolution', { 2, 1, 2, 2, 1, 2, 1, 1, 3, 2 }, IMAGES },
  { 'SpatialFullConvolution', { 2, 1, 3, 2, 2, 3, 1, 0, 1, 2 }, IMAGE, IMAGES, { IMAGE, { 1, 7, 8 } } },
  { 'SpatialDepthWiseConvolution', { 2, 3, 3, 2, 1, 2, 1 }, IMAGE, IMAGES },
  { 'SpatialConvolutionLocal', { 2, 2, 6, 5, 3, 2, 2, 1, 1 }, IMAGE, IMAGES },
  { 'SpatialConvolutionMap', { connections, 3, 2, 2, 1 }, IMAGE, IMAGES },
  { 'SpatialFullConvolutionMap', { connections, 2, 2, 2, 1 }, IMAGE },
  { 'SpatialSubSampling', { 2, 3, 2, 2, 1 }, IMAGE, IMAGES },
  { 'TemporalConvolution', { 6, 2, 2, 2 }, { 5, 6 }, IMAGE },
  { 'TemporalRowConvolution', { 6, 2 }, { 5, 6 }, IMAGE }, { 'TemporalRowConvolution', { 5, 3, 2, true }, IMAGE },
  { 'TemporalSubSampling', { 6, 2 }, { 5, 6 } },
  { 'VolumetricConvolution', { 2, 2, 2, 3, 2, 2, 1, 1, 1, 0, 1 }, CLIPS },
  { 'VolumetricDilatedConvolution', { 2, 1, 2, 2, 2, 1, 1, 1, 0, 0, 0, 2, 3, 1 }, CLIPS },
  { 'VolumetricFullConvolution', { 2, 1, 2, 2, 2, 2, 1, 2, 1, 0, 0, 1 }, { 2, 2, 3, 3 } },

  { 'SpatialMaxPooling', { 3, 2, 2, 2, 1, 1 }, IMAGE, IMAGES, prepare = nn.SpatialMaxPooling.ceil },
  { 'SpatialDilatedMaxPooling', { 2, 2, 1, 1, 1, 0, 2, 2 }, IMAGES },
  { 'SpatialMaxUnpooling', { pooled('SpatialMaxPooling', IMAGES, 2, 2) }, { 2, 2, 2, 3 } },
  { 'SpatialAveragePooling', { 3, 2, 2, 2, 1, 1 }, IMAGE, IMAGES, prepare = nn.SpatialAveragePooling.ceil },
  { 'SpatialAdaptiveAveragePooling', { 4, 3 }, IMAGES }, { 'SpatialAdaptiveMaxPooling', { 4, 7 }, IMAGES },
  { 'SpatialFractionalMaxPooling', { 2, 2, 4, 0.5 }, IMAGE, IMAGES },
  { 'VolumetricFractionalMaxPooling', { 2, 2, 2, 3, 2, 2 }, CLIPS },
  { 'SpatialLPPooling', { 2, 2, 2, 2 }, IMAGES }, { 'FeatureLPPooling', { 2, 1, 3, true }, ROWS, positive = true },
  { 'TemporalMaxPooling', { 2, 1 }, ROWS, IMAGE }, { 'TemporalDynamicKMaxPooling', { 2 }, ROWS, IMAGE },
  { 'VolumetricMaxPooling', { 2, 3, 2, 1, 2, 2, 1, 1, 0 }, CLIPS },
  { 'VolumetricDilatedMaxPooling', { 2, 2, 2, 1, 1, 1, 0, 0, 0, 2, 2, 2 }, CLIPS },
  { 'VolumetricMaxUnpooling', { pooled('VolumetricMaxPooling', { 2, 4, 4, 5 }, 2, 2, 2) }, { 2, 2, 2, 2 } },
  { 'VolumetricAveragePooling', { 2, 3, 2, 1, 1, 2 }, CLIPS },
  { 'SpatialZeroPadding', { 1, -1, -2, 2 }, IMAGES }, { 'SpatialReflectionPadding', { 7, -1, 2, 0 }, IMAGES },
  { 'SpatialReplicationPadding', { 2, -1, -1, 3 }, IMAGE }, { 'VolumetricReplicationPadding', { 1, 0, 2, -1 }, CLIPS },
  { 'SpatialUpSamplingNearest', { 2 }, IMAGES }, { 'SpatialUpSamplingBilinear', { { owidth = 8, oheight = 3 } }, IMAGE },
  { 'UpSampling', { 2, 'linear' }, { 1, 1, 2, 3, 2 } }, { 'PixelShuffle', { 2 }, { 8, 2, 3 }, { 2, 4, 1, 2 } },

  { 'MSECriterion', {}, ROWS, target = ROWS }, { 'AbsCriterion', { false }, ROWS, target = { 12 } },
  { 'SmoothL1Criterion', {}, ROWS, target = ROWS }, { 'WeightedMSECriterion', { WEIGHTS }, ROWS, target = ROWS },
  { 'SpatialAutoCropMSECriterion', {}, IMAGE, target = { 2, 8, 7 } },
  { 'ClassSimplexCriterion', { 4 }, ROWS, target = LABELS },
  { 'BCECriterion', { WEIGHTS }, chances, target = chances },
  { 'ClassNLLCriterion', { WEIGHTS, true, 4 }, ROWS, target = LABELS },
  { 'CrossEntropyCriterion', { WEIGHTS }, ROWS, { 3, 4, 1, 1 }, { 3, 1, 4 }, target = LABELS },
  { 'SpatialClassNLLCriterion', { WEIGHTS }, { 1, 4, 3, 1 }, target = LABELS },
  { 'DistKLDivCriterion', {}, ROWS, target = chances },
  { 'MarginCriterion', { 0.5 }, { 3 }, target = SIGNS }, { 'SoftMarginCriterion', {}, { 3 }, target = SIGNS },
  { 'MultiMarginCriterion', { 2, WEIGHTS }, ROWS, target = LABELS },
  { 'MultiLabelMarginCriterion', {}, { 2, 4 }, target = given({ { 3, 1, 0, 2 }, { 0, 0, 0, 0 } }) },
  { 'MultiLabelSoftMarginCriterion', { WEIGHTS }, ROWS, target = chances },
  { 'HingeEmbeddingCriterion', {}, { 3 }, target = SIGNS },
  { 'L1HingeEmbeddingCriterion', { 9 }, { { 3 }, { 3 } }, target = function() return -1 end },
  { 'CosineEmbeddingCriterion', { -0.9 }, PAIR, target = SIGNS },
  { 'MarginRankingCriterion', {}, { { 3 }, { 3 } }, target = SIGNS },
  { 'DistanceRatioCriterion', {}, { { 3 }, { 3 } }, target = SIGNS }, { 'L1Cost', {}, ROWS, target = SIGNS },
  { 'MultiCriterion', {}, ROWS, target = ROWS, add = { mse, made('AbsCriterion') } },
  { 'ParallelCriterion', {}, PAIR, target = { ROWS, LABELS }, add = { mse, made('ClassNLLCriterion') } },
  { 'ModuleCriterion', { mse, tanh, tanh }, ROWS, target = ROWS },
}

function catalogue.build(row)
  local arguments = {}
  for i = 1, table.maxn(row[2]) do
    arguments[i] = type(row[2][i]) == 'function' and row[2][i]() or row[2][i]
  end
  local layer = nn[row[1]](unpack(arguments, 1, table.maxn(row[2])))
  for _, child in ipairs(row.add or {}) do
    layer:add(child())
  end
  if row.prepare then
    row.prepare(layer)
  end
  return layer
end

function catalogue.sample(description, positive)
  if type(description) == 'function' then
    return description()
  elseif type(description[1]) == 'number' then
    return torch.Tensor(unpack(description)):uniform(positive and 0.5 or -2, 2)
  end
  local list = {}
  for i, item in ipairs(description) do
    list[i] = catalogue.sample(item, positive)
  end
  return list
end

---A tensor, or nested tables of them, with each tensor changed.
function catalogue.map(value, change)
  if type(value) ~= 'table' then
    return torch.isTensor(value) and change(value) or value
  end
  local mapped = {}
  for key, item in pairs(value) do
    mapped[key] = catalogue.map(item, change)
  end
  return mapped
end

return catalogue
