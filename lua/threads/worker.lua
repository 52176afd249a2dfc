---The life of a worker. Its first message names the serialization.
require('threads')
local W = require('threads.library')
local torch = require('torch')
local wire = require('threads.wire')

local serialization

---@param message torch.Storage
---@return torch.Storage answer
local function run(message)
  if not serialization then
    serialization = message:string()
    return (wire.pack(serialization, { results = { n = 0 }, moved = {} }))
  end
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

---@return boolean goesOn
local function serveOne()
  local message = wire.blank()
  if W.th_worker_take(message) == 0 then
    return false
  end
  local ok, answer = xpcall(run, withTraceback, message)
  W.th_worker_answer(ok and answer or torch.CharStorage():string(tostring(answer)), not ok)
  return true
end

return function()
  repeat
  until not serveOne()
end
