---Layers that add noise in training.
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local extend = require('torch.extend')
local inPlace = require('nn.support.inPlace')
local shapes = require('nn.support.shapes')
local torch = require('torch')

extend.topic('Noise and normalisation')

---Sets the probability of dropping an element.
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
    return (self.train and not self.frozen or self.stochastic_inference)
      and (self.p > 0 or planeRank)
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
    local noisy = isNoisy(self)
    if self.v2 and not noisy then
      local result = buffers.result(self, key, source)
      return self.inplace and result:set(source)
        or buffers.assign((inPlace.result(self, key, source)), source)
    elseif noisy then
      expect.rank(self, self.noise, source:dim(), nil, 'noise')
      for dim, size in ipairs(noiseSizes(self, source)) do
        expect.size(self, self.noise, dim, size, 'noise')
      end
    end
    -- No sign changes except where the gradient becomes zero, so a rectifier before it is unharmed.
    local keepsSigns = key == 'output' and inPlace.SIGNS or nil
    local result, overwrites = inPlace.result(self, key, source, keepsSigns)
    if noisy then
      result:cmul(source, self.noise)
    else
      result:mul(source, 1 - self.p)
    end
    return overwrites and keepsSigns and inPlace.hold(result, keepsSigns) or result
  end

  function class:updateOutput(input)
    if isNoisy(self) then
      local noise = buffers.result(self, 'noise', input):resize(unpack(noiseSizes(self, input)))
      noise:bernoulli(1 - self.p)
      if self.v2 then
        noise:div(1 - self.p)
      end
    end
    return apply(self, 'output', expect.tensor(self, input))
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
  doc = 'In training, sets each element to zero with probability `p`, and divides the others by '
    .. '`1 - p`. After `evaluate()` it passes its input on unchanged, unless '
    .. '`stochastic_inference` is true. With `v1` it does not divide in training, and multiplies '
    .. 'by `1 - p` when evaluating. `setp(p)` changes the probability.',
  takes = '[p: number = 0.5], [local v1: flag = false], [inplace: flag = false], [stochastic_inference: flag = false]',
  init = function(self, p, v1)
    start(self, p)
    self.v2 = not v1
  end,
})

for planeRank, name in pairs({ [2] = 'SpatialDropout', [3] = 'VolumetricDropout' }) do
  defineDropout(name, {
    doc = 'In training, sets each whole channel of a sample to zero with probability `p`. After '
      .. '`evaluate()` it multiplies by `1 - p` instead.',
    takes = '[p: number = 0.5], [stochastic_inference: flag = false]',
    init = start,
  }, planeRank)
end

---@class nn.WhiteNoise: nn.Module
local WhiteNoise = define('WhiteNoise', {
  doc = 'In training, adds normally distributed noise to each element. After `evaluate()` it adds '
    .. 'only the mean.',
  takes = '[mean: number = 0], [std: number = 0.1]',
  clears = { 'noise' },
  init = function(self)
    self.noise = torch.Tensor()
  end,
})

function WhiteNoise:updateOutput(input)
  local output = buffers.result(self, 'output', input)
  if self.train == false or self.frozen or self.std == 0 then
    return output:add(input, self.mean)
  end
  return output:add(
    input,
    buffers.like(self, 'noise', input):resizeAs(input):normal(self.mean, self.std)
  )
end

function WhiteNoise:updateGradInput(input, gradOutput)
  local result = buffers.result(self, 'gradInput', input)
  return buffers.assign(result, expect.like(self, gradOutput, input))
end

function WhiteNoise:__tostring__()
  return ('%s mean: %f, std: %f'):format(torch.type(self), self.mean, self.std)
end
