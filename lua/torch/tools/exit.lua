---Work that has to be finished before the program ends.
local native = require('torch.native')

local exit = {}

---@type function[]
local steps = {}

---@param step function
local function attempt(step)
  local ok, problem = pcall(step)
  if not ok then
    io.stdout:flush()
    io.stderr:write(tostring(problem), '\n')
    native.failAtExit()
  end
end

-- LuaJIT's os.exit runs no finaliser unless it is asked to.
local function catchExits()
  local plainExit = os.exit
  rawset(os, 'exit', function(...)
    for i = #steps, 1, -1 do
      attempt(steps[i])
    end
    return plainExit(...)
  end)
end

---Calls `step` at `os.exit` and when the Lua state closes, so it may run twice. If it raises, the
---error is printed and the program does not end with status 0. When the state closes, tensors that
---were made after this call have already been freed.
---@param step function
function exit.register(step)
  if not steps[1] then
    catchExits()
  end
  steps[#steps + 1] = step
  local sentinel = newproxy(true)
  getmetatable(sentinel).__gc = function()
    attempt(step)
  end
  debug.getregistry()[sentinel] = true
end

return exit
