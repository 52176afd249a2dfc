---Sorting, and what is picked from the sorted order.
local C = require('torch.binding.library')
local declare = require('torch.binding.declare')
local p = require('torch.binding.parameters')

declare.topic('Ordering')

local dim = p.optional(p.integer('dim'))

---@param name string
---@param doc string
---@param call function
---@param ... torch.Parameter Those after the source.
local function declareOrdering(name, doc, call, ...)
  declare.both(name, {
    doc = doc .. ' Gives values and positions, along the last dimension unless told.',
    { call = call, p.result('values'), p.result('indices', 'Long'), p.tensor('x'), ... },
  })
end

declareOrdering(
  'sort',
  'A stable sort, in which NaN is above every number.',
  function(values, indices, x, along, descending)
    along = along or C.th_tensor_rank(x)
    return C.th_order(values, indices, x, along, descending, 1, C.th_tensor_size(x, along))
  end,
  dim,
  p.boolean('descending', false)
)

declareOrdering(
  'topk',
  'The `k` smallest or largest elements, always sorted.',
  function(values, indices, x, k, along, largest)
    return C.th_order(values, indices, x, along or C.th_tensor_rank(x), largest, 1, k)
  end,
  p.integer('k', 1),
  dim,
  p.boolean('largest', false),
  p.boolean('sorted', false)
)

declareOrdering('kthvalue', 'The `k`-th smallest element.', function(values, indices, x, k, along)
  return C.th_order(values, indices, x, along or C.th_tensor_rank(x), false, k, 1)
end, p.integer('k'), dim)

declareOrdering(
  'median',
  'The middle element, or the lower of two.',
  function(values, indices, x, along)
    along = along or C.th_tensor_rank(x)
    return C.th_order(
      values,
      indices,
      x,
      along,
      false,
      math.ceil(C.th_tensor_size(x, along) / 2),
      1
    )
  end,
  dim
)

declareOrdering(
  'mode',
  'The smallest of the most frequent elements, at its last place.',
  function(values, indices, x, along)
    return C.th_mode(values, indices, x, along or C.th_tensor_rank(x))
  end,
  dim
)
