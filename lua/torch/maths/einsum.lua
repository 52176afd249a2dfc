---Sums of products in Einstein's notation, as matrix products of pairs of operands.
local check = require('torch.check')
local composing = require('torch.maths.composing')
local countOf = require('torch.binding.lists').countOf
local declare = require('torch.binding.declare')
local readEquation = require('torch.maths.equation')
local steps = require('torch.tensor.steps')
local torch = require('torch.public')
local types = require('torch.binding.types')

declare.topic('Products')

local NAME = 'torch.einsum'
---Every order of contraction is tried for up to this many operands. Before that, the cheapest pair goes first.
local SEARCHED = 5

---A tensor with a distinct label for each dimension. With no label it has one element.
---@class torch.Term
---@field [integer] torch.Label
---@field tensor torch.Tensor

---@param labels torch.Label[]
---@param label torch.Label
---@return integer? position
local function find(labels, label)
  for position, own in ipairs(labels) do
    if own == label then
      return position
    end
  end
end

---@param labels torch.Label[]
---@param others torch.Label[]
---@return torch.Label[] shared, torch.Label[] own
local function split(labels, others)
  local shared, own = {}, {}
  for _, label in ipairs(labels) do
    table.insert(find(others, label) and shared or own, label)
  end
  return shared, own
end

