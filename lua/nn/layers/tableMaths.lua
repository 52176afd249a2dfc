---Arithmetic between the tensors of a table.
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local directions = require('nn.support.directions')
local expect = require('nn.support.expect')
local formulas = require('nn.support.formulas')
local inPlace = require('nn.support.inPlace')
local nested = require('nn.support.nested')
local shapes = require('nn.support.shapes')
local torch = require('torch')

---@param self nn.Module
local function startList(self)
  self.gradInput = {}
end

---@class nn.Combination: nn.Description
---@field formula string Combines two tensors.
---@field most? integer
---@field fromOutput? boolean The gradient needs the output.
---@field gradient fun(self: any, result: torch.Tensor, gradOutput: torch.Tensor, input: torch.Tensor[], index: integer)

---@param name string
---@param row nn.Combination
local function combination(name, row)
  row.init = startList
  local class, least = define(name, row), row.most or 1

  function class:updateOutput(input)
    local count = expect.list(self, input, least, row.most)
    local total = expect.tensor(self, input[1])
    for i = 3, self.inplace and count or 0 do
      -- The first tensor may come again, after the sum has overwritten it.
      inPlace.hold(input[i])
    end
    local output, overwrites = inPlace.result(self, 'output', total)
    for i = 2, count do
      local term = expect.paired(self, input[i], input[1], 'input')
      -- A column and a row pair up here, so the row needs the column's sizes.
      term = term:dim() == total:dim() and expect.like(self, term, total, 'input') or term
      total = formulas[row.formula](self, output, total, term, nil, 1)
    end
    if count == 1 and not overwrites then
      buffers.assign(output, total)
    end
    return row.fromOutput and inPlace.hold(output) or output
  end

  function class:updateGradInput(input, gradOutput)
    local count = expect.list(self, input, least, row.most)
    local results = buffers.list(self, 'gradInput', count)
    for i = 1, count do
      local gradient = expect.like(self, gradOutput, expect.tensor(self, input[i]))
      row.gradient(self, buffers.like(results, i, gradient), gradient, input, i)
    end
    return results
  end
end

combination('CAddTable', {
  doc = 'Adds a table of tensors, element by element. With `inplace`, the sum may overwrite the '
    .. 'first.',
  takes = '[inplace: flag = false]',
  formula = 'add',
  gradient = function(self, result, gradOutput)
    if self.inplace then
      result:set(inPlace.hold(gradOutput))
    else
      buffers.assign(result, gradOutput)
    end
  end,
})

combination('CSubTable', {
  doc = 'Takes a table `{a, b}`, and returns `a - b`.',
  formula = 'subtract',
  most = 2,
  gradient = function(_, result, gradOutput, _, index)
    result:mul(gradOutput, index == 1 and 1 or -1)
  end,
})

combination('CMulTable', {
  doc = 'Multiplies a table of tensors, element by element.',
  formula = 'multiply',
  gradient = function(self, result, gradOutput, input, index)
    local product = gradOutput
    for i = 1, #input do
      product = i ~= index and result:cmul(product, expect.like(self, input[i], product, 'input'))
        or product
    end
    buffers.assign(result, product)
  end,
})

combination('CDivTable', {
  doc = 'Takes a table `{a, b}`, and divides `a` by `b`, element by element.',
  formula = 'divide',
  most = 2,
  gradient = function(self, result, gradOutput, input, index)
    result:cdiv(gradOutput, expect.like(self, input[2], gradOutput, 'input'))
    if index == 2 then
      result:cdiv(input[2]):cmul(input[1]):neg()
    end
  end,
})

for name, doc in pairs({ CMaxTable = 'maximum', CMinTable = 'minimum' }) do
  combination(name, {
    doc = ('The %s of a table of tensors, element by element. In a tie, the first gets the gradient.'):format(
      doc
    ),
    formula = name:sub(2, 4):lower(),
    fromOutput = true,
    gradient = function(self, result, gradOutput, input, index)
      local scratch = buffers.scratch(self, result)
      if index == 1 then
        scratch.unclaimed:resizeAs(gradOutput):fill(1)
      end
      local output = expect.like(self, self.output, input[index], 'output')
      local won = torch.eq(scratch.won, input[index], output):cmul(scratch.unclaimed)
      scratch.unclaimed:csub(won)
      result:cmul(gradOutput, won)
    end,
  })
end

---@class nn.CAddTensorTable: nn.Module
local CAddTensorTable = define('CAddTensorTable', {
  doc = 'Adds one tensor to each of a list: it turns `{a, {b1, b2}}` into `{a + b1, a + b2}`.',
  init = startList,
})

