---What the `gradient` rules of several declarations share. docs/extending.md says how a rule is written.
local torch = require('torch.public')
local types = require('torch.binding.types')

local rules = {}

---@param g any
---@return any
function rules.same(g)
  return g
end

---@param g any
---@return any
function rules.negated(g)
  return -g
end

---@param x torch.Tensor
---@param factor torch.Tensor|number
---@return torch.Tensor product Element-wise.
function rules.times(x, factor)
  return torch.isTensor(factor) and torch.cmul(x, factor) or x * factor
end

---@param g torch.Tensor
---@param factor number
---@return torch.Tensor
function rules.scaled(g, factor)
  return rawequal(factor, 1) and g or g * factor
end

---@param g torch.Tensor
---@param mask torch.Tensor
---@return torch.Tensor masked Zero where the mask is 1, even if `g` is infinite there.
function rules.except(g, mask)
  return g:clone():maskedFill(mask, 0)
end

---The gradient of a reordering that names each position at most once.
---@param g torch.Tensor
---@param zeros torch.Tensor
---@param indices torch.Tensor
---@param dim? integer
---@return torch.Tensor
function rules.scattered(g, zeros, indices, dim)
  return zeros:scatter(dim or zeros:dim(), indices, g)
end

---@param x torch.Tensor
---@param like torch.Tensor Indices, which choose the device.
---@return torch.Tensor positions Each element's row-major position, in the shape of `x`.
function rules.positionsIn(x, like)
  return types.of(like).kin.Long.newTensor():range(1, x:nElement()):viewAs(x)
end

return rules
