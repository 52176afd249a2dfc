-- Flattening, sharing, stepping and freezing the parameters of a network.
local nn = require('nn')
require('nngraph')
local property = require('spec.support.property')
local torch = require('torch')

local function chain()
  return nn.Sequential():add(nn.Linear(3, 3)):add(nn.BatchNormalization(3)):add(nn.Linear(3, 2))
end

describe('getParameters', function()
  it('gives the same vectors again', function()
    local net = chain()
    local weights, gradients = net:getParameters()
    local again, gradientsAgain = net:getParameters()
    assert.is_true(rawequal(weights, again) and rawequal(gradients, gradientsAgain))
  end)

  it('keeps the vectors of a model and of its parts attached, in either order', function()
    local net = chain()
    local first = net:get(1):getParameters()
    local whole, last = net:getParameters(), net:get(3):getParameters()
    whole:fill(1)
    first:fill(2)
    last:fill(3)
    assert.same({ 2, 1, 3 }, { net:get(1).bias[3], net:get(2).bias[1], net:get(3).weight[1][1] })
    assert.equal(12 * 2 + 6 + 8 * 3, whole:sum())
  end)
end)

describe('updateParameters', function()
  it(
    'steps each element once, however its layers overlap',
    property(function(draw)
      local weights, gradients, net = torch.zeros(8, 2), torch.ones(8, 2), nn.Sequential()
      local expected = weights:clone()
      for _ = 1, 4 do
        local layer, first = nn.Linear(1, 1, false), draw:integer(1, 8)
        local count, turned = draw:integer(1, 9 - first), draw:chance(0.5)
        for key, whole in pairs({ weight = weights, gradWeight = gradients }) do
          layer[key] = turned and whole:narrow(1, first, count):t() or whole:narrow(1, first, count)
        end
        expected:narrow(1, first, count):fill(-0.5)
        net:add(draw:chance(0.5) and layer or nn.Sequential():add(layer))
      end
      net:updateParameters(0.5)
      assert.identical(expected, weights)
    end)
  )

  it('adds the steps of layers that share a weight but not its gradient', function()
    local layer = nn.Linear(1, 1, false)
    layer.weight:fill(1)
    layer.gradWeight:fill(1)
    nn.Sequential():add(layer):add(layer:clone('weight')):updateParameters(0.25)
    assert.identical({ { 0.5 } }, layer.weight)
  end)
end)

describe('clone with names', function()
  it('never serialises what it shares', function()
    local net, longest = chain(), 0
    net:getParameters()
    local Probe = torch.class('spec.Probe', 'nn.Module', {})
    function Probe:write(file)
      longest = math.max(longest, net:get(1).weight:storage():size())
      nn.Module.write(self, file)
    end
    local twin = net:add(Probe.new()):clone('weight', 'bias')
    assert.equal(1, longest)
    assert.is_true(twin:get(1).weight:isSetTo(net:get(1).weight))
    assert.equal(26, net:get(1).weight:storage():size())
  end)

  it('copies what a class declines to share', function()
    local net = chain()
    net.weight = torch.Tensor({ 1, 2 })
    local twin = net:clone('weight')
    assert.identical({ 1, 2 }, twin.weight)
    assert.is_false(twin.weight:isSetTo(net.weight))
  end)
end)

describe('a frozen module', function()
  local Own, Module = torch.class('spec.OwnGain', 'nn.Module', {})

  function Own:__init()
    Module.__init(self)
    self.gain, self.gradGain = torch.ones(1), torch.zeros(1)
  end
  Own.updateOutput, Own.updateGradInput = nn.Identity.updateOutput, nn.Identity.updateGradInput
  function Own:accGradParameters()
    self.gradGain:add(1)
  end
  function Own:parameters()
    return { self.gain }, { self.gradGain }
  end
  function Own:training()
    self.train = true
  end

  local function body()
    local x = nn.Identity()()
    local graph = nn.gModule({ x }, { Own.new()(nn.WeightNorm(nn.Linear(3, 3))(x)) })
    return nn.Sequential():add(graph):add(nn.BatchNormalization(3)):add(nn.Dropout()):add(Own.new())
  end

  local function stateOf(module)
    local values, gradients = module:clone():unfreeze():getParameters()
    return torch.cat({ values, gradients, module:get(2).running_mean, module:get(2).running_var })
  end

  it('stays as it is, to the bit, through every way of training', function()
    local net = nn.Sequential():add(body():freeze()):add(nn.Linear(3, 2))
    net = torch.deserialize(torch.serialize(net:clone():float():double()))
    local before, head, input = stateOf(net:get(1)), net:get(2).weight:clone(), torch.randn(4, 3)
    net:training()
    assert.equal(8, net:getParameters():nElement())
    assert.identical(net:forward(input):clone(), net:forward(input))
    net:backward(input, net.output:clone())
    net:accGradParameters(input, net.output:clone())
    net:updateParameters(0.1)
    net:backwardUpdate(input, net.output:clone(), 0.1)
    net:get(1):get(2):backward(input, input)
    assert.identical(before, stateOf(net:get(1)))
    assert.is_false(net:get(1):get(4).train)
    assert.is_false(head:equal(net:get(2).weight))
    assert.is_true(net.gradInput:norm() > 0)
  end)

  it('may have a part unfrozen', function()
    local net, input = chain():freeze(), torch.randn(4, 3)
    assert.equal(0, net:getParameters():nElement())
    net:get(3):unfreeze()
    net:backward(input, net:forward(input):clone())
    assert.same(
      { 2, 0, true },
      { #net:parameters(), net:get(1).gradWeight:norm(), net:get(3).gradWeight:norm() > 0 }
    )
  end)

  it('returns to the mode that it would have been in', function()
    local net = chain():freeze()
    assert.is_false(net:get(2).train)
    assert.is_true(net:unfreeze():get(2).train)
    net:freeze():evaluate()
    assert.is_false(net:unfreeze():get(2).train)
    net:freeze():training()
    assert.is_false(net:get(2).train)
    assert.is_true(net:unfreeze():get(2).train)
  end)
end)
