---The switch for TF32, and the settings that Torch7's programs make but that have no effect here.
local G = require('cutorch.library')
local cutorch = require('cutorch.public')
local extend = require('torch.extend')

extend.topic('Settings')

local define = extend.definer(cutorch, 'cutorch.')

define(
  'setAllowTF32',
  'Lets products and convolutions of floats use the tensor cores, in every thread. That is much '
    .. 'faster on recent cards, but rounds each factor to about three decimal digits. It is off at first.',
  {
    'on: boolean',
    run = function(_, on)
      G.th_cuda_turn(G.TH_CUDA_TF32, on)
    end,
  }
)
define('getAllowTF32', 'Tells whether floats may use the tensor cores: see `setAllowTF32`.', {
  '',
  run = function()
    return G.th_cuda_is_on(G.TH_CUDA_TF32)
  end,
})

local kept = { kernelPeerAccess = false, blasHandles = 1, blasHandle = 1, caching = true }

---@param key string
---@param doc string
---@param field string
local function defineGetter(key, doc, field)
  define(key, doc, {
    '',
    run = function()
      return kept[field]
    end,
  })
end

defineGetter(
  'isCachingAllocatorEnabled',
  'Gives true, since freed memory is always reused.',
  'caching'
)
defineGetter(
  'getKernelPeerToPeerAccess',
  'Gives what `setKernelPeerToPeerAccess` last set, or false.',
  'kernelPeerAccess'
)
defineGetter(
  'getNumBlasHandles',
  'Gives the most that `reserveBlasHandles` has asked for, or 1.',
  'blasHandles'
)
defineGetter('getBlasHandle', 'Gives what `setBlasHandle` last set, or 1.', 'blasHandle')

define(
  'setKernelPeerToPeerAccess',
  'Has no effect: the operands of any function but a copy must be on one GPU.',
  {
    'on: boolean',
    run = function(_, on)
      kept.kernelPeerAccess = on
    end,
  }
)
define(
  'setHeapTracking',
  'Has no effect: GPU memory always counts towards the next garbage collection.',
  { 'on: boolean', run = function() end }
)

local NO_HANDLES = 'Has no effect: matrix products always run in the current stream.'
define('reserveBlasHandles', NO_HANDLES, {
  'count: integer',
  run = function(_, count)
    kept.blasHandles = math.max(kept.blasHandles, count)
  end,
})
define('setBlasHandle', NO_HANDLES, {
  'handle: integer',
  run = function(name, handle)
    local most = kept.blasHandles
    extend.expect(handle >= 1 and handle <= most, name, 'handle', '1 to ' .. most, handle)
    kept.blasHandle = handle
  end,
})
