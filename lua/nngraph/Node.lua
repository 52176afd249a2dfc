---A place in a network. While one is built, a node's children are what it is computed from.
local extend = require('torch.extend')
local nngraph = require('nngraph.public')
local torch = require('torch')

---A node of a network. Calling a module on other nodes makes one.
---@class nngraph.Node: graph.Node
local Node, parent = torch.class('nngraph.Node', 'graph.Node', nngraph)

---@param data table
function Node:__init(data)
  parent.__init(self, data)
  data.annotations, data.mapindex, data.reverseMap =
    data.annotations or {}, data.mapindex or {}, data.reverseMap or {}
end

---Adds a node that this one depends on.
---@param child nngraph.Node
---@param isArgument? boolean The child's value is this node's next input.
function Node:add(child, isArgument)
  parent.add(self, child)
  if isArgument then
    local inputs = self.data.mapindex
    extend.expect(not inputs[child.data], 'nngraph', 'inputs', 'each node only once', child)
    inputs[#inputs + 1], inputs[child.data] = child.data, #inputs + 1
    child.data.reverseMap = child.data.reverseMap or {}
    child.data.reverseMap[self] = true
  end
end

---Gives a node for each element of the table that this node outputs.
---@param count integer
---@return nngraph.Node ... One for each element of this node's table.
function Node:split(count)
  extend.expect(
    type(count) == 'number' and count >= 1,
    'nngraph.Node:split',
    'count',
    '1 or more',
    count
  )
  if count == 1 then
    return nngraph.JustElement()(self)
  end
  local label = self.data.annotations._debugLabel
  local whole, parts =
    nngraph.Node({ nSplitOutputs = count, annotations = { _debugLabel = label } }), {}
  whole:add(self, true)
  for i = 1, count do
    parts[i] = nngraph.Node({ selectindex = i, input = {}, annotations = { _debugLabel = label } })
    parts[i]:add(whole, true)
  end
  return unpack(parts)
end

---Adds annotations such as `name`, which drawings show. Returns the node.
---@param annotations table
---@return nngraph.Node
function Node:annotate(annotations)
  for key, value in pairs(extend.check('nngraph.Node:annotate', 'annotations: table', annotations)) do
    self.data.annotations[key] = value
  end
  return self
end

---The node's name in a drawing.
---@return string
function Node:graphNodeName()
  local name = self.data.annotations.name
  return name and ('%s (%d)'):format(name, self.id) or 'Node' .. self.id
end

---The node's Graphviz attributes, as a table that may be changed.
---@return table<string, any>
function Node:graphNodeAttributes()
  local annotations = self.data.annotations
  annotations.graphAttributes = annotations.graphAttributes or {}
  annotations.graphAttributes.tooltip = annotations.graphAttributes.tooltip
    or annotations._debugLabel
  return annotations.graphAttributes
end

---@param value any
---@return string
local function summary(value)
  if type(value) ~= 'table' or torch.typename(value) then
    return extend.describe(value)
  end
  local words = {}
  for i, item in ipairs(value) do
    words[i] = summary(item)
  end
  return '{' .. table.concat(words, ', ') .. '}'
end

---The node's text in a drawing.
---@return string
function Node:label()
  local data, lines = self.data, {}
  lines[1] = data.module and tostring(data.module)
    or data.selectindex and 'element ' .. data.selectindex
    or data.nSplitOutputs and 'split in ' .. data.nSplitOutputs
    or nil
  lines[#lines + 1] = data.annotations.description
  lines[#lines + 1] = data.input and data.input[1] and 'input = ' .. summary(data.input) or nil
  return table.concat(lines, '\n')
end
