---Normalisation over a batch, and over each sample.
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local kernels = require('nn.support.kernels')
local nn = require('nn.public')
local parameters = require('nn.support.parameters')
local shapes = require('nn.support.shapes')
local torch = require('torch')

---@param parent string
---@param doc string
---@return nn.Description
local function batchNormalisation(parent, doc)
  return {
    parent = parent,
    doc = doc,
    takes = '~nOutput: count, eps: number = 1e-5, momentum: number = 0.1, affine: flag = true',
    version = 2,
    clears = { 'save_mean', 'save_std', 'buffer', 'buffer2', 'centered', 'std', 'normalized' },
    init = function(self, nOutput)
      self.train, self.running_mean, self.running_var =
        true, torch.zeros(nOutput), torch.ones(nOutput)
      if self.affine then
        parameters.create(self, 'weight', nOutput)
        parameters.create(self, 'bias', nOutput)
      end
      self:reset()
    end,
    restore = function(self)
      if self.running_std then
        self.running_var = self.running_var or self.running_std:pow(-2):add(-self.eps)
        self.running_std = nil
      end
    end,
  }
end

---@class nn.BatchNormalization: nn.Module
local BatchNormalization = define(
  'BatchNormalization',
  batchNormalisation(
    'Module',
    "Normalises each column by the batch's mean and variance, then applies a weight and bias if "
      .. '`affine`. Evaluating, and for a batch of one, it uses `running_mean` and `running_var`.'
  )
)
BatchNormalization.nDim = 2

for name, rank in pairs({ SpatialBatchNormalization = 4, VolumetricBatchNormalization = 5 }) do
  local doc = ('BatchNormalization of each plane of a %dD batch.'):format(rank)
  local class = define(name, batchNormalisation('BatchNormalization', doc))
  class.nDim, class.__version = rank, rank == 4 and 2 or 1
end

function BatchNormalization:reset()
  if self.weight then
    self.weight:uniform()
  end
  if self.bias then
    self.bias:zero()
  end
  self.running_mean:zero()
  self.running_var:fill(1)
end

---@param self nn.BatchNormalization
---@param input any
---@return torch.Tensor batch, boolean measures Whether the batch's own statistics are used.
local function batchOf(self, input)
  local rank = expect.rank(
    self,
    input,
    self.train and self.nDim or self.nDim - 1,
    not self.train and self.nDim or nil
  )
  local batch = rank == self.nDim and input or input:unsqueeze(1)
  local planes = expect.tensor(self, self.running_mean, 'running_mean'):nElement()
  expect.size(self, input, rank - self.nDim + 2, planes)
  return batch, not not self.train and batch:size(1) > 1
end

function BatchNormalization:updateOutput(input)
  local output, batch, measures = buffers.result(self, 'output', input), batchOf(self, input)
  if not measures then
    kernels.normalise(self, output, self.running_mean, self.running_var, batch, false)
    return output
  end
  local mean, variance =
    buffers.like(self, 'save_mean', input), buffers.like(self, 'save_std', input)
  kernels.normalise(self, output, mean, variance, batch, true)
  local count, momentum = batch:nElement() / mean:nElement(), self.momentum
  self.running_mean:mul(1 - momentum):add(momentum, mean)
  self.running_var:mul(1 - momentum):add(momentum * count / (count - 1), variance)
  kernels.map(self, 'inverse_deviation', variance, variance, nil, nil, self.eps)
  return output
end

---One pass gives the gradients of the input and of the parameters.
---@param self nn.BatchNormalization
---@param input any
---@param gradOutput any
---@param wantsInput any
---@param scale? number Nil leaves the parameters' gradients alone.
---@return torch.Tensor?
local function backward(self, input, gradOutput, wantsInput, scale)
  local batch, measures = batchOf(self, input)
  local scratch, mean, factor = buffers.scratch(self, input), self.save_mean, self.save_std
  if not measures then
    local variance = expect.tensor(self, self.running_var, 'running_var')
    mean = self.running_mean
    factor = kernels.map(self, 'inverse_deviation', scratch.factor, variance, nil, nil, self.eps)
  end
  local result = wantsInput and buffers.result(self, 'gradInput', input) or nil
  gradOutput = expect.like(self, gradOutput, batch)
  kernels.normaliseGradient(self, result, scratch.sums, batch, gradOutput, mean, factor, measures)
  if scale and self.weight then
    buffers
      .gradient(self, 'gradWeight', self.weight)
      :add(scale, kernels.narrow(self, scratch.row, scratch.sums, 1, 1, 1))
  end
  if scale and self.bias then
    buffers
      .gradient(self, 'gradBias', self.bias)
      :add(scale, kernels.narrow(self, scratch.row, scratch.sums, 1, 2, 1))
  end
  if result and not rawequal(batch, input) then
    torch.squeeze(result, result, 1)
  end
  return result
