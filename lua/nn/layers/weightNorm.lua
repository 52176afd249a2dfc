---Weights that are trained as directions `v` and lengths `g`.
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local nn = require('nn.public')
local parameters = require('nn.support.parameters')
local shapes = require('nn.support.shapes')
local torch = require('torch')

local Module = torch.getmetatable('nn.Module')

---@class nn.Reparameterised
---@field norms fun(self: any, result: torch.Tensor): torch.Tensor A column: the divisor of each row of `v`.
---@field rows fun(self: any, weight: torch.Tensor): torch.Tensor A view in the row-major order of `v`.
---@field accumulate fun(self: any, input: nn.Value, gradOutput: nn.Value, scale: number) Into `gradWeight`.

---@param class torch.Class
---@param how nn.Reparameterised
---@return fun(self: any) refresh Works out the weight.
local function reparameterise(class, how)
  ---Computes `weight` from the directions `v` and the lengths `g`.
  local function refresh(self)
    local scratch = buffers.scratch(self, self.v)
    local gains = how.norms(self, scratch.norms):cinv():cmul(self.g)
    how.rows(self, self.weight):copy(scratch.rows:cmul(self.v, gains))
  end

  function class:accGradParameters(input, gradOutput, scale)
    local gradWeight, scratch =
      buffers.gradient(self, 'gradWeight', self.weight), buffers.scratch(self, self.v)
    gradWeight:zero()
    how.accumulate(self, input, gradOutput, scale or 1)
    local norms = how.norms(self, scratch.norms)
    local rows = scratch.rows:resizeAs(self.v):copy(how.rows(self, gradWeight))
    local along = torch.sum(scratch.along, scratch.terms:cmul(rows, self.v), 2):cdiv(norms)
    buffers.gradient(self, 'gradG', self.g):add(along)
    rows:addcmul(-1, self.v, along:cdiv(norms)):cmul(norms:cinv():cmul(self.g))
    buffers.gradient(self, 'gradV', self.v):add(rows)
  end

  function class:parameters()
    return { self.v, self.g, self.bias }, { self.gradV, self.gradG, self.bias and self.gradBias }
  end

  function class:accUpdateGradParameters(input, gradOutput, rate)
    local totals = { gradV = self.v, gradG = self.g, gradBias = self.bias or false }
    local scratch = buffers.scratch(self, self.v)
    -- Both steps are worked out from the parameters as they were.
    totals.gradV, totals.gradG =
      scratch.stepV:resizeAs(self.v):zero(), scratch.stepG:resizeAs(self.g):zero()
    parameters.swapped(self, totals, self.accGradParameters, self, input, gradOutput, -rate)
    self.v:add(totals.gradV)
    self.g:add(totals.gradG)
  end

  local parent = getmetatable(class)

  function class:updateOutput(input)
    if self.train ~= false then
      refresh(self)
    end
    return parent.updateOutput(self, input)
  end

  function class:evaluate()
    if self.train ~= false then
      refresh(self)
    end
    parent.evaluate(self)
  end

  class.sharedAccUpdateGradParameters = class.accUpdateGradParameters
  class.zeroGradParameters, class.updateParameters =
    Module.zeroGradParameters, Module.updateParameters
  return refresh
end

---@class nn.LinearWeightNorm: nn.Module
local LinearWeightNorm, Linear = define('LinearWeightNorm', {
  parent = 'Linear',
  doc = 'A fully connected layer with weight normalisation: each row of the weight is `g * v / '
    .. '|v|`, and `g` and `v` are trained. `nn.LinearWeightNorm.fromLinear(linear)` and '
    .. '`toLinear()` convert from and to `nn.Linear`. `initFromWeight(weight)` sets `g` and `v`, '
    .. 'and `updateWeightMatrix()` recomputes the weight.',
  takes = 'inputSize: count, outputSize: count, [local bias: flag = true], [eps: number = 1e-16]',
  init = function(self, inputSize, outputSize, bias)
    parameters.create(self, 'v', outputSize, inputSize)
    parameters.create(self, 'g', outputSize, 1)
    nn.Linear.__init(self, inputSize, outputSize, bias)
  end,
})

---@param self nn.LinearWeightNorm
---@param result torch.Tensor
---@return torch.Tensor
local function boundedNorms(self, result)
  return torch.norm(result, self.v, 2, 2):cmax(self.eps)
end

