---Turns what is typed into a function that runs it and shows its value.
local show = require('trepl.show')

local entry = {}

---@param isQuiet boolean
---@param ... any
local function keep(isQuiet, ...)
  if select('#', ...) > 0 then
    rawset(_G, '_', (...))
    if not isQuiet then
      local texts = { ... }
      for i = 1, select('#', ...) do
        texts[i] = show.text(texts[i]):gsub('\n$', '')
      end
      print(table.concat(texts, '\t'))
    end
  end
end

---@param text string
---@return function? run
---@return string? problem
---@return boolean? isUnfinished
function entry.compile(text)
  local topic, command =
    text:match('^%s*%?+%s*(.-)%s*$') or text:match('^%s*([%w_.:]+)%?%s*$') or text:match(
      '^%s*help%(([%w_]+[.:][%w_.:]+)%)%s*$'
    ),
    text:match('^%s*[!$](.*)')
  if topic or command then
    return function()
      io.stdout:flush()
      return topic and print(require('trepl.help').explain(topic))
        or command and os.execute(command)
    end
  end
  local source = text:gsub('^%s*=', '')
  local chunk, asValue = loadstring('return ' .. source, '=input')
  local problem
  if not chunk then
    chunk, problem = loadstring(source, '=input')
  end
  if not chunk then
    local ending = "near '<eof>'$"
    return nil,
      problem,
      (asValue --[[@as string]]):find(ending) ~= nil
        or (problem --[[@as string]]):find(ending) ~= nil
  end
  -- A compiled loop would never see Ctrl-C.
  jit.off(chunk, true)
  return function()
    keep(text:find(';%s*$') ~= nil, chunk())
  end
end

---Reads lines until they make an entry.
---@param readLine fun(isFirst: boolean): string?, boolean? It gives nil and true to drop the entry.
---@return function? run Nil at the end of the input, and after a mistake.
---@return string? problem
function entry.read(readLine)
  local text, problem
  while true do
    local line, isDropped = readLine(not text)
    if line then
      text = text and text .. '\n' .. line or line
      local run, isUnfinished
      run, problem, isUnfinished = entry.compile(text)
      if not isUnfinished then
        return run, problem
      end
    elseif isDropped then
      text, problem = nil, nil
    else
      return nil, problem
    end
  end
end

return entry