end

function BatchNormalization:backward(input, gradOutput, scale)
  return backward(self, input, gradOutput, self.gradInput, scale or 1)
end

function BatchNormalization:updateGradInput(input, gradOutput)
  return backward(self, input, gradOutput, self.gradInput)
end

function BatchNormalization:accGradParameters(input, gradOutput, scale)
  backward(self, input, gradOutput, false, scale or 1)
end

function BatchNormalization:__tostring__()
  return ('%s (%dD) (%d)'):format(torch.type(self), self.nDim, self.running_mean:nElement())
end

---@class nn.Normalize: nn.Module
local Normalize = define('Normalize', {
  doc = 'Divides a vector, or each row, by its p-norm. `p` may be `math.huge`.',
  takes = 'p: number, eps: number = 1e-10',
  init = function(self, p)
    expect.that(p > 0, self, 'p', p, 'a positive number')
  end,
})

---@param self nn.Normalize
---@param input any
---@return torch.Tensor rows, torch.Tensor norms, table scratch
local function measure(self, input)
  local rows = shapes.rows(self, input)
  local scratch = buffers.scratch(self, rows)
  local sizes = scratch.sizes:abs(rows)
  if self.p == math.huge then
    local largest = torch.max(scratch.norms, buffers.scratch(self, 'Long').places, sizes, 2)
    return rows, largest:add(self.eps), scratch
  end
  return rows, torch.sum(scratch.norms, sizes:pow(self.p), 2):add(self.eps):pow(1 / self.p), scratch
end

function Normalize:updateOutput(input)
  local output, rows, norms = buffers.result(self, 'output', input), measure(self, input)
  return shapes.unbatch(output:cdiv(rows, norms), input)
end

function Normalize:updateGradInput(input, gradOutput)
  local result, rows, norms, scratch =
    buffers.result(self, 'gradInput', input), measure(self, input)
  local gradient, p = expect.like(self, gradOutput, rows), self.p
  -- The norm's own gradient.
  local slopes = scratch.sizes
  if p == math.huge then
    local places = buffers.scratch(self, 'Long').places
    slopes:zero():scatter(2, places, torch.gather(scratch.along, rows, 2, places):cdiv(norms))
  else
    slopes
      :abs(rows)
      :add(p < 2 and self.eps or 0)
      :pow(p - 2)
      :cmul(rows)
      :cdiv(scratch.along:pow(norms, p - 1))
  end
  local along = torch.sum(scratch.along, scratch.terms:cmul(rows, gradient), 2):cdiv(norms)
  return shapes.unbatch(result:addcmul(gradient, -1, slopes, along):cdiv(norms), input)
end

function Normalize:__tostring__()
  local format = self.p == math.huge and '%s(inf)' or self.p % 1 == 0 and '%s(%d)' or '%s(%f)'
  return format:format(torch.type(self), self.p)
end

define('LayerNormalization', {
  parent = 'Sequential',
  doc = 'Gives each sample a mean of 0 and a variance of 1, then applies a gain and bias if `affine`.',
  takes = '~nOutput: count, ~bias: number = 0, ~eps: number = 1e-10, ~affine: flag = true',
  init = function(self, nOutput, bias, eps, affine)
    local mean = nn.Sequential():add(nn.Mean(1, 1)):add(nn.Replicate(nOutput, 1, 1))
    self:add(nn.ConcatTable():add(nn.Identity()):add(mean)):add(nn.CSubTable())
    self:add(nn.Normalize(2, eps)):add(nn.MulConstant(math.sqrt(nOutput)))
    if affine then
      local shift, gain = nn.Add(nOutput), nn.CMul(nOutput)
      shift.bias:fill(bias)
      gain.weight:fill(1)
      self:add(gain):add(shift)
    end
  end,
})
