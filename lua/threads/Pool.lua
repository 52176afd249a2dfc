local C = require('torch.binding.library')
local W = require('threads.library')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local errors = require('torch.binding.errors')
local p = require('torch.binding.parameters')
local torch = require('torch')
local waitFor = require('threads.waiting')
local wire = require('threads.wire')

---@class threads.Job
---@field worker integer 0 for any.
---@field done? function
---@field shared torch.Tensor[]

---@class threads.State
---@field handle? ffi.cdata*
---@field size integer
---@field serialization string
---@field isSpecific boolean
---@field jobs table<integer, threads.Job>
---@field given integer
---@field pending integer
---@field pendingOf table<integer, integer>
---@field finaliser userdata

---@class threads.Pool
---@field N integer
---@field [string] any
local Pool = {}
local metatable = { __index = Pool }

---@type table<threads.Pool, threads.State>
local states = setmetatable({}, { __mode = 'k' })

---A pool that has work is not collected, so only the end of the program has to wait for one.
local busy = debug.getregistry()

---@param state threads.State
---@param isQuiet? boolean
local function stop(state, isQuiet)
  local handle = state.handle
  state.handle, state.jobs, state.pending, busy[state] = nil, {}, 0, nil
  if handle then
    W.th_workers_stop(handle, isQuiet or false)
  end
end

---@param name string
---@param pool threads.Pool
---@param job threads.Job
---@param message torch.Storage
local function give(name, pool, job, message)
  local state = states[pool]
  local status = W.th_workers_give(state.handle, job.worker, state.given + 1, message)
  if status == 0 or status == C.TH_INTERRUPTED then
    state.given, state.pending, busy[state] = state.given + 1, state.pending + 1, pool
    state.jobs[state.given], state.pendingOf[job.worker] =
      job, (state.pendingOf[job.worker] or 0) + 1
  end
  return status ~= 0 and errors.raiseLast(name)
end

---@param name string
---@param pool threads.Pool
local function dojob(name, pool)
  local state, message = states[pool], wire.blank()
  if state.pending == 0 then
    return
  end
  local number = waitFor(name, W.th_workers_collect, state.handle, message)
  local job = state.jobs[math.abs(number)]
  state.jobs[math.abs(number)], state.pendingOf[job.worker] = nil, state.pendingOf[job.worker] - 1
  state.pending = state.pending - 1
  busy[state] = state.pending > 0 and pool or nil
  if number < 0 then
    errors.raise(name, '%s', message:string())
  end
  local answer = wire.unpack(state.serialization, message)
  for i, x in pairs(answer.moved) do
    job.shared[i]:set(x)
  end
  if job.done then
    job.done(unpack(answer.results, 1, answer.results.n))
  end
end

---@param name string
---@param pool threads.Pool
local function synchronize(name, pool)
  while states[pool].pending > 0 do
    dojob(name, pool)
  end
end

---The queue holds a job for each worker beyond those that are running, and as many answers.
---@param name string
---@param pool threads.Pool
---@param id any
---@return boolean
local function accepts(name, pool, id)
  local state = states[pool]
  check.that(state.handle, name, 'pool', 'one that is running', 'a terminated one')
  if state.isSpecific then
    local isId = type(id) == 'number' and id >= 1 and id <= state.size and id % 1 == 0
    check.that(isId, name, 'id', ('1 to %d, as the pool is specific'):format(state.size), id)
    return (state.pendingOf[id] or 0) <= state.size
  end
  return state.pending < 3 * state.size
    and state.pending - W.th_workers_answers(state.handle) < 2 * state.size
end

---@param name string
---@param pool threads.Pool
---@param id any
---@param work any
---@param done any
---@param ... any
local function addjob(name, pool, id, work, done, ...)
  local isAccepted = accepts(name, pool, id)
  check.callback(name, 'work', work)
  check.that(not done or type(done) == 'function', name, 'done', 'a function or nil', done)
  while not isAccepted do
    dojob(name, pool)
    isAccepted = accepts(name, pool, id)
  end
  local message, shared =
    wire.pack(states[pool].serialization, { work = work, arguments = table.pack(...) })
  give(name, pool, { worker = id or 0, done = done, shared = shared }, message)
