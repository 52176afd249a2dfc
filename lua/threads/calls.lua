---The functions of lua/native/threads/threads.h, and waiting for them.
local extend = require('torch.extend')
require('threads.public')

local C = extend.library('threads')

---Each function that can fail gives a `th_outcome`, or a number in place of TH_DONE.
---@type table<string, any>
local calls = { C = C, ENDED = C.TH_ENDED }

for key, signature in pairs({
  thread_start = 'code: string, argument: string, bytes: whole, cores: integer',
  thread_await = 'thread: integer',
  thread_outcome = 'thread: integer',
  queue_new = 'capacity: count, label: path',
  queue_put = 'queue: integer, addressee: whole, tag: count, message: CharStorage',
  queue_take = 'queue: integer, addressee: whole, message: CharStorage',
  lock_take = 'lock: count',
  lock_give = 'lock: count',
  condition_join = 'condition: count, lock: count',
  condition_await = '',
}) do
  extend.internal(calls, key, 'threads', { signature, number = C['th_' .. key] })
end
extend.internal(calls, 'poll', 'threads', { 'caller: any', call = C.th_threads_poll })

---@return string problem Of the last call that failed.
function calls.problem()
  return require('ffi').string(C.th_threads_problem())
end

---Makes a call once.
---@param name string The function to name in errors.
---@param call function
---@param ... any
---@return number? outcome Nil if it is still waiting.
function calls.try(name, call, ...)
  local outcome = call(...)
  if outcome == C.TH_FAILED then
    extend.raise(name, '%s', calls.problem())
  elseif outcome == C.TH_WAITING then
    calls.poll(name)
    return nil
  end
  return outcome
end

---Repeats a call until it is no longer waiting, or Ctrl-C is pressed.
---@param name string
---@param call function
---@param ... any
---@return number outcome
function calls.await(name, call, ...)
  local outcome
  repeat
    outcome = calls.try(name, call, ...)
  until outcome
  return outcome
end

return calls
