-- luajit loader.lua FOLDER WORKERS: pictures a second over one shuffled epoch, and the peak memory in MB.
local image = require('image')
local loader = require('loader')
local torch = require('torch')

local files, labels = image.folder(arg[1])

local function load(i)
  local picture = image.scale(image.load(files[i], { channels = 3, type = 'byte' }), 224, 224)
  return picture:float():div(255), labels[i]
end

torch.setnumthreads(1)
local timer, count = torch.Timer(), 0
for pictures in
  loader.batches({
    size = #files,
    batchSize = 32,
    load = load,
    shuffle = true,
    threads = tonumber(arg[2]),
  })
do
  count = count + pictures:size(1)
end
local peak = assert(io.open('/proc/self/status')):read('*a'):match('VmHWM:%s*(%d+)')
print(count / timer:time().real, peak / 1024)
