---What the functions on pictures share.

local extend = require('torch.extend')
local pictures = {}

---@param name string
---@param x torch.Tensor
---@param argument? string
---@return torch.Tensor planes The same as channels x height x width.
function pictures.planes(name, x, argument)
  local rank = x:dim()
  extend.expect(rank == 2 or rank == 3, name, argument or 'src', 'C x H x W or H x W', x)
  return rank == 2 and x:unsqueeze(1) or x
end

---@param x torch.Tensor
---@return boolean
function pictures.isBytes(x)
  return extend.typeOf(x).base == 'Byte'
end

local REALS = { BFloat16 = true, Half = true, Float = true, Double = true }

---@param x torch.Tensor
---@return boolean
function pictures.isReal(x)
  return REALS[extend.typeOf(x).base] == true
end

---@param x torch.Tensor
---@return torch.ElementType element The floating-point type in which it is worked on.
function pictures.workingType(x)
  local base = extend.typeOf(x).base
  local fitsFloat = base == 'Byte' or (REALS[base] and base ~= 'Double')
  return assert(extend.typeNamed(fitsFloat and 'torch.FloatTensor' or 'torch.DoubleTensor'))
end

---Copies a result into `dst`, with the rank of `src`. Integers are rounded, and bytes clamped.
---@param dst torch.Tensor
---@param planes torch.Tensor A floating-point one may be changed if `dst` holds integers.
---@param src torch.Tensor
---@return torch.Tensor dst
function pictures.deliver(dst, planes, src)
  if pictures.isReal(planes) and not pictures.isReal(dst) then
    planes = pictures.isBytes(dst) and planes:clamp(0, 255):round() or planes:add(0.5):floor()
  end
  planes = src:dim() == 2 and planes:dim() == 3 and planes:size(1) == 1 and planes[1] or planes
  local isFilled = rawequal(dst, src) and planes:dim() == 2 and dst:nElement() == planes:nElement()
  return (isFilled and dst or dst:resize(planes:size())):copy(planes)
end

return pictures
