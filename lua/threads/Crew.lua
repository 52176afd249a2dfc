---The workers of one pool, with their queue of jobs and their queue of answers.
local calls = require('threads.calls')
local extend = require('torch.extend')
local states = require('threads.states')
local torch = require('torch')
local wire = require('threads.wire')

---@class threads.Crew
---@field serialization string
---@field jobs number
---@field answers number
---@field threads number[]
---@field problems string[] Failures that nobody has been told of.
local Crew = {}
Crew.__index = Crew

local UNBOUNDED = 2 ^ 53

-- While torch loads, there is little garbage to collect and no loop that is worth compiling.
local WORKER = [[
collectgarbage('stop')
jit.opt.start('hotloop=30000')
local serve = require('threads.worker')
jit.opt.start('hotloop=56')
collectgarbage('restart', -1) -- After the usual pause, and not at once.
serve(%d, %.0f, %.0f, %q)]]

---The crews that have yet to stop.
---@type table<threads.Crew, true>
local running = {}

---@param name string The function to name in errors.
---@param serialization string
---@return threads.Crew crew One with no workers yet.
function Crew.new(name, serialization)
  local crew = setmetatable({ serialization = serialization, threads = {}, problems = {} }, Crew)
  crew.jobs = calls.await(name, calls.queue_new, UNBOUNDED, serialization)
  crew.answers = calls.await(name, calls.queue_new, UNBOUNDED, serialization)
  running[crew] = true
  return crew
end

---@param name string
---@param size integer
function Crew:hire(name, size)
  local cores = math.floor(torch.getnumthreads() / size)
  for id = 1, size do
    local code = WORKER:format(id, self.jobs, self.answers, self.serialization)
    self.threads[id] = states.start(name, code, cores)
  end
end

---@param name string
---@param worker integer 0 for whichever is free first.
---@param job integer
---@param message torch.Storage
function Crew:give(name, worker, job, message)
  calls.await(name, calls.queue_put, self.jobs, worker, job, message)
end

---@return number
function Crew:answerCount()
  return calls.C.th_queue_length(self.answers)
end

---Waits for an answer.
---@param name string
---@return torch.Storage message, integer job, boolean hasFailed
function Crew:collect(name)
  local message = torch.CharStorage()
  while true do
    local tag = calls.try(name, calls.queue_take, self.answers, 0, message)
    if tag then
      return message, wire.readTag(tag)
    end
    for id, thread in ipairs(self.threads) do
      if calls.thread_outcome(thread) == calls.C.TH_FAILED then
        extend.raise(name, 'worker %d has ended: %s', id, calls.problem())
      end
    end
  end
end

---Lets the workers finish every job, and waits for their end. After Ctrl-C it can be called again.
---@param name string
---@param isExiting? boolean
---@return string[] problems The errors of the jobs whose answers were not collected.
function Crew:stop(name, isExiting)
  if not running[self] then
    return {}
  end
  calls.C.th_queue_close(self.jobs)
  while self.threads[1] do
    self.problems[#self.problems + 1] = states.finish(name, self.threads[#self.threads], isExiting)
    self.threads[#self.threads] = nil
  end
  while self:answerCount() > 0 do
    local message, _, hasFailed = self:collect(name)
    if hasFailed then
      self.problems[#self.problems + 1] = message:string()
    elseif self.serialization == wire.SHARES then
      pcall(wire.unpack, self.serialization, message) -- This lets go of the storages that it holds.
    end
  end
  running[self] = nil
  calls.C.th_queue_release(self.jobs)
  calls.C.th_queue_release(self.answers)
  return self.problems
end

extend.atExit(function()
  local problems = {}
  for crew in pairs(running) do
    calls.C.th_locks_abandon()
    for _, problem in ipairs(crew:stop('threads', true)) do
      problems[#problems + 1] = 'threads: ' .. problem
    end
  end
  assert(not problems[1], table.concat(problems, '\n'))
end)

return Crew
