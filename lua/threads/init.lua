---Pools of workers, each with a Lua state of its own.
require('threads.library')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local locks = require('threads.locks')
local newPool = require('threads.Pool')
local p = require('torch.binding.parameters')
local wire = require('threads.wire')

local serialization = wire.COPIES

local callable = {
  __call = function(_, ...)
    return newPool(serialization, ...)
  end,
}

---@class threads
---@field [string] any
local threads = setmetatable(
  { Threads = setmetatable({}, callable), Mutex = locks.Mutex, Condition = locks.Condition },
  callable
)

local define = require('torch.binding.definer')(threads, 'threads.')

declare.describe(
  'threads.Threads',
  'A pool of `N` workers. Each calls the functions in order with its id, which is also its global `__threadid`, and '
    .. 'loads each only after the one before has run. Also returns a list of what the last gave in each. '
    .. '`threads(...)` is the same.',
  'threads.Threads(N: integer, function...)'
)

define(
  'serialization',
  "For pools that are made later: 'threads.serialize', 'threads.sharedserialize', or another module with `save` and `load`. Returns the one in use.",
  {
    p.optional(p.string('module')),
    run = function(name, module)
      local found = module and require(module)
      check.that(
        not module or type(found) == 'table' and found.save and found.load,
        name,
        'module',
        'one with save and load',
        module
      )
      serialization = module or serialization
      return serialization
    end,
  }
)
threads.Threads.serialization = threads.serialization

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

declare.topic('Locks')

define('safe', 'The function, wrapped so that one thread runs it at a time.', {
  p.callback('body'),
  p.optional(p.table('mutex')),
  run = function(name, body, mutex)
    check.that(
      not mutex or getmetatable(mutex) == getmetatable(locks.Mutex),
      name,
      'mutex',
      'a Mutex',
      mutex
    )
    return guardedBy(body, (mutex or locks.Mutex()):id())
  end,
})

return threads