---@param lists torch.Label[][]
---@return any labels Each once, in order.
local function union(lists)
  local labels = {}
  for _, list in ipairs(lists) do
    for _, label in ipairs(list) do
      labels[#labels + 1] = not find(labels, label) and label or nil
    end
  end
  return labels
end

---@param labels torch.Label[]
---@param sizes table<torch.Label, integer>
---@return integer[]
local function sizesOf(labels, sizes)
  local list = { 1 }
  for i, label in ipairs(labels) do
    list[i] = sizes[label]
  end
  return list
end

---@param term torch.Term
---@param labels torch.Label[] Its own, in another order, and any others, which are passed over.
---@return torch.Tensor
local function permuted(term, labels)
  local dims = {}
  for _, label in ipairs(labels) do
    dims[#dims + 1] = find(term, label)
  end
  return #dims > 1 and term.tensor:permute(unpack(dims)) or term.tensor
end

---Drops the dimensions of size 1, and takes the diagonal of those that share a label.
---@param tensor torch.Tensor
---@param labels torch.Label[]
---@return torch.Term
local function newTerm(tensor, labels)
  local term = {}
  for _, label in ipairs(labels) do
    local dim, twin = #term + 1, find(term, label)
    local size = tensor:size(dim)
    if size > 1 and twin then
      local along = composing.beside(tensor, 'Long'):range(1, size)
      local wanted, shape = tensor:narrow(dim, 1, 1), {}
      for own = 1, tensor:dim() do
        shape[own] = own == twin and size or 1
      end
      tensor = tensor:gather(dim, along:view(unpack(shape)):expandAs(wanted)):select(dim, 1)
    elseif size > 1 then
      term[dim] = label
    elseif tensor:dim() > 1 then
      tensor = tensor:select(dim, 1)
    end
  end
  term.tensor = tensor
  return term
end

---@param term torch.Term
---@param needed torch.Label[]
---@return torch.Term summed Over the labels that are not needed.
local function summed(term, needed)
  local kept, tensor = split(term, needed), term.tensor
  for dim = #term, 1, -1 do
    if not find(needed, term[dim]) then
      tensor = steps.sum(NAME, composing.beside(tensor), tensor, dim)
      tensor = tensor:dim() > 1 and tensor:select(dim, 1) or tensor
    end
  end
  ---@cast kept torch.Term
  kept.tensor = tensor
  return kept
end

---@param term torch.Term
---@param groups torch.Label[][] Those of the batch, the rows and the columns.
---@param sizes table<torch.Label, integer>
---@return torch.Tensor
local function asMatrices(term, groups, sizes)
  local counts = {}
  for i, group in ipairs(groups) do
    counts[i] = countOf(sizesOf(group, sizes))
  end
  local turned = permuted(term, union({ groups[1], groups[3], groups[2] }))
  if turned:isContiguous() then
    return turned:view(counts[1], counts[3], counts[2]):transpose(2, 3)
  end
  return composing.shaped(permuted(term, union(groups)), counts)
end

---@param left torch.Term
---@param right torch.Term
---@param needed torch.Label[] Those of the output and of the other terms.
---@param sizes table<torch.Label, integer>
---@return torch.Term
local function contract(left, right, needed, sizes)
  local shared, rows = split(left, right)
  local _, columns = split(right, left)
  local batch, inner = split(shared, needed)
  local a = asMatrices(left, { batch, rows, inner }, sizes)
  local b = asMatrices(right, { batch, inner, columns }, sizes)
  local product = inner[1] and steps.bmm(NAME, composing.beside(a), a, b)
    or torch.cmul(
      a:expand(a:size(1), a:size(2), b:size(3)),
      b:expand(a:size(1), a:size(2), b:size(3))
    )
  local term = union({ batch, rows, columns })
  term.tensor = product:view(unpack(sizesOf(term, sizes)))
  return term
end

---@param terms torch.Label[][]
---@param i integer
---@param j integer
---@param output torch.Label[]
---@return any[] rest, torch.Label[] needed The other terms, and the labels that they and the output have.
local function without(terms, i, j, output)
  local rest = {}
  for k, term in ipairs(terms) do
    rest[#rest + 1] = k ~= i and k ~= j and term or nil
  end
  return rest, union({ output, unpack(rest) })
end

---@param terms torch.Label[][]
---@param output torch.Label[]
---@param sizes table<torch.Label, integer>
---@return number multiplications, integer first, integer second The pair to contract next.
local function cheapest(terms, output, sizes)
  local least, first, second = math.huge, 1, 2
  for i = 1, #terms - 1 do
    for j = i + 1, #terms do
      local both = union({ terms[i], terms[j] })
      local cost = countOf(sizesOf(both, sizes))
      if #terms > 2 and #terms <= SEARCHED and cost < least then
        local rest, needed = without(terms, i, j, output)
        rest[#rest + 1] = split(both, needed)
        cost = cost + cheapest(rest, output, sizes)
      elseif #terms > SEARCHED and #both == #terms[i] + #terms[j] then
        cost = cost * 2 ^ 64 -- An outer product can look cheap, but makes later steps dear.
      end
      if cost < least then
        least, first, second = cost, i, j
      end
    end
  end
  return least, first, second
end

---@param result? torch.Tensor
---@param equation string
---@param ... any
---@return torch.Tensor|number
local function einsum(result, equation, ...)
  local operands, count = table.pack(...), select('#', ...)
  check.that(count <= 64, NAME, 'operands', 'at most 64', count)
  for i = 1, math.max(count, 1) do
    local element = types.ofTensor(operands[i])
    if not element or element ~= types.of(result or operands[1]) then
      local wanted = element and ('a %sTensor'):format(types.of(result or operands[1]).name)
      check.that(false, NAME, 'operand ' .. i, wanted or 'a tensor', operands[i])
    end
    local rank = operands[i]:dim()
    check.that(rank >= 1 and rank <= 64, NAME, 'operand ' .. i, '1 to 64 dimensions', operands[i])
  end
  local inputs, output, sizes = readEquation(equation, operands)
  local terms = {}
  for i, labels in ipairs(inputs) do
    terms[i] = newTerm(composing.widened(NAME, operands[i]), labels)
  end
  for i, term in ipairs(terms) do
    terms[i] = summed(term, (select(2, without(terms, i, i, output))))
  end
  while terms[2] do
    local _, i, j = cheapest(terms, output, sizes)
    local rest, needed = without(terms, i, j, output)
    rest[#rest + 1] = contract(terms[i], terms[j], needed, sizes)
    terms = rest
  end
  local value = permuted(terms[1], output)
  if not output[1] and not result then
    return steps.element(NAME, value)
  end
  value = composing.shaped(count == 1 and composing.copied(value) or value, sizesOf(output, sizes))
  return composing.deliver(NAME, result or composing.beside(operands[1]), value)
end

declare.both('einsum', {
  doc = "Sums of products in Einstein's notation, such as `torch.einsum('ij,jk->ik', a, b)`. Each "
    .. 'letter names a dimension, `...` stands for any others, and letters that the output lacks are '
    .. 'summed over. Without `->`, the output has the letters that occur once, in alphabetical order. '
    .. 'An output with no dimension is a number.',
  {
    'equation: string, ...',
    run = function(...)
      return einsum(nil, ...)
    end,
  },
  { 'out result: Tensor, equation: string, ...', run = einsum },
})
