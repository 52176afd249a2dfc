---Torch7's table of kernels, which other rocks call as `input.THNN.NAME(input:cdata(), ...)`. Each
---kernel puts its arguments in the fields of a bare layer, and runs that layer's method.
local extend = require('torch.extend')
local ffi = require('ffi')
local torch = require('torch')

local WINDOW = ' kW kH dW dH padW padH'
local PLAIN = { 'input output', 'input gradOutput gradInput' }
local FROM_OUTPUT = { 'input output', 'input gradOutput gradInput output' }
local LOSS = { 'input target loss sizeAverage', 'input target gradInput sizeAverage' }

---@class nn.Kernels The parameters of updateOutput, updateGradInput and accGradParameters.
---@field [integer] string
---@field backward? string
---@field prepare? fun(layer: any) Works out the fields that the kernels are not given.

---@param kernels nn.Kernels
---@param settings string Further parameters of each.
---@param prepare? fun(layer: any)
---@return nn.Kernels
local function with(kernels, settings, prepare)
  local extended = { prepare = prepare }
  for i, parameters in ipairs(kernels) do
    extended[i] = parameters .. ' ' .. settings
  end
  return extended
end

---@type table<string, nn.Kernels>
local LAYERS = {
  Abs = PLAIN,
  Square = PLAIN,
  Sigmoid = FROM_OUTPUT,
  Tanh = FROM_OUTPUT,
  SoftMax = FROM_OUTPUT,
  LogSoftMax = FROM_OUTPUT,
  Sqrt = { 'input output eps', FROM_OUTPUT[2] },
  LogSigmoid = with(PLAIN, 'buffer'),
  ELU = with(FROM_OUTPUT, 'alpha overwrites'),
  HardShrink = with(PLAIN, 'lambda'),
  SoftShrink = with(PLAIN, 'lambda'),
  HardTanh = with(PLAIN, 'min_val max_val overwrites'),
  LeakyReLU = with(PLAIN, 'negval overwrites'),
  Threshold = with(PLAIN, 'threshold val overwrites'),
  SoftPlus = with(FROM_OUTPUT, 'beta threshold'),

  AbsCriterion = LOSS,
  MSECriterion = LOSS,
  SmoothL1Criterion = LOSS,
  SoftMarginCriterion = LOSS,
  DistKLDivCriterion = LOSS,
  BCECriterion = with(LOSS, 'weights'),

  SpatialReflectionPadding = with(PLAIN, 'pad_l pad_r pad_t pad_b'),
  SpatialReplicationPadding = with(PLAIN, 'pad_l pad_r pad_t pad_b'),
  SpatialUpSamplingNearest = with(PLAIN, 'scale_factor'),
  SpatialAveragePooling = with(PLAIN, WINDOW .. ' ceil_mode count_include_pad', function(layer)
    layer.divide = true
  end),
  SpatialMaxPooling = with(PLAIN, 'indices' .. WINDOW .. ' ceil_mode'),
  SpatialConvolutionMM = {
    'input output weight bias finput fgradInput' .. WINDOW,
    'input gradOutput gradInput weight finput fgradInput' .. WINDOW,
    'input gradOutput gradWeight gradBias finput fgradInput' .. WINDOW .. ' scale',
    prepare = function(layer)
      layer.weight, layer.bias = layer.weight or layer.gradWeight, layer.bias or layer.gradBias
      layer.nOutputPlane = layer.weight:size(1)
      layer.nInputPlane = layer.weight:nElement() / (layer.nOutputPlane * layer.kW * layer.kH)
    end,
  },
  BatchNormalization = {
    'input output weight bias running_mean running_var save_mean save_std train momentum eps',
    backward = 'input gradOutput gradInput gradWeight gradBias weight running_mean running_var '
      .. 'save_mean save_std train scale eps',
    prepare = function(layer)
      layer.nDim, layer.bias = layer.input:dim(), layer.bias or layer.gradBias
    end,
  },
}

ffi.cdef('void th_nn_retain_tensor(void *tensor) asm("THFloatTensor_retain");')

---@param name string
---@param parameter string
---@param value any
---@return any value A tensor for a pointer to one, nil for NULL, and anything else as it is.
local function fromPointer(name, parameter, value)
  if type(value) ~= 'cdata' then
    return value
  elseif value == nil then
    return nil
  end
  local class = tostring(ffi.typeof(value)):match('^ctype<struct TH(%w+Tensor) %*>$')
  extend.expect(class, name, parameter, "a tensor's cdata()", value)
  ffi.C.th_nn_retain_tensor(value)
  return torch.pushudata(value, 'torch.' .. class)
end

---@param layerName string
---@param method string
---@param parameters string
---@param prepare? fun(layer: any)
---@return function
local function kernelFor(layerName, method, parameters, prepare)
  local name, class =
    ('THNN.%s_%s'):format(layerName, method), torch.getmetatable('nn.' .. layerName)
  -- It is taken now, because a program may later replace it by one that calls this kernel.
  local run = class[method]
  local result = parameters:match('loss')
    or method == 'updateOutput' and 'output'
    or method == 'updateGradInput' and 'gradInput'
  return function(...)
    local layer, position = setmetatable({}, class), 0
    for parameter in parameters:gmatch('%S+') do
      position = position + 1
      layer[parameter] = fromPointer(name, parameter, (select(position, ...)))
    end
    layer.input = layer.input or layer.output
    extend.check(name, 'input: AnyTensor', layer.input)
    if result then
      local holds = extend.typeOf(layer[result]) == extend.typeOf(layer.input)
      extend.expect(holds, name, result, "a tensor of the input's type", layer[result])
    end
    if prepare then
      prepare(layer)
    end
    if layer.overwrites then
      layer[result]:set(layer.gradOutput or layer.input)
    end
    local value = run(layer, layer.input, layer.gradOutput or layer.target, layer.scale)
    if layer.loss then
      layer.loss:resize(1):fill(value)
    end
  end
end

local METHODS = { 'updateOutput', 'updateGradInput', 'accGradParameters', backward = 'backward' }

local kernels = {}
for layerName, row in pairs(LAYERS) do
  for key, method in pairs(METHODS) do
    kernels[layerName .. '_' .. method] = row[key]
      and kernelFor(layerName, method, row[key], row.prepare)
  end
end

local THNN = { kernels = {}, NULL = ffi.cast('void *', 0) }

---@param tensor torch.Tensor?
---@return ffi.cdata* pointer NULL if there is no tensor.
function THNN.optionalTensor(tensor)
  return tensor and tensor:cdata() or THNN.NULL
end

---Gives the tensors of a class their field `THNN`.
---@param className string
function THNN.attach(className)
  THNN.kernels[className], torch.getmetatable(className).THNN = kernels, kernels
end

THNN.attach('torch.FloatTensor')
THNN.attach('torch.DoubleTensor')

-- Compiled rocks keep their kernels in a tensor's field `nn`, for floating-point types only.
for _, name in ipairs({ 'Byte', 'Char', 'Short', 'Int', 'Long' }) do
  torch.getmetatable(('torch.%sTensor'):format(name)).nn = setmetatable({}, {
    __index = function(_, key)
      local format = 'input: expected a FloatTensor or a DoubleTensor, got %sTensor'
      extend.raise('nn.' .. tostring(key), format, name)
    end,
  })
end

return THNN
