---Parameters as a tree: a tensor, or nested tables of tensors and numbers.
local extend = require('torch.extend')
local torch = require('torch')

local trees = {}

---Checks that `value` has the form of `like`, and builds a tree of that form from its leaves.
---@param name string The function to name in errors.
---@param path string
---@param value any
---@param like any
---@param leaf fun(path: string, value: any, like: torch.Tensor|number): any
---@return any
function trees.conform(name, path, value, like, leaf)
  if type(like) ~= 'table' then
    return leaf(path, value, like)
  end
  extend.expect(value == nil or type(value) == 'table', name, path, 'a table, as in x', value)
  local result = {}
  for key, item in pairs(like) do
    result[key] =
      trees.conform(name, path .. '.' .. tostring(key), value and value[key], item, leaf)
  end
  return result
end

---@param step function
---@param key any
---@param arguments table
local function stepEntry(step, key, arguments)
  local own, isNumber = { n = arguments.n }, type(arguments[1][key]) == 'number'
  for i = 1, arguments.n do
    own[i] = arguments[i]
    if type(own[i]) == 'table' then
      own[i] = isNumber and torch.DoubleTensor({ own[i][key] }) or own[i][key]
    end
  end
  trees.apply(step, unpack(own, 1, own.n))
  for i = 1, isNumber and arguments.n or 0 do
    if type(arguments[i]) == 'table' then
      arguments[i][key] = own[i][1]
    end
  end
end

---Calls `step` for each leaf of the first tree, with the same leaf of every argument that is a table.
---A leaf that is a number passes as a tensor of one element. One that a tree marks false is skipped.
---@param step function
---@param first any
---@param ... any
function trees.apply(step, first, ...)
  if type(first) ~= 'table' then
    step(first, ...)
    return
  end
  local arguments = { first, n = select('#', ...) + 1, ... }
  -- In a fixed order, so that sums over a tree give the same bits in every run.
  for _, key in ipairs(extend.sortedKeys(first)) do
    local wanted = true
    for i = 1, arguments.n do
      wanted = wanted and not (type(arguments[i]) == 'table' and arguments[i][key] == false)
    end
    if wanted then
      stepEntry(step, key, arguments)
    end
  end
end

---A text that is the same for two views of the same elements, such as a matrix and its transpose.
---@param tensor torch.Tensor
---@return string
function trees.placeOf(tensor)
  local span = 0
  for dim = 1, tensor:dim() do
    span = span + (tensor:size(dim) - 1) * tensor:stride(dim)
  end
  local storage = tensor:storage()
  return ('%d %d %d %d'):format(
    storage and torch.pointer(storage) or 0,
    tensor:storageOffset(),
    span,
    tensor:nElement()
  )
end

return trees
