---A graph of modules as one module.
local build = require('nngraph.build')
local children = require('nn.support.children')
local define = require('nn.support.define')
local drawing = require('nngraph.drawing')
local expect = require('nn.support.expect')
local feedback = require('nn.support.feedback')
local inPlace = require('nn.support.inPlace')
local nested = require('nn.support.nested')
local nn = require('nn')
local refuseReuse = require('nn.support.refuseReuse')
local torch = require('torch')

---@param net nn.gModule
local function listModules(net)
  net.modules = {}
  for _, node in ipairs(net.forwardnodes) do
    net.modules[#net.modules + 1] = node.data.module
  end
end

---@class nn.gModule: nn.Container
local gModule, Container = define('gModule', {
  parent = 'Container',
  doc = 'A network that is built as a graph. `inputs` and `outputs` are lists of nodes, which are '
    .. 'made by calling modules on other nodes. With several inputs it takes a table, and with '
    .. 'several outputs it returns one. `describeNodes()` lists its nodes.',
  takes = 'local inputs: table, local outputs: table',
  init = function(self, inputs, outputs)
    build(self, inputs, outputs)
    listModules(self)
  end,
  restore = function(self)
    local first = self.innode.children[1]
    self.nInputs = self.nInputs or first and first.data.nSplitOutputs or #self.innode.children
    for _, node in ipairs(self.forwardnodes) do
      node.data.annotations = node.data.annotations or {}
    end
    if not self.modules then
      listModules(self)
    end
  end,
})

---@param net nn.gModule
---@param node nngraph.Node
---@param problem any
---@param gradOutput? nn.Value
local function rethrow(net, node, problem, gradOutput)
  local position = 0
  for i, module in ipairs(net.modules) do
    position = rawequal(module, node.data.module) and position == 0 and i or position
  end
  drawing.showFailure(net, node)
  local label = node.data.annotations.name or node.data.annotations._debugLabel
  if label and type(problem) == 'string' then
    problem = ('%s\n(the node is %s)'):format(problem, label)
  end
  expect.rethrow(net, node.data.module, position, problem, gradOutput)
end

---A node with one input gets that, and otherwise the list.
---@param data table
---@return nn.Value
local function inputOf(data)
  local inputs = data.input
  return #inputs == 1 and inputs[1] or inputs
end

---Calls a method of a node's module on the node's input.
---@param net nn.gModule
---@param node nngraph.Node
---@param method string|function
---@param gradient? nn.Value
---@param factor? number
---@return nn.Value
local function call(net, node, method, gradient, factor)
  local module, input = node.data.module, inputOf(node.data)
  local ok, result
  if type(method) == 'string' then
    ok, result = pcall(children.call, module, method, input, gradient, factor)
  else
    ok, result = pcall(method, module, input)
  end
  if not ok then
    rethrow(net, node, result, gradient)
  end
  return result
end

---Empties a node's list. A module may still hold it as its input, so it is not reused if it is long.
---@param list? any[]
---@return any[]
local function emptied(list)
  if not list or #list > 1 then
    return {}
  end
  list[1] = nil
  return list
end

---@param net nn.gModule
---@param node nngraph.Node
---@param method string|function
---@return nn.Value
local function evaluate(net, node, method)
  local data = node.data
  local value = inputOf(data)
  if data.selectindex then
    return value[data.selectindex]
  elseif data.module then
    return call(net, node, method)
  elseif data.nSplitOutputs then
    expect.list(net, value, data.nSplitOutputs, data.nSplitOutputs, 'the value to split')
  end
  return value
end

---Runs the graph forwards, calling the given method or function for each module.
---@param method string|fun(module: nn.Module, input: nn.Value): nn.Value
---@param input nn.Value
---@return nn.Value
function gModule:runForwardFunction(method, input)
  local nodes = self.forwardnodes
  if self.nInputs > 1 then
    expect.list(self, input, self.nInputs, self.nInputs)
  end
  input = feedback(self, input)
  -- A list may name one tensor twice.
  inPlace.hold(type(input) == 'table' and input or nil)
  for i = 1, #nodes do
    nodes[i].data.input = emptied(nodes[i].data.input)
  end
  self.innode.data.input[1] = expect.that(input ~= nil, self, 'input', input, 'a value')
  for i = 1, #nodes do
    local node = nodes[i]
    local value, users = evaluate(self, node, method), node.children
    if #users > 1 and not node.data.nSplitOutputs then
      inPlace.hold(value)
    end
    for j = 1, #users do
      local user = users[j].data
      user.input[user.mapindex[node.data]] = value
    end
  end
  self.output = inputOf(self.outnode.data)
  return self.output
end

function gModule:updateOutput(input)
  return self:runForwardFunction('updateOutput', input)
end

---The sum of what a node's users gave it.
---@param net nn.gModule
---@param data table
---@return nn.Value
local function sumGradients(net, data)
  local parts = data.gradOutput
  if #parts <= 1 then
    return parts[1]
  end
  local total = nested.copy(data.gradOutputBuffer, parts[1])
  for i = 2, #parts do
    total = nested.add(expect.nameOf(net), total, parts[i])
  end
  data.gradOutputBuffer = total
  return total
end

function gModule:updateGradInput(_, gradOutput)
  local nodes, outputs = self.backwardnodes, #self.outnode.children
  refuseReuse(self)
  expect.that(
    self.outnode.data.input and self.outnode.data.input[1],
    self,
    'output',
    nil,
    'that of a forward pass'
  )
  if outputs > 1 then
    expect.list(self, gradOutput, outputs, outputs, 'gradOutput')
  end
  for i = 1, #nodes do
    nodes[i].data.gradOutput = {}
  end
  self.outnode.data.gradOutput[1] = type(gradOutput) == 'table' and inPlace.hold(gradOutput)
    or gradOutput
  for i = 1, #nodes do
    local data = nodes[i].data
    local gradient, sources = sumGradients(self, data), data.mapindex
    if data.selectindex then
      local lists = sources[1].gradOutput
      lists[1] = lists[1] or {}
      lists[1][data.selectindex] = gradient
    else
      if data.module then
        gradient = call(self, nodes[i], 'updateGradInput', gradient)
      end
      for j = 1, #sources do
        local parts = sources[j].gradOutput
        parts[#parts + 1] = #sources == 1 and gradient or #sources > 1 and gradient[j] or nil
      end
    end
  end
  self.gradInput = self.innode.data.gradOutput[1]
  return self.gradInput
end

for _, method in ipairs({ 'accGradParameters', 'accUpdateGradParameters' }) do
  gModule[method] = function(self, _, _, factor)
    for _, node in ipairs(self.backwardnodes) do
      local data = node.data
      if data.module then
        local parts = expect.that(
          data.gradOutput,
          self,
          'gradOutput',
          data.gradOutput,
          'that of updateGradInput'
        )
        call(self, node, method, #parts > 1 and data.gradOutputBuffer or parts[1], factor or 1)
      end
    end
  end
end

---Calls a function on each module, together with its counterpart in another graph of the same
---shape.
---@param other nn.gModule
---@param visit fun(own: nn.Module, others: nn.Module)
function gModule:map(other, visit)
  for i, node in ipairs(self.forwardnodes) do
    if node.data.module then
      visit(node.data.module, other.forwardnodes[i].data.module)
    end
  end
end

function gModule:replace(exchange)
  local replacement = exchange(self)
  for _, node in ipairs(self.forwardnodes) do
    node.data.module = node.data.module and node.data.module:replace(exchange)
  end
  listModules(self)
  return replacement
end

function gModule:type(name, cache)
  if name then
    cache = cache or {}
    for _, node in ipairs(self.forwardnodes) do
      for _, key in ipairs({ 'module', 'input', 'gradOutput', 'gradOutputBuffer' }) do
        node.data[key] = nn.utils.recursiveType(node.data[key], name, cache)
      end
    end
  end
  return Container.type(self, name, cache)
end

function gModule:clearState()
  for _, node in ipairs(self.forwardnodes) do
    node.data.input, node.data.gradOutput, node.data.gradOutputBuffer = nil, nil, nil
  end
  return Container.clearState(self)
end

function gModule:__tostring__()
  return self.name or torch.type(self)
end

---A line for each module, in running order, with the numbers of the nodes that feed it. The prompt
---prints this, whereas `tostring` gives only the name, as scripts expect.
---@return string
function gModule:describeNodes()
  local lines, sources, count = { tostring(self) .. ' {' }, {}, 0
  for _, node in ipairs(self.forwardnodes) do
    local data, from = node.data, {}
    for i, parent in ipairs(data.mapindex) do
      from[i] = sources[parent]
    end
    sources[data] = from[1] and table.concat(from, ', ') or 'input'
    if data.selectindex then
      sources[data] = ('%s[%d]'):format(sources[data], data.selectindex)
    elseif data.module then
      count = count + 1
      local name = data.annotations.name and data.annotations.name .. ' = ' or ''
      local text = tostring(data.module):gsub('\n', '\n  ')
      lines[#lines + 1] = ('  (%d): %s%s <- %s'):format(count, name, text, sources[data])
      sources[data] = ('(%d)'):format(count)
    end
  end
  return ('%s\n  output <- %s\n}'):format(table.concat(lines, '\n'), sources[self.outnode.data])
end

children.trust(gModule)
