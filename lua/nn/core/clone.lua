---`module:clone(names...)`. The fields that it shares are never copied, not even for a moment.
local kernels = require('nn.support.kernels')
local protocol = require('nn.core.protocol')
local torch = require('torch')

---@param module nn.Module
---@param names string[]
---@return torch.Tensor[] Each only once.
local function tensorsNamed(module, names)
  local found, seen = {}, {}
  for _, part in ipairs(module:listModules()) do
    for _, name in ipairs(names) do
      local tensor = part[name]
      if torch.isTensor(tensor) and tensor:dim() > 0 and not seen[torch.pointer(tensor)] then
        found[#found + 1], seen[torch.pointer(tensor)] = tensor, true
      end
    end
  end
  return found
end

---Copies a module while some of its tensors show a single zero in place of their elements.
---@param module nn.Module
---@param tensors torch.Tensor[]
---@return nn.Module copy, torch.Tensor[] twins What those tensors became in the copy.
local function copyWithout(module, tensors)
  local kept = {}
  local ok, copied = pcall(function()
    for i, tensor in ipairs(tensors) do
      kept[i] = tensor.new():set(tensor)
      tensor:set(tensor.new(1):zero():expandAs(tensor))
    end
    return protocol.copy({ module, tensors })
  end)
  for i, view in ipairs(kept) do
    tensors[i]:set(view)
  end
  if not ok then
    error(copied, 0)
  end
  return copied[1], copied[2]
end

---@param module nn.Module
---@param ... string The fields to share.
---@return nn.Module
return function(module, ...)
  if select('#', ...) == 0 then
    return protocol.copy(module)
  end
  local tensors = tensorsNamed(module, { ... })
  local copy, twins = copyWithout(module, tensors)
  local standIns = {}
  for i, twin in ipairs(twins) do
    standIns[i] = kernels.serial(twin)
  end
  copy:share(module, ...)
  -- A class's own `share` may leave some out. They are copied together, so that views stay views.
  local unshared = {}
  for i, twin in ipairs(twins) do
    unshared[i] = kernels.serial(twin) == standIns[i] and tensors[i] or nil
  end
  for i, tensor in pairs(protocol.copy(unshared)) do
    twins[i]:set(tensor)
  end
  return copy
end
