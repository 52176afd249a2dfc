-- luajit loading.lua PICTURE TYPE WORKERS: the seconds to decode a picture and scale it to 224 x 224.
local image = require('image')
local threads = require('threads')
local torch = require('torch')

local path, kind, workers = arg[1], arg[2], tonumber(arg[3])
local BATCH, BATCHES = 16, 12

local function loadBatch()
  local batch = torch[kind:gsub('^.', string.upper) .. 'Tensor'](BATCH, 3, 224, 224)
  for i = 1, BATCH do
    batch[i]:copy(image.scale(image.load(path, 3, kind), 224, 224))
  end
  return batch
end

torch.setnumthreads(1)
threads.serialization('threads.sharedserialize')
local pool, best = workers > 0 and threads.Threads(workers), math.huge
for _ = 1, 5 do
  local timer = torch.Timer()
  for _ = 1, BATCHES do
    if pool then
      pool:addjob(loadBatch)
    else
      loadBatch()
    end
  end
  if pool then
    pool:synchronize()
  end
  best = math.min(best, timer:time().real)
end
print(best / BATCH / BATCHES)
