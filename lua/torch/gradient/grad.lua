---torch.grad, torch.detach and torch.primitive
local C = require('torch.binding.library')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local door = require('torch.binding.door')
local nested = require('torch.gradient.nested')
local scopes = require('torch.binding.scopes')
local steps = require('torch.tensor.steps')
local types = require('torch.binding.types')

declare.topic('Gradients')

local NAME = 'torch.grad'

---@return torch.Tape class It is loaded when it is first needed.
local function Tape()
  return require('torch.gradient.Tape')
end

---What `f` gets for one leaf of its first argument: the same values, in a storage that nothing else has.
---@param leaf any
---@return any
local function standIn(leaf)
  if type(door.plain(leaf)) == 'number' then
    local numbers = require('torch.gradient.numbers')
    return numbers.over(steps.convert(NAME, types.all.Double.newUnscoped(), numbers.cellOf(leaf)))
  end
  local isReal = types.ofTensor(leaf) and Tape().isReal(leaf)
  check.that(
    isReal,
    NAME,
    'argument 1',
    'floating-point tensors or numbers, or tables of them',
    leaf
  )
  local own = types.of(leaf).newTensor()
  local isCounted = C.th_tensor_writes(leaf) == C.th_tensor_writes(leaf)
  -- An outer tape must see where the values came from.
  if door.observer or not (isCounted and leaf:dim() > 0 and leaf:isContiguous()) then
    return steps.convert(NAME, own, leaf)
  end
  door.call(NAME, C.th_lua_alias, own, leaf)
  return own
end

---@param value any
---@param seen table<table, true>
---@return any plain With numbers for the traced ones that no outer tape traces.
local function untraced(value, seen)
  if nested.isBranch(value) and not seen[value] then
    seen[value] = true
    for key, field in pairs(value) do
      value[key] = untraced(field, seen)
    end
  end
  return type(value) == 'cdata' and not Tape().isTraced(value) and door.plain(value) or value
end

---@param f function
---@param x any
---@param ... any
---@return any gradient, any ...
local function differentiate(f, x, ...)
  local tape, given = Tape().new(), nested.map(x, standIn)
  local regions = nested.map(given, function(leaf)
    local tensor = door.cells[leaf] or leaf
    local region = tensor:dim() > 0 and tape:trace(tensor)
    if region then
      region.version.isArgument = true
    end
    return region
  end)
  local results = table.pack(door.observing(tape, f, given, ...))
  local loss = door.plain(results[1])
  check.that(type(loss) == 'number', NAME, "f's first result", 'a number', loss)
  local start = tape:regionOf(NAME, results[1])
  if start then
    require('torch.gradient.backward')(tape, start)
  end
  local gradient = nested.map(x, function(leaf, region)
    if not region then
      return leaf.new()
    end
    local own = region:gradient()
    scopes.release(region.version.gradient)
    return types.ofTensor(leaf) and own or own[1]
  end, regions)
  return gradient, unpack(untraced(results, {}), 1, results.n)
end

declare.func('grad', {
  doc = "Gives a function with `f`'s arguments. It returns the gradient of `f`'s first result, a "
    .. "number, with respect to the first argument, and then all of `f`'s results. That argument is a "
    .. 'floating-point tensor, a number, or nested tables of them. See [Gradients](gradients.md).',
  {
    'f: function',
    run = function(f)
      return function(...)
        return differentiate(f, ...)
      end
    end,
  },
})

---@param leaf any
---@return any
local function detached(leaf)
  if types.ofTensor(leaf) and door.observer and Tape().isTraced(leaf) then
    return door.under(false, leaf.clone, leaf)
  end
  return door.plain(leaf)
end

declare.func('detach', {
  doc = 'The plain value of a traced number or tensor, or of those in a table. No gradient flows '
    .. 'through it. A traced tensor is copied, and other values are returned as they are.',
  {
    'value: any',
    run = function(value)
      return nested.map(value, detached)
    end,
  },
})

local internal = {}

declare.internal(internal, 'primitive', 'torch.primitive', {
  'forward: function, backward: function, arguments: table',
  isPrimitive = true,
  run = function(forward, _, arguments)
    local result = forward(unpack(nested.map(arguments, door.plain), 1, arguments.n))
    -- It may be an argument, or a buffer that the next call reuses.
    return nested.map(result, function(leaf)
      return types.ofTensor(leaf) and leaf:clone() or leaf
    end)
  end,
})

declare.func('primitive', {
  doc = 'A function that gives what `forward` gives, and has a gradient of your own. '
    .. '`backward(gradOutput, output, ...)` gets the arguments too, and returns a gradient for each.',
  {
    'forward: function, backward: function',
    run = function(forward, backward)
      return function(...)
        if door.observer and Tape().isTraced(table.pack(...)) then
          return internal.primitive(forward, backward, table.pack(...))
        end
        return forward(...)
      end
    end,
  },
})
