---The small modules that graphs are patched together with.
local buffers = require('nn.support.buffers')
local children = require('nn.support.children')
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local extend = require('torch.extend')
local nested = require('nn.support.nested')
local nn = require('nn')
local nngraph = require('nngraph.public')
local torch = require('torch')

extend.topic('Graphs')

---@param _ nn.Module
---@param value nn.Value
---@return nn.Value
local function wrap(_, value)
  return { value }
end

---@param module nn.Module
---@param list any
---@return nn.Value
local function unwrap(module, list)
  expect.list(module, list, 1, 1)
  return list[1]
end

for name, ways in pairs({ JustElement = { unwrap, wrap }, JustTable = { wrap, unwrap } }) do
  local class = torch.class('nngraph.' .. name, 'nn.Module', nngraph)
  class.clearState = nn.Container.clearState

  function class:updateOutput(input)
    self.output = ways[1](self, input)
    return self.output
  end

  function class:updateGradInput(_, gradOutput)
    self.gradInput = ways[2](self, gradOutput)
    return self.gradInput
  end

  children.trust(class)
end

---@class nn.ModuleFromCriterion: nn.Module
local FromCriterion = define('ModuleFromCriterion', {
  doc = 'Makes a module of a criterion, for use in a graph. It takes a table `{prediction, '
    .. 'target}`, and returns the loss as a tensor of one element.',
  takes = 'criterion: criterion',
  init = function(self)
    self.output, self.gradInput = torch.zeros(1), {}
  end,
})

function FromCriterion:updateOutput(input)
  expect.list(self, input)
  return buffers
    .own(self, 'output')
    :resize(1)
    :fill((self.criterion:updateOutput(input[1], input[2])))
end

function FromCriterion:updateGradInput(input, gradOutput)
  expect.list(self, input)
  local results, factor =
    buffers.list(self, 'gradInput', 2), expect.tensor(self, gradOutput, 'gradOutput')[1]
  local gradient = self.criterion:updateGradInput(input[1], input[2])
  results[1] = nested.add(torch.type(self), nested.zeros(results[1], gradient), gradient, factor)
  results[2] = type(input[2]) == 'number' and 0 or nested.zeros(results[2], input[2])
  return results
end

children.trust(FromCriterion)
