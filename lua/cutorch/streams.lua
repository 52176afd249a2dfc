---Streams, and the order between them.
local G = require('cutorch.library')
local cutorch = require('cutorch.public')
local extend = require('torch.extend')

extend.topic('Streams')

local define, steps = extend.definer(cutorch, 'cutorch.'), {}
extend.internal(steps, 'order', 'cutorch.order', {
  'caller: any, device: integer, stream: integer, otherDevice: integer, otherStream: integer',
  call = G.th_cuda_order,
})

define(
  'reserveStreams',
  'Gives every GPU `count` streams beside the default stream 0. They take turns with stream 0, unless '
    .. 'they are `nonBlocking`.',
  { 'count: integer, [nonBlocking: boolean = false]', call = G.th_cuda_reserve_streams }
)
define(
  'getNumStreams',
  'Gives the number of streams that have been reserved.',
  { '', number = G.th_cuda_stream_count }
)
define(
  'getStream',
  'Gives the number of the current stream.',
  { '', number = G.th_cuda_chosen_stream }
)
define(
  'setStream',
  "Queues this thread's later work in the stream of that number, on whichever GPU it runs.",
  { 'stream: integer', call = G.th_cuda_choose_stream }
)
define(
  'setDefaultStream',
  'Makes stream 0 the current stream.',
  { '', call = G.th_cuda_choose_stream, with = { 0 } }
)
define(
  'streamSynchronize',
  "Waits until one of the current GPU's streams has done its queued work.",
  { 'stream: integer', call = G.th_cuda_wait_stream }
)
define(
  'getStreamHandle',
  "Gives CUDA's handle of the current stream as a number. Pass it to the library that exports a "
    .. 'DLPack tensor, so that our work waits for its own.',
  { '', number = G.th_cuda_stream_handle }
)

---@param name string
---@param given table<any, any> Lists of streams by device.
---@return any[][] pairs Of a device and a stream.
local function flattened(name, given)
  local found = {}
  for device, list in pairs(given) do
    extend.expect(type(list) == 'table', name, 'streams', 'lists by device', list)
    for _, stream in ipairs(list) do
      found[#found + 1] = { device, extend.check(name, 'streams: integer', stream) }
    end
  end
  return found
end

---@param name string
---@param waiting table<any, any>
---@param awaited table<any, any>
local function order(name, waiting, awaited)
  local others = flattened(name, awaited)
  for _, own in ipairs(flattened(name, waiting)) do
    for _, other in ipairs(others) do
      steps.order(name, own[1], own[2], other[1], other[2])
    end
  end
end

---@param list table
---@return table<integer, table>
local function here(list)
  return { [G.th_cuda_chosen()] = list }
end

define(
  'streamWaitFor',
  'Makes later work in `stream` wait for the work that is now in `streams`.',
  {
    'stream: integer, streams: table',
    run = function(name, own, others)
      order(name, here({ own }), here(others))
    end,
  }
)
define(
  'streamBarrier',
  'Makes later work in each of the streams wait for the work now in all of them.',
  {
    'streams: table',
    run = function(name, all)
      order(name, here(all), here(all))
    end,
  }
)
define(
  'streamWaitForMultiDevice',
  'Makes later work in one stream of `device` wait for streams of any GPUs, which are given as '
    .. '`{[device] = {stream, ...}}`.',
  {
    'device: integer, stream: integer, streamsByDevice: table',
    run = function(name, device, own, others)
      order(name, { [device] = { own } }, others)
    end,
  }
)
define(
  'streamBarrierMultiDevice',
  'Makes streams of any GPUs, which are given as `{[device] = {stream, ...}}`, wait for each other.',
  {
    'streamsByDevice: table',
    run = function(name, all)
      order(name, all, all)
    end,
  }
)
