---Containers whose children work side by side.
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local inPlace = require('nn.support.inPlace')
local nested = require('nn.support.nested')
local refuseReuse = require('nn.support.refuseReuse')
local shapes = require('nn.support.shapes')
local torch = require('torch')

---@class nn.Branching How a container deals out what it gets, and gathers its children's gradients.
---@field inputs fun(self: any, input: nn.Value): nn.Value[]
---@field gradients fun(self: any, gradOutput: nn.Value, count: integer): nn.Value[]
---@field join fun(self: any, outputs: nn.Value[]): nn.Value
---@field gather fun(self: any, index: integer, gradient: nn.Value, input: nn.Value, count: integer)
---@field callsBackward? boolean Its `backward` goes through the children's.

---@param self nn.Container
---@param input nn.Value
---@return nn.Value[]
local function repeated(self, input)
  local inputs = {}
  for i = 1, #self.modules do
    inputs[i] = expect.that(input, self, 'input', input, 'a tensor or a table')
  end
  return inputs
end

---@param class torch.Class
---@param branching nn.Branching
local function addPasses(class, branching)
  local function backwards(self, method, input, gradOutput, factor)
    local inputs = branching.inputs(self, input)
    refuseReuse(self)
    local gradients = branching.gradients(self, gradOutput, #inputs)
    -- A list may name one tensor twice.
    inPlace.hold(type(gradOutput) == 'table' and gradOutput or nil)
    for i = 1, #inputs do
      local result = self:rethrowErrors(self.modules[i], i, method, inputs[i], gradients[i], factor)
      if method == 'backward' or method == 'updateGradInput' then
        branching.gather(self, i, result, input, #inputs)
      end
    end
    return self.gradInput
  end

  function class:updateOutput(input)
    local outputs = {}
    for i, own in ipairs(branching.inputs(self, inPlace.hold(input))) do
      outputs[i] = self:rethrowErrors(self.modules[i], i, 'updateOutput', own)
    end
    if branching.inputs ~= repeated then
      refuseReuse(self, outputs)
    end
    return branching.join(self, outputs)
  end

  function class:updateGradInput(input, gradOutput)
    return backwards(self, 'updateGradInput', input, gradOutput)
  end

  function class:accGradParameters(input, gradOutput, scale)
    backwards(self, 'accGradParameters', input, gradOutput, scale or 1)
  end

  function class:accUpdateGradParameters(input, gradOutput, rate)
    backwards(self, 'accUpdateGradParameters', input, gradOutput, rate)
  end

  if branching.callsBackward then
    function class:backward(input, gradOutput, scale)
      return backwards(self, 'backward', input, gradOutput, scale or 1)
    end
  end

  function class:__tostring__()
    local lines = { torch.type(self) .. ' {', '  input' }
    for i, module in ipairs(self.modules) do
      local trunk = i < #self.modules and '|' or ' '
      local text = tostring(module):gsub('\n', '\n    ' .. trunk .. '    ')
      lines[i + 2] = ('    %s`-> (%d): %s'):format(trunk, i, text)
    end
    return table.concat(lines, '\n') .. '\n     ... -> output\n}'
  end
end

---@param self nn.Container
---@param index integer
---@param gradient nn.Value
local function sum(self, index, gradient)
  if index == 1 then
    self.gradInput = nested.copy(self.gradInput, gradient)
  else
    self.gradInput = nested.add(expect.nameOf(self), self.gradInput, gradient)
  end
end

---@param self nn.Container
---@param outputs nn.Value[]
---@return nn.Value[]
local function list(self, outputs)
  local output = buffers.list(self, 'output', #outputs)
  for i = 1, #outputs do
    output[i] = outputs[i]
  end
  return output
end

---@param self nn.Container
---@param gradOutput any
---@param count integer
---@return nn.Value[]
local function listed(self, gradOutput, count)
  expect.list(self, gradOutput, count, nil, 'gradOutput')
  return gradOutput
end

---@param self nn.Container
---@param index integer
---@param gradient nn.Value
---@param _ nn.Value
---@param count integer
local function enlist(self, index, gradient, _, count)
  buffers.list(self, 'gradInput', count)[index] = gradient
end

---Joining along a dimension, where parts that are smaller in the others may be centred.
---@param key string The field that holds the dimension.
---@param centres boolean
---@param branching table
---@return nn.Branching
local function joining(key, centres, branching)
  function branching.join(self, outputs)
    local output = buffers.own(self, 'output')
    local dim = expect.dimension(self, outputs[1], self[key])
    output:resize(unpack(shapes.joinedSizes(self, outputs, dim, centres, 'outputs')))
    for i, part in ipairs(shapes.parts(centres and output:zero() or output, outputs, dim)) do
      part:copy(outputs[i])
    end
    return output
  end

  function branching.gradients(self, gradOutput, count)
    local outputs = {}
    for i = 1, count do
      outputs[i] = expect.tensor(self, self.modules[i].output, 'the output of a forward pass')
    end
    gradOutput = expect.like(self, gradOutput, buffers.own(self, 'output'))
    return shapes.parts(gradOutput, outputs, expect.dimension(self, gradOutput, self[key]))
  end

  return branching
end

addPasses((define('Concat', {
  parent = 'Container',
  doc = 'Gives the same input to every child, and concatenates their outputs along `dimension`.',
  takes = 'dimension: integer',
})), joining('dimension', false, { inputs = repeated, gather = sum, callsBackward = true }))

addPasses((define('DepthConcat', {
  parent = 'Concat',
  doc = 'Gives the same input to every child, and concatenates their outputs along `dimension`. '
    .. 'Outputs that are smaller in the other dimensions are centred and padded with zeros.',
  takes = 'dimension: integer',
})), joining('dimension', true, { inputs = repeated, gather = sum, callsBackward = true }))

addPasses(
  (
    define('Parallel', {
      parent = 'Container',
      doc = 'Gives slice `i` of the input along `inputDimension` to child `i`, and concatenates their '
        .. 'outputs along `outputDimension`. If there are fewer slices than children, the last '
        .. 'children are not used.',
      takes = 'inputDimension: integer, outputDimension: integer',
    })
  ),
  joining('outputDimension', false, {
    inputs = function(self, input)
      local dim, slices = expect.dimension(self, input, self.inputDimension), {}
      local fits = input:size(dim) <= #self.modules
      expect.that(
        fits,
        self,
        'input',
        input,
        'at most %d slices in dimension %d',
        #self.modules,
        dim
      )
      for i = 1, input:size(dim) do
        slices[i] = shapes.slice(input, dim, i)
      end
      return slices
    end,
    gather = function(self, index, gradient, input)
      local whole = buffers.like(self, 'gradInput', input):resizeAs(input)
      local slice = whole:narrow(expect.dimension(self, input, self.inputDimension), index, 1)
      if gradient then
        slice:copy(gradient)
      else
        slice:zero()
      end
    end,
  })
)

---@param self nn.Module
local function startLists(self)
  self.output, self.gradInput = {}, {}
end

addPasses((define('ConcatTable', {
  parent = 'Container',
  doc = 'Gives the same input to every child, and returns a table of their outputs. Followed by '
    .. '`nn.CAddTable()`, it makes a residual connection.',
  init = function(self)
    self.output = {}
  end,
})), { inputs = repeated, gradients = listed, join = list, gather = sum, callsBackward = true })

addPasses((define('ParallelTable', {
  parent = 'Container',
  doc = 'Takes a table, gives element `i` to child `i`, and returns a table of their outputs.',
  init = startLists,
})), {
  inputs = function(self, input)
    expect.list(self, input, #self.modules)
    return #input == #self.modules and input or { unpack(input, 1, #self.modules) }
  end,
  gradients = listed,
  join = list,
  gather = enlist,
})

---@class nn.MapTable: nn.Container
local MapTable, Container = define('MapTable', {
  parent = 'Container',
  doc = 'Applies one module to each element of a table, and returns a table of the outputs. It '
    .. 'makes a clone for each element, and the clones share the parameters if `shared` is true. '
    .. '`resize(count)` sets the number of clones.',
  takes = '[local module: module], [shared: flag = true]',
  init = function(self, module)
    startLists(self)
    self.sharedparams = { 'weight', 'bias', 'gradWeight', 'gradBias' }
    if module then
      self:add(module)
    end
  end,
})

---@param self nn.MapTable
---@param count integer
local function extend(self, count)
  self.modules[1] = expect.that(self.module, self, 'module', self.module, 'one to have been added')
  for i = #self.modules + 1, count do
    self.modules[i] = self.module:clone(unpack(self.shared and self.sharedparams or {}))
  end
end

addPasses(MapTable, {
  inputs = function(self, input)
    extend(self, expect.list(self, input, 0))
    return input
  end,
  gradients = listed,
  join = list,
  gather = enlist,
})

function MapTable:add(module)
  expect.that(not self.module, self, 'module', module, 'only one')
  self.module = Container.add(self, module).modules[1]
  return self
end

---Sets how many copies of the module there are.
---@param count integer
function MapTable:resize(count)
  extend(self, count)
  buffers.list(self, 'modules', math.max(count, 1))
end

for _, method in ipairs({ 'zeroGradParameters', 'updateParameters' }) do
  MapTable[method] = function(self, rate)
    if self.shared and self.module then
      return self.module[method](self.module, rate)
    end
    return Container[method](self, rate)
  end
end

function MapTable:replace(exchange)
  local replacement = Container.replace(self, exchange)
  self.module = self.modules[1]
  return replacement
end

function MapTable:clearState()
  buffers.list(self, 'modules', 1)
  return Container.clearState(self)
end

function MapTable:__tostring__()
  if not self.module then
    return torch.type(self) .. ' { }'
  end
  return ('%s {\n  %s\n}'):format(
    torch.type(self),
    (tostring(self.module):gsub('\n', '\n        '))
  )
end