end

declare.topic('Pools')

local define = require('torch.binding.definer')(Pool, 'Threads:')
local self = { name = 'pool', text = 'Threads', test = '$c[$a]', constant = states }

declare.describe(
  'Threads:addjob',
  'A worker runs `work(...)`, with copies of its upvalues. Later `done` runs here, on the results. While the queue '
    .. 'is full, this calls `dojob`. The `id` is given exactly when the pool is specific.',
  'Threads:addjob([id: integer], work: function, [done: function], ...)'
)

---@param pool threads.Pool
---@param ... any
function Pool.addjob(pool, ...)
  local name = 'Threads:addjob'
  if states[check.that(states[pool], name, 'pool', 'a pool', pool)].isSpecific then
    return addjob(name, pool, ...)
  end
  return addjob(name, pool, nil, ...)
end

define(
  'dojob',
  "Waits for a job to end, if there is one. Runs its `done`, or raises its error with the worker's traceback.",
  { self, run = dojob }
)
define('synchronize', 'Calls `dojob` until no job is left.', { self, run = synchronize })
define(
  'acceptsjob',
  'Whether `addjob` would return at once.',
  { self, p.optional(p.number('id')), run = accepts }
)

define('hasjob', 'Whether a `done` is yet to run.', {
  self,
  run = function(_, pool)
    return states[pool].pending > 0
  end,
})

define('haserror', 'False, as `dojob` raises each error.', {
  self,
  run = function()
    return false
  end,
})

define(
  'specific',
  'Synchronizes, and then chooses whether jobs name their worker. With no argument, tells which.',
  {
    self,
    p.optional(p.boolean('on')),
    run = function(name, pool, on)
      if on == nil then
        return states[pool].isSpecific
      end
      synchronize(name, pool)
      states[pool].isSpecific = on
    end,
  }
)

---@param name string
---@param pool threads.Pool
---@param step function
---@param isFinal boolean Stop the pool even if the step succeeds.
local function stoppingOnError(name, pool, step, isFinal)
  local ok, problem = pcall(step, name, pool)
  if isFinal or not ok then
    stop(states[pool], not isFinal)
  end
  return ok or error(problem, 0)
end

define('terminate', 'Synchronizes, and ends the workers even if that raises.', {
  self,
  run = function(name, pool)
    stoppingOnError(name, pool, synchronize, true)
  end,
})

---@param serialization string
---@param size integer
---@param ... function
---@return threads.Pool, any[][] results Of each worker's last function.
return function(serialization, size, ...)
  local name, starters, results = 'threads.Threads', { ... }, {}
  check.that(
    type(size) == 'number' and size >= 1 and size <= 1024 and size % 1 == 0,
    name,
    'count',
    '1 to 1024',
    size
  )
  for i = 1, table.maxn(starters) do
    check.callback(name, 'function ' .. i, starters[i])
  end
  local pool = setmetatable({ N = size }, metatable)
  local state = {
    size = size,
    serialization = serialization,
    isSpecific = true,
    jobs = {},
    given = 0,
    pending = 0,
    pendingOf = {},
    finaliser = newproxy(true),
  }
  states[pool], getmetatable(state.finaliser).__gc = state, function()
    stop(state)
  end
  local handle = W.th_workers_start(size, package.path, package.cpath)
  state.handle = handle ~= nil and handle or errors.raiseLast(name)
  stoppingOnError(name, pool, function()
    for id = 1, size do
      results[id] = {}
      give(name, pool, { worker = id, shared = {} }, torch.CharStorage():string(serialization))
    end
    for _, starter in ipairs(starters) do
      for id = 1, size do
        addjob(name, pool, id, starter, function(...)
          results[id] = { ... }
        end, id)
      end
      synchronize(name, pool)
    end
    synchronize(name, pool)
  end, false)
  state.isSpecific = false
  return pool, results
end