function CAddTensorTable:updateOutput(input)
  expect.list(self, input, 2, 2)
  local shared = expect.tensor(self, input[1], 'input[1]')
  local outputs = buffers.list(self, 'output', expect.list(self, input[2], 1, nil, 'input[2]'))
  for i, own in ipairs(input[2]) do
    buffers.like(outputs, i, shared):add(shared, expect.like(self, own, shared, 'input[2]'))
  end
  return outputs
end

function CAddTensorTable:updateGradInput(input, gradOutput)
  expect.list(self, input, 2, 2)
  local results, count =
    nested.zeros(self.gradInput, input), expect.list(self, input[2], 1, nil, 'input[2]')
  for i = 1, expect.list(self, gradOutput, count, count, 'gradOutput') do
    results[1]:add(results[2][i]:copy(expect.like(self, gradOutput[i], results[1])))
  end
  self.gradInput = results
  return results
end

---@class nn.Comparison: nn.Description Of two vectors, or of each pair of rows.
---@field measure fun(self: any, result: torch.Tensor, a: torch.Tensor, b: torch.Tensor, scratch: table) Gives a column.
---@field slopes fun(self: any, forA: torch.Tensor, forB: torch.Tensor, a: torch.Tensor, b: torch.Tensor, scratch: table)

---@param name string
---@param row nn.Comparison
local function comparison(name, row)
  row.init = startList
  local class = define(name, row)

  local function rowsOf(self, input)
    local a, b = expect.pair(self, input)
    return shapes.rows(self, a), shapes.rows(self, b), buffers.scratch(self, a)
  end

  function class:updateOutput(input)
    local a, b, scratch = rowsOf(self, input)
    local output = buffers.result(self, 'output', a)
    row.measure(self, scratch.column, a, b, scratch)
    return output:resize(a:size(1)):copy(scratch.column)
  end

  function class:updateGradInput(input, gradOutput)
    local a, b, scratch = rowsOf(self, input)
    local results = buffers.list(self, 'gradInput', 2)
    row.measure(self, scratch.column, a, b, scratch)
    row.slopes(self, buffers.like(results, 1, a), buffers.like(results, 2, b), a, b, scratch)
    for i, result in ipairs(results) do
      torch.viewAs(result, result:cmul(expect.like(self, gradOutput, scratch.column)), input[i])
    end
    return results
  end
end

comparison('DotProduct', {
  doc = 'Takes a table of two vectors, and returns their dot product. For two batches it returns '
    .. 'one for each pair of rows.',
  measure = function(_, result, a, b, scratch)
    torch.sum(result, scratch.terms:cmul(a, b), 2)
  end,
  slopes = function(_, forA, forB, a, b)
    buffers.assign(forA, b)
    buffers.assign(forB, a)
  end,
})

comparison('CosineDistance', {
  doc = 'Takes a table of two vectors, and returns their cosine similarity. For two batches it '
    .. 'returns one for each pair of rows. A vector of zeros gives 0.',
  measure = function(self, result, a, b, scratch)
    local first, second = directions.of(self, 'first', a), directions.of(self, 'second', b)
    torch.sum(result, scratch.terms:cmul(first.units, second.units), 2)
  end,
  slopes = function(self, forA, forB, _, _, scratch)
    local first, second = buffers.private(self).first, buffers.private(self).second
    directions.divide(first, forA:addcmul(second.units, -1, first.units, scratch.column))
    directions.divide(second, forB:addcmul(first.units, -1, second.units, scratch.column))
  end,
})

---@param sign number
---@return number?
local function drawnAtZero(sign)
  return sign == 0 and 2 * torch.random(2) - 3 or nil
end

comparison('PairwiseDistance', {
  doc = 'Takes a table of two vectors, and returns their distance in the p-norm `norm`. For two '
    .. 'batches it returns one for each pair of rows.',
  takes = '[norm: number = 2]',
  measure = function(self, result, a, b, scratch)
    torch.norm(result, scratch.terms:csub(a, b), self.norm, 2)
  end,
  slopes = function(self, forA, forB, _, _, scratch)
    forA:sign(scratch.terms)
    if self.norm == math.huge then
      -- The largest differences share the gradient.
      local largest = torch.eq(scratch.terms, scratch.terms:abs(), scratch.column)
      forA:cmul(largest):cdiv(torch.sum(scratch.other, largest, 2))
    elseif self.norm == 0 then
      forA:zero()
    elseif self.norm ~= 1 then
      local shares = scratch.terms:abs():cdiv(scratch.other:add(scratch.column, 1e-6))
      formulas.times_power(self, forA, forA, shares, nil, self.norm - 1)
    elseif forA:norm(0) < forA:nElement() then
      forA:apply(drawnAtZero)
    end
    forB:neg(forA)
  end,
})

---@param tensor torch.Tensor
---@param turned any
---@return torch.Tensor
local function turnedIf(tensor, turned)
  return turned and tensor:transpose(tensor:dim() - 1, tensor:dim()) or tensor
end

