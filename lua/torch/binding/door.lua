---The one way into C. It has the fence for the JIT, the retry after running out of memory, the
---wording of the library's errors, and the observer.
local C = require('torch.binding.library')
local errors = require('torch.binding.errors')
local ffi = require('ffi')

---Sees operations in place of their running. While `see` runs, `outer` is the observer.
---@class torch.Observer
---@field see fun(self: any, operation: torch.Operation, ...: any): ...
---@field outer? torch.Observer|false
---@field [string] any

local door = {
  ---@type torch.Observer|false
  observer = false,
  ---Traced numbers, each with the DoubleTensor of one element that holds its value.
  ---@type table<ffi.cdata*, torch.Tensor>
  cells = setmetatable({}, { __mode = 'k' }),
}

---LuaJIT can move a script's read through `x:data()` to after a later FFI call, but never to after a
---write to memory. So this word is written before each call that may change elements.
local fence = ffi.new('int[1]')
door.fence = fence

---@param name any
function door.raiseLast(name)
  errors.raise(name, '%s', ffi.string(C.th_last_error()))
end

---Repeats a call that ran out of memory or descriptors, which dropped objects may be holding. That
---is safe because a failed call has changed nothing.
---@param status integer What `call(...)` gave.
---@param call function
---@param ... any
---@return integer status
function door.retry(status, call, ...)
  if status ~= C.TH_EXHAUSTED then
    return status
  end
  collectgarbage()
  return (call(...))
end

---Follows a call that gave a status. After a failure, it returns only if repeating the call succeeds.
---@param name any
---@param status integer
---@param call function
---@param ... any
function door.recover(name, status, call, ...)
  if door.retry(status, call, ...) ~= 0 then
    door.raiseLast(name)
  end
end

---Follows a call that gave NaN for a number, and tells a failure from a real NaN.
---@param name any
---@param call function
---@param ... any
---@return number
function door.settle(name, call, ...)
  local status, number = C.th_lua_status(), 0 / 0
  if status == C.TH_EXHAUSTED then
    collectgarbage()
    number = call(...)
    status = number == number and 0 or C.th_lua_status()
  end
  if status ~= 0 then
    door.raiseLast(name)
  end
  return number
end

---@param observer torch.Observer|false
---@param ok boolean
---@param ... any
---@return ...
local function restore(observer, ok, ...)
  door.observer = observer
  if not ok then
    error((...), 0)
  end
  return ...
end

---Calls `f` with another observer, or with none.
---@param observer torch.Observer|false
---@param f function
---@param ... any
---@return ...
function door.under(observer, f, ...)
  local before = door.observer
  door.observer = observer
  return restore(before, pcall(f, ...))
end

---@param observer torch.Observer
---@param ... any
---@return ...
local function remove(observer, ...)
  -- Coroutines may end their observers in any order.
  local inner = door.observer
  while inner and inner.outer ~= observer do
    inner = inner.outer or false
  end
  if inner then
    inner.outer = observer.outer
  end
  return restore(door.observer == observer and observer.outer or inner and door.observer, ...)
end

---Calls `f` with an observer that sees each operation before the present one does.
---@param observer torch.Observer
---@param f function
---@param ... any
---@return ...
function door.observing(observer, f, ...)
  observer.outer, door.observer = door.observer, observer
  return remove(observer, pcall(f, ...))
end

---Lua code is about to depend on the value of a traced number.
local READ = { name = 'torch.detach', parameters = {}, query = true, readsValue = true }

---@param cell torch.Tensor
---@return number
function READ.perform(cell)
  return C.th_tensor_get_flat(cell, 1)
end

---@param value any
---@return any plain The number, if it is a traced one.
function door.plain(value)
  local cell = type(value) == 'cdata' and door.cells[value]
  return cell and door.pass(READ --[[@as torch.Operation]], cell) or value
end

---@param count integer
---@param value any
---@param ... any
---@return ...
local function plainValues(count, value, ...)
  if count > 0 then
    return door.plain(value), plainValues(count - 1, ...)
  end
end

---Hands an operation to the observer, or runs it if there is none.
---@param operation torch.Operation
---@param ... any A value for each parameter.
---@return ...
function door.pass(operation, ...)
  local observer = door.observer
  if observer then
    return door.under(observer.outer or false, observer.see, observer, operation, ...)
  end
  return operation.perform(plainValues(select('#', ...), ...))
end

---Shows the observer a call that is a step of one of torch's own `run` functions.
---@param name any
---@param how function
---@param call function
---@param ... any
---@return number?
local function passStep(name, how, call, ...)
  local function perform(...)
    return how(name, call, ...)
  end
  return door.pass({ '', name = errors.nameOf(name), parameters = {}, perform = perform }, ...)
end

---Calls a C function that returns a status.
---@param name any The function to name in an error.
---@param call function
---@param ... any
function door.call(name, call, ...)
  if door.observer then
    passStep(name, door.call, call, ...)
    return
  end
  fence[0] = 0
  local status = call(...)
  if status ~= 0 then
    door.recover(name, status, call, ...)
  end
end

---Calls a C function that gives a number.
---@param name any
---@param call function
---@param ... any
---@return number
function door.number(name, call, ...)
  if door.observer then
    return passStep(name, door.number, call, ...) --[[@as number]]
  end
  local number = call(...)
  if number == number then
    return number
  end
  return door.settle(name, call, ...)
end

return door
