---Directed graphs, and their drawing by Graphviz.
require('torch')
local graph = require('graph.public')

require('graph.nodes')
require('graph.Graph')
require('graph.graphviz')

-- Torch7 had a file for each class, and scripts require them.
package.loaded['graph.Node'], package.loaded['graph.Edge'] = graph.Node, graph.Edge

rawset(_G, 'graph', graph)

return graph
