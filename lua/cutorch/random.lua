---The generator of each GPU.
local G = require('cutorch.library')
local cutorch = require('cutorch.public')
local extend = require('torch.extend')
local torch = require('torch')

extend.topic('Random numbers')

local define = extend.definer(cutorch, 'cutorch.')

---@param call fun(first: any, device: integer): integer
---@return fun(first: any, device?: integer): integer
local function onCurrentUnlessTold(call)
  return function(first, device)
    return call(first, device or G.th_cuda_chosen())
  end
end

define(
  'manualSeed',
  "Restarts a GPU's random numbers from a seed. `torch.manualSeed` seeds only the CPU's.",
  { 'seed: integer, [device: integer]', call = onCurrentUnlessTold(G.th_cuda_seed) }
)
define('manualSeedAll', "Restarts every GPU's random numbers from a seed.", {
  'seed: integer',
  run = function(_, seed)
    for device = 1, cutorch.getDeviceCount() do
      cutorch.manualSeed(seed, device)
    end
    return seed
  end,
})
for _, row in ipairs({
  { 'seed', 'manualSeed', 'the current' },
  { 'seedAll', 'manualSeedAll', 'every' },
}) do
  define(row[1], ('Seeds %s GPU from the system, and returns the seed.'):format(row[3]), {
    '',
    run = function()
      local seed = torch.initialSeed(torch.Generator())
      cutorch[row[2]](seed)
      return seed
    end,
  })
end
define(
  'initialSeed',
  'Gives the seed that the current GPU last started from.',
  { '', number = G.th_cuda_initial_seed }
)
define('getRNGState', "Gives the state of a GPU's generator, as a ByteTensor of 16 elements.", {
  'new state: ByteTensor, [device: integer]',
  call = onCurrentUnlessTold(G.th_cuda_get_state),
  gradient = false,
})
define('setRNGState', "Makes a GPU's generator go on from a state that `getRNGState` gave.", {
  'state: ByteTensor, [device: integer]',
  call = onCurrentUnlessTold(G.th_cuda_set_state),
  gradient = false,
})
