---The command `th`.
local prompt = require('trepl')
local entry = require('trepl.entry')
local extend = require('torch.extend')
local guarded = require('trepl.guarded')
local native = require('trepl.native')
local torch = require('torch')
local variables = require('trepl.variables')

local USAGE = [=[
Usage: th [OPTION...] [SCRIPT [ARGUMENT...]]
  -e, --exec CODE     run the code
  -l, --lib NAME      require the package
  -i, --interactive   go on to the prompt afterwards
  -g, --globals       report globals as they are made; -gg makes them errors
  -v, --version       show the version, the parts that were built, and the libraries in use
      --trusted       let functions that are stored in files run
      --cpu           run CUDA code on the CPU, by setting CUTORCH_DEVICE=cpu
  -h, --help          show this
With no script and no -e, it gives a prompt, or runs what is piped in. The script - is standard input.
]=]

local SHORT_FORMS = {
  ['--exec'] = '-e',
  ['--lib'] = '-l',
  ['--interactive'] = '-i',
  ['--globals'] = '-g',
  ['--gglobals'] = '-gg',
  ['--version'] = '-v',
  ['--help'] = '-h',
}

local SWITCHES = {}
for flag in ('-i -h -v -g -gg -- --trusted --cpu'):gmatch('%S+') do
  SWITCHES[flag] = true
end

-- `unpack` gives fewer than 8,000 values, and a Lua stack has to hold these twice.
local MOST_UNPACKED, MOST_SPREAD = 7900, 30000

---@param format string
---@param ... any
local function refuse(format, ...)
  io.stderr:write('th: ', format:format(...), '\n', USAGE)
  os.exit(2, true)
end

---@param chunk function?
---@param problem string?
---@return function
local function compiled(chunk, problem)
  return chunk or error(problem, 0)
end

---What is no script may still be entries for the prompt. None runs unless all compile.
---@param ... string
local function runStandardInput(...)
  local text = io.stdin:read('*a'):gsub('^\239\187\191', ''):gsub('^#!', '--')
  local script, problem = loadstring(text, '=stdin')
  if script then
    return script(...)
  end
  local nextLine, entries = (text .. '\n'):gmatch('([^\n]*)\n'), {}
  repeat
    local run, mistake = entry.read(nextLine)
    entries[#entries + 1] = mistake and error(problem, 0) or run
  until not run
  for _, run in ipairs(entries) do
    run()
  end
end

---Calls `run` on the first `count` words, followed by `...`.
---@param run function
---@param words string[]
---@param count integer
---@param ... string
local function spread(run, words, count, ...)
  if count == 0 then
    return run(...)
  elseif count % 4 ~= 0 then
    return spread(run, words, count - 1, words[count], ...)
  end
  local a, b, c, d = unpack(words, count - 3, count)
  return spread(run, words, count - 4, a, b, c, d, ...)
end

---@param script string
---@param arguments string[]
local function runScript(script, arguments)
  local run = script == '-' and runStandardInput or compiled(loadfile(script))
  local count = #arguments
  if count > MOST_SPREAD then
    local file = script ~= '-' and io.open(script)
    local usesDots = not file or file:read('*a'):find('...', 1, true)
    count = usesDots and refuse('`...` holds at most %d arguments: use `arg`', MOST_SPREAD) or 0
  end
  if count <= MOST_UNPACKED then
    return run(unpack(arguments, 1, count))
  end
  return spread(run, arguments, count)
end

---@param words string[]
---@return function[] steps, table<string, true> flags, integer script Its position among the words.
local function parse(words)
  local steps, flags, at = {}, {}, 1
  while words[at] and words[at]:find('^%-.') and not flags['--'] do
    local flag = SHORT_FORMS[words[at]] or words[at]
    local letter, value = flag:match('^%-([el])(.*)')
    if letter then
      at = value == '' and at + 1 or at
      value = value ~= '' and value or words[at] or refuse('%s needs a value', flag)
      steps[#steps + 1] = function()
        return letter == 'l' and require(value)
          or letter == 'e' and compiled(loadstring(value, '=-e'))()
      end
    elseif not SWITCHES[flag] then
      refuse('there is no option %s', flag)
    end
    flags[letter and '-' .. letter or flag], at = true, at + 1
  end
  return steps, flags, at
end

---@param words table<integer, string> The global `arg`.
return function(words)
  local steps, flags, at = parse(words)
  if flags['-h'] then
    return io.stdout:write(USAGE)
  elseif flags['-v'] then
    return io.stdout:write(torch.about())
  end
  if flags['--cpu'] then
    assert(native.setenv('CUTORCH_DEVICE', 'cpu'))
  end
  extend.settings.trustsFiles = flags['--trusted'] or false
  local script, arguments = words[at], {}
  for position, word in pairs(words) do
    arguments[position - (script and at or #words)] = word
  end
  rawset(_G, 'arg', arguments)
  variables.ignorePresent()
  local isIdle = not (script or flags['-e'] or flags['-i'])
  if flags['-g'] or flags['-gg'] then
    variables.monitor(flags['-gg'] or false)
  end
  if script or (isIdle and not torch.isatty(io.stdin)) then
    steps[#steps + 1] = function()
      runScript(script or '-', arguments)
    end
  end
  local status = guarded(function()
    for _, step in ipairs(steps) do
      step()
    end
  end)
  if flags['-i'] or (status == 0 and isIdle and torch.isatty(io.stdin)) then
    prompt()
  elseif status ~= 0 then
    os.exit(status, true)
  end
end
