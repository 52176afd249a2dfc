---Clocks, commands, colours and requests to stop.
local extend = require('torch.extend')
local paths = require('paths')
local torch = require('torch')

---@class sys
---@field [string] any
local sys = extend.package('sys')

local C = extend.library('sys')

extend.topic('sys')

sys.dirname, sys.concat = paths.dirname, paths.concat
sys.OS = jit.os == 'OSX' and 'macos' or jit.os:lower()

---@param key string
---@param signature string
---@param doc string
---@param run function
local function declare(key, signature, doc, run)
  extend.declare(sys, 'sys.' .. key, { doc = doc, positional = true, { signature, run = run } })
end

declare('clock', '', 'The time in seconds since 1970.', torch.tic)

local started = torch.tic()

declare('tic', '', 'Starts the stopwatch that `sys.toc` reads.', function()
  started = torch.tic()
end)

declare(
  'toc',
  '[prints: flag]',
  'Gives the seconds since `sys.tic()`, and prints them if asked.',
  function(prints)
    local seconds = torch.toc(started)
    if prints then
      print(seconds)
    end
    return seconds
  end
)

declare('sleep', 'seconds: number', 'Waits for some seconds.', C.th_sys_sleep)

declare('usleep', 'microseconds: number', 'Waits for some microseconds.', function(microseconds)
  C.th_sys_sleep(microseconds / 1e6)
end)

declare(
  'interrupted',
  '',
  'Whether the program has been asked to stop. From the first call on, a first Ctrl-C (SIGINT) or SIGTERM '
    .. 'only makes this true, so that a loop can save its work and end. A second one ends the program.',
  C.th_sys_interrupted
)

---@param command string
---@return string
local function execute(command)
  local child = assert(io.popen('exec 2>&1\n' .. command))
  local output = child:read('*a')
  child:close()
  return output:match('^%s*(.*%S)') or ''
end

for _, key in ipairs({ 'execute', 'fexecute' }) do
  declare(
    key,
    'command: path',
    'Runs a shell command, and gives its output and errors, trimmed at both ends.',
    execute
  )
end

for key, flags in pairs({ ls = '', ll = ' -l', la = ' -a', lla = ' -la' }) do
  declare(
    key,
    "[folder: path = '.']",
    ('The output of `ls%s` for a folder.'):format(flags),
    function(folder)
      return execute(('ls%s -- %s'):format(flags, extend.shell.quote(folder)))
    end
  )
end

declare(
  'uname',
  '',
  "The operating system's name, such as 'linux'. It is also `sys.OS`.",
  function()
    return sys.OS
  end
)

local interpreter = paths.filep('/proc/self/exe')
  and require('paths.native').resolve('/proc/self/exe')
sys.prefix = interpreter and interpreter:match('^(.*)/bin/[^/]*$') or ''

extend.document('sys.fpath', 'The folder and the name of the calling file.', 'sys.fpath()')

---@return string folder, string name
function sys.fpath()
  local path = paths.concat((debug.getinfo(2, 'S').source:gsub('^@', '')))
  return paths.dirname(path), paths.basename(path)
end

declare(
  'split',
  'text: string, pattern: string',
  'Lists the pieces of a text between the matches of a Lua pattern. An empty first or last piece is dropped.',
  function(text, pattern)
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
)

declare('isNaN', 'value: any', 'Whether a value is NaN.', function(value)
  return value ~= value
end)

sys.COLORS = { none = '\27[0m' }
for i, name in ipairs({ 'black', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan', 'white' }) do
  sys.COLORS[name], sys.COLORS['_' .. name] =
    ('\27[0;%dm'):format(29 + i), ('\27[%dm'):format(39 + i)
  sys.COLORS[name:gsub('^.', string.upper)] = ('\27[1;%dm'):format(29 + i)
end

package.loaded['sys.colors'], package.loaded['sys.fpath'] = sys.COLORS, sys.fpath
rawset(_G, 'sys', sys)

return sys