LinearWeightNorm.updateWeightMatrix = reparameterise(LinearWeightNorm, {
  norms = boundedNorms,
  rows = function(_, weight)
    return weight
  end,
  accumulate = Linear.accGradParameters,
})

---Sets `v` and `g` so that they give this weight.
---@param weight? torch.Tensor
---@return nn.LinearWeightNorm
function LinearWeightNorm:initFromWeight(weight)
  self.v:copy(expect.like(self, weight or self.weight, self.v, 'weight'))
  boundedNorms(self, self.g)
  return self
end

function LinearWeightNorm:reset(deviation)
  return Linear.reset(self, deviation):initFromWeight()
end

---Makes a layer that computes the same as an `nn.Linear`.
---@param linear nn.Module
---@return nn.LinearWeightNorm
function LinearWeightNorm.fromLinear(linear)
  local module =
    nn.LinearWeightNorm(linear.weight:size(2), linear.weight:size(1), linear.bias ~= nil)
  module:type(torch.type(linear.weight)).weight:copy(linear.weight)
  if linear.bias then
    module.bias:copy(linear.bias)
  end
  return module:initFromWeight()
end

---Makes an `nn.Linear` that computes the same as this layer.
---@return nn.Module
function LinearWeightNorm:toLinear()
  self:updateWeightMatrix()
  local linear = nn.Linear(self.v:size(2), self.v:size(1), self.bias ~= nil)
    :type(torch.type(self.v))
  linear.weight:copy(self.weight)
  if self.bias then
    linear.bias:copy(self.bias)
  end
  return linear
end

---@param self nn.WeightNorm
---@param weight torch.Tensor
---@return torch.Tensor
local function outputsFirst(self, weight)
  return weight:transpose(1, self.outputDim)
end

local refresh

---@class nn.WeightNorm: nn.Module
local WeightNorm, Decorator = define('WeightNorm', {
  parent = 'Decorator',
  doc = 'Adds weight normalisation to a module. Its weight becomes `g * v / |v|`, with one norm '
    .. 'for each slice along `outputDim`, and `g` and `v` are trained. `resetInit()` draws them '
    .. 'again.',
  takes = 'local module: module, [outputDim: count = 1]',
  init = function(self, module, outputDim)
    local weight = expect.tensor(self, module.weight, "the module's weight")
    local outputs = weight:size(expect.dimension(self, weight, outputDim))
    self.modules[1], self.weight, self.bias = module, weight, module.bias
    self.gradWeight, self.gradBias = module.gradWeight, module.gradBias
    self.otherDims, self.weightSize = weight:nElement() / outputs, weight:size()
    self.viewIn, self.viewOut =
      torch.LongStorage({ outputs, self.otherDims }), outputsFirst(self, weight):size()
    self.v, self.gradV = weight.new(self.viewIn), weight.new(self.viewIn):zero()
    self.g, self.gradG = weight.new(outputs, 1), weight.new(outputs, 1):zero()
    self:resetInit()
  end,
  restore = function(self)
    local child = self.modules[1]
    if not self.weight then
      self.weight = self.v.new(self.weightSize)
      self.gradWeight = self.v.new(self.weightSize):zero()
      child.weight, child.gradWeight = self.weight, self.gradWeight
      refresh(self)
    end
  end,
})

refresh = reparameterise(WeightNorm, {
  norms = function(self, result)
    return torch.norm(result, self.v, 2, 2):pow(2):add(1e-4):sqrt()
  end,
  rows = outputsFirst,
  accumulate = function(self, input, gradOutput, scale)
    local child = self.modules[1]
    local totals = { gradWeight = self.gradWeight, gradBias = self.gradBias or false }
    parameters.swapped(child, totals, child.accGradParameters, child, input, gradOutput, scale)
  end,
})

---Draws new weights by He's rule, and sets the bias to zero.
function WeightNorm:resetInit()
  self.v:normal(0, math.sqrt(2 / shapes.sizesOf(self.v)[2]))
  self.g:copy(self.v:norm(2, 2))
  if self.bias then
    self.bias:zero()
  end
end

function WeightNorm:share(other, ...)
  Decorator.share(Module.share(self, other, ...), other, ...)
  refresh(self)
  return self
end

---The weight follows from `v` and `g`, and is left out.
---@param file torch.File
function WeightNorm:write(file)
  local without = { weight = false, gradWeight = false }
  parameters.swapped(
    self,
    without,
    parameters.swapped,
    self.modules[1],
    without,
    Decorator.write,
    self,
    file
  )
end
