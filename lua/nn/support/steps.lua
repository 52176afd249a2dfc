---Steps each element of a parameter once in an `updateParameters`, however many layers share it.
local kernels = require('nn.support.kernels')
local shapes = require('nn.support.shapes')

local steps = {}

---During an update: for each pair of storages, the sorted ranges of elements that have been stepped.
---@type table<string, integer[][]>?
local stepped

---Runs `update(module, rate)` as one update, or as a part of the one that is under way.
---@param update fun(module: any, rate: number)
---@param module nn.Module
---@param rate number
function steps.once(update, module, rate)
  if stepped then
    return update(module, rate)
  end
  stepped = {}
  local ok, problem = pcall(update, module, rate)
  stepped = nil
  if not ok then
    error(problem, 0)
  end
end

---Adds a range to a sorted list of separate ranges.
---@param ranges integer[][]
---@param first integer
---@param last integer
---@return integer[][] fresh The parts of it that were not in the list.
local function claim(ranges, first, last)
  local fresh, from, at = {}, first, #ranges + 1
  while at > 1 and ranges[at - 1][2] >= first do
    at = at - 1
  end
  local merged = { first, last }
  while ranges[at] and ranges[at][1] <= last do
    local range = table.remove(ranges, at)
    fresh[#fresh + 1] = range[1] > from and { from, range[1] - 1 } or nil
    from = range[2] + 1
    merged = { math.min(merged[1], range[1]), math.max(merged[2], range[2]) }
  end
  fresh[#fresh + 1] = from <= last and { from, last } or nil
  table.insert(ranges, at, merged)
  return fresh
end

---@param tensor torch.Tensor
---@return string
local function layoutOf(tensor)
  return table.concat(shapes.sizesOf(tensor), 'x')
    .. '/'
    .. table.concat(tensor:stride():totable(), ',')
end

---Subtracts `rate * gradient` from those elements of `value` that have not had it in this update.
---Layers that share a weight but have gradients of their own each add their step.
---@param value torch.Tensor
---@param gradient torch.Tensor
---@param rate number
function steps.take(value, gradient, rate)
  local all, count = assert(stepped), value:nElement()
  local first, shift = value:storageOffset(), gradient:storageOffset() - value:storageOffset()
  local key = ('%d %d %d'):format(kernels.serial(value), kernels.serial(gradient), shift)
  local dense = gradient:nElement() == count and value:isContiguous() and gradient:isContiguous()
    or shapes.spanOf(value) == count and layoutOf(value) == layoutOf(gradient)
  if not dense then
    -- Elements with gaps between them are recognised only in a view of the same layout.
    key = table.concat({ key, first, layoutOf(value) }, ' ')
  end
  all[key] = all[key] or {}
  for _, range in ipairs(claim(all[key], first, first + count - 1)) do
    local size = range[2] - range[1] + 1
    if size == count then
      value:add(-rate, gradient)
    else
      local part = gradient.new(gradient:storage(), range[1] + shift, size)
      value.new(value:storage(), range[1], size):add(-rate, part)
    end
  end
end

return steps
