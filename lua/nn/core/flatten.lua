---Gives one vector over the elements of several tensors. They are moved into a new storage, unless
---they already lie side by side in one.
local extend = require('torch.extend')
local kernels = require('nn.support.kernels')
local shapes = require('nn.support.shapes')
local torch = require('torch')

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
    local alike = extend.typeOf(tensor) and extend.typeOf(tensor) == extend.typeOf(tensors[1])
    extend.expect(alike, 'nn.Module.flatten', 'parameters', 'tensors of one type', tensor)
    if tensor:dim() > 0 and not seen[torch.pointer(tensor)] then
      local key, first = kernels.serial(tensor), tensor:storageOffset()
      local last = first + shapes.spanOf(tensor) - 1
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

---The vectors that scripts have been given. When their elements move, they follow.
---@type table<torch.Tensor, true>
local given = setmetatable({}, { __mode = 'k' })

---Finds each stretch's place in a vector that leaves out the gaps between them.
---@param groups nn.Stretch[][]
---@return integer size, nn.Stretch[] runs Each is as many stretches as touch or overlap.
local function arrange(groups)
  local runs, size = {}, 0
  for _, group in ipairs(groups) do
    table.sort(group, startsEarlier)
    local run
    for _, stretch in ipairs(group) do
      if not run or stretch.first > run.last + 1 then
        run = { first = stretch.first, last = 0, tensor = stretch.tensor, moved = size + 1 }
        runs[#runs + 1] = run
      end
      stretch.moved, run.last =
        run.moved + stretch.first - run.first, math.max(run.last, stretch.last)
      size = run.moved + run.last - run.first
    end
  end
  return size, runs
end

---@param runs nn.Stretch[]
---@param flat torch.Tensor
local function redirectGiven(runs, flat)
  for vector in pairs(given) do
    -- One that `torch.scope` has released raises an error.
    local usable, serial = pcall(kernels.serial, vector)
    for _, run in ipairs(usable and runs or {}) do
      local first = serial == kernels.serial(run.tensor) and vector:storageOffset()
      if first and first >= run.first and first + shapes.spanOf(vector) - 1 <= run.last then
        vector:set(flat:storage(), run.moved + first - run.first, vector:size(), vector:stride())
        break
      end
    end
  end
end

---@param groups nn.Stretch[][]
---@param runs nn.Stretch[]
---@param flat torch.Tensor
local function move(groups, runs, flat)
  local views = {}
  for _, group in ipairs(groups) do
    for _, stretch in ipairs(group) do
      local tensor = stretch.tensor
      views[tensor] =
        flat.new(flat:storage(), stretch.moved, tensor:size(), tensor:stride()):copy(tensor)
    end
  end
  redirectGiven(runs, flat)
  for tensor, view in pairs(views) do
    tensor:set(view)
  end
end

---Moves a list of tensors into one vector, keeping their sharing, and returns the vector.
---@param tensors? torch.Tensor[]
---@return torch.Tensor
return function(tensors)
  if not tensors or #extend.check('nn.Module.flatten', 'parameters: table', tensors) == 0 then
    return torch.Tensor()
  end
  local groups, flat = groupByStorage(tensors), tensors[1].new()
  local size, runs = arrange(groups)
  if #runs == 1 then
    flat = flat.new(runs[1].tensor:storage(), runs[1].first, size)
    for vector in pairs(given) do
      if select(2, pcall(flat.isSetTo, flat, vector)) == true then
        return vector
      end
    end
  elseif size > 0 then
    move(groups, runs, flat:resize(size):zero())
  end
  given[flat] = true
  return flat
end
