---What the reader and the writer of the `.t7` format share. docs/t7-format.md describes it.
local errors = require('torch.binding.errors')

local format = {
  NIL = 0,
  NUMBER = 1,
  STRING = 2,
  TABLE = 3,
  OBJECT = 4,
  BOOLEAN = 5,
  OLDEST_FUNCTION = 6,
  OLD_FUNCTION = 7,
  FUNCTION = 8,
  -- The links of a graph count as nesting, at about three levels for each node.
  MAX_DEPTH = 2000000,
}

---A walk over nested objects.
---@class torch.Walk
---@field name string The function to name in an error.
---@field depth integer

local LEVELS_PER_STACK = 250

---@param ok boolean
---@param result any
---@return any
function format.rethrow(ok, result)
  if not ok then
    error(result, 0)
  end
  return result
end

---Calls `step(walk, ...)` one level deeper. Every so often it continues in a new coroutine, because
---a Lua stack holds only a few thousand levels, and the graph of an unrolled network is far deeper.
---@param walk torch.Walk
---@param step function
---@param ... any
---@return any
function format.descend(walk, step, ...)
  if walk.depth == format.MAX_DEPTH then
    errors.raise(walk.name, 'expected at most %d levels of nesting, got more', format.MAX_DEPTH)
  end
  walk.depth = walk.depth + 1
  local result
  if walk.depth % LEVELS_PER_STACK == 0 then
    result = format.rethrow(coroutine.resume(coroutine.create(step), walk, ...))
  else
    result = step(walk, ...)
  end
  walk.depth = walk.depth - 1
  return result
end

return format
