-- luajit workers.lua: the processor time, in ms, for a new thread to load torch, and for a pool's first job.
local threads = require('threads')

local function best(start)
  local least = math.huge
  for _ = 1, 20 do
    local before = os.clock()
    local pool = start()
    least = math.min(least, os.clock() - before)
    if pool then
      pool:terminate()
    end
  end
  return least * 1000
end

local function thread()
  threads.Thread('require("torch")'):free()
end

local function pool()
  return (threads.Threads(1, function()
    require('torch')
  end))
end

print(('a thread that loads torch and ends\t%.1f'):format(best(thread)))
print(('a pool of one, up to its first answer\t%.1f'):format(best(pool)))
