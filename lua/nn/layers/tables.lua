---Layers that build tables, take them apart and rearrange them.
local buffers = require('nn.support.buffers')
local declare = require('torch.binding.declare')
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local kernels = require('nn.support.kernels')
local nested = require('nn.support.nested')
local nn = require('nn.public')
local shapes = require('nn.support.shapes')
local torch = require('torch')

declare.topic('Tables')

---@param name string
---@param description nn.Description
---@param ... string The fields that start as tables.
---@return any class
local function defineForTables(name, description, ...)
  local keys = { ... }
  description.init = function(self)
    for _, key in ipairs(keys) do
      self[key] = {}
    end
  end
  local class = define(name, description)
  -- What these give is often the caller's own.
  class.clearState = nn.Container.clearState
  return class
end

---@class nn.JoinTable: nn.Module
local JoinTable = defineForTables('JoinTable', {
  doc = 'Joins a table of tensors along a dimension, which is found as by Sum.',
  takes = 'dimension: integer, nInputDims: count?',
}, 'gradInput')

---@param self nn.JoinTable
---@param input any
---@return integer dim, integer[] sizes
local function joinedOf(self, input)
  expect.list(self, input)
  local dim = expect.dimension(self, input[1], self.dimension, self.nInputDims)
  return dim, shapes.joinedSizes(self, input, dim, false, 'input')
end

function JoinTable:updateOutput(input)
  local output, dim, sizes = buffers.own(self, 'output'), joinedOf(self, input)
  for i, part in ipairs(shapes.parts(output:resize(unpack(sizes)), input, dim)) do
    part:copy(input[i])
  end
  return output
end

