---Losses that are made of others.
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local nested = require('nn.support.nested')
local parameters = require('nn.support.parameters')
local torch = require('torch')

---Adds a criterion, with a weight of 1 by default.
---@param self nn.Criterion
---@param criterion nn.Criterion
---@param weight? number
---@return nn.Criterion
local function add(self, criterion, weight)
  expect.that(
    type(criterion) == 'table' and criterion.updateOutput,
    self,
    'criterion',
    criterion,
    'a criterion'
  )
  expect.that(weight == nil or type(weight) == 'number', self, 'weight', weight, 'a number')
  local count = #self.criterions + 1
  self.criterions[count] = criterion
  if torch.isStorage(self.weights) then
    self.weights:resize(count)
  end
  self.weights[count] = weight or 1
  return self
end

---@class nn.MultiCriterion: nn.Criterion
local Multi = define('MultiCriterion', {
  parent = 'Criterion',
  doc = 'The weighted sum of several criteria, which all get the same input and target. '
    .. '`add(criterion, [weight = 1])` adds one.',
  init = function(self)
    self.criterions, self.weights = {}, torch.DoubleStorage()
  end,
})
Multi.add = add

function Multi:updateOutput(input, target)
  self.output = 0
  for i, criterion in ipairs(self.criterions) do
    self.output = self.output + self.weights[i] * criterion:updateOutput(input, target)
  end
  return self.output
end

function Multi:updateGradInput(input, target)
  self.gradInput = nested.zeros(self.gradInput, input)
  for i, criterion in ipairs(self.criterions) do
    nested.add(
      torch.type(self),
      self.gradInput,
      criterion:updateGradInput(input, target),
      self.weights[i]
    )
  end
  return self.gradInput
end

---@class nn.ParallelCriterion: nn.Criterion
local Parallel = define('ParallelCriterion', {
  parent = 'Criterion',
  doc = 'The weighted sum of several criteria. The input and the target are tables, and criterion '
    .. '`i` gets element `i` of each. With `repeatTarget`, every criterion gets the whole '
    .. 'target. `add(criterion, [weight = 1])` adds one.',
  takes = '[repeatTarget: flag = false]',
  init = function(self)
    self.criterions, self.weights, self.gradInput = {}, {}, {}
  end,
})
Parallel.add = add

---@param self nn.ParallelCriterion
---@param input any
---@param target any
---@param index integer
---@return any input, any target
local function partOf(self, input, target, index)
  local function elementOf(value, argument)
    local holds = type(value) == 'table' or (torch.isTensor(value) and value:dim() > 0)
    return expect.that(holds, self, argument, value, 'a table')[index]
  end
  return elementOf(input, 'input'), self.repeatTarget and target or elementOf(target, 'target')
end

function Parallel:updateOutput(input, target)
  self.output = 0
  for i, criterion in ipairs(self.criterions) do
    self.output = self.output
      + self.weights[i] * criterion:updateOutput(partOf(self, input, target, i))
  end
  return self.output
end

function Parallel:updateGradInput(input, target)
  self.gradInput = nested.zeros(self.gradInput, input)
  for i, criterion in ipairs(self.criterions) do
    local gradient = criterion:updateGradInput(partOf(self, input, target, i))
    nested.add(torch.type(self), self.gradInput[i], gradient, self.weights[i])
  end
  return self.gradInput
end

---@class nn.ModuleCriterion: nn.Criterion
local Wrapping = define('ModuleCriterion', {
  parent = 'Criterion',
  doc = 'A criterion whose input first passes through `inputModule`, and whose target passes '
    .. 'through `targetModule`. Their parameters are not trained.',
  takes = 'criterion: criterion, [inputModule: module], [targetModule: module], [castTarget: flag = true]',
})

function Wrapping:updateOutput(input, target)
  self.input = self.inputModule and self.inputModule:forward(input)
  self.target = self.targetModule and self.targetModule:forward(target)
  self.output = self.criterion:forward(self.input or input, self.target or target)
  return self.output
end

function Wrapping:updateGradInput(input, target)
  self.gradInput = self.criterion:backward(self.input or input, self.target or target)
  if self.inputModule then
    self.gradInput = self.inputModule:backward(input, self.gradInput)
  end
  return self.gradInput
end

function Wrapping:type(name, cache)
  local kept = { targetModule = self.castTarget and self.targetModule or false }
  parameters.swapped(self, kept, getmetatable(Wrapping).type, self, name, cache)
  return self
end
