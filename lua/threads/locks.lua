---Mutexes and conditions. Each is a number that any Lua state can use.
local calls = require('threads.calls')
local extend = require('torch.extend')
local threads = require('threads.public')

extend.topic('Locks')

---@param kind string
---@param doc string
---@return function define
local function class(kind, doc)
  local name = 'threads.' .. kind
  local Class, receiver = extend.class(name, nil, threads), 'self: ' .. name
  extend.document(
    name,
    doc .. ' Another thread gets the same one from its `id`, or by being sent it.',
    name .. '([id: number])'
  )
  function Class:__init(id)
    local exists = id == nil or type(id) == 'number' and calls.C.th_lock_exists(id)
    extend.expect(exists, name, 'id', 'that of a ' .. kind, id)
    self.number = id or calls.C.th_lock_new()
  end
  local define = extend.definer(Class, kind .. ':')
  define('id', 'The number by which other threads find it.', {
    receiver,
    run = function(_, lock)
      return lock.number
    end,
  })
  define('free', 'Does nothing, because it holds no memory.', { receiver, run = function() end })
  return define
end

local onMutex = class('Mutex', 'A lock. A job that raises an error releases those that it holds.')

onMutex('lock', 'Waits until no other thread holds the mutex, and takes it.', {
  'mutex: threads.Mutex',
  run = function(name, mutex)
    calls.await(name, calls.lock_take, mutex.number)
  end,
})

onMutex('unlock', 'Releases the mutex.', {
  'mutex: threads.Mutex',
  run = function(name, mutex)
    calls.await(name, calls.lock_give, mutex.number)
  end,
})

local onCondition = class('Condition', 'A condition variable, on which threads wait for a signal.')

onCondition('wait', 'Releases the mutex, waits for a signal, and takes the mutex again.', {
  'condition: threads.Condition, mutex: threads.Mutex',
  run = function(name, condition, mutex)
    local ok, problem = pcall(function()
      calls.await(name, calls.condition_join, condition.number, mutex.number)
      calls.await(name, calls.condition_await)
    end)
    if not ok then
      calls.C.th_condition_leave()
      error(problem, 0)
    end
    calls.await(name, calls.lock_take, mutex.number)
  end,
})

onCondition('signal', 'Wakes the thread that has waited longest.', {
  'condition: threads.Condition',
  run = function(name, condition)
    calls.C.th_condition_signal(extend.check(name, 'id: count', condition.number))
  end,
})

-- With a chunk name of its own, and plain upvalues, it can be sent to a worker.
local guardedBy = assert(loadstring(
  [[local body, id = ...
  return function(...)
    local mutex = require('threads').Mutex(id)
    mutex:lock()
    return (function(ok, ...)
      mutex:unlock()
      if not ok then error((...), 0) end
      return ...
    end)(pcall(body, ...))
  end]],
  '=threads.safe'
))

extend.definer(threads, 'threads.')(
  'safe',
  'Wraps a function so that only one thread runs it at a time.',
  {
    'body: function, [mutex: threads.Mutex]',
    run = function(_, body, mutex)
      return guardedBy(body, (mutex or threads.Mutex()):id())
    end,
  }
)
