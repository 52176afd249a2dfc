---Pictures of networks.
local graph = require('graph')
local nngraph = require('nngraph.public')
local torch = require('torch')

local drawing = {}

local debugging = false

---Chooses whether a network that fails is drawn, with the failing node marked.
---@param on boolean
function nngraph.setDebug(on)
  debugging = on
end

---Draws the network with a node in red, if that has been asked for.
---@param net nn.Module
---@param node nngraph.Node
function drawing.showFailure(net, node)
  if debugging then
    local annotations = node.data.annotations
    local own, name =
      annotations.graphAttributes,
      net.name or ('nngraph_%din_%dout'):format(net.nInputs, #net.outnode.children)
    annotations.graphAttributes = { style = 'filled', fillcolor = 'red' }
    -- The network's own error matters more than one from drawing it.
    pcall(graph.dot, net.fg, name, name)
    annotations.graphAttributes = own
  end
end

---Draws a network's forward graph.
---@param net nn.Module
function nngraph.display(net)
  graph.dot(net.fg, net.name)
end

---The graph without its Identity and bookkeeping nodes, other than its inputs.
---@param whole graph.Graph
---@return graph.Graph
local function simplified(whole)
  local simple, sources = graph.Graph(), {}
  for _, node in ipairs((whole:topsort())) do
    local module, before = node.data.module, sources[node] or {}
    if module and (torch.type(module) ~= 'nn.Identity' or not before[1]) then
      local twin = node.new(node.data)
      for _, source in ipairs(before) do
        simple:add(source.children[twin] and {} or graph.Edge(source, twin))
      end
      before = { twin }
    end
    for _, user in ipairs(node.children) do
      sources[user] =
        table.move(before, 1, #before, #(sources[user] or {}) + 1, sources[user] or {})
    end
  end
  return simple
end

nngraph.simple_print = {}

---Describes a simplified graph in Graphviz's dot language.
---@param whole graph.Graph
---@param title? string
---@return string
function nngraph.simple_print.todot(whole, title)
  return simplified(whole):todot(title)
end

---Draws a simplified graph.
---@param whole graph.Graph
---@param title? string
---@param basename? string
function nngraph.simple_print.dot(whole, title, basename)
  graph.dot(simplified(whole), title, basename)
end

return drawing
