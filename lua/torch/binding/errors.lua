---Errors that name the function and point at the caller's line.
local C = require('torch.binding.library')
local ffi = require('ffi')

local errors = {}

---The chunk name of generated functions.
errors.GENERATED = '=[torch]'

---Our packages, by the start of their files' chunk names.
---@type table<string, string>
local packages = {}

---Makes errors pass over the lines of the package that the calling file is in.
---@param name string
function errors.addPackage(name)
  local source = debug.getinfo(2, 'S').source
  packages[source:match('^.*%f[%w]' .. name .. '/') or source] = name
end
errors.addPackage('torch')

---@param source string A chunk name.
---@return string? package Which of ours it is in.
function errors.packageOf(source)
  for folder, name in pairs(packages) do
    if source:sub(1, #folder) == folder then
      return name
    end
  end
  return source == errors.GENERATED and 'torch' or nil
end

---@param name string The public function, such as "torch.add".
---@param format string
---@param ... any
---@return any never So that it can stand for a missing value.
function errors.raise(name, format, ...)
  local level = 2
  local frame = debug.getinfo(level, 'S')
  while frame and (frame.what == 'C' or errors.packageOf(frame.source)) do
    level = level + 1
    frame = debug.getinfo(level, 'S')
  end
  error(name .. ': ' .. format:format(...), frame and level or 0)
end

---@param name string
function errors.raiseLast(name)
  errors.raise(name, '%s', ffi.string(C.th_last_error()))
end

---Repeats a call that ran out of memory or descriptors, which dropped objects may be holding. That
---is safe because a failed call has changed nothing.
---@param status integer What `call(...)` gave.
---@param call function
---@param ... any
---@return integer status
function errors.retry(status, call, ...)
  if status ~= C.TH_EXHAUSTED then
    return status
  end
  collectgarbage()
  return (call(...))
end

---Follows a call that gave a failing status, and returns only if repeating it succeeds.
---@param name string
---@param status integer
---@param call function
---@param ... any
function errors.recover(name, status, call, ...)
  if errors.retry(status, call, ...) ~= 0 then
    errors.raiseLast(name)
  end
end

---Calls a function that returns a status.
---@param name string
---@param call function
---@param ... any
function errors.check(name, call, ...)
  local status = call(...)
  if status ~= 0 then
    errors.recover(name, status, call, ...)
  end
end

---Follows a call that gave NaN for a number, and tells a failure from a real NaN.
---@param name string
---@param call function
---@param ... any
---@return number
function errors.settle(name, call, ...)
  local status, number = C.th_lua_status(), 0 / 0
  if status == C.TH_EXHAUSTED then
    collectgarbage()
    number = call(...)
    status = number == number and 0 or C.th_lua_status()
  end
  if status ~= 0 then
    errors.raiseLast(name)
  end
  return number
end

---Calls a function that gives a number.
---@param name string
---@param call function
---@param ... any
---@return number
function errors.number(name, call, ...)
  local number = call(...)
  if number == number then
    return number
  end
  return errors.settle(name, call, ...)
end

return errors
