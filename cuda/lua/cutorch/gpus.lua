---Choosing GPUs, and asking about them.
local G = require('cutorch.library')
local cutorch = require('cutorch.public')
local declare = require('torch.binding.declare')
local define = require('cutorch.define')
local errors = require('torch.binding.errors')
local ffi = require('ffi')
local p = require('torch.binding.parameters')

declare.topic('Devices')

local device, on = p.integer('device'), p.boolean('on')
local anyDevice = p.optional(device)

---Calls a function that writes an array. Each gets a new one, so a late read finds the right answer.
---@param name string
---@param kind string The C type of the array.
---@param call function
---@param ... any
---@return ffi.cdata*
local function ask(name, kind, call, ...)
  local answer = ffi.new(kind)
  errors.check(name, call, answer, ...)
  return answer
end

define('getDeviceCount', 'How many GPUs there are.', { run = G.th_cuda_count })
define(
  'getDevice',
  'The current GPU, on which new tensors get their memory.',
  { run = G.th_cuda_chosen }
)
define('setDevice', 'Chooses the current GPU of this thread.', { device, call = G.th_cuda_choose })

---@param before integer
---@param ok boolean
---@param ... any
---@return any ...
local function restore(before, ok, ...)
  G.th_cuda_choose(before)
  if not ok then
    error(..., 0)
  end
  return ...
end

define(
  'withDevice',
  'Gives what `f()` gives on that GPU. The current one is restored, after an error too.',
  {
    device,
    p.callback('f'),
    run = function(number, body)
      local before = G.th_cuda_chosen()
      errors.check('cutorch.withDevice', G.th_cuda_choose, number)
      return restore(before, pcall(body))
    end,
  }
)

define('synchronize', 'Waits for all the work of the current GPU.', {
  call = function()
    return G.th_cuda_wait(G.th_cuda_chosen())
  end,
})
define('synchronizeAll', 'Waits for every GPU.', {
  call = function()
    return G.th_cuda_wait(0)
  end,
})
define(
  'emptyCache',
  'Hands the memory of freed tensors back to the driver.',
  { call = G.th_cuda_empty_cache }
)
define(
  'deviceReset',
  'The same as `emptyCache`: tensors stay usable.',
  { call = G.th_cuda_empty_cache }
)

---@param number? integer
---@return number free, number total
local function memoryOf(number)
  local bytes =
    ask('cutorch.getMemoryUsage', 'int64_t[2]', G.th_cuda_memory, number or G.th_cuda_chosen())
  return assert(tonumber(bytes[0])), assert(tonumber(bytes[1]))
end

define(
  'getMemoryUsage',
  'The free bytes, with those in the cache, and the total.',
  { anyDevice, run = memoryOf }
)

---@param number? integer
---@return table<string, any>
local function propertiesOf(number)
  local name, property = 'cutorch.getDeviceProperties', 0
  number = number or G.th_cuda_chosen()
  local found = { name = ffi.string(ask(name, 'char[256]', G.th_cuda_name, number)) }
  found.freeGlobalMem, found.totalGlobalMem = memoryOf(number)
  while G.th_cuda_property_name(property) ~= nil do
    found[ffi.string(G.th_cuda_property_name(property))] =
      ask(name, 'int[1]', G.th_cuda_property, number, property)[0]
    property = property + 1
  end
  return found
end

define(
  'getDeviceProperties',
  "`name`, `major`, `minor`, `totalGlobalMem` and others, by CUDA's names.",
  { anyDevice, run = propertiesOf }
)
define('getDriverVersion', 'Such as 13000.', { run = G.th_cuda_driver_version })
define(
  'getRuntimeVersion',
  'That of the toolkit which compiles the kernels.',
  { run = G.th_cuda_toolkit_version }
)

local from, to = p.integer('from'), p.integer('to')

define('getPeerToPeerAccess', 'Whether copies go straight from one GPU to the other.', {
  from,
  to,
  run = function(one, other)
    return ask('cutorch.getPeerToPeerAccess', 'int[1]', G.th_cuda_peer_access, one, other)[0] ~= 0
  end,
})
define(
  'setPeerToPeerAccess',
  'They do by default, where the cards can.',
  { from, to, on, call = G.th_cuda_set_peer_access }
)

local kernelPeerAccess = false
local KEPT = 'A setting that is only kept: operands must be on one GPU.'
define('getKernelPeerToPeerAccess', KEPT, {
  run = function()
    return kernelPeerAccess
  end,
})
define('setKernelPeerToPeerAccess', KEPT, {
  on,
  run = function(wanted)
    kernelPeerAccess = wanted
  end,
})
define(
  'setHeapTracking',
  'Changes nothing: the collector always feels GPU memory.',
  { on, run = function() end }
)
define('isCachingAllocatorEnabled', 'True.', {
  run = function()
    return true
  end,
})

cutorch.hasHalf = true
for name, least in pairs({ hasHalfInstructions = 53, hasFastHalfInstructions = 60 }) do
  define(name, 'Whether the card has them. Half tensors compute in float either way.', {
    run = function()
      local card = propertiesOf()
      local capability = 10 * card.major + card.minor
      return capability >= least and (least < 60 or capability ~= 61)
    end,
  })
end
