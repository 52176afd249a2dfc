---Arithmetic between the tensors of a table.
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local kernels = require('nn.support.kernels')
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
---@field gradient fun(self: any, result: torch.Tensor, gradOutput: torch.Tensor, input: torch.Tensor[], index: integer)

---@param name string
---@param row nn.Combination
local function combination(name, row)
  row.init = startList
  local class, least = define(name, row), row.most or 1

  function class:updateOutput(input)
    local count = expect.list(self, input, least, row.most)
    local output, total = buffers.result(self, 'output', input[1]), input[1]
    if self.inplace then
      output:set(total)
    end
    for i = 2, count do
      total = kernels.map(
        self,
        row.formula,
        output,
        total,
        expect.paired(self, input[i], input[1], 'input'),
        nil,
        1
      )
    end
    return count > 1 and output or kernels.assign(self, output, total)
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
  doc = 'The sum of a table of tensors; in place, in the first.',
  takes = 'inplace: flag = false',
  formula = 'add',
  gradient = function(self, result, gradOutput)
    kernels.assign(self, self.inplace and result:set(gradOutput) or result, gradOutput)
  end,
})

combination('CSubTable', {
  doc = 'The first tensor less the second.',
  formula = 'subtract',
  most = 2,
  gradient = function(_, result, gradOutput, _, index)
    result:mul(gradOutput, index == 1 and 1 or -1)
  end,
})

combination('CMulTable', {
  doc = 'The product of a table of tensors.',
  formula = 'multiply',
  gradient = function(self, result, gradOutput, input, index)
    local product = gradOutput
    for i = 1, #input do
      product = i ~= index and result:cmul(product, input[i]) or product
    end
    kernels.assign(self, result, product)
  end,
})

combination('CDivTable', {
  doc = 'The first tensor over the second.',
  formula = 'divide',
  most = 2,
  gradient = function(_, result, gradOutput, input, index)
    result:cdiv(gradOutput, input[2])
    if index == 2 then
      result:cdiv(input[2]):cmul(input[1]):neg()
    end
  end,
})

for name, doc in pairs({ CMaxTable = 'greatest', CMinTable = 'least' }) do
  combination(name, {
    doc = ('The %s of a table of tensors, element by element. A tie goes to the first.'):format(
      doc
    ),
    formula = name:sub(2, 4):lower(),
    gradient = function(self, result, gradOutput, input, index)
      local scratch = buffers.scratch(self, result)
      if index == 1 then
        scratch.unclaimed:resizeAs(gradOutput):fill(1)
      end
      local won = torch.eq(scratch.won, input[index], self.output):cmul(scratch.unclaimed)
      scratch.unclaimed:csub(won)
      result:cmul(gradOutput, won)
    end,
  })
end

---@class nn.CAddTensorTable: nn.Module
local CAddTensorTable = define('CAddTensorTable', {
  doc = 'Turns `{a, {b1, b2}}` into `{a + b1, a + b2}`.',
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
  doc = 'The dot product of two vectors, or of each pair of rows.',
  measure = function(_, result, a, b, scratch)
    torch.sum(result, scratch.terms:cmul(a, b), 2)
  end,
  slopes = function(self, forA, forB, a, b)
    kernels.assign(self, forA, b)
    kernels.assign(self, forB, a)
  end,
})

comparison('CosineDistance', {
  doc = 'The cosine between two vectors, or each pair of rows.',
  measure = function(_, result, a, b, scratch)
    torch.sum(scratch.squaresA, scratch.terms:cmul(a, a), 2):add(1e-12)
    torch.sum(scratch.squaresB, scratch.terms:cmul(b, b), 2):add(1e-12)
    scratch.norms:sqrt(scratch.squaresA):cmul(scratch.other:sqrt(scratch.squaresB))
    torch.sum(result, scratch.terms:cmul(a, b), 2):cdiv(scratch.norms)
  end,
  slopes = function(_, forA, forB, a, b, scratch)
    forA:cdiv(b, scratch.norms):addcmul(-1, a, scratch.other:cdiv(scratch.column, scratch.squaresA))
    forB:cdiv(a, scratch.norms):addcmul(-1, b, scratch.other:cdiv(scratch.column, scratch.squaresB))
  end,
})

---@param sign number
---@return number?
local function drawnAtZero(sign)
  return sign == 0 and 2 * torch.random(2) - 3 or nil
end

comparison('PairwiseDistance', {
  doc = 'The distance between two vectors, or each pair of rows, in a norm.',
  takes = 'norm: number = 2',
  measure = function(self, result, a, b, scratch)
    torch.norm(result, scratch.terms:csub(a, b), self.norm, 2)
  end,
  slopes = function(self, forA, forB, _, _, scratch)
    forA:sign(scratch.terms)
    if self.norm ~= 1 then
      local power = self.norm - 1
      forA
        :cmul(scratch.terms:abs():pow(power))
        :cdiv(scratch.other:add(scratch.column, 1e-6):pow(power))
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
  doc = 'The product of two matrices, or of two batches of them, either of which may be transposed first.',
  takes = 'transA: flag = false, transB: flag = false',
}, function(self, input)
  return turnedIf(input[1], self.transA), turnedIf(input[2], self.transB)
end)

defineProduct('MV', {
  doc = 'The product of a matrix and a vector, or of batches of them.',
  takes = 'trans: flag = false',
}, function(self, input)
  return turnedIf(input[1], self.trans), input[2]:unsqueeze(input[2]:dim() + 1)
end)

---@class nn.MixtureTable: nn.Module
local MixtureTable = define('MixtureTable', {
  doc = 'From `{gate, experts}`, the sum of the experts weighted by the gate. They are a table, or the '
    .. 'slices of a tensor along `dim`.',
  takes = 'dim: count?',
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
