---Tensors that hold the elements of others in a new arrangement.
local check = require('torch.check')
local composing = require('torch.maths.composing')
local concatenate = require('torch.maths.assemble').concatenate
local declare = require('torch.binding.declare')
local errors = require('torch.binding.errors')
local lists = require('torch.binding.lists')
local steps = require('torch.tensor.steps')
local types = require('torch.binding.types')

declare.topic('Constructors')

local arrange = {}

local X = '[out result: Tensor], x: Tensor, '
local dimension, listed = composing.dimension, composing.listed

---The sizes that two lists of sizes broadcast to by NumPy's rule, or nil.
---@param one integer[]
---@param other integer[]
---@return integer[]?
function arrange.commonSizes(one, other)
  local sizes, rank = {}, math.max(#one, #other)
  for dim = 1, rank do
    local a, b = one[dim - rank + #one] or 1, other[dim - rank + #other] or 1
    if a ~= b and a ~= 1 and b ~= 1 then
      return nil
    end
    sizes[dim] = math.max(a, b)
  end
  return sizes
end

declare.both('broadcast', {
  doc = "Views of all the tensors, expanded to their common shape by NumPy's rule.",
  {
    'x: AnyTensor, ...',
    run = function(...)
      local name, views, sizes = 'torch.broadcast', table.pack(...), {}
      for i = 1, select('#', ...) do
        check.that(types.ofTensor(views[i]), name, 'argument ' .. i, 'a tensor', views[i])
        composing.expectElements(name, 'argument ' .. i, views[i])
        local common = arrange.commonSizes(sizes, lists.sizesOf(views[i]))
        local wanted = 'sizes that broadcast with ' .. table.concat(sizes, 'x')
        check.that(common, name, 'argument ' .. i, wanted, views[i])
        sizes = common --[[@as integer[] ]]
      end
      for i, x in ipairs(views) do
        views[i] = x:expand(listed(sizes))
      end
      return unpack(views)
    end,
  },
})

declare.both('stack', {
  doc = 'Joins a list of tensors of one size along a new dimension, which becomes `dim`.',
  {
    '[result: Tensor], parts: table, [dim: integer = 1]',
    run = function(result, parts, dim)
      local name, first, slices = 'torch.stack', parts[1], {}
      check.that(types.ofTensor(first), name, 'parts[1]', 'a tensor', first)
      dim = dimension(name, first, dim, 1)
      for i = 1, #parts do
        local part = parts[i]
        if types.ofTensor(part) ~= types.of(first) or not part:isSameSizeAs(first) then
          check.that(false, name, ('parts[%d]'):format(i), 'a ' .. types.describe(first), part)
        end
        slices[i] = steps.unsqueeze(name, composing.beside(part), part, dim)
      end
      return concatenate(name, result or composing.beside(first), slices, dim)
    end,
  },
})

declare.both('flatten', {
  doc = 'Merges the dimensions from `first` to `last` into one. The result is a view if `x` is '
    .. 'contiguous, and otherwise a copy.',
  {
    '[result: Tensor], x: Tensor, [first: integer = 1], [last: integer = -1]',
    run = function(result, x, first, last)
      local name, sizes = 'torch.flatten', {}
      if x:dim() > 0 then
        first, last = dimension(name, x, first), dimension(name, x, last)
        check.that(first <= last, name, 'last', ('dimension %d or later'):format(first), last)
      end
      for dim, size in ipairs(lists.sizesOf(x)) do
        local at = (dim <= first or dim > last) and #sizes + 1 or #sizes
        sizes[at] = (sizes[at] or 1) * size
      end
      sizes[1] = sizes[1] or 0
      return result and steps.reshape(name, result, x, listed(sizes)) or composing.shaped(x, sizes)
    end,
  },
})

---@param x torch.Tensor
---@param dim integer
---@param result? torch.Tensor
---@return torch.Tensor
function arrange.flip(x, dim, result)
  local backwards = composing.beside(x, 'Long'):range(x:size(dim), 1, -1)
  return steps.index('torch.flip', result or composing.beside(x), x, dim, backwards)
end

declare.both('flip', {
  doc = 'A copy with the order along `dim` reversed.',
  {
    X .. 'dim: integer',
    run = function(result, x, dim)
      return arrange.flip(x, dimension('torch.flip', x, dim), result)
    end,
  },
})

declare.both('roll', {
  doc = 'A copy with the slices along `dim` moved `shift` positions onwards. Those that pass one end '
    .. 'come back at the other.',
  {
    X .. 'shift: integer, dim: integer',
    run = function(result, x, shift, dim)
      dim = dimension('torch.roll', x, dim)
      local length = x:size(dim)
      local moved = math.fmod(shift, length) % length
      local parts = moved == 0 and { x }
        or { x:narrow(dim, length - moved + 1, moved), x:narrow(dim, 1, length - moved) }
      return concatenate('torch.roll', result, parts, dim)
    end,
  },
})

---@param x torch.Tensor
---@param dim integer Counted from the start.
---@param before integer
---@param after integer
---@param value number
---@param result? torch.Tensor
---@return torch.Tensor
function arrange.pad(x, dim, before, after, value, result)
  local name, parts, sizes = 'torch.pad', { x }, lists.sizesOf(x)
  local filler = composing.beside(x):resize(1):fill(value)
  for side, length in ipairs({ before, after }) do
    if length > 0 then
      sizes[dim] = length
      local border = steps.expand(name, composing.beside(x), filler, listed(sizes))
      table.insert(parts, side == 1 and 1 or #parts + 1, border)
    end
  end
  return concatenate(name, result or composing.beside(x), parts, dim)
end

declare.both('pad', {
  doc = 'A copy with `before` slices of `value` at the start of `dim`, and `after` at its end.',
  {
    X .. 'dim: integer, before: integer, after: integer, [value: number = 0]',
    run = function(result, x, dim, before, after, value)
      if before < 0 or after < 0 then
        errors.raise(
          'torch.pad',
          'before and after: expected 0 or more, got %s and %s',
          before,
          after
        )
      end
      return arrange.pad(x, dimension('torch.pad', x, dim), before, after, value, result)
    end,
  },
})

return arrange