---@param name string
---@param description nn.Description
---@param factors fun(self: any, input: torch.Tensor[]): torch.Tensor, torch.Tensor As matrices, or batches of them.
local function defineProduct(name, description, factors)
  description.init = startList
  local class = define(name, description)

  local function checked(self, input)
    expect.list(self, input, 2, 2)
    local rank = expect.rank(self, input[1], 2, 3, 'input[1]')
    expect.rank(self, input[2], name == 'MV' and rank - 1 or rank, nil, 'input[2]')
    local left, right = factors(self, input)
    if left:size(rank) ~= right:size(rank - 1) or (rank == 3 and left:size(1) ~= right:size(1)) then
      local sizes = table.concat(shapes.sizesOf(input[1]), 'x')
      expect.that(false, self, 'input[2]', input[2], 'sizes that go with %s', sizes)
    end
    return left, right, rank == 2 and torch.mm or torch.bmm
  end

  function class:updateOutput(input)
    local left, right, multiply = checked(self, input)
    local output = multiply(buffers.result(self, 'output', left), left, right)
    if name == 'MV' then
      torch.squeeze(output, output, output:dim())
    end
    return output
  end

  function class:updateGradInput(input, gradOutput)
    local left, right, multiply = checked(self, input)
    local sizes = shapes.sizesOf(left)
    sizes[#sizes] = right:size(#sizes)
    local gradient = expect.like(self, gradOutput, left:narrow(#sizes, 1, 1):expand(unpack(sizes)))
    self.gradInput = nested.mirror(self.gradInput, input)
    local forLeft, forRight = factors(self, self.gradInput)
    multiply(forLeft, gradient, turnedIf(right, true))
    multiply(forRight, turnedIf(left, true), gradient)
    return self.gradInput
  end
end

defineProduct('MM', {
  doc = 'Takes a table of two matrices, or of two batches of matrices, and returns their product. '
    .. '`transA` and `transB` transpose a factor first.',
  takes = '[transA: flag = false], [transB: flag = false]',
}, function(self, input)
  return turnedIf(input[1], self.transA), turnedIf(input[2], self.transB)
end)

defineProduct('MV', {
  doc = 'Takes a table `{matrix, vector}`, or batches of both, and returns their product. `trans` '
    .. 'transposes the matrix first.',
  takes = '[trans: flag = false]',
}, function(self, input)
  return turnedIf(input[1], self.trans), input[2]:unsqueeze(input[2]:dim() + 1)
end)

---@class nn.MixtureTable: nn.Module
local MixtureTable = define('MixtureTable', {
  doc = 'Takes a table `{gate, experts}`, and returns the sum of the experts, weighted by the '
    .. 'gate. The experts are a table of tensors, or the slices of one tensor along `dim`.',
  takes = '[dim: count]',
  init = startList,
})

---@param self nn.MixtureTable
---@param input any
---@return torch.Tensor gate, torch.Tensor[] experts The gate has a row for each sample.
local function mixed(self, input)
  expect.list(self, input, 2, 2)
  local gate, experts = shapes.rows(self, input[1], nil, 'input[1]'), input[2]
  if type(experts) ~= 'table' then
    local dim = expect.dimension(self, experts, self.dim or input[1]:dim())
    experts = {}
    for i = 1, input[2]:size(dim) do
      experts[i] = shapes.slice(input[2], dim, i)
    end
  end
  expect.list(self, experts, gate:size(2), gate:size(2), 'experts')
  if input[1]:dim() == 2 then
    expect.size(self, expect.tensor(self, experts[1], 'experts'), 1, gate:size(1), 'experts')
  end
  return gate, experts
end

function MixtureTable:updateOutput(input)
  local gate, experts = mixed(self, input)
  local output = buffers.result(self, 'output', experts[1]):resizeAs(experts[1]):zero()
  for i, expert in ipairs(experts) do
    local weights =
      shapes.along(buffers.contiguous(self, 'gate', gate:select(2, i)), 1, output:dim())
    output:addcmul(expect.like(self, expert, output, 'experts'), weights)
  end
  return output
end

function MixtureTable:updateGradInput(input, gradOutput)
  local gate, experts = mixed(self, input)
  local gradient, terms =
    expect.like(self, gradOutput, experts[1]), buffers.scratch(self, gate).terms
  self.gradInput = nested.mirror(self.gradInput, input)
  local forGate, forExperts = mixed(self, self.gradInput)
  for i, expert in ipairs(experts) do
    local weights =
      shapes.along(buffers.contiguous(self, 'gate', gate:select(2, i)), 1, gradient:dim())
    forExperts[i]:copy(terms:cmul(gradient, weights))
    torch.sum(forGate:narrow(2, i, 1), terms:cmul(gradient, expert):view(gate:size(1), -1), 2)
  end
  return self.gradInput
end