function JoinTable:updateGradInput(input, gradOutput)
  local dim, sizes = joinedOf(self, input)
  local results = buffers.list(self, 'gradInput', #input)
  expect.rank(self, gradOutput, #sizes, nil, 'gradOutput')
  for d, size in ipairs(sizes) do
    expect.size(self, gradOutput, d, size, 'gradOutput')
  end
  for i, part in ipairs(shapes.parts(gradOutput, input, dim)) do
    kernels.assign(self, buffers.like(results, i, input[i]), part)
  end
  return results
end

---@class nn.SplitTable: nn.Module
local SplitTable = defineForTables('SplitTable', {
  doc = 'A table of the slices along a dimension, which is found as by Sum. They are views.',
  takes = 'dimension: integer, nInputDims: count?',
})

function SplitTable:updateOutput(input)
  local dim = expect.dimension(self, input, self.dimension, self.nInputDims)
  self.output = {}
  for i = 1, input:size(dim) do
    self.output[i] = input:select(dim, i)
  end
  return self.output
end

function SplitTable:updateGradInput(input, gradOutput)
  local dim = expect.dimension(self, input, self.dimension, self.nInputDims)
  local result = buffers.like(self, 'gradInput', input):resizeAs(input)
  for i = 1, expect.list(self, gradOutput, input:size(dim), input:size(dim), 'gradOutput') do
    local slice, gradient = result:narrow(dim, i, 1), gradOutput[i]
    if type(gradient) == 'number' then
      slice:fill(gradient)
    else
      local count = expect.tensor(self, gradient, 'gradOutput'):nElement()
      slice:copy(
        expect.that(
          count == slice:nElement(),
          self,
          'gradOutput',
          gradient,
          '%d elements',
          slice:nElement()
        )
      )
    end
  end
  return result
end

---Gives zeros in the input's structure, except for the gradients that are listed by key.
---@param layer nn.Module
---@param input table
---@param chosen table
---@return table
local function gradientAmongZeros(layer, input, chosen)
  local results = type(layer.gradInput) == 'table' and layer.gradInput or {}
  for key in pairs(results) do
    results[key] = input[key] ~= nil and results[key] or nil
  end
  for key, value in pairs(input) do
    results[key] = (chosen[key] and nested.copy or nested.zeros)(results[key], chosen[key] or value)
  end
  layer.gradInput = results
  return results
end

---@class nn.SelectTable: nn.Module
local SelectTable = defineForTables('SelectTable', {
  doc = 'One element of a table, by a string or a position; negative from the end.',
  takes = 'index: any',
}, 'gradInput')

---@param self nn.SelectTable
---@param input any
---@return any
local function keyIn(self, input)
  local count, index = expect.list(self, input, 0), self.index
  local key = type(index) == 'number' and index < 0 and count + index + 1 or index
  if input[key] == nil then
    expect.fail(
      self,
      'input: expected a table with an element %s, got one of %d',
      tostring(index),
      count
    )
  end
  return key
end

function SelectTable:updateOutput(input)
  self.output = input[keyIn(self, input)]
  return self.output
end

function SelectTable:updateGradInput(input, gradOutput)
  return gradientAmongZeros(self, input, { [keyIn(self, input)] = gradOutput })
end

function SelectTable:__tostring__()
  return ('%s(%s)'):format(torch.type(self), tostring(self.index))
end

---@class nn.NarrowTable: nn.Module
local NarrowTable = defineForTables('NarrowTable', {
  doc = '`length` elements of a table, from `offset`.',
  takes = 'offset: count, length: whole = 1',
}, 'output', 'gradInput')

function NarrowTable:updateOutput(input)
  local last = self.offset + self.length - 1
  expect.list(self, input, last)
  self.output = table.move(input, self.offset, last, 1, {})
  return self.output
end

function NarrowTable:updateGradInput(input, gradOutput)
  expect.list(self, input, self.offset + self.length - 1)
  expect.list(self, gradOutput, self.length, nil, 'gradOutput')
  return gradientAmongZeros(self, input, table.move(gradOutput, 1, self.length, self.offset, {}))
end

---@class nn.FlattenTable: nn.Module
local FlattenTable = defineForTables('FlattenTable', {
  doc = 'The tensors of nested tables, depth first. `input_map` has their positions in that nesting.',
}, 'output', 'gradInput', 'input_map')

---@param value any
---@param exchange fun(leaf: any): any
---@return any
local function mapLeaves(value, exchange)
  if type(value) ~= 'table' then
    return exchange(value)
  end
  local mapped = {}
  for i, item in ipairs(value) do
    mapped[i] = mapLeaves(item, exchange)
  end
  return mapped
end

---@param value any
---@param map any
---@param leaves any[]
---@return boolean
local function isMapped(value, map, leaves)
  if type(value) ~= 'table' then
    return rawequal(value, leaves[map])
  end
  local holds = type(map) == 'table' and #map == #value
  for i, item in ipairs(value) do
    holds = holds and isMapped(item, map[i], leaves)
  end
  return holds
end

function FlattenTable:updateOutput(input)
  expect.list(self, input, 0)
  if type(self.output) ~= 'table' or not isMapped(input, self.input_map, self.output) then
    local leaves = {}
    self.input_map = mapLeaves(input, function(leaf)
      leaves[#leaves + 1] = leaf
      return #leaves
    end)
    self.output = leaves
  end
  return self.output
end

function FlattenTable:updateGradInput(input, gradOutput)
  local count = 0
  expect.list(self, input, 0)
  self.gradInput = mapLeaves(input, function()
    count = count + 1
    return expect.list(self, gradOutput, count, nil, 'gradOutput') and gradOutput[count]
  end)
  return self.gradInput
end

---@param layer nn.Module
---@param rows any
---@param argument string
---@return table[]
local function zip(layer, rows, argument)
  local columns = {}
  for i = 1, expect.list(layer, rows, 0, nil, argument) do
    for j = 1, expect.list(layer, rows[i], 0, nil, argument) do
      columns[j] = columns[j] or {}
      columns[j][i] = rows[i][j]
    end
  end
  return columns
end

---@class nn.ZipTable: nn.Module
local ZipTable = defineForTables('ZipTable', {
  doc = 'Turns `{{a1, a2}, {b1, b2}}` into `{{a1, b1}, {a2, b2}}`.',
}, 'output', 'gradInput')

function ZipTable:updateOutput(input)
  self.output = zip(self, input, 'input')
  return self.output
end

function ZipTable:updateGradInput(_, gradOutput)
  self.gradInput = zip(self, gradOutput, 'gradOutput')
  return self.gradInput
end

---@class nn.ZipTableOneToMany: nn.Module
local OneToMany = defineForTables('ZipTableOneToMany', {
  doc = 'Turns `{a, {b1, b2}}` into `{{a, b1}, {a, b2}}`.',
}, 'output', 'gradInput')

function OneToMany:updateOutput(input)
  expect.list(self, input, 2, 2)
  self.output = {}
  for i = 1, expect.list(self, input[2], 1, nil, 'input[2]') do
    self.output[i] = { input[1], input[2][i] }
  end
  return self.output
end

function OneToMany:updateGradInput(input, gradOutput)
  expect.list(self, input, 2, 2)
  local columns, results = zip(self, gradOutput, 'gradOutput'), buffers.list(self, 'gradInput', 2)
  local count = expect.list(self, input[2], 1, nil, 'input[2]')
  expect.list(self, columns[2], count, count, 'gradOutput')
  results[1], results[2] = nested.zeros(results[1], input[1]), columns[2]
  for _, gradient in ipairs(columns[1]) do
    results[1] = nested.add(torch.type(self), results[1], gradient)
  end
  return results
end

---@class nn.CriterionTable: nn.Module
local CriterionTable = define('CriterionTable', {
  doc = 'A criterion as a module: from `{input, target}`, the loss.',
  takes = 'criterion: criterion',
  init = function(self, criterion)
    self.gradInput = { criterion.gradInput }
  end,
})

function CriterionTable:updateOutput(input)
  expect.list(self, input)
  self.output = self.criterion:updateOutput(input[1], input[2])
  return self.output
end

function CriterionTable:updateGradInput(input)
  expect.list(self, input)
  self.gradInput = { (self.criterion:updateGradInput(input[1], input[2])) }
  return self.gradInput
end
