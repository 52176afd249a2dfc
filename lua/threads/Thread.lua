---threads.Thread: a chunk of Lua that runs in a state of its own.
local calls = require('threads.calls')
local extend = require('torch.extend')
local states = require('threads.states')
local threads = require('threads.public')
local torch = require('torch')

extend.topic('Threads and queues')

local Thread = extend.class('threads.Thread', nil, threads)
local define = extend.definer(Thread, 'Thread:')

---The numbers of the threads that have not been waited for.
---@type table<number, true>
local unfinished = {}

extend.document(
  'threads.Thread',
  'Runs a chunk of Lua in a new state and thread. The program does not end before it does.',
  'threads.Thread(code: string)'
)

---@param code string
function Thread:__init(code)
  extend.check('threads.Thread', 'code: string', code)
  local _, problem = loadstring(code, '=thread')
  if problem then
    extend.raise('threads.Thread', '%s', problem)
  end
  self.number = states.start('threads.Thread', code, torch.getnumthreads())
  unfinished[self.number] = true
end

---@param name string
---@param number number
---@param isExiting? boolean
local function finish(name, number, isExiting)
  local problem = unfinished[number] and states.finish(name, number, isExiting)
  unfinished[number] = nil
  return problem and extend.raise(name, '%s', problem)
end

define('id', 'A number that identifies the thread.', {
  'thread: threads.Thread',
  run = function(_, thread)
    return thread.number
  end,
})

define('free', 'Waits for the thread to end, and raises its error if it had one.', {
  'thread: threads.Thread',
  run = function(name, thread)
    finish(name, thread.number)
  end,
})

extend.atExit(function()
  local problems = {}
  for _, number in ipairs(extend.sortedKeys(unfinished)) do
    calls.C.th_locks_abandon()
    problems[#problems + 1] = select(2, pcall(finish, 'threads.Thread', number, true))
  end
  assert(not problems[1], table.concat(problems, '\n'))
end)

---Raises the error of any thread that has failed, for one that would otherwise wait for it for ever.
---@param name string
return function(name)
  for number in pairs(unfinished) do
    if calls.thread_outcome(number) == calls.C.TH_FAILED then
      finish(name, number)
    end
  end
end
