---When a layer with `inplace` set may really overwrite a tensor.
---
---Whoever still needs a tensor's values puts a hold on its storage: a layer whose gradient is computed
---from its output, or a container that gives one tensor to several children. An in-place layer that
---meets a hold writes to memory of its own instead, so `inplace` never changes a result. A hold ends
---when the storage is next written, as by the next forward pass of the layer that owns it.
local buffers = require('nn.support.buffers')
local kernels = require('nn.support.kernels')
local nested = require('nn.support.nested')

local inPlace = {
  ---A weaker hold, for a layer that only needs to know which elements are positive.
  SIGNS = 1,
  VALUES = 2,
}

---@generic T
---@param value T A tensor, or nested tables of them.
---@param level? integer VALUES unless given.
---@return T value
function inPlace.hold(value, level)
  nested.each(value, kernels.hold, level or inPlace.VALUES)
  return value
end

---Holds the output of a layer whose gradient is computed from it, and notes its count of writes.
---@param layer nn.Module
---@param output torch.Tensor
---@return torch.Tensor output
function inPlace.keepOutput(layer, output)
  kernels.hold(output, inPlace.VALUES)
  buffers.private(layer).outputWrites = kernels.writes(output)
  return output
end

---Whether a script's own code, which ignores holds, may have changed that output since.
---@param layer nn.Module
---@param input torch.Tensor
---@return boolean spoilt False if the output took the input's place, and so cannot be computed again.
function inPlace.isSpoilt(layer, input)
  local writes, output = buffers.private(layer).outputWrites, layer.output
  return writes ~= nil
    and kernels.writes(output) ~= writes
    and kernels.serial(output) ~= kernels.serial(input)
end

---The layer's field `key`, ready for a result with the sizes of `source`.
---@param layer nn.Module
---@param key string
---@param source torch.Tensor
---@param harmless? integer The strongest hold that the layer's writing does not break.
---@return torch.Tensor result, boolean overwrites Whether it shares the elements of `source`.
function inPlace.result(layer, key, source, harmless)
  local result, inplace = buffers.result(layer, key, source), rawget(layer, 'inplace')
  if inplace and kernels.held(source) <= (harmless or 0) then
    return result:set(source), true
  elseif inplace or inplace == false and result:isSetTo(source) then
    -- The field may still show the tensor of an earlier call.
    result:set(buffers.scratch(layer, source)[key]:resizeAs(source))
  end
  return result, false
end

return inPlace
