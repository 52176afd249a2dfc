---Rectifiers whose slopes below zero are learned or drawn.
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local formulas = require('nn.support.formulas')
local inPlace = require('nn.support.inPlace')
local kernels = require('nn.support.kernels')
local parameters = require('nn.support.parameters')
local shapes = require('nn.support.shapes')
local torch = require('torch')

---@class nn.PReLU: nn.Module
local PReLU = define('PReLU', {
  doc = 'Gives `x` where it is positive, and multiplies it by a learned slope elsewhere. There is '
    .. 'one slope for each of `nOutputPlane` channels, or a single one if that is 0.',
  takes = '[nOutputPlane: whole = 0]',
  clears = { 'gradWeightBuf', 'gradWeightBuf2' },
  init = function(self, planes)
    parameters.create(self, 'weight', math.max(1, planes))
    self.weight:fill(0.25)
  end,
})

---@param self nn.PReLU
---@param input torch.Tensor
---@return torch.Tensor slopes, integer dim
local function slopesFor(self, input)
  local dim = math.min(2, input:dim())
  if self.weight:nElement() > 1 then
    expect.size(self, input, dim, self.weight:nElement())
  end
  return shapes.along(self.weight, dim, input:dim()), dim
end

function PReLU:updateOutput(input)
  local output = buffers.result(self, 'output', input)
  return formulas.sloped(self, output, input, input, (slopesFor(self, input)))
end

function PReLU:updateGradInput(input, gradOutput)
  local result = buffers.result(self, 'gradInput', input)
  return formulas.sloped(
    self,
    result,
    expect.like(self, gradOutput, input),
    input,
    (slopesFor(self, input))
  )
end

function PReLU:accGradParameters(input, gradOutput, scale)
  local terms = buffers.scratch(self, expect.tensor(self, input)).terms
  formulas.slope_gradient(self, terms, expect.like(self, gradOutput, input), input)
  local total = buffers.gradient(self, 'gradWeight', self.weight)
  if total:nElement() == 1 then
    total:add((scale or 1) * terms:sum())
  else
    kernels.addSliceSums(self, total, scale or 1, terms, (select(2, slopesFor(self, input))))
  end
end

---@class nn.RReLU: nn.Module
local RReLU = define('RReLU', {
  doc = 'Gives `x` where it is positive, and multiplies it by a slope elsewhere. In training, '
    .. "each element's slope is drawn between `lower` and `upper`. After `evaluate()` it is "
    .. 'their mean.',
  takes = '[lower: number = 1/8], [upper: number = 1/3], [inplace: flag = false]',
  clears = { 'noise' },
  init = function(self, lower, upper)
    expect.that(lower >= 0 and lower <= upper, self, 'lower', lower, '0 to %g', upper)
    self.train, self.noise = true, torch.Tensor()
  end,
})

---@param self nn.RReLU
---@param key string
---@param source torch.Tensor
---@param input torch.Tensor
---@return torch.Tensor
local function rectify(self, key, source, input)
  local result = inPlace.result(self, key, source)
  if self.train and not self.frozen then
    return result:cmul(source, expect.like(self, self.noise, input, 'noise'))
  end
  return formulas.leaky_gradient(self, result, source, input, nil, (self.lower + self.upper) / 2)
end

function RReLU:updateOutput(input)
  if self.train and not self.frozen then
    local noise = buffers.result(self, 'noise', input):resizeAs(input):fill(1)
    local below = torch.le(buffers.scratch(self, 'Byte').below, input, 0)
    local count = below:sum()
    if count > 0 then
      local slopes =
        buffers.scratch(self, input).slopes:resize(input:nElement()):narrow(1, 1, count)
      noise:maskedCopy(below, slopes:uniform(self.lower, self.upper))
    end
  end
  local output = rectify(self, 'output', expect.tensor(self, input), input)
  return self.inplace and inPlace.hold(output, inPlace.SIGNS) or output
end

function RReLU:updateGradInput(input, gradOutput)
  return rectify(
    self,
    'gradInput',
    expect.like(self, gradOutput, expect.tensor(self, input)),
    input
  )
end

function RReLU:__tostring__()
  return ('%s (l:%f, u:%f)'):format(torch.type(self), self.lower, self.upper)
end
