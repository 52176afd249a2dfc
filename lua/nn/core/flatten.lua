---Moves tensors into one new storage, and gives a vector over it.
local check = require('torch.check')
local torch = require('torch')
local types = require('torch.binding.types')

---@class nn.Stretch Neighbouring elements of a storage, which some tensors cover.
---@field first integer
---@field last integer
---@field tensor torch.Tensor
---@field moved integer Where its first element goes.

---The tensors' stretches, for each storage in order of first use.
---@param tensors torch.Tensor[]
---@return nn.Stretch[][]
local function groupByStorage(tensors)
  local groups, byStorage, seen = {}, {}, {}
  for _, tensor in ipairs(tensors) do
    local alike = types.ofTensor(tensor) and types.of(tensor) == types.of(tensors[1])
    check.that(alike, 'nn.Module.flatten', 'parameters', 'tensors of one type', tensor)
    if tensor:dim() > 0 and not seen[torch.pointer(tensor)] then
      local key, first = torch.pointer(tensor:storage()), tensor:storageOffset()
      local last = first
      for dim = 1, tensor:dim() do
        last = last + (tensor:size(dim) - 1) * tensor:stride(dim)
      end
      if not byStorage[key] then
        byStorage[key] = {}
        groups[#groups + 1] = byStorage[key]
      end
      table.insert(byStorage[key], { first = first, last = last, tensor = tensor })
      seen[torch.pointer(tensor)] = true
    end
  end
  return groups
end

---@param one nn.Stretch
---@param other nn.Stretch
---@return boolean
local function startsEarlier(one, other)
  return one.first < other.first
end

---@param tensors? torch.Tensor[]
---@return torch.Tensor
return function(tensors)
  if not tensors or #check.table('nn.Module.flatten', 'parameters', tensors) == 0 then
    return torch.Tensor()
  end
  local stretches, size = {}, 0
  for _, group in ipairs(groupByStorage(tensors)) do
    table.sort(group, startsEarlier)
    local covered = 0
    for _, stretch in ipairs(group) do
      stretch.moved = size + 1 - math.max(0, covered + 1 - stretch.first)
      size = math.max(size, stretch.moved + stretch.last - stretch.first)
      covered = math.max(covered, stretch.last)
      stretches[#stretches + 1] = stretch
    end
  end
  local flat, views = tensors[1].new(size):zero(), {}
  for i, stretch in ipairs(stretches) do
    local tensor = stretch.tensor
    views[i] = flat.new(flat:storage(), stretch.moved, tensor:size(), tensor:stride()):copy(tensor)
  end
  for i, stretch in ipairs(stretches) do
    stretch.tensor:set(views[i])
  end
  return flat
end
