---The library's layers, as declarations. Each takes first the layer or the name that errors should
---give, and then the tensors that it writes.
local extend = require('torch.extend')
local ffi = require('ffi')
local formulas = require('nn.support.formulas')
local torch = require('torch')

local C = extend.library('torch')

---How a window moves along one dimension. Convolution and pooling take a list of up to three, for
---the last dimensions of their input.
---@class nn.Window
---@field extent integer The size of the dimension.
---@field positions integer The places where the window stops.
---@field size integer 0 spreads windows of the least size over the whole extent.
---@field step integer
---@field padding integer
---@field dilation integer

---@type table<string, function>
local kernels = {}

---@param key string
---@param overload torch.Overload
local function declare(key, overload)
  overload[1] = 'caller: any, ' .. overload[1]
  extend.internal(kernels, key, 'nn.' .. key, overload)
end

local FIELDS = 6
local packed = ffi.new('int64_t[?]', FIELDS * C.TH_MAX_WINDOW_AXES)

---@param axis integer
---@param window nn.Window
---@return ffi.cdata* windows An array of th_window, which lasts until the next call.
local function packWindow(axis, window)
  local at = (axis - 1) * FIELDS
  packed[at], packed[at + 1], packed[at + 2] = window.extent, window.positions, window.size
  packed[at + 3], packed[at + 4], packed[at + 5] = window.step, window.padding, window.dilation
  return packed
end

