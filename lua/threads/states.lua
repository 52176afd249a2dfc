---Starting a Lua state on a new thread, and waiting for its end.
local calls = require('threads.calls')
local extend = require('torch.extend')
local torch = require('torch')

local states = {}

local STARTER = [[
package.path, package.cpath = %q, %q
math.randomseed(%.0f)
jit.off(true)
local bundle, at = ..., 1
while at <= #bundle do
  local name, length, first = bundle:match('^(%%S+) (%%d+)\n()', at)
  at = first + length
  package.preload[name] = function(...)
    package.preload[name] = nil
    return assert(loadstring(bundle:sub(first, first + length - 1)))(...)
  end
end
if %s then require('torch.extend').settings.trustsFiles = true end
assert(xpcall(assert(loadstring(%q, '=thread')), function(problem)
  return debug.traceback(tostring(problem), 2)
end))]]

local WORKER_MODULES = {
  'threads.public',
  'threads.calls',
  'threads.header',
  'threads.messages',
  'threads.wire',
  'threads.worker',
}
local QUIET_SECONDS = 3

---@type string?
local bundle

---@param name string The function to name in errors.
---@param code string
---@param cores integer How many threads its operations use.
---@return number thread
function states.start(name, code, cores)
  local seed, isTrusting = torch.seed(torch.Generator()), tostring(extend.settings.trustsFiles)
  local starter = STARTER:format(package.path, package.cpath, seed, isTrusting, code)
  bundle = bundle or extend.bundle(WORKER_MODULES)
  return calls.await(name, calls.thread_start, starter, bundle, #bundle, cores)
end

---Waits for a thread to end, and forgets it. After Ctrl-C it can be called again.
---@param name string
---@param thread number
---@param isExiting? boolean
---@return string? problem Why it failed, or can never end.
function states.finish(name, thread, isExiting)
  local notice, outcome = isExiting and torch.tic() + QUIET_SECONDS, calls.thread_await(thread)
  while outcome == calls.C.TH_WAITING do
    calls.poll(name)
    if notice and torch.tic() > notice then
      io.stderr:write('threads: waiting for work that is still running. Ctrl-C abandons it.\n')
      notice = nil
    end
    outcome = calls.thread_await(thread)
  end
  local problem = outcome == calls.C.TH_FAILED and calls.problem()
    or outcome == calls.ENDED
      and 'a thread waits for a lock, a signal or a message that can never come'
  calls.C.th_thread_free(thread)
  return problem or nil
end

return states
