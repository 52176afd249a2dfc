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

  it('normalises one picture by its own statistics', function()
    local layer = nn.SpatialBatchNormalization(1, 0, 0.5, false)
    assert.close({ { { { -1, -1, 1, 1 } } } }, layer:forward(T({ { { { 10, 10, 14, 14 } } } })))
    assert.identical({ 6 }, layer.running_mean)
  end)

  it('normalises a batch of long vectors as it does planes', function()
    local vectors = nn.BatchNormalization(300)
    local planes, input, gradient =
      nn.SpatialBatchNormalization(300), torch.randn(70, 300), torch.randn(70, 300)
    local function turned(rows)
      return rows:t():contiguous():view(1, 300, 1, 70)
    end
    planes.weight:copy(vectors.weight)
    for _, mode in ipairs({ 'training', 'evaluate' }) do
      vectors[mode](vectors)
      planes[mode](planes)
      assert.close(planes:forward(turned(input)), turned(vectors:forward(input)))
      assert.close(
        planes:backward(turned(input), turned(gradient)),
        turned(vectors:backward(input, gradient))
      )
      assert.close(planes.gradWeight, vectors.gradWeight)
    end
  end)

  it('normalises each row of a batch alone, in a layer from an older file too', function()
    local layer, batch = nn.LayerNormalization(2), T({ { 1, 3 }, { 30, 10 } })
    local old = layer:clone()
    local replicate = old:findModules('nn.Replicate')[1]
    replicate.dim, replicate.ndim = 1, 1
    for _, each in ipairs({ layer, old:clone() }) do
      assert.close({ { -1, 1 }, { 1, -1 } }, each:forward(batch), 1e-9)
    end
  end)

  it('refuses a label with a fraction, but cuts an index', function()
    for _, criterion in ipairs({
      nn.ClassNLLCriterion(),
      nn.CrossEntropyCriterion(),
      nn.MultiMarginCriterion(),
      nn.ClassSimplexCriterion(3),
    }) do
      for _, label in ipairs({ 2.9, T({ 2.9 }) }) do
        assert.raises(
          'expected whole numbers',
          criterion.forward,
          criterion,
          T({ { 1, 2, 3 } }),
          label
        )
      end
    end
    local lookup = nn.LookupTable(3, 2)
    assert.identical(lookup.weight[2], lookup:forward(T({ 2.9 }))[1])
  end)

  it('pools no window that lies outside the input', function()
    local input = torch.range(1, 36):view(1, 6, 6)
    assert.identical(
      { { { 8, 11 }, { 26, 29 } } },
      nn.SpatialMaxPooling(2, 2, 3, 3):ceil():forward(input)
    )
    assert.same(
      { 1, 2, 2 },
      nn.SpatialAveragePooling(2, 2, 3, 3):ceil():forward(input):size():totable()
    )
    local gaping = nn.SpatialDilatedMaxPooling(2, 2, 1, 1, 1, 1, 3, 3)
    assert.raises('an element in each window', gaping.forward, gaping, torch.ones(1, 2, 2))
  end)

  it('has finite gradients of powers and norms at zero', function()
    local zeros = T({ { { 0, 0, 0, 1 }, { 0, 0, 2, 0 } } })
    for _, row in ipairs({
      { nn.Power(0.5), zeros },
      { nn.SpatialLPPooling(1, 3, 2, 2), zeros },
      { nn.FeatureLPPooling(2, 1, 0.5), zeros[1][1] },
      { nn.Normalize(0.5, 0), zeros[1] },
      { nn.Normalize(2, 0), torch.zeros(3) },
      { nn.Cosine(3, 2), torch.zeros(3) },
      { nn.CosineDistance(), { torch.zeros(3), torch.ones(3) } },
      { nn.PairwiseDistance(0.5), { T({ 1, 2 }), T({ 1, 3 }) } },
      { nn.PairwiseDistance(3), { T({ 1, 2 }), T({ 1, 2 }) } },
    }) do
      local gradient = row[1]:backward(row[2], row[1]:forward(row[2]):clone():fill(1))
      assert.is_true(
        (type(gradient) == 'table' and gradient[1] or gradient):norm() < math.huge,
        tostring(row[1])
      )
    end
    local largest, pair = nn.PairwiseDistance(math.huge), { T({ 1, 2 }), T({ 0, 5 }) }
    assert.identical({ 0, -1 }, largest:backward(pair, largest:forward(pair):fill(1))[1])
  end)

  it('finds directions at both ends of the range', function()
    for _, scale in ipairs({ 8e37, 1e-35 }) do
      local a, b = torch.FloatTensor({ 3, 4 }) * scale, torch.FloatTensor({ 4, 3 }) * scale
      local cosine = nn.Cosine(2, 1):float()
      cosine.weight:copy(b)
      assert.close({ 0.96 }, nn.CosineDistance():float():forward({ a, b }))
      assert.close({ 0.96 }, cosine:forward(a))
      assert.close({ 0.6, 0.8 }, nn.Normalize(2, scale < 1 and 0 or nil):float():forward(a))
    end
  end)

  it('charges nothing for an infinite score on the right side', function()
    local loss = nn.MultiLabelSoftMarginCriterion():forward(T({ 0, -1 / 0, 1 / 0 }), T({ 1, 0, 1 }))
    assert.close(math.log(2) / 3, loss)
  end)

  it('pairs up the elements of a column and a row in a table', function()
    local pair = { T({ { 1 }, { 2 } }), T({ { 3, 4 } }) }
    for _, name in ipairs({ 'CAddTable', 'CSubTable', 'CMulTable', 'CDivTable', 'CMaxTable' }) do
      local layer = nn[name]()
      local gradients = layer:backward(pair, layer:forward(pair):clone())
      assert.is_true(layer.output:isSameSizeAs(pair[1]) and gradients[2]:isSameSizeAs(pair[2]))
    end
  end)

  it('names a layer that has no backward pass, and not its neighbour', function()
    local Forward = torch.class('spec.ForwardOnly', 'nn.Module', {})
    Forward.updateOutput = nn.Identity.updateOutput
    local net = nn.Sequential():add(nn.Tanh()):add(nn.Identity()):add(Forward.new())
    local input = torch.ones(2)
    assert.raises(
      'spec.ForwardOnly: it has no backward pass',
      net.backward,
      net,
      input,
      net:forward(input)
    )
  end)

  it('refuses one layer in two places, where that would give a wrong result', function()
    local tanh, same, input = nn.Tanh(), nn.Identity(), torch.ones(2)
    local net = nn.Sequential():add(tanh):add(nn.Linear(2, 2)):add(nn.Sequential():add(tanh))
    assert.raises('one nn.Tanh is used in two places', net.backward, net, input, net:forward(input))
    local pair = nn.ParallelTable():add(tanh):add(tanh)
    assert.raises('used in two places', pair.forward, pair, { input, -input })
    local apart = nn.ParallelTable()
    for _ = 1, 2 do
      apart:add(nn.Sequential():add(tanh):add(nn.MulConstant(2)))
    end
    local outputs = apart:forward({ input, -input })
    assert.close({ 2 * math.tanh(1), -2 * math.tanh(1) }, { outputs[1][1], outputs[2][1] })
    assert.raises('used in two places', apart.backward, apart, { input, -input }, outputs)
    local twice = nn.ConcatTable():add(same):add(same):add(tanh):add(tanh)
    twice:forward(input)
    assert.close(
      (2 - math.tanh(1) ^ 2) * 2,
      twice:backward(input, { input, input, input, input })[1]
    )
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
