local graph = require('graph')
local nn = require('nn')
local nngraph = require('nngraph')
local optim = require('optim')
local system = require('spec.support.system')
local torch = require('torch')

local function diamond()
  local x = nn.Identity()()
  local left = nn.Linear(3, 3)(x)
    :annotate({ name = 'a "left" $(one)', graphAttributes = { color = 'red' } })
  local right = nn.Tanh()(nn.Identity()(x))
  return nn.gModule(
    { x },
    { nn.MSECriterion()({ nn.CMulTable()({ left, right }), nn.Constant(torch.ones(3))(x) }) }
  )
end

describe('nn.gModule', function()
  it('has the gradient that finite differences give', function()
    local net, input = diamond(), torch.randn(3)
    local weights, gradients = net:getParameters()
    assert.is_true(nn.Jacobian.testJacobian(net, input) < 1e-6)
    assert.is_true(optim.checkgrad(function()
      gradients:zero()
      net:backward(input, net:forward(input):clone():fill(1))
      return net.output[1], gradients
    end, weights) < 1e-6)
  end)

  it('changes its weights in backwardUpdate', function()
    local net, input = diamond(), torch.randn(3)
    local weights, gradients = net:getParameters()
    net:backward(input, net:forward(input):clone():fill(1))
    local expected = weights - gradients * 0.1
    net:backwardUpdate(input, torch.ones(1), 0.1)
    assert.close(expected, weights)
  end)

  it('lists its nodes', function()
    local x, y = nn.Identity()(), nn.Identity()()
    local net = nn.gModule(
      { x, y },
      { nn.CAddTable()({ nn.Tanh()(x):annotate({ name = 'h' }), y }) }
    )
    assert.equal(
      table.concat({
        'nn.gModule {',
        '  (1): nn.Identity <- input[1]',
        '  (2): h = nn.Tanh <- (1)',
        '  (3): nn.Identity <- input[2]',
        '  (4): nn.CAddTable <- (2), (3)',
        '  output <- (4)',
        '}',
      }, '\n'),
      net:describeNodes()
    )
  end)

  it('has helpers for nested tables', function()
    local nesting, source = require('nngraph.nesting'), { torch.ones(2), { torch.ones(3) } }
    local total = nesting.cloneNested(source)
    nesting.fillNested(total, 2)
    nesting.addNestedTo(total, source)
    assert.same({ 9, 2 }, { total[2][1]:sum(), source[1]:sum() })
    nesting.resizeNestedAs(total, { torch.ones(5) })
    nesting.copyNested(total, { torch.ones(5) })
    assert.same({ 5, 1 }, { total[1]:sum(), #total })
  end)

  it('may be deeper than the stack', function()
    local first = nn.Identity()()
    local last = first
    for _ = 1, 30000 do
      last = nn.AddConstant(1)(last)
    end
    assert.identical({ 30000 }, nn.gModule({ first }, { last }):forward(torch.zeros(1)))
  end)

  it('names the layer that fails, its place and its node', function()
    local net = diamond()
    local _, problem = pcall(net.forward, net, torch.ones(4))
    assert.matches(
      '^In 2 module of nn.gModule:\n.*nn.Linear: size mismatch.*the node is a "left"',
      problem
    )
  end)
end)

describe('a drawing', function()
  it('is made by Graphviz, whatever its names hold', function()
    system.inFolder(function(folder)
      local net, base = diamond(), folder .. "/it's $(a) `name`"
      graph.dot(net.fg, 'a "title"\\', base)
      assert.matches('&quot;left&quot; $%(one%)', system.read(base .. '.svg'))
      assert.equal(net.fg:todot('a "title"\\'), system.read(base .. '.dot'))
      graph.graphvizFile(net.fg, 'dot', base .. '.PNG')
      assert.equal('\137PNG', system.read(base .. '.PNG'):sub(1, 4))
      local positions = graph.graphvizLayout(net.fg)
      assert.is_true(
        positions:size(1) == #net.fg.nodes and positions:min() > 0 and positions:max() < 1
      )
      assert.raises('algorithm: expected', graph.graphvizLayout, net.fg, 'dot; true')
    end)
  end)

  it('can leave out the nodes that only pass values on', function()
    local _, nodes = nngraph.simple_print.todot(diamond().fg):gsub('%[label=', '')
    assert.equal(6, nodes)
  end)

  it('shows the node that failed, when asked', function()
    system.inFolder(function(folder)
      local net = diamond()
      net.name = folder .. '/failed'
      nngraph.setDebug(true)
      pcall(net.forward, net, torch.ones(4))
      nngraph.setDebug(false)
      assert.matches('Linear[^\n]*"fillcolor"="red"', system.read(net.name .. '.dot'))
    end)
  end)
end)
