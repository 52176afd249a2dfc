---The generator of each GPU.
local G = require('cutorch.library')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local define = require('cutorch.define')
local errors = require('torch.binding.errors')
local ffi = require('ffi')
local p = require('torch.binding.parameters')
local torch = require('torch')
local types = require('torch.binding.types')

declare.topic('Random numbers')

local STATE_BYTES = 16
local State = ffi.typeof('int64_t[2]')
local seed, device = p.integer('seed'), p.optional(p.integer('device'))

---@param value number
---@param number? integer
---@return integer status
local function start(value, number)
  return G.th_cuda_set_generator(number or G.th_cuda_chosen(), State(value, 0))
end

---@param value number
---@return number value
local function startAll(value)
  for number = 1, G.th_cuda_count() do
    start(value, number)
  end
  return value
end

---@return number
local function freshSeed()
  return torch.initialSeed(torch.Generator())
end

---@param name string
---@param number? integer
---@return ffi.cdata*
local function stateOf(name, number)
  local state = State()
  errors.check(name, G.th_cuda_get_generator, state, number or G.th_cuda_chosen())
  return state
end

define(
  'manualSeed',
  "Starts a GPU's stream from a seed. `torch.manualSeed` does not.",
  { seed, device, call = start }
)
define('manualSeedAll', 'The same for every GPU.', { seed, run = startAll })
define('seed', 'Seeds the current GPU from the system, and returns the seed.', {
  run = function()
    local value = freshSeed()
    start(value)
    return value
  end,
})
define('seedAll', 'The same for every GPU.', {
  run = function()
    return startAll(freshSeed())
  end,
})
define('initialSeed', 'The last seed.', {
  run = function()
    return tonumber(stateOf('cutorch.initialSeed')[0])
  end,
})

define('getRNGState', 'The whole state, as 16 bytes.', {
  device,
  run = function(number)
    return torch.ByteTensor(
      torch.ByteStorage():string(ffi.string(stateOf('cutorch.getRNGState', number), STATE_BYTES))
    )
  end,
})

define('setRNGState', 'Goes on from a state that `getRNGState` gave.', {
  p.instance('state', types.all.Byte.tensorClass),
  device,
  call = function(bytes, number)
    check.that(bytes:nElement() == STATE_BYTES, 'cutorch.setRNGState', 'state', '16 bytes', bytes)
    local state = State()
    ffi.copy(state, bytes:clone():storage():string(), STATE_BYTES)
    return G.th_cuda_set_generator(number or G.th_cuda_chosen(), state)
  end,
})
