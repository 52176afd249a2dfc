---Normalisation of each element by its neighbours.
local Windows = require('nn.support.Windows')
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local inPlace = require('nn.support.inPlace')
local nn = require('nn.public')
local torch = require('torch')

---@class nn.SpatialCrossMapLRN: nn.Module
local CrossMap = define('SpatialCrossMapLRN', {
  doc = 'Local response normalisation across channels: `x / (k + alpha / size * s) ^ beta`, where '
    .. '`s` is the sum of `x ^ 2` over `size` neighbouring channels.',
  takes = 'size: count, [alpha: number = 1e-4], [beta: number = 0.75], [k: number = 1]',
  clears = { 'scale', 'paddedRatio', 'accumRatio' },
})

---@param self nn.SpatialCrossMapLRN
---@param input any
---@return nn.Windows
local function neighbours(self, input)
  local dim = expect.rank(self, input, 3, 4) - 2
  local planes = input:size(dim)
  return Windows.from(self, dim):add(planes, planes, self.size, 1, math.floor((self.size - 1) / 2))
end

function CrossMap:updateOutput(input)
  local output, scale = buffers.result(self, 'output', input), buffers.like(self, 'scale', input)
  local squares = buffers.scratch(self, input).terms:pow(input, 2)
  neighbours(self, input):resample(scale, squares, 'sum')
  return inPlace.hold(
    output:pow(scale:mul(self.alpha / self.size):add(self.k), -self.beta):cmul(input)
  )
end

function CrossMap:updateGradInput(input, gradOutput)
  local result, scratch = buffers.result(self, 'gradInput', input), buffers.scratch(self, input)
  local gradient, scale =
    expect.like(self, gradOutput, input), expect.like(self, self.scale, input, 'scale')
  local ratios =
    scratch.terms:cmul(gradient, expect.like(self, self.output, input, 'output')):cdiv(scale)
  local sums = neighbours(self, input):resample(scratch.sums, ratios, 'sum', true)
  result:cmul(gradient, scratch.terms:pow(scale, -self.beta))
  return result:addcmul(-2 * self.alpha * self.beta / self.size, input, sums)
end

---@param self nn.Module
---@param flatDivisor number What a vector's elements are also divided by.
local function prepareKernel(self, flatDivisor)
  self.kernel = self.kernel or torch.ones(9, 9)
  local kernel = self.kernel
  local rank = expect.rank(self, kernel, 1, 2, 'kernel')
  expect.that(kernel:nElement() % 2 == 1, self, 'kernel', kernel, 'odd sizes')
  kernel:div(kernel:sum() * (rank == 1 and flatDivisor or self.nInputPlane))
end

---Appends what correlates every plane with the kernel, sums the planes, and repeats the sum.
---@param net nn.Module
---@param planes integer
---@param kernel torch.Tensor
---@return nn.Module net
local function addEstimator(net, planes, kernel)
  local height, width = kernel:size(1), kernel:size(kernel:dim())
  local across, down = (width - 1) / 2, (height - 1) / 2
  net:add(nn.SpatialZeroPadding(across, across, down, down))
  local filters = { nn.SpatialConvolutionMap, nn.SpatialConvolution }
  if kernel:dim() == 2 then
    filters = { filters[2](planes, 1, width, height) }
  else
    filters[1] = filters[1](nn.tables.oneToOne(planes), width, 1)
    filters[2] = filters[2](planes, 1, 1, height)
  end
  for _, filter in ipairs(filters) do
    filter.weight
      :view(planes, -1)
      :copy(kernel:contiguous():view(1, -1):expand(planes, kernel:nElement()))
    filter.bias:zero()
    net:add(filter)
  end
  return net:add(nn.Replicate(planes, 1, 3))
end

---The estimate that an input of ones would give: less than the whole near the borders.
---@param self nn.Module
---@param input torch.Tensor
---@return torch.Tensor
local function coverage(self, input)
  local coef = buffers.result(self, 'coef', input)
  expect.size(self, input, expect.rank(self, input, 3, 4) - 2, self.nInputPlane)
  if not coef:isSameSizeAs(input) or not coef:isContiguous() then
    local ones = buffers.scratch(self, input).ones:resizeAs(input):fill(1)
    coef:set():resizeAs(input):copy(self.meanestimator:updateOutput(ones))
  end
  return coef
end

---Clears the modules that are kept in these fields too.
---@param class torch.Class
---@param ... string
local function clearsModules(class, ...)
  local keys, clear = { ... }, class.clearState
  function class:clearState()
    for _, key in ipairs(keys) do
      self[key]:clearState()
    end
    return clear(self)
  end
