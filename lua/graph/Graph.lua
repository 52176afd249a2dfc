---A graph as a list of edges.
local extend = require('torch.extend')
local graph = require('graph.public')
local nodes = require('graph.nodes')
local torch = require('torch')

---A directed graph, with lists of its `nodes` and `edges`.
---@class graph.Graph
---@field nodes table A list, which also maps each node to its position.
---@field edges table The same.
local Graph = torch.class('graph.Graph', nil, graph)

function Graph:__init()
  self.nodes, self.edges = {}, {}
end

---@param list table
---@param entry table
---@return integer position
local function enter(list, entry)
  if not list[entry] then
    list[#list + 1], list[entry] = entry, #list + 1
  end
  return list[entry]
end

---Adds an edge, or a list of edges, with their nodes.
---@param edge graph.Edge|graph.Edge[]
function Graph:add(edge)
  if not torch.typename(extend.check('graph.Graph:add', 'edge: table', edge)) then
    for _, each in ipairs(edge) do
      self:add(each)
    end
    return
  end
  enter(self.edges, edge)
  edge.from.id = enter(self.nodes, edge.from)
  edge.to.id = enter(self.nodes, edge.to)
  edge.from:add(edge.to)
end

---@param whole graph.Graph
---@param side 'from'|'to'
---@return graph.Node[]
local function neverAt(whole, side)
  local excluded, found = {}, {}
  for _, edge in ipairs(whole.edges) do
    excluded[edge[side]] = true
  end
  for _, node in ipairs(whole.nodes) do
    found[#found + 1] = not excluded[node] and node or nil
  end
  return found
end

---Lists the nodes that no edge leads to.
---@return graph.Node[]
function Graph:roots()
  return neverAt(self, 'to')
end

---Lists the nodes that no edge starts from.
---@return graph.Node[]
function Graph:leaves()
  return neverAt(self, 'from')
end

---@param whole graph.Graph
---@param from 'from'|'to'
---@param to 'from'|'to'
---@return graph.Graph copy, table<graph.Node, graph.Node> twins
local function copy(whole, from, to)
  local made, twins = graph.Graph(), {}
  for _, node in ipairs(whole.nodes) do
    twins[node] = node.new(node.data)
  end
  for _, edge in ipairs(whole.edges) do
    made:add(graph.Edge(twins[edge[from]], twins[edge[to]], edge.weight))
  end
  return made, twins
end

---Copies the graph. The new nodes have the same `data`.
---@return graph.Graph
function Graph:clone()
  return (copy(self, 'from', 'to'))
end

---Copies the graph with every edge turned round.
---@return graph.Graph reversed, table<graph.Node, graph.Node> twins
function Graph:reverse()
  return copy(self, 'to', 'from')
end

---Whether any node leads back to itself.
---@return boolean
function Graph:hasCycle()
  local states = {}
  for _, node in ipairs(self.nodes) do
    if states[node] == nil and nodes.depthFirst(node, type, states) then
      return true
    end
  end
  return false
end

---Lists the nodes so that each comes after all that lead to it.
---@return graph.Node[] sorted, graph.Graph reversed, graph.Node[] roots Those of the reversed graph.
function Graph:topsort()
  if self:hasCycle() then
    extend.raise('graph.Graph:topsort', 'expected a graph without a cycle')
  end
  local reversed, twins = self:reverse()
  local roots, originals, sorted, states = reversed:roots(), {}, {}, {}
  for node, twin in pairs(twins) do
    originals[twin] = node
  end
  for _, root in ipairs(roots) do
    nodes.depthFirst(root, function(twin)
      sorted[#sorted + 1] = originals[twin]
    end, states)
  end
  return sorted, reversed, roots
end

---@param text any
---@return string
local function quoted(text)
  return '"' .. tostring(text):gsub('[\\"]', '\\%0'):gsub('\n', '\\n') .. '"'
end

---Describes the graph in Graphviz's dot language.
---@param title? string
---@return string
function Graph:todot(title)
  local lines = { 'digraph G {', title and ('labelloc="t";\nlabel=%s;'):format(quoted(title)) }
  lines[#lines + 1] = 'node [shape = oval];'
  for _, node in ipairs(self.nodes) do
    local name = node.graphNodeName and node:graphNodeName() or 'Node' .. node.id
    local attributes = {}
    for key, value in pairs(node.graphNodeAttributes and node:graphNodeAttributes() or {}) do
      attributes[#attributes + 1] = (' %s=%s'):format(quoted(key), quoted(value))
    end
    table.sort(attributes)
    lines[#lines + 1] = ('n%d[label=%s%s];'):format(
      node.id,
      quoted(name .. '\n' .. node:label()),
      table.concat(attributes)
    )
  end
  for _, edge in ipairs(self.edges) do
    lines[#lines + 1] = ('n%d -> n%d;'):format(edge.from.id, edge.to.id)
  end
  return table.concat(lines, '\n') .. '\n}'
end
