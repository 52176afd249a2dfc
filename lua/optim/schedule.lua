---Learning rates that change as training goes on.
local extend = require('torch.extend')
local optim = require('optim.public')

local schedule = {}
optim.schedule = schedule

---@param rate number|fun(step: number): number
---@param step any
---@return number
local function rateAt(rate, step)
  return type(rate) == 'number' and rate or rate(step)
end

---@param key string
---@param doc string
---@param options string The signature of its options, besides the rate.
---@param make fun(options: table, name: string): function
local function define(key, doc, options, make)
  local name = 'optim.schedule.' .. key
  extend.declare(schedule, name, {
    doc = doc,
    positional = true,
    {
      ('options: { rate: number|function, %s }'):format(options),
      run = function(given)
        return make(given, name)
      end,
    },
  })
end

---@param factor fun(options: table, step: number): number
---@return fun(options: table, name: string): function
local function byStep(factor)
  return function(options, name)
    return function(step)
      local least = options.least or 0
      extend.expect(
        type(step) == 'number' and step >= 0,
        name,
        'step',
        'a number of 0 or more',
        step
      )
      return least + (rateAt(options.rate, step) - least) * factor(options, step)
    end
  end
end

define(
  'step',
  'Returns a function from a step, counted from 1, to a learning rate. The rate starts at `rate`, and is '
    .. 'multiplied by `factor` after each `every` steps. `rate` is a number or another schedule.',
  'every: count, [factor: number = 0.1]',
  byStep(function(options, step)
    return options.factor ^ math.floor(math.max(step - 1, 0) / options.every)
  end)
)

define(
  'cosine',
  'Returns a function from a step, counted from 1, to a learning rate. The rate falls along half a cosine wave '
    .. 'from `rate`, reaches `least` after `steps` steps, and stays there. `rate` is a number or another schedule.',
  'steps: count, [least: number = 0]',
  byStep(function(options, step)
    return (1 + math.cos(math.pi * math.min(math.max(step - 1, 0) / options.steps, 1))) / 2
  end)
)

define(
  'warmup',
  'Returns a function from a step, counted from 1, to a learning rate. The rate rises in a straight line to '
    .. '`rate` over the first `steps` steps. `rate` is a number or another schedule, such as a cosine.',
  'steps: whole',
  byStep(function(options, step)
    return step < options.steps and step / options.steps or 1
  end)
)

define(
  'plateau',
  'Returns a function `(loss, [step])` that gives a learning rate. The rate is multiplied by `factor` whenever '
    .. 'more than `patience` losses in a row fail to beat the best by the fraction `threshold`. It never falls below '
    .. '`least`. Without a loss, the function only gives the present rate. It keeps its counts as plain numbers '
    .. 'in the table `state`: save that with a checkpoint, and pass it again to resume. If `rate` is another '
    .. 'schedule, that gets `step`.',
  '[factor: number = 0.1], [patience: whole = 10], [threshold: number = 1e-4], '
    .. '[least: number = 0], [state: table]',
  function(options, name)
    local state = options.state or {}
    state.scale, state.waited = state.scale or 1, state.waited or 0
    return function(loss, step)
      local rate = rateAt(options.rate, step)
      if loss ~= nil then
        local bar = state.best and state.best - math.abs(state.best) * options.threshold
          or math.huge
        if extend.check(name, 'loss: number', loss) < bar then
          state.best, state.waited = loss, 0
        elseif state.waited >= options.patience then
          state.scale, state.waited = state.scale * options.factor, 0
        else
          state.waited = state.waited + 1
        end
      end
      return math.max(rate * state.scale, options.least)
    end
  end
)
