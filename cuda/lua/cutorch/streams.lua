---Streams, and the order between them.
local G = require('cutorch.library')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local define = require('cutorch.define')
local errors = require('torch.binding.errors')
local lists = require('torch.binding.lists')
local p = require('torch.binding.parameters')

declare.topic('Streams')

local stream, streams, byDevice =
  p.integer('stream'), p.table('streams'), p.table('streamsByDevice')

define(
  'reserveStreams',
  'Gives every GPU this many streams beside stream 0, with which they take turns unless `nonBlocking`.',
  { p.integer('count'), p.boolean('nonBlocking', false), call = G.th_cuda_reserve_streams }
)
define('getNumStreams', 'How many have been reserved.', { run = G.th_cuda_stream_count })
define('getStream', 'The number of the current stream.', { run = G.th_cuda_chosen_stream })
define(
  'setStream',
  'Queues later work in the stream of this number, on any GPU.',
  { stream, call = G.th_cuda_choose_stream }
)
define('setDefaultStream', '`setStream(0)`', {
  call = function()
    return G.th_cuda_choose_stream(0)
  end,
})
define(
  'streamSynchronize',
  "Waits for one of the current GPU's streams.",
  { stream, call = G.th_cuda_wait_stream }
)

---@param name string
---@param given table<any, any> Lists of streams by device.
---@return integer[][] pairs Of a device and a stream.
local function flattened(name, given)
  local found = {}
  for device, list in pairs(given) do
    check.that(
      lists.isInteger(device) and type(list) == 'table',
      name,
      'streams',
      'lists by device',
      list
    )
    for _, number in ipairs(list) do
      found[#found + 1] = {
        device,
        check.that(lists.isInteger(number), name, 'streams', 'integers', number) and number,
      }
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
      errors.check(name, G.th_cuda_order, own[1], own[2], other[1], other[2])
    end
  end
end

---@param list table
---@return table<integer, table>
local function here(list)
  return { [G.th_cuda_chosen()] = list }
end

define('streamWaitFor', 'Makes later work in a stream wait for what the others hold now.', {
  stream,
  streams,
  run = function(own, others)
    order('cutorch.streamWaitFor', here({ own }), here(others))
  end,
})
define('streamBarrier', 'Makes each of the streams wait for all the others.', {
  streams,
  run = function(all)
    order('cutorch.streamBarrier', here(all), here(all))
  end,
})
define('streamWaitForMultiDevice', '`streamWaitFor` across GPUs, with `{[device] = {streams}}`.', {
  p.integer('device'),
  stream,
  byDevice,
  run = function(device, own, others)
    order('cutorch.streamWaitForMultiDevice', { [device] = { own } }, others)
  end,
})
define('streamBarrierMultiDevice', '`streamBarrier` across GPUs.', {
  byDevice,
  run = function(all)
    order('cutorch.streamBarrierMultiDevice', all, all)
  end,
})

local handles, handle = 1, 1
local KEPT = 'A setting that is only kept: cuBLAS follows the current stream.'
define('reserveBlasHandles', KEPT, {
  p.integer('count'),
  run = function(count)
    handles = math.max(handles, count)
  end,
})
define('getNumBlasHandles', KEPT, {
  run = function()
    return handles
  end,
})
define('getBlasHandle', KEPT, {
  run = function()
    return handle
  end,
})
define('setBlasHandle', KEPT, {
  p.integer('handle'),
  run = function(number)
    check.that(
      number >= 1 and number <= handles,
      'cutorch.setBlasHandle',
      'handle',
      '1 to ' .. handles,
      number
    )
    handle = number
  end,
})
