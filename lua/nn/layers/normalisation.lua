---Normalisation over a batch, and over each sample.
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local directions = require('nn.support.directions')
local expect = require('nn.support.expect')
local formulas = require('nn.support.formulas')
local kernels = require('nn.support.kernels')
local nn = require('nn.public')
local parameters = require('nn.support.parameters')
local shapes = require('nn.support.shapes')
local torch = require('torch')

---@param parent string
---@param layout string
---@return nn.Description
local function batchNormalisation(parent, layout)
  return {
    parent = parent,
    doc = ('Batch normalisation of an input of `%s`. '):format(layout)
      .. 'In training it normalises each channel by its mean and variance in the batch, and '
      .. 'updates `running_mean` and `running_var` by the fraction `momentum`. It uses those '
      .. 'instead after `evaluate()`, or when a channel has only one value. If `affine` is true, '
      .. 'it then applies a learned weight and bias.',
    takes = 'local nOutput: count, [eps: number = 1e-5], [momentum: number = 0.1], [affine: flag = true]',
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
local BatchNormalization =
  define('BatchNormalization', batchNormalisation('Module', 'batch x channels'))
BatchNormalization.nDim = 2

for name, rank in pairs({ SpatialBatchNormalization = 4, VolumetricBatchNormalization = 5 }) do
  local layout = ('batch x channels x %sheight x width'):format(rank == 5 and 'time x ' or '')
  local class = define(name, batchNormalisation('BatchNormalization', layout))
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
  local trains = self.train and not self.frozen
  local rank =
    expect.rank(self, input, trains and self.nDim or self.nDim - 1, not trains and self.nDim or nil)
  local batch = rank == self.nDim and input or input:unsqueeze(1)
  local planes = expect.tensor(self, self.running_mean, 'running_mean'):nElement()
  expect.size(self, input, rank - self.nDim + 2, planes)
  return batch, not not trains and batch:nElement() > planes
end

function BatchNormalization:updateOutput(input)
  local output, batch, measures = buffers.result(self, 'output', input), batchOf(self, input)
  local weight, bias = self.weight or nil, self.bias or nil
  if not measures then
    return kernels.normalise(
      self,
      output,
      self.running_mean,
      self.running_var,
      batch,
      weight,
      bias,
      self.eps
    )
  end
  local mean, variance =
    buffers.like(self, 'save_mean', input), buffers.like(self, 'save_std', input)
  kernels.normaliseBatch(self, output, mean, variance, batch, weight, bias, self.eps)
  local count, momentum = batch:nElement() / mean:nElement(), self.momentum
  self.running_mean:mul(1 - momentum):add(momentum, mean)
  self.running_var:mul(1 - momentum):add(momentum * count / (count - 1), variance)
  formulas.inverse_deviation(self, variance, variance, nil, nil, self.eps)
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
    factor = formulas.inverse_deviation(self, scratch.factor, variance, nil, nil, self.eps)
  end
  local result = wantsInput and buffers.result(self, 'gradInput', input) or nil
  gradOutput = expect.like(self, gradOutput, batch)
  local sums, weight = scratch.sums, self.weight or nil
  if result then
    kernels.normaliseGradient(self, result, sums, batch, gradOutput, weight, mean, factor, measures)
  else
    kernels.normaliseSums(self, sums, batch, gradOutput, weight, mean, factor, measures)
  end
  scale = not self.frozen and scale or nil
  if scale and weight then
    buffers.gradient(self, 'gradWeight', weight):add(scale, sums[1])
  end
  if scale and self.bias then
    buffers.gradient(self, 'gradBias', self.bias):add(scale, sums[2])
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
  doc = 'Scales a vector, or each row of a batch, to length 1: it divides by `(sum(|x| ^ p) + '
    .. 'eps) ^ (1 / p)`. `p` may be `math.huge`, for the largest magnitude.',
  takes = 'p: number, [eps: number = 1e-10]',
  init = function(self, p)
    expect.that(p > 0, self, 'p', p, 'a positive number')
  end,
})

function Normalize:updateOutput(input)
  local output = buffers.result(self, 'output', input)
  local found = directions.of(self, 'input', shapes.rows(self, input), self.p, self.eps)
  return output:resizeAs(input):copy(found.units)
end

function Normalize:updateGradInput(input, gradOutput)
  local result, scratch, p =
    buffers.result(self, 'gradInput', input), buffers.scratch(self, input), self.p
  local found = directions.of(self, 'input', shapes.rows(self, input), p, self.eps)
  local units = found.units
  local gradient = expect.like(self, gradOutput, units)
  -- The norm's own gradient.
  local slopes = scratch.slopes:abs(units)
  if p == math.huge then
    local _, places = torch.max(scratch.along, buffers.scratch(self, 'Long').places, slopes, 2)
    slopes:zero():scatter(2, places, torch.gather(scratch.along, units, 2, places))
  else
    slopes:add(
      directions.divide(found, scratch.along:resizeAs(found.norms):fill(p < 2 and self.eps or 0))
    )
    formulas.times_power(self, slopes, units, slopes, nil, p - 2)
  end
  local along = torch.sum(scratch.along, scratch.terms:cmul(units, gradient), 2)
  return shapes.unbatch(
    directions.divide(found, result:addcmul(gradient, -1, slopes, along)),
    input
  )
end

function Normalize:__tostring__()
  local format = self.p == math.huge and '%s(inf)' or self.p % 1 == 0 and '%s(%d)' or '%s(%f)'
  return format:format(torch.type(self), self.p)
end

define('LayerNormalization', {
  parent = 'Sequential',
  doc = 'Normalises each sample of `nOutput` elements to a mean of 0 and a variance of 1. If '
    .. '`affine` is true, it then applies a learned gain and a learned bias, which starts at '
    .. '`bias`.',
  takes = 'local nOutput: count, [local bias: number = 0], [local eps: number = 1e-10], [local affine: flag = true]',
  init = function(self, nOutput, bias, eps, affine)
    local mean = nn.Sequential():add(nn.Mean(1, 1)):add(nn.Replicate(nOutput, 2))
    self:add(nn.ConcatTable():add(nn.Identity()):add(mean)):add(nn.CSubTable())
    self:add(nn.Normalize(2, eps)):add(nn.MulConstant(math.sqrt(nOutput)))
    if affine then
      local shift, gain = nn.Add(nOutput), nn.CMul(nOutput)
      shift.bias:fill(bias)
      gain.weight:fill(1)
      self:add(gain):add(shift)
    end
  end,
  restore = function(self)
    -- Older files repeat the means along the batch, which mixes its rows.
    local replicate = self:findModules('nn.Replicate')[1]
    if replicate then
      replicate.dim, replicate.ndim = 2, nil
    end
  end,
})
