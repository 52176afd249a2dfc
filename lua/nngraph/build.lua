---From a network's input and output nodes to the fields of its gModule. The order that is found
---here fixes that of the parameters, and of the random draws.
local expect = require('nn.support.expect')
local nngraph = require('nngraph.public')
local torch = require('torch')

---@param node nngraph.Node
---@return string
local function placeOf(node)
  local data = node.data
  return ('%s at %s'):format(
    data.module and torch.type(data.module) or 'node',
    data.annotations._debugLabel or 'an unknown line'
  )
end

---@param net nn.Module
---@param nodes any
---@param argument string
local function checkNodes(net, nodes, argument)
  expect.that(not torch.typename(nodes), net, argument, nodes, 'a list of nodes')
  for i = 1, math.max(expect.list(net, nodes, 1, nil, argument), table.maxn(nodes)) do
    expect.that(
      torch.isTypeOf(nodes[i], nngraph.Node),
      net,
      ('%s[%d]'):format(argument, i),
      nodes[i],
      'a node'
    )
  end
end

---@param net nn.Module
---@param inputs nngraph.Node[]
---@param innode nngraph.Node
local function checkConnected(net, inputs, innode)
  local reached = net.bg.nodes
  for i, input in ipairs(inputs) do
    if not reached[input] then
      expect.fail(net, 'inputs[%d]: the %s reaches no output', i, placeOf(input))
    end
  end
  for _, node in ipairs(reached) do
    if
      node ~= innode
      and not node.children[1]
      and torch.type(node.data.module) ~= 'nnop.Parameters'
    then
      expect.fail(net, 'the %s has no input, and is not among the inputs', placeOf(node))
    end
    for user in pairs(node.data.reverseMap or {}) do
      if not reached[user] then
        expect.fail(net, 'the %s reaches no output', placeOf(user))
      end
    end
  end
end

---@param net nn.Module
---@param inputs any
---@param outputs any
return function(net, inputs, outputs)
  checkNodes(net, inputs, 'inputs')
  checkNodes(net, outputs, 'outputs')
  for i, input in ipairs(inputs) do
    if input.children[1] then
      expect.fail(net, 'inputs[%d]: the %s has inputs of its own', i, placeOf(input))
    end
  end
  local outnode, innode = nngraph.Node({ input = {} }), nngraph.Node({ input = {} })
  for _, output in ipairs(outputs) do
    outnode:add(output, true)
  end
  for i, source in ipairs(#inputs == 1 and { innode } or { innode:split(#inputs) }) do
    inputs[i]:add(source, true)
  end
  net.nInputs, net.outnode, net.bg, net.verbose = #inputs, outnode, outnode:graph(), false
  checkConnected(net, inputs, innode)
  local twins
  net.fg, twins = net.bg:reverse()
  net.innode, net.forwardnodes, net.backwardnodes =
    twins[innode], net.fg:topsort(), net.bg:topsort()
  for _, node in ipairs(net.forwardnodes) do
    node.data.forwardNodeId = node.id
  end
end
