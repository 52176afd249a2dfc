---The interactive loop.
local complete = require('trepl.complete')
local entry = require('trepl.entry')
local extend = require('torch.extend')
local guarded = require('trepl.guarded')
local native = require('trepl.native')
local torch = require('torch')

---Gives a line; or nil, and whether Ctrl-C was the cause.
---@alias trepl.Source fun(label: string): string?, boolean?

local EINTR = 4
local QUESTION = "Exit, and lose this session's variables? [y/N] "

---@return trepl.Source
local function editedLines()
  local editor, history = require('trepl.editor.native'), require('trepl.history')
  history.open()
  return function(label)
    local line, wasInterrupted = editor.read(label, complete)
    if line and line:find('%S') and label ~= QUESTION then
      history.add(line)
    end
    return line, wasInterrupted
  end
end

---The editor draws on standard output. When that is a pipe, the terminal's own echo is used instead.
---@param label string
---@return string?, boolean?
local function echoedLine(label)
  io.stderr:write(label)
  local line, _, code = io.stdin:read('*l')
  return line, code == EINTR
end

---@param source trepl.Source
---@return fun(isFirst: boolean): string?, boolean?
local function typedLines(source)
  local presses = 0
  print('Relight. ? gives help, and Ctrl-D exits.')
  return function(isFirst)
    local isAsking = presses >= 2
    io.stdout:flush()
    native.editing(true)
    local line, wasInterrupted = source(isAsking and QUESTION or isFirst and 'th> ' or '..> ')
    native.editing(false)
    presses = wasInterrupted and presses + 1 or 0
    if not line then
      io.stderr:write(presses == 1 and '\nPress Ctrl-D to exit.\n' or '\n')
    end
    local answer = isAsking and line and line:lower():match('^%s*(%a*)%s*$')
    if answer == 'y' or answer == 'yes' then
      os.exit(130, true)
    elseif answer == '' or answer == 'n' or answer == 'no' then
      return nil, true
    end
    return line, wasInterrupted
  end
end

---@return string?
local function plainLine()
  return (io.stdin:read('*l'))
end

---Starts a prompt, which ends at Ctrl-D.
return function()
  local isTyped, couldRedefine = torch.isatty(io.stdin), extend.settings.redefinesClasses
  local readLine = isTyped and typedLines(torch.isatty(io.stdout) and editedLines() or echoedLine)
    or plainLine
  if torch.setprintoptions({}).threshold == math.huge then
    torch.setprintoptions({ threshold = 1000 })
  end
  extend.settings.redefinesClasses = true
  native.askFirst(isTyped)
  repeat
    local run, problem = entry.read(readLine)
    if run or problem then
      guarded(run or error, problem, 0)
    end
  until not (run or problem)
  native.askFirst(false)
  extend.settings.redefinesClasses = couldRedefine
end
