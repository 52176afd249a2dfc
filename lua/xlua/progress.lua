---The progress bar.
local extend = require('torch.extend')
local sys = require('sys')
local xlua = require('xlua.public')

local UNITS = { { 'D', 86400000 }, { 'h', 3600000 }, { 'm', 60000 }, { 's', 1000 }, { 'ms', 1 } }

---Formats a duration in its two largest units, as in `1h5s`.
---@param seconds number
---@return string
function xlua.formatTime(seconds)
  local left, words =
    math.floor(extend.check('xlua.formatTime', 'seconds: number', seconds) * 1000), {}
  for _, unit in ipairs(UNITS) do
    local count = math.floor(left / unit[2])
    words[#words + 1], left = count > 0 and #words < 2 and count .. unit[1] or nil, left % unit[2]
  end
  return words[1] and table.concat(words) or '0ms'
end

local REMEMBERED_CALLS, TIMES_WIDTH = 100, 34

---@type { started: number, calls: number[][], finished: boolean }?
local bar

---@param current number
---@param goal number
---@return string
local function barText(current, goal)
  local width = math.max(20, math.min(120, tonumber(os.getenv('COLUMNS')) or 80) - TIMES_WIDTH - 3)
  local filled = math.ceil(width * math.min(1, math.max(0, current / goal)))
  local cells = (('='):rep(filled - 1) .. (filled > 0 and '>' or '') .. ('.'):rep(width)):sub(
    1,
    width
  )
  local label = (' %s/%s '):format(current, goal)
  local before = math.max(0, math.floor((width - #label) / 2))
  return (' [%s%s%s]'):format(cells:sub(1, before), label, cells:sub(before + #label + 1))
end

---Draws a progress bar with the time that is left. Once the goal is reached, a lower value starts a new bar.
---@param current number
---@param goal number
function xlua.progress(current, goal)
  current = extend.check('xlua.progress', 'current: number', current)
  extend.expect(
    type(goal) == 'number' and goal > 0,
    'xlua.progress',
    'goal',
    'a positive number',
    goal
  )
  local now = sys.clock()
  if not bar or (bar.finished and current < goal) then
    bar = { started = now, calls = {}, finished = false }
  elseif bar.finished then
    return
  end
  table.insert(bar.calls, { now, current })
  local oldest = #bar.calls > REMEMBERED_CALLS and table.remove(bar.calls, 1) or bar.calls[1]
  local step = current > oldest[2] and (now - oldest[1]) / (current - oldest[2]) or 0
  bar.finished = current >= goal
  local times = (' %s: %s | Step: %s'):format(
    bar.finished and 'Tot' or 'ETA',
    xlua.formatTime(bar.finished and now - bar.started or step * (goal - current)),
    xlua.formatTime(step)
  )
  io.write(
    '\r',
    barText(current, goal),
    times,
    (' '):rep(TIMES_WIDTH - #times),
    bar.finished and '\n' or ''
  )
  io.flush()
end
