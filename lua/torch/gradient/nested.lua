---Values in nested tables.
local errors = require('torch.binding.errors')

local nested = {}

local MAX_DEPTH = 100

---@param value any
---@return boolean
local function isBranch(value)
  return type(value) == 'table' and getmetatable(value) == nil
end
nested.isBranch = isBranch

---@param value any
---@param f function
---@param other any
---@param depth integer
---@return any
local function map(value, f, other, depth)
  if not isBranch(value) then
    return f(value, other)
  elseif depth > MAX_DEPTH then
    errors.raise(
      'torch.grad',
      'expected at most %d levels of tables, got more, or a cycle',
      MAX_DEPTH
    )
  end
  local mapped = {}
  for key, field in pairs(value) do
    mapped[key] = map(field, f, type(other) == 'table' and other[key] or nil, depth + 1)
  end
  return mapped
end

---A copy of the plain tables in `value`, with `f(leaf, otherLeaf)` for everything else.
---@param value any
---@param f function
---@param other? any Tables of the same form.
---@return any
function nested.map(value, f, other)
  return map(value, f, other, 1)
end

---Like `map`, with `f(first, leaf)`. A function that makes a closure is never compiled, so
---the hot ones use this for their rare tables.
---@param value any
---@param f function
---@param first any
---@return any
function nested.mapWith(value, f, first)
  return map(value, function(leaf)
    return f(first, leaf)
  end, nil, 1)
end

return nested
