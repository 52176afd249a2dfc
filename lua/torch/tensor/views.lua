---Views: tensors that share the storage of their source.
local C = require('torch.binding.library')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local lists = require('torch.binding.lists')
local rules = require('torch.gradient.rules')
local steps = require('torch.tensor.steps')
local types = require('torch.binding.types')

declare.topic('Views')

---@param key string
---@param parameters string Those after the result and `x`.
---@param call function
---@param result? string
---@return torch.Overload
local function view(key, parameters, call, result)
  local text = ('%s, x: Tensor, %s'):format(result or 'new result: Tensor', parameters)
  return steps.add(key, { text, call = call, view = true })
end

local GIVEN = '[out result: Tensor]'

view('select', 'dim: integer, index: integer', C.th_select)
view('slice', 'dim: integer, first: integer, last: integer', C.th_slice)
view('squeezeAll', '', C.th_squeeze)
view('squeeze', 'dim: integer', C.th_squeeze_dim)
steps.add('element', {
  'x: Tensor',
  number = C.th_tensor_get_flat,
  with = { 1 },
  onnx = 'Identity',
  gradient = { x = rules.same },
})

declare.method('narrow', {
  doc = 'A view of `size` slices along `dim`, starting at `first`.',
  lenient = true,
  view('narrow', 'dim: integer, first: integer, size: integer', C.th_narrow),
})

declare.method('select', {
  doc = 'A view of one slice along `dim`, without that dimension. For a vector it gives a number.',
  lenient = true,
  {
    'x: Tensor, dim: integer, index: integer',
    run = function(x, dim, index)
      local slice = steps.select('Tensor:select', types.of(x).newTensor(), x, dim, index)
      return C.th_tensor_rank(x) == 1 and steps.element('Tensor:select', slice) or slice
    end,
  },
})

declare.method('sub', {
  doc = 'A view from a first and a last position for each leading dimension. Negative positions '
    .. 'count from the end.',
  {
    'x: Tensor, bounds: integer...',
    run = function(x, count, bounds)
      check.that(count % 2 == 0, 'Tensor:sub', 'bounds', 'an even count', count)
      local part = types.of(x).newTensor()
      for dim = 1, count / 2 do
        local first, last = tonumber(bounds[2 * dim - 2]), tonumber(bounds[2 * dim - 1])
        steps.slice('Tensor:sub', part, dim == 1 and x or part, dim, first, last)
      end
      return part
    end,
  },
})

declare.method('transpose', {
  doc = 'A view with two dimensions exchanged.',
  lenient = true,
  view('transpose', 'dim: integer, other: integer', C.th_transpose),
})

declare.method('t', {
  doc = 'The transpose of a matrix, as a view.',
  lenient = true,
  {
    'x: Tensor',
    run = function(x)
      check.that(C.th_tensor_rank(x) == 2, 'Tensor:t', 'x', 'a matrix', x)
      return steps.transpose('Tensor:t', types.of(x).newTensor(), x, 1, 2)
    end,
  },
})

declare.both('permute', {
  doc = 'A view with the dimensions in the order given.',
  view('permute', 'dims: LongStorage|integer...', C.th_permute, GIVEN),
})

declare.method('unfold', {
  doc = 'A view of the windows of `size` elements along `dim`, `step` apart. Each window lies along '
    .. 'a new last dimension.',
  lenient = true,
  view('unfold', 'dim: integer, size: integer, step: integer', C.th_unfold),
})

---Declares NAME, which takes sizes, and NAMEAs, which takes those of a tensor.
---@param name string
---@param doc string
---@param docAs string
---@param call function
local function declareSized(name, doc, docAs, call)
  declare.both(name, { doc = doc, view(name, 'sizes: LongStorage|integer...', call, GIVEN) })
  declare.both(name .. 'As', {
    doc = docAs,
    view(name .. 'As', 'like: AnyTensor', function(result, x, like)
      local sizes = lists.sizesOf(like)
      return call(result, x, #sizes, lists.toArray(sizes, #sizes))
    end, GIVEN),
  })
end

declareSized(
  'view',
  'A view of a contiguous tensor with other sizes. One size may be -1, and is then inferred.',
  'A view of a contiguous tensor with the sizes of another tensor.',
  C.th_view
)
declareSized(
  'expand',
  'A view that repeats dimensions of size 1, or adds leading ones, without a copy.',
  'A view that repeats `x` to the sizes of another tensor, without a copy.',
  C.th_expand
)

declare.both('squeeze', {
  doc = 'A view without the dimensions of size 1, or without one of them. It gives a number if no '
    .. 'dimension would be left.',
  {
    '[out result: Tensor], x: Tensor, [dim: integer]',
    run = function(result, x, dim)
      local isLone = C.th_tensor_count(x) == 1 and (not dim or C.th_tensor_rank(x) == 1)
      steps[dim and 'squeeze' or 'squeezeAll']('torch.squeeze', result, x, dim)
      return isLone and steps.element('torch.squeeze', result) or result
    end,
  },
})

declare.both('unsqueeze', {
  doc = 'A view with a new dimension of size 1, which becomes `dim`.',
  view('unsqueeze', 'dim: integer', C.th_unsqueeze, GIVEN),
})

---@param key string
---@param argument string
---@param doc string
---@param partSize fun(given: number, length: number): number
local function declareSplit(key, argument, doc, partSize)
  local name = 'torch.' .. key
  declare.both(key, {
    doc = doc .. ' If `parts` is given, it is emptied and reused.',
    {
      ('[parts: table], x: Tensor, %s: integer, [dim: integer = 1]'):format(argument),
      run = function(parts, x, given, dim)
        steps.narrow(name, types.of(x).newTensor(), x, dim, 1, 1) -- Checks `dim`.
        check.that(given >= 1, name, argument, '1 or more', given)
        parts = parts or {}
        for old in pairs(parts) do
          parts[old] = nil
        end
        local length = C.th_tensor_size(x, dim)
        local size = partSize(given, length)
        for first = 1, length, size do
          local taken = math.min(size, length - first + 1)
          parts[#parts + 1] = steps.narrow(name, types.of(x).newTensor(), x, dim, first, taken)
        end
        return parts
      end,
    },
  })
end

declareSplit(
  'split',
  'size',
  'A list of views with `size` slices each along `dim`. The last may have fewer.',
  function(size)
    return size
  end
)

declareSplit(
  'chunk',
  'count',
  'A list of at most `count` views of equal size along `dim`. The last may be smaller.',
  function(count, length)
    return math.ceil(length / count)
  end
)
