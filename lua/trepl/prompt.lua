---The interactive loop.
local complete = require('trepl.complete')
local entry = require('trepl.entry')
local guarded = require('trepl.guarded')
local native = require('trepl.native')
local paths = require('paths')
local torch = require('torch')

---@return fun(isFirst: boolean): string?, boolean?
local function editedLines()
  local editor = require('trepl.editor.native')
  local history = os.getenv('TH_HISTORY') or paths.home .. '/.th_history'
  local isWritable = editor.recall(history)
  print('Relight. ? gives help, and Ctrl-D exits.')
  return function(isFirst)
    io.stdout:flush()
    native.editing(true)
    local line, wasInterrupted = editor.read(isFirst and 'th> ' or '..> ', complete)
    native.editing(false)
    if not line then
      print(wasInterrupted and '\nPress Ctrl-C again to exit.' or '')
    elseif line:find('%S') then
      editor.remember(line, isWritable and history or nil)
      guarded(type, nil) -- A Ctrl-C before this line no longer counts.
    end
    return line, wasInterrupted
  end
end

---@return string?
local function plainLine()
  return io.stdin:read('*l')
end

return function()
  local readLine = torch.isatty(io.stdin) and editedLines() or plainLine
  if torch.setprintoptions({}).threshold == math.huge then
    torch.setprintoptions({ threshold = 1000 })
  end
  guarded(type, nil)
  repeat
    local run, problem = entry.read(readLine)
    if run or problem then
      guarded(run or error, problem, 0)
    end
  until not (run or problem)
end
