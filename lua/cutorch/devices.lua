---Choosing GPUs, and asking about them.
local G = require('cutorch.library')
local cutorch = require('cutorch.public')
local extend = require('torch.extend')
local ffi = require('ffi')

extend.topic('Devices')

local define, steps = extend.definer(cutorch, 'cutorch.'), {}
for key, overload in pairs({
  choose = { 'caller: any, device: integer', call = G.th_cuda_choose },
  memory = { 'caller: any, device: integer, total: boolean', number = G.th_cuda_memory },
  property = { 'caller: any, device: integer, which: integer', number = G.th_cuda_property },
}) do
  extend.internal(steps, key, 'cutorch.' .. key, overload)
end

define('getDeviceCount', 'Gives the number of GPUs.', { '', number = G.th_cuda_count })
define(
  'getDevice',
  'Gives the number of the current GPU, on which new tensors get their memory.',
  { '', number = G.th_cuda_chosen }
)
define(
  'setDevice',
  'Chooses the current GPU of this thread. GPUs are numbered from 1.',
  { 'device: integer', call = G.th_cuda_choose }
)

---@param before integer
---@param ok boolean
---@param ... any
---@return any ...
local function restore(before, ok, ...)
  steps.choose('cutorch.withDevice', before)
  if not ok then
    error((...), 0)
  end
  return ...
end

define(
  'withDevice',
  'Calls `f()` with that GPU as the current one, and returns its results. The previous GPU is then '
    .. 'restored, even after an error.',
  {
    'device: integer, f: function',
    run = function(name, device, f)
      local before = G.th_cuda_chosen()
      steps.choose(name, device)
      return restore(before, pcall(f))
    end,
  }
)

define('synchronize', 'Waits until the current GPU has done all its queued work.', {
  '',
  call = function()
    return G.th_cuda_wait(G.th_cuda_chosen())
  end,
})
define(
  'synchronizeAll',
  'Waits until every GPU has done all its queued work.',
  { '', call = G.th_cuda_wait, with = { 0 } }
)
define(
  'emptyCache',
  'Gives the memory of freed tensors back to the driver, so that other programs can use it.',
  { '', call = G.th_cuda_empty_cache }
)
define(
  'deviceReset',
  'Gives the memory of freed tensors back to the driver. Other tensors stay usable.',
  { '', call = G.th_cuda_empty_cache }
)

---@param name string
---@param device? integer
---@return number free, number total
local function memoryOf(name, device)
  device = device or G.th_cuda_chosen()
  return steps.memory(name, device, false), steps.memory(name, device, true)
end

define(
  'getMemoryUsage',
  'Gives the free bytes and the total bytes of a GPU. The memory of freed tensors counts as free.',
  { '[device: integer]', run = memoryOf }
)

---@param name string
---@param device? integer
---@return table<string, any>
local function propertiesOf(name, device)
  local found, which = {}, 0
  device = device or G.th_cuda_chosen()
  found.freeGlobalMem, found.totalGlobalMem = memoryOf(name, device)
  found.name = ffi.string(G.th_cuda_name(device))
  while G.th_cuda_property_name(which) ~= nil do
    found[ffi.string(G.th_cuda_property_name(which))] = steps.property(name, device, which)
    which = which + 1
  end
  return found
end

define(
  'getDeviceProperties',
  "Describes a GPU in a table with CUDA's field names, such as `name`, `major`, `minor` and "
    .. '`totalGlobalMem`.',
  { '[device: integer]', run = propertiesOf }
)
define(
  'getDriverVersion',
  'Gives the newest CUDA version that the driver supports, such as 13000 for 13.0.',
  { '', number = G.th_cuda_driver_version }
)
define(
  'getRuntimeVersion',
  'Gives the version of the CUDA Toolkit that compiles the kernels, such as 12040 for 12.4.',
  { '', number = G.th_cuda_toolkit_version }
)

define(
  'getPeerToPeerAccess',
  'Tells whether copies go straight from one GPU to the other, and not through the host.',
  { 'from: integer, to: integer', truth = G.th_cuda_peer_access }
)
define(
  'setPeerToPeerAccess',
  'Allows or forbids direct copies from one GPU to the other. They are allowed at first.',
  { 'from: integer, to: integer, on: boolean', call = G.th_cuda_set_peer_access }
)

cutorch.hasHalf = true
for _, row in ipairs({
  { 'hasHalfInstructions', 53, 'instructions' },
  { 'hasFastHalfInstructions', 60, 'fast instructions' },
}) do
  define(row[1], ('Tells whether the current GPU has %s for 16-bit floats.'):format(row[3]), {
    '',
    run = function(name)
      local card = propertiesOf(name)
      local capability = 10 * card.major + card.minor
      return capability >= row[2] and (row[2] < 60 or capability ~= 61)
    end,
  })
end
