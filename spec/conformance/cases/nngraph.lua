-- Graphs of modules, and the graph package beneath them.
local function graph_case(name, body)
  case(name, function()
    require('nngraph')
    return body()
  end)
end

local function each(value, f)
  if type(value) ~= 'table' then
    return f(value)
  end
  local result = {}
  for i, item in ipairs(value) do
    result[i] = each(item, f)
  end
  return result
end

local function copy(value)
  return each(value, function(t)
    return t:clone()
  end)
end

local function exercise(model, input, scale)
  local weights, gradients = model:getParameters()
  gradients:zero()
  local output = copy(model:forward(input))
  local gradOutput = each(output, function(t)
    return data('Double', unpack(t:size():totable())):typeAs(t)
  end)
  return {
    weights = weights,
    output = output,
    gradInput = copy(model:backward(input, gradOutput, scale)),
    gradients = gradients,
  }
end

local function order(nodes)
  local words = {}
  for i, node in ipairs(nodes) do
    local held = node.data
    words[i] = ('%d %s'):format(
      node.id,
      held.module and tostring(held.module)
        or held.selectindex and 'select ' .. held.selectindex
        or held.nSplitOutputs and 'split'
        or 'end'
    )
  end
  return words
end

local function input()
  return nn.Identity()()
end
local function vectors(count)
  local result = {}
  for i = 1, count do
    result[i] = data('Double', 2, 3)
  end
  return count == 1 and result[1] or result
end

local function diamond()
  local x = input()
  local left, right = nn.Linear(3, 2)(x):annotate({ name = 'left' }), nn.Linear(3, 4)(x)
  return nn.gModule({ x }, { nn.JoinTable(2)({ nn.Tanh()(right), left, x }) })
end

-- A row is { name, number of inputs, builder }. Every input is a 2x3 tensor.
for _, row in ipairs({
  {
    'a chain',
    1,
    function()
      local first = nn.Linear(3, 4)()
      return nn.gModule({ first }, { nn.Linear(4, 2)(nn.Tanh()(first)) })
    end,
  },
  {
    'one node',
    1,
    function()
      local only = nn.Linear(3, 2)()
      return nn.gModule({ only }, { only })
    end,
  },
  { 'a diamond', 1, diamond },
  {
    'two inputs and two outputs',
    2,
    function()
      local a, b = nn.Linear(3, 2)(), nn.Linear(3, 2, false)()
      return nn.gModule({ a, b }, { nn.CMulTable()({ b, a }), nn.Linear(2, 1)(a) })
    end,
  },
  {
    'an output that feeds another',
    1,
    function()
      local x = input()
      local hidden = nn.Linear(3, 2)(x)
      return nn.gModule({ x }, { nn.Linear(2, 4)(hidden), hidden })
    end,
  },
  {
    'branches of unequal depth',
    3,
    function()
      local a, b, c = input(), input(), input()
      local deep = nn.Linear(4, 2)(nn.Linear(5, 4)(nn.Linear(3, 5)(c)))
      local shallow = nn.Linear(3, 2)(nn.CSubTable()({ b, a }))
      return nn.gModule({ a, b, c }, { nn.CAddTable()({ shallow, deep }), nn.Linear(3, 1)(c) })
    end,
  },
  {
    'split',
    1,
    function()
      local x = input()
      local a, b, c = nn.SplitTable(2)(x):split(3)
      return nn.gModule({ x }, { nn.CMulTable()({ c, a }), nn.Mul()(b) })
    end,
  },
  {
    'split of one',
    1,
    function()
      local x = input()
      return nn.gModule({ x }, { nn.ConcatTable():add(nn.Linear(3, 1))(x):split(1) })
    end,
  },
  {
    'a table as the one input',
    2,
    function()
      local pair = input()
      return nn.gModule(
        { pair },
        { nn.CAddTable()({ nn.CMulTable()(pair), nn.SelectTable(2)(pair) }) }
      )
    end,
  },
  {
    'a graph inside a graph',
    1,
    function()
      local x = input()
      return nn.gModule({ x }, { nn.Linear(9, 1)(diamond()(nn.Tanh()(x))) })
    end,
  },
  {
    'the minus syntax',
    1,
    function()
      local x = -nn.Linear(3, 3)
      return nn.gModule({ x }, { { x - nn.Tanh(), x } - nn.CMulTable() - nn.Linear(3, 1) })
    end,
  },
  {
    'nest',
    2,
    function()
      local a, b = input(), input()
      return nn.gModule({ a, b }, { nngraph.nest({ nn.Tanh()(a), { b, { nn.Abs()(a) } } }) })
    end,
  },
  {
    'a criterion as a node',
    2,
    function()
      local x, target = nn.Linear(3, 3)(), input()
      return nn.gModule({ x, target }, { nn.MSECriterion()({ x, target }) })
    end,
  },
  {
    'dropout draws in the order of the nodes',
    1,
    function()
      local x = input()
      local first, second = nn.Dropout(0.3)(x), nn.Dropout(0.6)(x)
      return nn.gModule({ x }, { second, first })
    end,
  },
}) do
  graph_case(row[1], function()
    return exercise(row[3](), vectors(row[2]))
  end)
  graph_case(row[1] .. ': order of the nodes', function()
    local model = row[3]()
    return order(model.forwardnodes), order(model.backwardnodes), #model.modules, model.nInputs
  end)