---@param windows nn.Window[]
---@return integer axes, ffi.cdata* windows
local function pack(windows)
  for axis = 1, math.min(#windows, C.TH_MAX_WINDOW_AXES) do
    packWindow(axis, windows[axis])
  end
  return #windows, packed
end

---@param x torch.Tensor
---@return torch.Tensor
local function asRows(x)
  return x:dim() == 1 and x:unsqueeze(1) or x
end

declare('linear', {
  'out result: Tensor, input: Tensor, weight: Tensor, [bias: Tensor]',
  call = C.th_linear,
  onnx = 'Gemm',
  gradient = {
    input = function(g, weight)
      return torch.mm(asRows(g), weight)
    end,
    weight = function(g, input)
      return torch.mm(asRows(g):t(), asRows(input))
    end,
    bias = function(g)
      return asRows(g):sum(1)
    end,
  },
})
declare(
  'linearInputGradient',
  { 'out result: Tensor, gradOutput: Tensor, weight: Tensor', call = C.th_linear_input_gradient }
)
declare('linearWeightGradient', {
  'inout gradWeight: Tensor, scale: number, input: Tensor, gradOutput: Tensor',
  call = C.th_linear_weight_gradient,
})
declare('addSliceSums', {
  'inout gradBias: Tensor, scale: number, gradOutput: Tensor, dim: integer',
  call = C.th_add_slice_sums,
})

declare('softmax', {
  'out result: Tensor, input: Tensor, dim: integer, logarithm: flag',
  call = C.th_softmax,
  onnx = 'Softmax',
  gradient = {
    input = function(g, caller, result, dim, logarithm)
      return kernels.softmaxGradient(caller, g.new(), result, g, dim, logarithm)
    end,
  },
})
declare('softmaxGradient', {
  'out result: Tensor, output: Tensor, gradOutput: Tensor, dim: integer, logarithm: flag',
  call = C.th_softmax_gradient,
})

local LABELLED = 'input: Tensor, target: AnyTensor, [weights: Tensor], ignored: integer'

-- The totals are the sum of the losses, and the sum of their weights.
declare('classLoss', {
  'out totals: DoubleTensor, ' .. LABELLED,
  call = C.th_class_loss,
  gradient = {
    input = function(g, caller, input, target, weights, ignored)
      return kernels
        .classLossGradient(caller, input.new(), input, target, weights, ignored, false)
        :mul(g[1])
    end,
    target = false,
  },
})
declare(
  'classLossGradient',
  { 'out result: Tensor, ' .. LABELLED .. ', average: flag', call = C.th_class_loss_gradient }
)
declare('expectWholeLabels', { 'target: AnyTensor', call = C.th_expect_whole_labels, query = true })

for key, measured in pairs({ normalise = false, normaliseBatch = true }) do
  -- The first uses the statistics that it is given, and the second finds those of the batch.
  local statistics = measured and 'out mean: Tensor, out variance: Tensor'
    or 'mean: Tensor, variance: Tensor'
  declare(key, {
    ('out result: Tensor, %s, input: Tensor, [weight: Tensor], [bias: Tensor], eps: number'):format(
      statistics
    ),
    call = C.th_normalise,
    with = { measured },
    onnx = measured and 'Standardize' or 'BatchNormalization',
    gradient = function(g, caller, mean, variance, input, weight, eps)
      local factor = formulas.inverse_deviation(caller, g.new(), variance, nil, nil, eps)
      local own, sums = kernels.normaliseGradient(
        caller,
        g.new(),
        g.new(),
        input,
        g,
        weight,
        mean,
        factor,
        measured
      )
      return { input = own, weight = sums[1], bias = sums[2] }
    end,
  })
end

-- The two rows of `sums` are the gradients of the weight and of the bias.
local NORMALISED = 'out sums: Tensor, input: Tensor, gradOutput: Tensor, [weight: Tensor], '
  .. 'save_mean: Tensor, save_std: Tensor, measured: flag'
declare(
  'normaliseGradient',
  { 'out result: Tensor, ' .. NORMALISED, call = C.th_normalise_gradient }
)
declare('normaliseSums', {
  NORMALISED,
  call = function(...)
    return C.th_normalise_gradient(nil, ...)
  end,
})

-- Each is the other's transpose.
for key, transposed in pairs({ convolve = false, convolveTransposed = true }) do
  local call = transposed and C.th_convolution_transposed or C.th_convolution
  declare(key, {
    'out result: Tensor, input: Tensor, weight: Tensor, [bias: Tensor], windows: table, groups: count',
    call = function(result, input, weight, bias, windows, groups)
      return call(result, input, weight, bias, groups, pack(windows))
    end,
    onnx = transposed and 'ConvTranspose' or 'Conv',
    gradient = {
      input = function(g, caller, weight, windows, groups)
        local other = transposed and kernels.convolve or kernels.convolveTransposed
        return other(caller, g.new(), g, weight, nil, windows, groups)
      end,
      weight = function(g, total, caller, input, windows, groups)
        local wide, narrow = transposed and g or input, transposed and input or g
        kernels.convolutionWeightGradient(caller, total, 1, wide, narrow, windows, groups)
      end,
      bias = function(g, total, caller, windows)
        kernels.addSliceSums(caller, total, 1, g, g:dim() - #windows)
      end,
    },
  })
end
declare('convolutionWeightGradient', {
  'inout gradWeight: Tensor, scale: number, input: Tensor, gradOutput: Tensor, windows: table, groups: count',
  call = function(gradWeight, scale, input, gradOutput, windows, groups)
    return C.th_convolution_weight_gradient(
      gradWeight,
      scale,
      input,
      gradOutput,
      groups,
      pack(windows)
    )
  end,
})

-- With offsets, the windows lie at the pseudo-random places of fractional pooling.
declare('maxPool', {
  'out result: Tensor, out indices: LongTensor, input: Tensor, windows: table, [offsets: Tensor]',
  call = function(result, indices, input, windows, offsets)
    return C.th_max_pool(result, indices, input, offsets, pack(windows))
  end,
  onnx = 'MaxPool',
  gradient = {
    input = function(g, caller, indices, windows)
      return kernels.unpool(caller, g.new(), g, indices, windows)
    end,
    offsets = false,
  },
})
declare('unpool', {
  'out result: Tensor, input: Tensor, indices: LongTensor, windows: table',
  onnx = 'MaxUnpool',
  call = function(result, input, indices, windows)
    return C.th_unpool(result, input, indices, pack(windows))
  end,
})

local RESAMPLINGS = {
  sum = C.TH_WINDOW_SUM,
  mean = C.TH_WINDOW_MEAN,
  paddedMean = C.TH_PADDED_MEAN,
  reflect = C.TH_REFLECTED_BORDER,
  replicate = C.TH_REPEATED_BORDER,
  nearest = C.TH_NEAREST,
  linear = C.TH_INTERPOLATED,
}

declare('resample', {
  'out result: Tensor, input: Tensor, dim: integer, '
    .. "mode: 'sum'|'mean'|'paddedMean'|'reflect'|'replicate'|'nearest'|'linear', "
    .. 'window: table, transposed: flag',
  call = function(result, input, dim, mode, window, transposed)
    return C.th_resample(result, input, dim, RESAMPLINGS[mode], packWindow(1, window), transposed)
  end,
  onnx = 'Resample',
  gradient = {
    input = function(g, caller, dim, mode, window, transposed)
      return kernels.resample(caller, g.new(), g, dim, mode, window, not transposed)
    end,
  },
})

-- These look at a tensor's storage, and at none of its elements.
for key, query in pairs({
  serial = { 'x: Tensor', run = C.th_tensor_serial },
  writes = { 'x: Tensor', run = C.th_tensor_writes },
  held = { 'x: Tensor', run = C.th_held },
  hold = { 'x: Tensor, level: integer', run = C.th_hold },
}) do
  query.query = true
  extend.internal(kernels, key, 'nn.' .. key, query)
end

return kernels