end

---@class nn.SpatialSubtractiveNormalization: nn.Module
local Subtractive = define('SpatialSubtractiveNormalization', {
  doc = 'Subtracts from each pixel the weighted mean of its neighbourhood, over all channels. The '
    .. 'weights are `kernel`, which has odd sizes and is 9x9 ones by default. A vector as the '
    .. 'kernel is applied along both axes.',
  takes = '[nInputPlane: count = 1], [kernel: AnyTensor]',
  clears = { 'coef' },
  init = function(self, planes)
    prepareKernel(self, planes)
    self.meanestimator = addEstimator(nn.Sequential(), planes, self.kernel)
    self.subtractor, self.divider, self.coef = nn.CSubTable(), nn.CDivTable(), torch.Tensor()
  end,
})
clearsModules(Subtractive, 'meanestimator', 'subtractor', 'divider')

function Subtractive:updateOutput(input)
  local coef = coverage(self, input)
  local means = self.divider:updateOutput({ self.meanestimator:updateOutput(input), coef })
  self.output = self.subtractor:updateOutput({ input, means })
  return self.output
end

function Subtractive:updateGradInput(input, gradOutput)
  local result = buffers.result(self, 'gradInput', input)
  local gradient, estimator = expect.like(self, gradOutput, input), self.meanestimator
  local shares =
    buffers.scratch(self, input).shares:cdiv(gradient, expect.like(self, self.coef, input, 'coef'))
  return result:csub(gradient, estimator:updateGradInput(input, shares))
end

local LOCAL_DIVISOR =
  '[nInputPlane: count = 1], [kernel: AnyTensor], [threshold: number = 1e-4], [thresval: number = threshold]'

---@class nn.SpatialDivisiveNormalization: nn.Module
local Divisive = define('SpatialDivisiveNormalization', {
  doc = 'Divides each pixel by the weighted root mean square of its neighbourhood, over all '
    .. 'channels. Where that is not above `threshold`, it divides by `thresval`. The weights are '
    .. '`kernel`, which is 9x9 ones by default.',
  takes = LOCAL_DIVISOR,
  clears = { 'coef' },
  init = function(self, planes)
    prepareKernel(self, math.sqrt(planes))
    self.meanestimator = addEstimator(nn.Sequential(), planes, self.kernel)
    self.stdestimator =
      addEstimator(nn.Sequential():add(nn.Square()), planes, self.kernel):add(nn.Sqrt())
    self.divider, self.normalizer, self.coef = nn.CDivTable(), nn.CDivTable(), torch.Tensor()
    self.thresholder = nn.Threshold(self.threshold, self.thresval)
  end,
})
clearsModules(Divisive, 'meanestimator', 'stdestimator', 'divider', 'normalizer', 'thresholder')

function Divisive:updateOutput(input)
  local coef = coverage(self, input)
  local deviations = self.divider:updateOutput({ self.stdestimator:updateOutput(input), coef })
  self.output = self.normalizer:updateOutput({ input, self.thresholder:updateOutput(deviations) })
  return self.output
end

function Divisive:updateGradInput(input, gradOutput)
  local result = buffers.result(self, 'gradInput', input)
  local parts = self.normalizer:updateGradInput({ input, self.thresholder.output }, gradOutput)
  local shares = self.thresholder:updateGradInput(self.divider.output, parts[2]):cdiv(self.coef)
  return result:add(parts[1], self.stdestimator:updateGradInput(input, shares))
end

---@class nn.SpatialContrastiveNormalization: nn.Module
local Contrastive = define('SpatialContrastiveNormalization', {
  doc = 'Local contrast normalisation: `nn.SpatialSubtractiveNormalization` followed by '
    .. '`nn.SpatialDivisiveNormalization`.',
  takes = LOCAL_DIVISOR,
  init = function(self, planes, kernel, threshold, thresval)
    self.kernel = kernel or torch.ones(9, 9)
    self.normalizer = nn.Sequential():add(nn.SpatialSubtractiveNormalization(planes, self.kernel))
    self.normalizer:add(nn.SpatialDivisiveNormalization(planes, self.kernel, threshold, thresval))
  end,
})
clearsModules(Contrastive, 'normalizer')

function Contrastive:updateOutput(input)
  self.output = self.normalizer:updateOutput(input)
  return self.output
end

function Contrastive:updateGradInput(input, gradOutput)
  self.gradInput = self.normalizer:updateGradInput(input, gradOutput)
  return self.gradInput
end