end

graph_case('a gradient scale', function()
  return exercise(diamond(), vectors(1), 0.5)
end)

graph_case('passes of different sizes', function()
  local model = diamond()
  exercise(model, data('Double', 4, 3))
  return exercise(model, vectors(1))
end)

graph_case('type, clearState and clone', function()
  local model = diamond()
  exercise(model, vectors(1))
  return exercise(model:float():clearState():clone(), data('Float', 2, 3)), model:type()
end)

graph_case('clones share parameters', function()
  local model = diamond()
  local weights = model:getParameters()
  local twin = model:clone('weight', 'bias')
  weights:fill(0.5)
  return twin:forward(vectors(1))
end)

graph_case('a graph is a container', function()
  local model = diamond()
  model:evaluate()
  local unnamed = tostring(nn.Sequential():add(model))
  model.name = 'diamond'
  return unnamed,
    tostring(model),
    #model:findModules('nn.Linear'),
    #model:listModules(),
    model:get(2).train
end)

graph_case('replace', function()
  local model = diamond():replace(function(module)
    return torch.type(module) == 'nn.Tanh' and nn.Abs() or module
  end)
  return order(model.forwardnodes), exercise(model, vectors(1))
end)

graph_case('nodes keep annotations and their last input', function()
  local model, found = diamond(), {}
  model:forward(vectors(1))
  for _, node in ipairs(model.forwardnodes) do
    if node.data.annotations.name == 'left' then
      found = { node:graphNodeName(), node.data.input, #node.children }
    end
  end
  return found, torch.type(model.innode), torch.type(model.fg), #model.fg.nodes, #model.bg.edges
end)

graph_case('annotateNodes uses the names of local variables', function()
  local source = input()
  local result = nn.Tanh()(source):annotate({ name = 'kept' })
  nngraph.annotateNodes()
  return source.data.annotations.name, result.data.annotations.name
end)

graph_case('the edges of the dot text', function()
  local text, edges = diamond().fg:todot('title'), {}
  for edge in text:gmatch('n%d+ %-> n%d+') do
    edges[#edges + 1] = edge
  end
  return text:match('^digraph') ~= nil, edges
end)

graph_case('bad graphs raise', function()
  local function builds(build)
    return raises(function()
      return build(input())
    end)
  end
  local a, b = input(), input()
  local two = nn.gModule({ a, b }, { nn.CAddTable()({ a, b }) })
  return builds(function(x)
    return nn.CAddTable()({ x, x })
  end),
    builds(function()
      return nn.Tanh()(nn.Tanh())
    end),
    builds(function()
      return nn.Tanh()(nil)
    end),
    builds(function()
      return nn.Tanh()({})
    end),
    builds(function(x)
      return nn.gModule({ x, input() }, { nn.Tanh()(x) })
    end),
    builds(function(x)
      return nn.gModule({ x }, { (nn.SplitTable(1)(x):split(2)) })
    end),
    builds(function(x)
      return nn.Abs()(x), nn.gModule({ x }, { nn.Tanh()(x) })
    end),
    raises(two.forward, two, vectors(1)),
    raises(two.forward, two, vectors(3))
end)

graph_case('the graph package', function()
  local nodes, whole = {}, graph.Graph()
  for name in ('abcde'):gmatch('.') do
    nodes[name] = graph.Node(name)
  end
  for from, to in ('ac ab bd cd de ce'):gmatch('(%a)(%a)') do
    whole:add(graph.Edge(nodes[from], nodes[to]))
  end
  local function spelt(list)
    local text = ''
    for _, node in ipairs(list) do
      text = text .. node.data
    end
    return text
  end
  local deep, wide = {}, {}
  nodes.a:dfs(function(node)
    deep[#deep + 1] = node
  end)
  nodes.a:bfs(function(node)
    wide[#wide + 1] = node
  end)
  return spelt(whole.nodes),
    spelt(whole:topsort()),
    spelt(whole:roots()),
    spelt(whole:leaves()),
    spelt(deep),
    spelt(wide),
    spelt(whole:reverse():topsort()),
    spelt(whole:clone().nodes),
    whole:hasCycle()
end)
