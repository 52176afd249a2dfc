---For the operations that have two forms: a fused kernel, and a composition of tensor functions. The
---composition serves a device with no such kernel, and a gradient that is itself being traced.
local declaring = require('nn.functional.declaring')
local extend = require('torch.extend')
local torch = require('torch')

local composing = {}

declaring.kernel('isFused', {
  'x: Tensor',
  query = true,
  run = function(_, x)
    return extend.library('torch').th_has_fused_layers(x)
  end,
})

---@param x torch.Tensor
---@return boolean
function composing.isFused(x)
  return declaring.kernels.isFused('nn.functional', x)
end

---@param x torch.Tensor
---@return boolean
function composing.isGradientFused(x)
  return composing.isFused(x) and not extend.isTraced()
end

---@param x torch.Tensor
---@param base string Such as "Byte".
---@return torch.Tensor empty Of that element type, on the kind of device that `x` is on.
function composing.newBeside(x, base)
  return assert(extend.typeOf(x)).kin[base].newTensor()
end

---@param x torch.Tensor
---@return torch.Tensor empty Of the type in which `x` is computed on.
function composing.newWide(x)
  return composing.newBeside(x, assert(extend.typeOf(x)).base == 'Double' and 'Double' or 'Float')
end

---@param x torch.Tensor
---@return torch.Tensor wide `x` itself, or a copy in Float if it has 16 bits.
function composing.widened(x)
  return x:typeAs(composing.newWide(x))
end

---The gradients of a composition's inputs, from that of its result.
---@param compose fun(inputs: table<string, torch.Tensor>): torch.Tensor
---@param inputs table<string, torch.Tensor>
---@param g torch.Tensor
---@return table<string, torch.Tensor>
function composing.gradients(compose, inputs, g)
  local gradients = torch.grad(function(traced)
    local result = compose(traced)
    return torch.cmul(result, g:typeAs(result)):sum()
  end)(inputs)
  return gradients
end

return composing
