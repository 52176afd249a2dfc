---Drawing and layout by the Graphviz program.
local extend = require('torch.extend')
local graph = require('graph.public')
local torch = require('torch')

---Only two checked words reach the shell.
---@param name string
---@param text string
---@param algorithm? string
---@param format? string
---@return string
local function render(name, text, algorithm, format)
  algorithm = algorithm or 'dot'
  extend.expect(
    tostring(algorithm):find('^%w+$'),
    name,
    'algorithm',
    "one of Graphviz's layouts",
    algorithm
  )
  extend.expect(
    format and format:find('^%w+$'),
    name,
    'filename',
    "an extension that names one of Graphviz's formats",
    format
  )
  local result, said = extend.shell.filter(('dot -K%s -T%s'):format(algorithm, format), text)
  return result or extend.raise(name, "Graphviz's program dot failed: %s", said:match('[^\n]*'))
end

---Writes `basename.dot` and `basename.svg`; without a name, to a temporary place that it prints.
---@param whole graph.Graph
---@param title? string
---@param basename? string
function graph.dot(whole, title, basename)
  local text, base = whole:todot(title), basename or require('paths').tmpname()
  extend.expect(
    type(base) == 'string' and not base:find('%z'),
    'graph.dot',
    'basename',
    'a path',
    base
  )
  extend.writeFile('graph.dot', base .. '.dot', text)
  extend.writeFile('graph.dot', base .. '.svg', render('graph.dot', text, 'dot', 'svg'))
  if not basename then
    print(('The graph is drawn in %s.svg'):format(base))
  end
end

---Draws a graph with one of Graphviz's algorithms, in the format that the file's extension names.
---@param whole graph.Graph
---@param algorithm? string
---@param filename string
function graph.graphvizFile(whole, algorithm, filename)
  local name = 'graph.graphvizFile'
  local format = extend.check(name, 'filename: string', filename):match('%.([^./]*)$')
  extend.writeFile(
    name,
    filename,
    render(name, whole:todot(), algorithm, format and format:lower())
  )
end

---Gives the position of each node under one of Graphviz's algorithms.
---@param whole graph.Graph
---@param algorithm? string
---@return torch.Tensor positions A row for each node, from 0 to 1.
function graph.graphvizLayout(whole, algorithm)
  local plain = render('graph.graphvizLayout', whole:todot(), algorithm, 'plain')
  local width, height = plain:match('^graph %S+ (%S+) (%S+)')
  local positions = torch.Tensor(#whole.nodes, 2)
  for id, x, y in plain:gmatch('\nnode n(%d+) (%S+) (%S+)') do
    positions[tonumber(id)] = torch.Tensor({ x / width, y / height })
  end
  return positions
end
