---Sorting, and what is picked from the sorted order.
local C = require('torch.binding.library')
local declare = require('torch.binding.declare')
local rules = require('torch.gradient.rules')
local steps = require('torch.tensor.steps')

declare.topic('Ordering')

local rankOf, sizeOf = C.th_tensor_rank, C.th_tensor_size

steps.add('ranks', {
  'out values: Tensor, out indices: LongTensor, x: Tensor, dim: integer, descending: boolean, '
    .. 'first: integer, count: integer',
  call = C.th_order,
  gradient = { x = rules.scattered },
})

---@param name string
---@param doc string
---@param parameters string Those after the source.
---@param call function
local function declareOrdering(name, doc, parameters, call)
  declare.both(name, {
    doc = doc .. ' Gives the values and their positions. `dim` is the last dimension by default.',
    steps.add(name, {
      '[out values: Tensor], [out indices: LongTensor], x: Tensor, ' .. parameters,
      call = call,
      gradient = { x = rules.scattered },
      onnx = (name == 'sort' or name == 'topk') and 'TopK' or nil,
    }),
  })
end

declareOrdering(
  'sort',
  'Sorts along `dim`. Equal elements keep their order, and NaN counts as larger than every number.',
  '[dim: integer], [descending: boolean = false]',
  function(values, indices, x, dim, descending)
    dim = dim or rankOf(x)
    return C.th_order(values, indices, x, dim, descending, 1, sizeOf(x, dim))
  end
)

declareOrdering(
  'topk',
  'The `k` smallest or largest elements along `dim`, always sorted.',
  '[k: integer = 1], [dim: integer], [largest: boolean = false], [sorted: boolean = false]',
  function(values, indices, x, k, dim, largest)
    return C.th_order(values, indices, x, dim or rankOf(x), largest, 1, k)
  end
)

declareOrdering(
  'kthvalue',
  'The `k`-th smallest element along `dim`.',
  'k: integer, [dim: integer]',
  function(values, indices, x, k, dim)
    return C.th_order(values, indices, x, dim or rankOf(x), false, k, 1)
  end
)

declareOrdering(
  'median',
  'The middle element along `dim`, or the lower of the two middle ones.',
  '[dim: integer]',
  function(values, indices, x, dim)
    dim = dim or rankOf(x)
    return C.th_order(values, indices, x, dim, false, math.ceil(sizeOf(x, dim) / 2), 1)
  end
)

declareOrdering(
  'mode',
  'The most frequent element along `dim`, at its last position. Of several, it is the smallest.',
  '[dim: integer]',
  function(values, indices, x, dim)
    return C.th_mode(values, indices, x, dim or rankOf(x))
  end
)
