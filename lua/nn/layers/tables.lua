---Layers that build tables, take them apart and rearrange them.
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local extend = require('torch.extend')
local nested = require('nn.support.nested')
local nn = require('nn.public')
local shapes = require('nn.support.shapes')
local torch = require('torch')

extend.topic('Tables')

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
  doc = 'Concatenates a table of tensors along `dimension`. If they have `nInputDims + 1` '
    .. 'dimensions, the first is a batch and is not counted.',
  takes = 'dimension: integer, [nInputDims: count]',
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
    buffers.assign(buffers.like(results, i, input[i]), part)
  end
  return results
end

---@class nn.SplitTable: nn.Module
local SplitTable = defineForTables('SplitTable', {
  doc = 'Splits a tensor into a table of its slices along `dimension`, without copying. If it has '
    .. '`nInputDims + 1` dimensions, the first is a batch and is not counted.',
  takes = 'dimension: integer, [nInputDims: count]',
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

---@class nn.SelectTable: nn.Module
local SelectTable = defineForTables('SelectTable', {
  doc = 'Returns one element of a table. `index` is a string key or a position, which counts from '
    .. 'the end if it is negative.',
  takes = 'index: number|string',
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
  local chosen, results =
    keyIn(self, input), type(self.gradInput) == 'table' and self.gradInput or {}
  for key in pairs(results) do
    results[key] = input[key] ~= nil and results[key] or nil
  end
  for key, value in pairs(input) do
    local given = key == chosen and gradOutput
    results[key] = (given and nested.copy or nested.zeros)(results[key], given or value)
  end
  self.gradInput = results
  return results
end

function SelectTable:__tostring__()
  return ('%s(%s)'):format(torch.type(self), tostring(self.index))
end

---@class nn.NarrowTable: nn.Module
local NarrowTable = defineForTables('NarrowTable', {
  doc = 'Returns a table of `length` elements of its input table, starting at `offset`.',
  takes = 'offset: count, [length: whole = 1]',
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
  local results, zeros = buffers.list(self, 'gradInput', #input), buffers.private(self)
  for i = 1, #input do
    local position = i - self.offset + 1
    if position >= 1 and position <= self.length then
      results[i] = gradOutput[position]
    else
      zeros[i] = nested.zeros(zeros[i], input[i])
      results[i] = zeros[i]
    end
  end
  return results
end

---@class nn.FlattenTable: nn.Module
local FlattenTable = defineForTables('FlattenTable', {
  doc = 'Turns nested tables into one flat list of their tensors, depth first. The field '
    .. "`input_map` has the original nesting, with each tensor's position in the list.",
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
  doc = 'Transposes a table of tables: it turns `{{a1, a2}, {b1, b2}}` into `{{a1, b1}, {a2, '
    .. 'b2}}`.',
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
  doc = 'Pairs one value with each of a list: it turns `{a, {b1, b2}}` into `{{a, b1}, {a, b2}}`.',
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
  doc = 'Makes a module of a criterion. It takes a table `{input, target}`, and returns the loss '
    .. 'as a number.',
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
