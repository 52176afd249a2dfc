---Runs the user's code so that Ctrl-C stops it, and reports its errors.
local COLORS = require('sys').COLORS
local extend = require('torch.extend')
local native = require('trepl.native')

local SHOWN_FRAMES, SEARCHED_FRAMES = 10, 200

---Our own code is left to finish, or to meet the interrupt in a status, so that it stays consistent.
local function onInterrupt()
  local frame = debug.getinfo(2, 'S')
  if frame and frame.what ~= 'C' and not extend.packageOf(frame.source) then
    error('interrupted', 0)
  end
end

local guarded

---@param problem any
---@return string
local function withTraceback(problem)
  local ok, message = pcall(tostring, problem)
  local lines = { ok and message or 'an error that cannot be shown' }
  for level = 2, SEARCHED_FRAMES do
    local frame = debug.getinfo(level, 'Slnf')
    if not frame or frame.func == guarded or #lines > SHOWN_FRAMES then
      lines[#lines + 1] = frame and frame.func ~= guarded and '  ...' or nil
      break
    elseif frame.what ~= 'C' and not extend.packageOf(frame.source) then
      local within = frame.what == 'main' and '' or ', in ' .. (frame.name or 'a function')
      lines[#lines + 1] = ('  at %s:%d%s'):format(frame.short_src, frame.currentline, within)
    end
  end
  -- One frame only repeats what the message starts with.
  local place = #lines == 2 and lines[2]:match('^  at (.*:%d+)$')
  return place and lines[1]:sub(1, #place) == place and lines[1] or table.concat(lines, '\n')
end

---@param message string
local function report(message)
  io.stdout:flush()
  local isPainted = extend.terminal.hasColour(io.stderr)
  local plain = message:gsub('\27%[[%d;]*m', '')
  io.stderr:write(
    isPainted and COLORS.red .. plain:gsub('\n', COLORS.none .. '\n', 1) .. COLORS.none or plain,
    '\n'
  )
end

---@param body function
---@param ... any
---@return integer status 0, 1 after an error, or 130 after Ctrl-C.
function guarded(body, ...)
  native.watch(onInterrupt)
  local ok, problem = xpcall(body, withTraceback, ...)
  local wasInterrupted = native.unwatch()
  if not ok or wasInterrupted then
    report(ok and 'interrupted' or tostring(problem))
  end
  return wasInterrupted and 130 or ok and 0 or 1
end

return guarded
