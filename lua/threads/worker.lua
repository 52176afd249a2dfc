---The life of a pool's worker.
local calls = require('threads.calls')
local extend = require('torch.extend')
local torch = require('torch')
local wire = require('threads.wire')

-- Most workers never meet these classes, and so need not load them.
for class, module in pairs({ Mutex = 'threads', Condition = 'threads', Queue = 'threads.queue' }) do
  extend.substitutes['threads.' .. class] = function()
    require(module)
    return torch.getmetatable('threads.' .. class)
  end
end

---@param serialization string
---@param message torch.Storage
---@return torch.Storage answer
local function run(serialization, message)
  local job, tensors = wire.unpack(serialization, message)
  local before, moved = {}, {}
  for i, x in ipairs(tensors) do
    before[i] = x.new(x)
  end
  local results = table.pack(job.work(unpack(job.arguments, 1, job.arguments.n)))
  -- Each state has its own view of a shared storage, so that no two can race to change one.
  for i, x in ipairs(tensors) do
    moved[i] = not (x:isSetTo(before[i]) or x:dim() + before[i]:dim() == 0) and x or nil
  end
  return (wire.pack(serialization, { results = results, moved = moved }))
end

---@param problem any
---@return string
local function withTraceback(problem)
  local text = ('[thread %d] %s'):format(rawget(_G, '__threadid') or 0, tostring(problem))
  return (debug.traceback(text, 2):gsub('\n[^\n]*threads/worker%.lua.*', ''))
end

---@param id integer
---@param jobs number A queue.
---@param answers number
---@param serialization string
---@return boolean goesOn
local function serveOne(id, jobs, answers, serialization)
  local message = torch.CharStorage()
  local job = calls.await('threads', calls.queue_take, jobs, id, message)
  if job == calls.ENDED then
    return false
  end
  local ok, answer = xpcall(run, withTraceback, serialization, message)
  if not ok then
    calls.C.th_locks_abandon()
    answer = torch.CharStorage():string(tostring(answer))
  end
  calls.await('threads', calls.queue_put, answers, 0, wire.tagFor(job, not ok), answer)
  return true
end

---@param id integer
---@param ... any
return function(id, ...)
  rawset(_G, '__threadid', id)
  repeat
  until not serveOne(id, ...)
end
