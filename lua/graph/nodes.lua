---Nodes and edges. No walk recurses, so a graph may be as deep as memory allows.
local graph = require('graph.public')
local torch = require('torch')

---An edge of a graph, from one node to another.
---@class graph.Edge
---@field from graph.Node
---@field to graph.Node
---@field weight? number
local Edge = torch.class('graph.Edge', nil, graph)

---@param from graph.Node
---@param to graph.Node
---@param weight? number
function Edge:__init(from, to, weight)
  self.from, self.to, self.weight = from, to, weight
end

---A node of a graph, with its `data` and its `children`.
---@class graph.Node
---@field id integer
---@field data any
---@field children table A list, which also maps each child to its position.
---@field [string] any
local Node = torch.class('graph.Node', nil, graph)

---@param data any
function Node:__init(data)
  self.data, self.id, self.children, self.visited, self.marked = data, 0, {}, false, false
end

---Adds a child, or a list of children.
---@param child graph.Node|graph.Node[]
function Node:add(child)
  local children = self.children
  if not torch.typename(child) then
    for _, each in ipairs(child) do
      self:add(each)
    end
  elseif not children[child] then
    children[#children + 1], children[child] = child, #children + 1
  end
end

---The node's text in a drawing.
---@return string
function Node:label()
  return tostring(self.data)
end

---@param start graph.Node
---@param visit fun(node: graph.Node)
---@param states table<graph.Node, boolean> False for a node that is still on the path.
---@return boolean hasCycle
local function depthFirst(start, visit, states)
  local path, turns, hasCycle = { start }, { 0 }, false
  states[start] = false
  while #path > 0 do
    local node, turn = path[#path], turns[#path] + 1
    local child = node.children[turn]
    turns[#path] = turn
    if not child then
      states[node], path[#path] = true, nil
      visit(node)
    elseif states[child] == nil then
      states[child], path[#path + 1], turns[#path + 1] = false, child, 0
    else
      hasCycle = hasCycle or not states[child]
    end
  end
  return hasCycle
end

---Visits each node after its children.
---@param visit fun(node: graph.Node)
function Node:dfs(visit)
  depthFirst(self, visit, {})
end

---Calls a function on this node and all that it leads to, breadth first.
---@param visit fun(node: graph.Node)
function Node:bfs(visit)
  local queue, queued = { self }, { [self] = true }
  for _, node in ipairs(queue) do
    visit(node)
    for _, child in ipairs(node.children) do
      queue[#queue + 1], queued[child] = not queued[child] and child or nil, true
    end
  end
end

---Makes a graph of all that this node leads to.
---@return graph.Graph
function Node:graph()
  local whole = graph.Graph()
  self:bfs(function(node)
    for _, child in ipairs(node.children) do
      whole:add(graph.Edge(node, child))
    end
  end)
  return whole
end

---Whether a cycle can be reached from this node.
---@return boolean
function Node:hasCycle()
  return depthFirst(self, type, {})
end

return { depthFirst = depthFirst }
