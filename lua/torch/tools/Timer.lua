---A stopwatch for real, user and system time.
local classes = require('torch.binding.classes')
local declare = require('torch.binding.declare')
local kinds = require('torch.binding.kinds')
local native = require('torch.native')
local torch = require('torch.public')

declare.topic('The process')

---@alias torch.Times { real: number, user: number, sys: number }

---@type table<userdata, { total: torch.Times, since: torch.Times? }>
local states = setmetatable({}, { __mode = 'k' })

local Timer = classes.define('torch.Timer', nil, torch)

---@return torch.Times
local function now()
  local real, user, sys = native.times()
  return { real = real, user = user, sys = sys }
end

---@param timer userdata
---@return torch.Times
local function elapsed(timer)
  local state, times = states[timer], now()
  for key, seconds in pairs(times) do
    times[key] = state.total[key] + (state.since and seconds - state.since[key] or 0)
  end
  return times
end

declare.into({ Timer }, 'torch.Timer', {
  doc = 'Makes a stopwatch, which starts at once.',
  lenient = true,
  {
    '',
    run = function()
      local timer = newproxy(false)
      debug.setmetatable(timer, Timer)
      states[timer] = { total = { real = 0, user = 0, sys = 0 }, since = now() }
      return timer
    end,
  },
}, 'new')

kinds.Timer = { words = 'a Timer', test = '$c[$a]', constant = states }

---@param key string
---@param doc string
---@param run fun(timer: userdata): any
local function declareMethod(key, doc, run)
  declare.into(
    { Timer },
    'Timer:' .. key,
    { doc = doc, lenient = true, { 'timer: Timer', run = run } }
  )
end

declareMethod(
  'time',
  'The seconds counted so far, as a table with `real`, `user` and `sys`.',
  elapsed
)

declareMethod(
  'reset',
  'Sets the timer back to zero, without starting or stopping it.',
  function(timer)
    states[timer] =
      { total = { real = 0, user = 0, sys = 0 }, since = states[timer].since and now() }
    return timer
  end
)

declareMethod('stop', 'Stops the timer.', function(timer)
  states[timer] = { total = elapsed(timer) }
  return timer
end)

declareMethod('resume', 'Starts a stopped timer again.', function(timer)
  states[timer].since = states[timer].since or now()
  return timer
end)

declareMethod('__tostring__', 'Says whether the timer is running.', function(timer)
  return ('torch.Timer [status: %s]'):format(states[timer].since and 'running' or 'stopped')
end)
