-- What Torch7's nn crashed on, or got wrong.
local nn = require('nn')
local torch = require('torch')

local T, NAN = torch.DoubleTensor, 0 / 0

describe('nn', function()
  it('refuses labels and indices out of range, in both directions', function()
    local scores = T({ { -1, -2, -3 } })
    for _, label in ipairs({ 0, 4, 4e8, 2 ^ 32 + 2, NAN }) do
      for _, criterion in ipairs({
        nn.ClassNLLCriterion(),
        nn.CrossEntropyCriterion(),
        nn.MultiMarginCriterion(),
        nn.ClassSimplexCriterion(3),
      }) do
        criterion:forward(scores, 3)
        for _, method in ipairs({ criterion.forward, criterion.backward }) do
          assert.raises(
            torch.type(criterion) .. ': target: expected',
            method,
            criterion,
            scores,
            T({ label })
          )
        end
      end
      local lookup = nn.LookupTable(3, 2)
      assert.raises('input: expected values from 1 to 3', lookup.forward, lookup, T({ label }))
      assert.raises(
        'input: expected values from 1 to 3',
        lookup.backward,
        lookup,
        T({ label }),
        T(1, 2)
      )
    end
    local nll = nn.ClassNLLCriterion()
    assert.raises('expected 1 labels', nll.forward, nll, scores, torch.LongTensor())
  end)

  it('refuses a gradient that does not fit the forward pass', function()
    local lookup, pooling = nn.LookupTable(5, 2), nn.SpatialMaxPooling(2, 2)
    assert.raises('3 rows of 2', lookup.backward, lookup, T({ 1, 2, 3 }), torch.ones(2, 2))
    pooling:forward(torch.ones(1, 1, 4, 4))
    assert.raises(
      'indices: expected',
      pooling.backward,
      pooling,
      torch.ones(9, 1, 4, 4),
      torch.ones(9, 1, 2, 2)
    )
    pooling.indices:fill(17)
    assert.raises(
      'from 0 to 16',
      pooling.backward,
      pooling,
      torch.ones(1, 1, 4, 4),
      torch.ones(1, 1, 2, 2)
    )
  end)

  it('refuses fields that a script has spoilt', function()
    local values = { io.stdout, 'text', -1, 2 ^ 40, NAN, T(), T(7), torch.LongTensor(2) }
    for key in
      ('weight bias gradWeight gradBias kW dH padW groups running_var indices'):gmatch('%S+')
    do
      for _, value in ipairs(values) do
        local net = nn.Sequential()
          :add(nn.SpatialConvolution(2, 2, 2, 2))
          :add(nn.SpatialBatchNormalization(2))
        net:add(nn.SpatialMaxPooling(2, 2)):add(nn.View(2)):add(nn.Linear(2, 2))
        local input, gradient = torch.randn(3, 2, 3, 3), torch.ones(3, 2)
        for _, layer in ipairs(net.modules) do
          local held = layer[key]
          layer[key] = value
          pcall(net.forward, net, input)
          pcall(net.backward, net, input, gradient)
          layer[key] = held
        end
        assert.same({ 3, 2 }, net:forward(input):size():totable())
      end
    end
  end)

  it('keeps reflecting where the padding is wider than the input', function()
    assert.identical(
      { { { 1, 2, 3, 2, 1, 2, 3 } } },
      nn.SpatialReflectionPadding(4, 0, 0, 0):forward(T({ { { 1, 2, 3 } } }))
    )
  end)

  it('passes NaN on', function()
    for _, name in ipairs({
      'ReLU',
      'ReLU6',
      'HardTanh',
      'LeakyReLU',
      'ELU',
      'PReLU',
      'HardShrink',
      'SoftShrink',
      'SoftPlus',
      'LogSigmoid',
      'SoftMax',
      'Max',
    }) do
      assert.identical(NAN, nn[name]():forward(T({ NAN, 1 }))[1])
    end
  end)

  it('stays finite far from zero', function()
    local criterion, far = nn.SoftMarginCriterion(), T({ -800 })
    assert.close(800, criterion:forward(far, T({ 1 })))
    assert.close({ -1 }, criterion:backward(far, T({ 1 })))
    assert.close({ -800 }, nn.LogSigmoid():forward(far))
    assert.close(800, nn.MultiLabelSoftMarginCriterion():forward(far, T({ 1 })))
    local offset = torch.FloatTensor({ { 1e6 - 1 }, { 1e6 + 1 } })
    assert.close({ { -1 }, { 1 } }, nn.BatchNormalization(1, 0, 0.1, false):float():forward(offset))
  end)

  it('trains on a batch of one with the running statistics', function()
    local layer = nn.BatchNormalization(2, 0, 0.1, false)
    assert.identical({ { 1, 2 } }, layer:forward(T({ { 1, 2 } })))
    assert.identical({ 1, 1 }, layer.running_var)
  end)

  it("never writes into an earlier call's input", function()
    for _, layer in ipairs({ nn.Contiguous(), nn.Reshape(4), nn.View(4), nn.Copy(), nn.Squeeze() }) do
      local first = T({ { 1, 2 }, { 3, 4 } })
      layer:forward(first)
      layer:forward(T({ { 5, 6 }, { 7, 8 } }):t())
      assert.identical({ { 1, 2 }, { 3, 4 } }, first)
    end
  end)

  it('adds a second backward pass to the first, with weight normalisation too', function()
    for _, layer in ipairs({ nn.WeightNorm(nn.Linear(3, 2)), nn.LinearWeightNorm(3, 2) }) do
      local input, _, gradients = torch.randn(4, 3), layer:getParameters()
      layer:backward(input, layer:forward(input):clone())
      local once = gradients:clone()
      layer:backward(input, layer.output:clone())
      assert.close(once * 2, gradients)
    end
  end)

  it('names the argument of a constructor, and the line that called it', function()
    local function construct()
      return nn.Linear(3) and nil
    end
    local place = ('nn_spec.lua:%d: '):format(debug.getinfo(construct, 'S').linedefined + 1)
    local problem = 'nn.Linear: outputSize: expected a whole number of 1 or more, got nil'
    assert.raises(place .. problem, construct)
  end)
end)
