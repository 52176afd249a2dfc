---Generators, random numbers and sampling.
local C = require('torch.binding.library')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local errors = require('torch.binding.errors')
local p = require('torch.binding.parameters')
local torch = require('torch.public')
local types = require('torch.binding.types')

declare.topic('Random numbers')

local Generator, handles = types.defineHandleClass('Generator', 'generator')

---@return userdata
local function newGenerator()
  local made = handles.create()
  errors.check('torch.Generator', C.th_generator_new, made)
  return made
end

Generator.__factory = newGenerator
declare.into({ Generator }, 'new', 'torch.Generator', {
  doc = 'A stream of its own, seeded from the system. Functions that are given none use that of the Lua state.',
  lenient = true,
  { run = newGenerator },
})

local generator = p.optional(p.instance('generator', Generator), newGenerator())
local result, target = p.result(), p.target()

declare.func('manualSeed', {
  doc = 'Starts the stream from a seed, of which the low 32 bits count.',
  { generator, p.integer('seed'), run = C.th_generator_seed },
})

declare.func(
  'initialSeed',
  { doc = 'The last seed.', { generator, run = C.th_generator_initial_seed } }
)

declare.func('seed', {
  doc = 'Seeds from the system, and returns the seed.',
  {
    generator,
    run = function(source)
      errors.check('torch.seed', C.th_generator_reseed, source)
      return C.th_generator_initial_seed(source)
    end,
  },
})

declare.func('getRNGState', {
  doc = 'The whole state, as 5048 bytes.',
  {
    generator,
    p.result('state', 'Byte'),
    call = function(source, state)
      return C.th_generator_get_state(state, source)
    end,
  },
})

declare.func('setRNGState', {
  doc = 'Goes on from a state that `getRNGState` gave.',
  { generator, p.target('state', 'Byte'), call = C.th_generator_set_state },
})

local draw, drawFill = C.th_draw, C.th_draw_fill

---Adds the overloads that draw one number and that fill a tensor.
---@param declaration torch.Declaration
---@param distribution integer
---@param a? torch.Parameter
---@param b? torch.Parameter
---@return torch.Declaration
local function drawing(declaration, distribution, a, b)
  table.insert(declaration, {
    generator,
    a,
    b,
    number = function(source, first, second)
      return draw(source, distribution, first or 0, second or 0)
    end,
  })
  table.insert(declaration, {
    target,
    generator,
    a,
    b,
    call = function(x, source, first, second)
      return drawFill(x, source, distribution, first or 0, second or 0)
    end,
  })
  return declaration
end

local mean, deviation = p.number('mean', 0), p.number('deviation', 1)
for _, row in ipairs({
  { 'uniform', 'Uniform reals.', C.TH_UNIFORM, p.number('low', 0), p.number('high', 1) },
  { 'normal', 'Normal reals.', C.TH_NORMAL, mean, deviation },
  {
    'logNormal',
    'The exponentials of normal reals.',
    C.TH_LOG_NORMAL,
    p.number('mean', 1),
    p.number('deviation', 2),
  },
  { 'exponential', 'Exponential reals.', C.TH_EXPONENTIAL, p.number('rate') },
  { 'cauchy', 'Cauchy reals.', C.TH_CAUCHY, p.number('median', 0), p.number('scale', 1) },
  {
    'geometric',
    'The trials up to the first failure, when each goes on with chance `p`.',
    C.TH_GEOMETRIC,
    p.number('p'),
  },
}) do
  declare.both(row[1], drawing({ doc = row[2] }, row[3], row[4], row[5]))
end

local bernoulli =
  drawing({ doc = '1 with chance `p`, and otherwise 0.' }, C.TH_BERNOULLI, p.number('p', 0.5))
table.insert(bernoulli, { target, generator, p.anyTensor('p'), call = C.th_bernoulli })
declare.both('bernoulli', bernoulli)

local random =
  { doc = 'Integers from `lowest` to `highest`, or any that 32 bits and the element type hold.' }
drawing(random, C.TH_RANDOM_BITS)
drawing(random, C.TH_RANDOM_INTEGER, p.integer('lowest', 1), p.integer('highest'))
declare.both('random', random)

for name, row in pairs({ rand = { C.TH_UNIFORM, 'uniform' }, randn = { C.TH_NORMAL, 'normal' } }) do
  declare.both(name, {
    doc = ('A tensor of these sizes, filled by `%s()`.'):format(row[2]),
    selfIsResult = true,
    {
      result,
      generator,
      p.sizes('sizes'),
      call = function(x, source, rank, sizes)
        return C.th_draw_sized(x, source, rank, sizes, row[1], 0, 1)
      end,
    },
  })
end

declare.both('randperm', {
  doc = 'The numbers from 1 to `count` in a random order.',
  selfIsResult = true,
  { result, generator, p.integer('count'), call = C.th_randperm },
})

local indices, weights = p.result('indices', 'Long'), p.tensor('weights')

declare.both('multinomial', {
  doc = 'Positions drawn in proportion to a vector of weights, or to each row of a matrix.',
  {
    indices,
    generator,
    weights,
    p.integer('samples'),
    p.boolean('replace', false),
    call = C.th_multinomial,
  },
})

declare.both('multinomialAliasSetup_', {
  doc = 'The two tensors of the state that `multinomialAliasSetup` gives.',
  {
    weights,
    p.result('aliases', 'Long'),
    p.result('thresholds'),
    call = function(source, aliases, thresholds)
      return C.th_alias_setup(aliases, thresholds, source)
    end,
  },
})

declare.both('multinomialAlias_', {
  doc = '`multinomialAlias` from those two tensors.',
  {
    indices,
    generator,
    p.tensor('aliases', 'Long'),
    p.tensor('thresholds'),
    call = C.th_alias_draw,
  },
})

declare.func('multinomialAliasSetup', {
  doc = 'Prepares a vector of weights for `multinomialAlias`.',
  lenient = true,
  {
    weights,
    p.optional(p.table('state')),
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
    p.tensor('indices', 'Long'),
    p.table('state'),
    run = function(output, state)
      local valid = types.ofTensor(state[1]) and types.ofTensor(state[2])
      check.that(valid, 'torch.multinomialAlias', 'state', 'one from multinomialAliasSetup', state)
      return torch.multinomialAlias_(output, state[1], state[2])
    end,
  },
})
