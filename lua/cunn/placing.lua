---Moving values and modules between GPUs.
local cutorch = require('cutorch')
local extend = require('torch.extend')
local nested = require('nn.support.nested')

local placing = {}

---Calls `visit` on that GPU, for each pair of a tensor in `value` and its place in `holder`, which is
---made anew where it is of another type or on another GPU. Other tensors of the CPU stay there.
---@param holder any
---@param value nn.Value
---@param device integer
---@param visit fun(held: torch.Tensor, tensor: torch.Tensor): torch.Tensor
---@param real? torch.ElementType The type that the CPU's floating-point tensors get in `holder`.
---@return nn.Value holder
function placing.map(holder, value, device, visit, real)
  if type(value) == 'table' then
    local mapped = {}
    for key, item in pairs(value) do
      mapped[key] = placing.map(type(holder) == 'table' and holder[key], item, device, visit, real)
    end
    return mapped
  end
  local element = extend.typeOf(value)
  if not element then
    return value
  end
  element = (element.name == 'Float' or element.name == 'Double') and real or element
  local fits = extend.typeOf(holder) == element
    and (not element.isGpu or holder:getDevice() == device)
  return cutorch.withDevice(device, function()
    return visit(fits and holder or element.newUnscoped(), value)
  end)
end

---@param held torch.Tensor
---@param tensor torch.Tensor
---@return torch.Tensor
local function assign(held, tensor)
  return held:resizeAs(tensor):copy(tensor)
end

---@param holder any
---@param value nn.Value
---@param device integer
---@return nn.Value holder With the sizes and elements of `value`.
function placing.copy(holder, value, device)
  return placing.map(holder, value, device, assign)
end

---@param value nn.Value
---@param device integer
---@return boolean Whether it has a tensor on another GPU.
function placing.strays(value, device)
  return nested.any(value, function(tensor)
    return assert(extend.typeOf(tensor)).isGpu
      and tensor:getDevice() ~= 0
      and tensor:getDevice() ~= device
  end)
end

---@param module nn.Module
---@param device integer
---@return nn.Module module Itself if its tensors are on that GPU, and otherwise a clone there.
function placing.module(module, device)
  for _, part in ipairs(module:listModules()) do
    for _, field in pairs(part) do
      if extend.typeOf(field) and placing.strays(field, device) then
        return cutorch.withDevice(device, function()
          return module:clone()
        end)
      end
    end
  end
  return module
end

return placing
