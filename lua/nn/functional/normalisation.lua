---Normalisation along the last dimension.
local composing = require('nn.functional.composing')
local declaring = require('nn.functional.declaring')
local extend = require('torch.extend')
local torch = require('torch')

local C, define, kernels = extend.library('torch'), declaring.define, declaring.kernels

local GIVEN = 'x: Tensor, [weight: AnyTensor], [bias: AnyTensor], eps: number'

declaring.kernel('checkNormalise', { GIVEN, call = C.th_check_normalise_rows, query = true })
declaring.kernel(
  'fusedNormalise',
  { 'new result: Tensor, ' .. GIVEN .. ', centred: flag', call = C.th_normalise_rows }
)
declaring.kernel('fusedNormaliseGradient', {
  'new result: Tensor, new sums: Tensor, x: Tensor, given: Tensor, [weight: AnyTensor], '
    .. 'eps: number, centred: flag',
  call = C.th_normalise_rows_gradient,
})

---@param p table<string, torch.Tensor> x, and perhaps a weight and a bias.
---@param eps number
---@param centred boolean
---@return torch.Tensor
local function compose(p, eps, centred)
  local x = composing.widened(p.x)
  x = centred and x - x:mean(-1):expandAs(x) or x
  local result = torch.cmul(x, torch.cmul(x, x):mean(-1):add(eps):rsqrt():expandAs(x))
  if p.weight then
    result:cmul(p.weight:typeAs(x):expandAs(x))
  end
  if p.bias then
    result:add(p.bias:typeAs(x):expandAs(x))
  end
  return result:typeAs(p.x)
end

declaring.kernel('normalise', {
  GIVEN .. ', centred: flag',
  run = function(caller, x, weight, bias, eps, centred)
    if composing.isFused(x) then
      return kernels.fusedNormalise(caller, x, weight, bias, eps, centred)
    end
    kernels.checkNormalise(caller, x, weight, bias, eps)
    return torch.scope(compose, { x = x, weight = weight, bias = bias }, eps, centred)
  end,
  onnx = 'LayerNormalization',
  gradient = function(g, caller, x, weight, bias, eps, centred)
    if composing.isGradientFused(x) then
      local own, sums = kernels.fusedNormaliseGradient(caller, x, g, weight, eps, centred)
      return { x = own, weight = sums[1], bias = sums[2] }
    end
    return composing.gradients(function(p)
      return compose(p, eps, centred)
    end, { x = x, weight = weight, bias = bias }, g)
  end,
})

---@param name string
---@param eps any
---@return number
local function constant(name, eps)
  extend.expect(type(eps) == 'number', name, 'eps', 'a number that is not traced', eps)
  return eps
end

define(
  'layerNorm',
  'Gives each row of the last dimension a mean of 0 and a variance of 1, then multiplies it by the '
    .. 'weight and adds the bias. `eps` is added to the variance.',
  {
    'x: Tensor, [weight: AnyTensor], [bias: AnyTensor], [eps: number = 1e-5]',
    run = function(name, x, weight, bias, eps)
      return kernels.normalise(name, x, weight, bias, constant(name, eps), true)
    end,
  }
)

define(
  'rmsNorm',
  'Divides each row of the last dimension by its root mean square, then multiplies it by the '
    .. 'weight. `eps` is added to the mean square.',
  {
    'x: Tensor, [weight: AnyTensor], [eps: number = 1e-6]',
    run = function(name, x, weight, eps)
      return kernels.normalise(name, x, weight, nil, constant(name, eps), false)
    end,
  }
)
