---Clocks, commands and colours.
local check = require('torch.check')
local errors = require('torch.binding.errors')
local ffi = require('ffi')
local paths = require('paths')
local shell = require('torch.tools.shell')
errors.addPackage('sys')

---@class sys
---@field [string] any
local sys = {
  dirname = paths.dirname,
  concat = paths.concat,
  OS = jit.os == 'OSX' and 'macos' or jit.os:lower(),
}

ffi.cdef([[
  struct th_sys_time { long seconds, nanoseconds; };
  int th_sys_sleep(const struct th_sys_time *, struct th_sys_time *) asm("nanosleep");
]])

sys.clock = require('torch.native').now

local started = sys.clock()

function sys.tic()
  started = sys.clock()
end

---@param prints? boolean
---@return number seconds
function sys.toc(prints)
  local seconds = sys.clock() - started
  if prints then
    print(seconds)
  end
  return seconds
end

---@param seconds number
function sys.sleep(seconds)
  local whole, fraction = math.modf(math.max(0, check.number('sys.sleep', 'seconds', seconds)))
  ffi.C.th_sys_sleep(ffi.new('struct th_sys_time', whole, fraction * 1e9), nil)
end

---@param microseconds number
function sys.usleep(microseconds)
  sys.sleep(check.number('sys.usleep', 'microseconds', microseconds) / 1e6)
end

---Runs a shell command.
---@param command string
---@return string output With its errors, and trimmed at both ends.
function sys.execute(command)
  local child = assert(io.popen('exec 2>&1\n' .. check.string('sys.execute', 'command', command)))
  local output = child:read('*a')
  child:close()
  return output:match('^%s*(.*%S)') or ''
end
sys.fexecute = sys.execute

for name, flags in pairs({ ls = '', ll = '-l', la = '-a', lla = '-la' }) do
  sys[name] = function(folder)
    local quoted = shell.quote(check.string('sys.' .. name, 'folder', folder or '.'))
    return sys.execute(('ls %s -- %s'):format(flags, quoted))
  end
end

---@return string
function sys.uname()
  return sys.OS
end

local interpreter = paths.filep('/proc/self/exe')
  and require('paths.native').resolve('/proc/self/exe')
sys.prefix = interpreter and interpreter:match('^(.*)/bin/[^/]*$') or ''

---@return string folder, string name Those of the calling file.
function sys.fpath()
  local path = paths.concat((debug.getinfo(2, 'S').source:gsub('^@', '')))
  return paths.dirname(path), paths.basename(path)
end

---The pieces between matches of a pattern. An empty first or last one is dropped.
---@param text string
---@param pattern string
---@return string[]
function sys.split(text, pattern)
  check.string('sys.split', 'text', text)
  check.string('sys.split', 'pattern', pattern)
  local pieces, from = {}, 1
  while from <= #text do
    local first, last = text:find(pattern, from)
    if first and last < first then
      first, last = text:find(pattern, from + 1)
    end
    pieces[#pieces + 1] = first ~= 1 and text:sub(from, first and first - 1) or nil
    from = first and last + 1 or math.huge
  end
  return pieces
end

---@param value any
---@return boolean
function sys.isNaN(value)
  return value ~= value
end

sys.COLORS = { none = '\27[0m' }
for i, name in ipairs({ 'black', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan', 'white' }) do
  sys.COLORS[name], sys.COLORS['_' .. name] =
    ('\27[0;%dm'):format(29 + i), ('\27[%dm'):format(39 + i)
  sys.COLORS[name:gsub('^.', string.upper)] = ('\27[1;%dm'):format(29 + i)
end

package.loaded['sys.colors'], package.loaded['sys.fpath'] = sys.COLORS, sys.fpath
rawset(_G, 'sys', sys)

return sys
