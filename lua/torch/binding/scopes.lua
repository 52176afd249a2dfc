---The bookkeeping of `torch.scope`: which tensors each open scope has made, and which objects it has used.

---@class torch.Frame
---@field tensors torch.Tensor[] Weak, and so with holes: a long scope must not keep garbage alive.
---@field count integer
---@field used? table<table, true>
---@field parent? torch.Frame

local scopes = {
  ---How many are open, in all coroutines.
  open = 0,
  ---The metatable of a tensor that a scope has released.
  Released = {},
}

local WEAK_VALUES, MAIN = { __mode = 'v' }, {}

---The innermost of each coroutine.
---@type table<any, torch.Frame>
local frames = setmetatable({}, { __mode = 'k' })

---@return torch.Frame
function scopes.push()
  local thread = coroutine.running() or MAIN
  local frame = { tensors = setmetatable({}, WEAK_VALUES), count = 0, parent = frames[thread] }
  frames[thread], scopes.open = frame, scopes.open + 1
  return frame
end

---@param frame torch.Frame The innermost.
function scopes.pop(frame)
  frames[coroutine.running() or MAIN], scopes.open = frame.parent, scopes.open - 1
  for object in pairs(frame.parent and frame.used or {}) do
    scopes.use(object)
  end
end

---Gives a tensor to the innermost scope, if there is one.
---@param tensor torch.Tensor
---@return torch.Tensor tensor
function scopes.own(tensor)
  local frame = frames[coroutine.running() or MAIN]
  if frame then
    frame.count = frame.count + 1
    frame.tensors[frame.count] = tensor
  end
  return tensor
end

---Makes the open scopes spare whatever can be reached from a table when they end.
---@param object table
function scopes.use(object)
  local frame = scopes.open > 0 and frames[coroutine.running() or MAIN]
  if frame then
    frame.used = frame.used or setmetatable({}, { __mode = 'k' })
    frame.used[object] = true
  end
end

---Lets go of a tensor's elements now. Any later use of it is an error.
---@param tensor torch.Tensor
function scopes.release(tensor)
  local class = getmetatable(tensor)
  if class ~= scopes.Released then
    class.__gc(tensor)
    debug.setmetatable(tensor, scopes.Released)
  end
end

return scopes
