---Generators, random numbers and sampling.
local C = require('torch.binding.library')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local door = require('torch.binding.door')
local kinds = require('torch.binding.kinds')
local torch = require('torch.public')
local types = require('torch.binding.types')

declare.topic('Random numbers')

local Generator, handles = types.defineHandleClass('Generator', 'generator')

---@return userdata
local function newGenerator()
  local made = handles.create()
  door.call('torch.Generator', C.th_generator_new, made)
  return made
end

Generator.__factory, kinds.Generator.default = newGenerator, newGenerator()
declare.into({ Generator }, 'torch.Generator', {
  doc = 'A random number generator, seeded from the system. Functions that are given none use the '
    .. 'default generator of the Lua state.',
  lenient = true,
  { '', run = newGenerator },
}, 'new')

local GENERATOR = '[generator: Generator]'

declare.func('manualSeed', {
  doc = 'Restarts the generator from a seed, of which the low 32 bits count.',
  { GENERATOR .. ', seed: integer', run = C.th_generator_seed },
})

declare.func('initialSeed', {
  doc = 'The seed that the generator last started from.',
  { GENERATOR, run = C.th_generator_initial_seed },
})

declare.func('seed', {
  doc = 'Seeds the generator from the system, and returns the seed.',
  {
    GENERATOR,
    run = function(generator)
      door.call('torch.seed', C.th_generator_reseed, generator)
      return C.th_generator_initial_seed(generator)
    end,
  },
})

declare.func('getRNGState', {
  doc = "The generator's whole state, as 5048 bytes.",
  {
    GENERATOR .. ', [out state: ByteTensor]',
    gradient = false,
    call = function(generator, state)
      return C.th_generator_get_state(state, generator)
    end,
  },
})

declare.func('setRNGState', {
  doc = 'Makes the generator continue from a state that `getRNGState` gave.',
  { GENERATOR .. ', inout state: ByteTensor', call = C.th_generator_set_state, gradient = false },
})

local draw, drawFill = C.th_draw, C.th_draw_fill
local FILLED = 'inout x: Tensor, ' .. GENERATOR

---Adds the overloads that draw one number and that fill a tensor.
---@param declaration torch.Declaration
---@param distribution integer
---@param parameters string
---@return torch.Declaration
local function drawing(declaration, distribution, parameters)
  table.insert(declaration, {
    GENERATOR .. ', ' .. parameters,
    gradient = {},
    number = function(generator, first, second)
      return draw(generator, distribution, first or 0, second or 0)
    end,
  })
  table.insert(declaration, {
    FILLED .. ', ' .. parameters,
    gradient = { x = false },
    call = function(x, generator, first, second)
      return drawFill(x, generator, distribution, first or 0, second or 0)
    end,
  })
  return declaration
end

local DRAWS = 'Draws a number, or fills a tensor, from %s.'

-- stylua: ignore
for _, row in ipairs({
  { 'uniform', 'the uniform distribution', C.TH_UNIFORM, '[low: number = 0], [high: number = 1]' },
  { 'normal', 'the normal distribution', C.TH_NORMAL, '[mean: number = 0], [deviation: number = 1]' },
  { 'logNormal', 'the log-normal distribution', C.TH_LOG_NORMAL, '[mean: number = 1], [deviation: number = 2]' },
  { 'exponential', 'the exponential distribution', C.TH_EXPONENTIAL, 'rate: number' },
  { 'cauchy', 'the Cauchy distribution', C.TH_CAUCHY, '[median: number = 0], [scale: number = 1]' },
  { 'geometric', 'the geometric distribution: the trials up to the first failure, when each succeeds with probability `p`', C.TH_GEOMETRIC, 'p: number' },
}) do
  declare.both(row[1], drawing({ doc = DRAWS:format(row[2]) }, row[3], row[4]))
end

local bernoulli =
  { doc = DRAWS:format('the Bernoulli distribution: 1 with probability `p`, else 0') }
drawing(bernoulli, C.TH_BERNOULLI, '[p: number = 0.5]')
table.insert(bernoulli, { FILLED .. ', p: AnyTensor', call = C.th_bernoulli, gradient = false })
declare.both('bernoulli', bernoulli)

local random = {
  doc = DRAWS:format('the integers from `lowest` to `highest`')
    .. ' Without bounds, they are those that 32 bits and the element type hold.',
}
drawing(random, C.TH_RANDOM_BITS, '')
drawing(random, C.TH_RANDOM_INTEGER, '[lowest: integer = 1], highest: integer')
declare.both('random', random)

for name, row in pairs({
  rand = { C.TH_UNIFORM, 'uniform random numbers from 0 to 1' },
  randn = { C.TH_NORMAL, 'standard normal random numbers' },
}) do
  declare.both(name, {
    doc = ('A tensor of %s.'):format(row[2]),
    inPlace = true,
    {
      '[out result: Tensor], [generator: Generator], sizes: LongStorage|integer...',
      call = C.th_draw_sized,
      with = { row[1], 0, 1 },
      gradient = false,
    },
  })
end

declare.both('randperm', {
  doc = 'The numbers from 1 to `count` in a random order.',
  inPlace = true,
  {
    '[out result: Tensor], [generator: Generator], count: integer',
    call = C.th_randperm,
    gradient = false,
  },
})

local SAMPLED = '[out indices: LongTensor], [generator: Generator], '

declare.both('multinomial', {
  doc = 'Positions drawn in proportion to a vector of weights, or to each row of a matrix.',
  {
    SAMPLED .. 'weights: Tensor, samples: integer, [replace: boolean = false]',
    call = C.th_multinomial,
    gradient = false,
  },
})

declare.both('multinomialAliasSetup_', {
  doc = 'The two tensors of the state that `multinomialAliasSetup` gives.',
  {
    'weights: Tensor, [out aliases: LongTensor], [out thresholds: Tensor]',
    gradient = false,
    call = function(weights, aliases, thresholds)
      return C.th_alias_setup(aliases, thresholds, weights)
    end,
  },
})

declare.both('multinomialAlias_', {
  doc = 'Draws positions, given the two tensors that `multinomialAliasSetup_` made.',
  {
    SAMPLED .. 'aliases: LongTensor, thresholds: Tensor',
    call = C.th_alias_draw,
    gradient = false,
  },
})

declare.func('multinomialAliasSetup', {
  doc = 'Prepares a vector of weights for `multinomialAlias`.',
  lenient = true,
  {
    'weights: Tensor, [state: table]',
    run = function(source, state)
      state = state or {}
      state[1], state[2] = torch.multinomialAliasSetup_(source, state[1], state[2])
      return state
    end,
  },
})

declare.func('multinomialAlias', {
  doc = 'Fills `indices` with draws that each take a constant time.',
  lenient = true,
  {
    'indices: LongTensor, state: table',
    run = function(output, state)
      local valid = types.ofTensor(state[1]) and types.ofTensor(state[2])
      check.that(valid, 'torch.multinomialAlias', 'state', 'one from multinomialAliasSetup', state)
      return torch.multinomialAlias_(output, state[1], state[2])
    end,
  },
})
