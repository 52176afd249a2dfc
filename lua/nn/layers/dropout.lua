---Layers that add noise in training.
local buffers = require('nn.support.buffers')
local declare = require('torch.binding.declare')
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local kernels = require('nn.support.kernels')
local shapes = require('nn.support.shapes')
local torch = require('torch')

declare.topic('Noise and normalisation')

---@param self nn.Module
---@param p number
local function setp(self, p)
  self.p =
    expect.that(type(p) == 'number' and p >= 0 and p < 1, self, 'p', p, 'at least 0 and below 1')
end

---@param name string
---@param description nn.Description
---@param planeRank? integer The dimensions that are dropped together.
local function defineDropout(name, description, planeRank)
  description.clears = { 'noise' }
  local class = define(name, description)
  class.setp = setp

  local function isNoisy(self)
    return (self.train or self.stochastic_inference) and (self.p > 0 or planeRank)
  end

  local function noiseSizes(self, input)
    local sizes = shapes.sizesOf(expect.tensor(self, input))
    local rank = planeRank and expect.rank(self, input, planeRank + 1, planeRank + 2) or 0
    for dim = rank - (planeRank or 0) + 1, rank do
      sizes[dim] = 1
    end
    return sizes
  end

  local function apply(self, key, source)
    local result = buffers.result(self, key, source)
    if self.inplace then
      result:set(source)
    end
    if not isNoisy(self) then
      return self.v2 and kernels.assign(self, result, source) or result:mul(source, 1 - self.p)
    end
    expect.rank(self, self.noise, source:dim(), nil, 'noise')
    for dim, size in ipairs(noiseSizes(self, source)) do
      expect.size(self, self.noise, dim, size, 'noise')
    end
    return result:cmul(source, self.noise)
  end

  function class:updateOutput(input)
    if isNoisy(self) then
      local noise = buffers.result(self, 'noise', input):resize(unpack(noiseSizes(self, input)))
      noise:bernoulli(1 - self.p)
      if self.v2 then
        noise:div(1 - self.p)
      end
    end
    return apply(self, 'output', input)
  end

  function class:updateGradInput(input, gradOutput)
    return apply(self, 'gradInput', expect.like(self, gradOutput, expect.tensor(self, input)))
  end

  function class:__tostring__()
    return ('%s(%f)'):format(torch.type(self), self.p)
  end
end

---@param self nn.Module
---@param p number
local function start(self, p)
  setp(self, p)
  self.train, self.noise = true, torch.Tensor()
end

defineDropout('Dropout', {
  doc = 'Zeroes each element with probability `p` in training, and divides the others by `1 - p`. With '
    .. '`v1` it multiplies by `1 - p` when evaluating instead. Has `setp`.',
  takes = 'p: number = 0.5, ~v1: flag = false, inplace: flag = false, stochastic_inference: flag = false',
  init = function(self, p, v1)
    start(self, p)
    self.v2 = not v1
  end,
})

for planeRank, name in pairs({ [2] = 'SpatialDropout', [3] = 'VolumetricDropout' }) do
  defineDropout(name, {
    doc = 'Zeroes whole planes in training, and multiplies by `1 - p` when evaluating.',
    takes = 'p: number = 0.5, stochastic_inference: flag = false',
    init = start,
  }, planeRank)
end

---@class nn.WhiteNoise: nn.Module
local WhiteNoise = define('WhiteNoise', {
  doc = 'Adds normal noise in training, and its mean when evaluating.',
  takes = 'mean: number = 0, std: number = 0.1',
  clears = { 'noise' },
  init = function(self)
    self.noise = torch.Tensor()
  end,
})

function WhiteNoise:updateOutput(input)
  local output = buffers.result(self, 'output', input)
  if self.train == false or self.std == 0 then
    return output:add(input, self.mean)
  end
  return output:add(
    input,
    buffers.like(self, 'noise', input):resizeAs(input):normal(self.mean, self.std)
  )
end

function WhiteNoise:updateGradInput(input, gradOutput)
  local result = buffers.result(self, 'gradInput', input)
  return kernels.assign(self, result, expect.like(self, gradOutput, input))
end

function WhiteNoise:__tostring__()
  return ('%s mean: %f, std: %f'):format(torch.type(self), self.mean, self.std)
end
