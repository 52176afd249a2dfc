---What the functions that are composed from other operations share.
local C = require('torch.binding.library')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local errors = require('torch.binding.errors')
local kinds = require('torch.binding.kinds')
local lists = require('torch.binding.lists')
local steps = require('torch.tensor.steps')
local types = require('torch.binding.types')

local composing = {}

local integerClasses = {}
types.each(function(element)
  integerClasses[element.tensorClass] = element.id <= C.TH_LONG
end)
kinds.IntegerTensor = { words = 'an integer tensor', test = '$c[$k]', constant = integerClasses }

---@param x torch.Tensor
---@return boolean
function composing.isInteger(x)
  return integerClasses[getmetatable(x)]
end

---@param name string
---@param argument string
---@param x torch.Tensor
function composing.expectElements(name, argument, x)
  check.that(x:dim() > 0, name, argument, 'a tensor with elements', x)
end

---An empty tensor on the device of `x`.
---@param x torch.Tensor
---@param base? string The element type, if it is not that of `x`.
---@return torch.Tensor
function composing.beside(x, base)
  local element = types.of(x)
  element = base and element.kin[base] or element
  return element.kin == types.all and element.newTensor()
    or declare.devices[x:device()].newTensor(element)
end

---@param name string
---@param x torch.Tensor
---@param base string
---@return torch.Tensor converted `x` itself, if it has that element type.
function composing.as(name, x, base)
  return types.of(x).base == base and x or steps.convert(name, composing.beside(x, base), x)
end

---Unlike `clone`, it stays on the device of `x`.
---@param x torch.Tensor
---@return torch.Tensor
function composing.copied(x)
  return steps.reshape('Tensor:clone', composing.beside(x), x, composing.listed(lists.sizesOf(x)))
end

---@param x torch.Tensor
---@return torch.Tensor contiguous `x` itself, or a copy.
function composing.packed(x)
  return x:isContiguous() and x or composing.copied(x)
end

---Several steps on a 16-bit type would round several times, so they are taken in Float.
---@param name string
---@param x torch.Tensor
---@return torch.Tensor
function composing.widened(name, x)
  local isNarrow = not composing.isInteger(x) and x:elementSize() < 4
  return isNarrow and composing.as(name, x, 'Float') or x
end

---Checks for a floating-point tensor with elements, and widens it.
---@param name string
---@param argument string
---@param x torch.Tensor
---@return torch.Tensor
function composing.real(name, argument, x)
  check.that(not composing.isInteger(x), name, argument, 'a floating-point tensor', x)
  composing.expectElements(name, argument, x)
  return composing.widened(name, x)
end

---Checks a dimension, which may count from the end, and gives it counted from the start.
---@param name string
---@param x torch.Tensor
---@param dim integer
---@param added? integer How many more dimensions the result has.
---@return integer
function composing.dimension(name, x, dim, added)
  composing.expectElements(name, 'x', x)
  local rank = x:dim() + (added or 0)
  if dim == 0 or math.abs(dim) > rank then
    local format = 'dim: expected 1 to %d or -1 to -%d for %s, got %s'
    errors.raise(name, format, rank, rank, types.describe(x), dim)
  end
  return dim < 0 and dim + rank + 1 or dim
end

---`x` with other sizes: a view if it is contiguous, and otherwise a copy.
---@param x torch.Tensor
---@param sizes integer[]
---@return torch.Tensor
function composing.shaped(x, sizes)
  return composing.packed(x):view(composing.listed(sizes))
end

---Sizes as the arguments of a function, however many there are.
---@param sizes integer[]
---@return any ...
function composing.listed(sizes)
  if #sizes <= 64 then
    return unpack(sizes)
  end
  return types.all.Long.storageClass.new(sizes)
end

---@param x torch.Tensor
---@return torch.Tensor vector
function composing.flat(x)
  return x:dim() <= 1 and x or composing.packed(x):view(-1)
end

---Gives `result` the values of a tensor that nothing else shows. A new result takes over its memory.
---@param name string
---@param result torch.Tensor
---@param value torch.Tensor
---@return torch.Tensor result
function composing.deliver(name, result, value)
  value = composing.as(name, value, types.of(result).base)
  if not C.th_lua_has_storage(result) then
    return steps.set(name, result, composing.packed(value))
  end
  local sizes = lists.sizesOf(value)
  return steps.reshape(name, result, value, composing.listed(sizes[1] and sizes or { 0 }))
end

---Declares a reduction from its form along a dimension. Without one it gives a number.
---@param key string
---@param doc string
---@param along fun(name: string, x: torch.Tensor, dim: integer): torch.Tensor
---@param resultKind? string
function composing.declareReduction(key, doc, along, resultKind)
  local name = 'torch.' .. key
  declare.both(key, {
    doc = doc,
    {
      'x: Tensor',
      run = function(x)
        composing.expectElements(name, 'x', x)
        return steps.element(name, along(name, composing.flat(x), 1))
      end,
    },
    {
      ('[out result: %s], x: Tensor, dim: integer'):format(resultKind or 'Tensor'),
      run = function(result, x, dim)
        return composing.deliver(name, result, along(name, x, composing.dimension(name, x, dim)))
      end,
    },
  })
end

return composing
