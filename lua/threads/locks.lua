---Mutexes and conditions. Each is a number that any Lua state can use.
local W = require('threads.library')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local definer = require('torch.binding.definer')
local errors = require('torch.binding.errors')
local torch = require('torch')
local waitFor = require('threads.waiting')

declare.topic('Locks')

local locks = {}

---@param kind string
---@param doc string
---@return function define, torch.Parameter self
local function class(kind, doc)
  local name = 'threads.' .. kind
  local Class = torch.class(name, nil, locks)
  declare.describe(
    name,
    doc .. ' An `id` gives the same one in another state, and so does sending it.',
    name .. '([id: number])'
  )
  function Class:__init(id)
    check.that(
      id == nil or type(id) == 'number' and W.th_lock_exists(id),
      name,
      'id',
      'that of a ' .. kind,
      id
    )
    self.number = id or W.th_lock_new()
  end
  local define = definer(Class, kind .. ':')
  local test = "getmetatable($a) == $c and type($a.number) == 'number' and $a.number >= 1"
  local self = { name = kind:lower(), text = kind, test = test, constant = Class }
  define('id', 'Its number.', {
    self,
    run = function(_, lock)
      return lock.number
    end,
  })
  define('free', 'Does nothing, as it holds no memory.', { self, run = function() end })
  return define, self
end

local onMutex, mutex = class('Mutex', 'A lock. A job that raises gives up those that it holds.')

onMutex('lock', 'Waits until no other thread holds it.', {
  mutex,
  run = function(name, lock)
    waitFor(name, W.th_lock_take, lock.number)
  end,
})

onMutex('unlock', 'Gives it up.', {
  mutex,
  run = function(name, lock)
    errors.check(name, W.th_lock_give, lock.number)
  end,
})

local onCondition, condition = class('Condition', 'A queue of waiting threads.')

onCondition('wait', 'Gives up the mutex, waits for a signal, and takes the mutex again.', {
  condition,
  mutex,
  run = function(name, queue, lock)
    local ok, problem = pcall(function()
      errors.check(name, W.th_condition_join, queue.number, lock.number)
      waitFor(name, W.th_condition_await)
    end)
    if not ok then
      W.th_condition_leave()
      error(problem, 0)
    end
    waitFor(name, W.th_lock_take, lock.number)
  end,
})

onCondition('signal', 'Wakes the thread that has waited longest.', {
  condition,
  run = function(_, queue)
    W.th_condition_signal(queue.number)
  end,
})

return locks
