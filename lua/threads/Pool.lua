---A pool of workers: its jobs, and the callbacks that wait for them.
local Crew = require('threads.Crew')
local extend = require('torch.extend')
local wire = require('threads.wire')

---@class threads.Job
---@field worker integer 0 for any.
---@field done? function
---@field shared torch.Tensor[]

---@class threads.State
---@field crew threads.Crew
---@field size integer
---@field isSpecific boolean
---@field isTerminated? boolean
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

---@param name string
---@param state threads.State
---@return string[] problems
local function stop(name, state)
  state.isTerminated, state.jobs, state.pending, busy[state] = true, {}, 0, nil
  return state.crew:stop(name)
end

---@param name string
---@param pool threads.Pool
local function dojob(name, pool)
  local state = states[pool]
  if state.pending == 0 then
    return
  end
  local message, number, hasFailed = state.crew:collect(name)
  local job = state.jobs[number]
  state.jobs[number], state.pendingOf[job.worker] = nil, state.pendingOf[job.worker] - 1
  state.pending = state.pending - 1
  busy[state] = state.pending > 0 and pool or nil
  if hasFailed then
    extend.raise(name, '%s', message:string())
  end
  local answer = wire.unpack(state.crew.serialization, message)
  for i, x in pairs(answer.moved) do
    -- A scope may have released the tensor since.
    if extend.typeOf(job.shared[i]) then
      job.shared[i]:set(x)
    end
  end
  if job.done then
    job.done(unpack(answer.results, 1, answer.results.n))
  end
end

-- Finalisers reach this: see "compiled `pairs`" in docs/architecture.md.
jit.off(dojob)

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
  if state.isTerminated then
    extend.raise(name, 'pool: expected one that is running, got a terminated one')
  elseif state.isSpecific then
    local isId = type(id) == 'number' and id >= 1 and id <= state.size and id % 1 == 0
    extend.expect(isId, name, 'id', ('1 to %d, as the pool is specific'):format(state.size), id)
    return (state.pendingOf[id] or 0) <= state.size
  end
  return state.pending < 3 * state.size
    and state.pending - state.crew:answerCount() < 2 * state.size
end

---@param name string
---@param pool threads.Pool
---@param id any
---@param work any
---@param done any
---@param ... any
local function addjob(name, pool, id, work, done, ...)
  local state, isAccepted = states[pool], accepts(name, pool, id)
  extend.check(name, 'work: function', work)
  done = extend.check(name, '[done: function]', done)
  while not isAccepted do
    dojob(name, pool)
    isAccepted = accepts(name, pool, id)
  end
  local worker, message, shared =
    id or 0, wire.pack(state.crew.serialization, { work = work, arguments = table.pack(...) })
  state.crew:give(name, worker, state.given + 1, message)
  state.given, state.pending, busy[state] = state.given + 1, state.pending + 1, pool
  state.jobs[state.given] = { worker = worker, done = done, shared = shared }
  state.pendingOf[worker] = (state.pendingOf[worker] or 0) + 1
end

extend.topic('Pools')

extend.kind('Threads', 'a pool', function(value)
  return states[value]
end)
local define = extend.definer(Pool, 'Threads:')

extend.document(
  'Threads:addjob',
  'Has a worker run `work(...)`, with copies of its upvalues. Later, `done` runs in this thread with the results. '
    .. 'While the queue is full, `addjob` calls `dojob`. Give the `id` of a worker if, and only if, the pool is specific.',
  'Threads:addjob([id: integer], work: function, [done: function], ...)'
)

---@param pool threads.Pool
---@param ... any
function Pool.addjob(pool, ...)
  local name = 'Threads:addjob'
  if states[extend.check(name, 'pool: Threads', pool)].isSpecific then
    return addjob(name, pool, ...)
  end
  return addjob(name, pool, nil, ...)
end

define(
  'dojob',
  "Waits for one job to end, if there is any. Then it runs the job's `done`, or raises its error with the worker's traceback.",
  { 'pool: Threads', run = dojob }
)
define('synchronize', 'Calls `dojob` until no job is left.', { 'pool: Threads', run = synchronize })
define(
  'acceptsjob',
  'Whether `addjob` would return without waiting.',
  { 'pool: Threads, [id: number]', run = accepts }
)

define('hasjob', 'Whether any job has yet to be collected by `dojob`.', {
  'pool: Threads',
  run = function(_, pool)
    return states[pool].pending > 0
  end,
})

define('haserror', 'Always false, because `dojob` raises each error.', {
  'pool: Threads',
  run = function()
    return false
  end,
})

define(
  'specific',
  'Waits for all jobs, and then chooses whether each job names its worker. With no argument, it tells the present choice.',
  {
    'pool: Threads, [on: boolean]',
    run = function(name, pool, on)
      if on == nil then
        return states[pool].isSpecific
      end
      synchronize(name, pool)
      states[pool].isSpecific = on
    end,
  }
)

define('terminate', 'Waits for all jobs, and ends the workers, even if a job has failed.', {
  'pool: Threads',
  run = function(name, pool)
    local ok, problem = pcall(synchronize, name, pool)
    for _, other in ipairs(stop(name, states[pool])) do
      io.stderr:write(name, ': ', other, '\n')
    end
    if not ok then
      error(problem, 0)
    end
  end,
})

---@param name string
---@param pool threads.Pool
---@param starters function[]
---@return any[][] results
local function start(name, pool, starters)
  local results = {}
  states[pool].crew:hire(name, pool.N)
  for id = 1, pool.N do
    results[id] = {}
  end
  for _, starter in ipairs(starters) do
    for id = 1, pool.N do
      addjob(name, pool, id, starter, function(...)
        results[id] = { ... }
      end, id)
    end
    synchronize(name, pool)
  end
  return results
end

---@param serialization string
---@param size integer
---@param ... function
---@return threads.Pool, any[][] results Of each worker's last function.
return function(serialization, size, ...)
  local name, starters = 'threads.Threads', { ... }
  local isSize = type(size) == 'number' and size >= 1 and size <= 1024 and size % 1 == 0
  extend.expect(isSize, name, 'count', '1 to 1024', size)
  for i = 1, table.maxn(starters) do
    extend.check(name, 'start: function', starters[i])
  end
  local pool = setmetatable({ N = size }, metatable)
  local state = {
    crew = Crew.new(name, serialization),
    size = size,
    isSpecific = true,
    jobs = {},
    given = 0,
    pending = 0,
    pendingOf = {},
    finaliser = newproxy(true),
  }
  -- One that is still busy is finalised only as the program ends, and its crew is waited for then.
  states[pool], getmetatable(state.finaliser).__gc =
    state, function()
      return state.pending == 0 and not state.isTerminated and pcall(stop, name, state)
    end
  local ok, results = pcall(start, name, pool, starters)
  if not ok then
    stop(name, state)
    error(results, 0)
  end
  state.isSpecific = false
  return pool, results
end
