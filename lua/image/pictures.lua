---What the functions on pictures share.
local check = require('torch.check')
local types = require('torch.binding.types')

local pictures = {}

---@param name string
---@param x torch.Tensor
---@param argument? string
---@return torch.Tensor planes The same as channels x height x width.
function pictures.planes(name, x, argument)
  local rank = x:dim()
  check.that(rank == 2 or rank == 3, name, argument or 'src', 'C x H x W or H x W', x)
  return rank == 2 and x:unsqueeze(1) or x
end

---@param x torch.Tensor
---@return boolean
function pictures.isBytes(x)
  return types.of(x).base == 'Byte'
end

local REALS = { Half = true, Float = true, Double = true }

---@param x torch.Tensor
---@return boolean
function pictures.isReal(x)
  return REALS[types.of(x).base] == true
end

---@param x torch.Tensor
---@return torch.ElementType element The reals in which it is worked on.
function pictures.workingType(x)
  local base = types.of(x).base
  return types.all[(base == 'Byte' or base == 'Half' or base == 'Float') and 'Float' or 'Double']
end

---Copies a result into `dst`, with the rank of `src`. Integers are rounded, and bytes clamped.
---@param dst torch.Tensor
---@param planes torch.Tensor One of reals may be changed if `dst` holds integers.
---@param src torch.Tensor
---@return torch.Tensor dst
function pictures.deliver(dst, planes, src)
  if pictures.isReal(planes) and not pictures.isReal(dst) then
    planes:add(0.5):floor()
    planes = pictures.isBytes(dst) and planes:clamp(0, 255) or planes
  end
  planes = src:dim() == 2 and planes:dim() == 3 and planes:size(1) == 1 and planes[1] or planes
  local isFilled = rawequal(dst, src) and planes:dim() == 2 and dst:nElement() == planes:nElement()
  return (isFilled and dst or dst:resize(planes:size())):copy(planes)
end

return pictures
