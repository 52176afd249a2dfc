-- luacheck: globals torch nn
local onRanks = require('spec.mpi.ranks')

local function trainsAsOne(d, rank)
  require('nngraph')
  local function newModel(seed, isFlat)
    torch.manualSeed(seed)
    local tied, input = nn.Linear(6, 6), nn.Identity()()
    local graph = nn.gModule(
      { input },
      { nn.CAddTable()({ input, nn.Linear(6, 6)(nn.Tanh()(input)) }) }
    )
    local model = nn.Sequential()
      :add(nn.SpatialConvolution(1, 6, 3, 3))
      :add(nn.View(-1, 6))
      :add(tied)
      :add(graph)
    model
      :add(tied:clone('weight', 'gradWeight'))
      :add(nn.Concat(2):add(nn.Linear(6, 1)):add(nn.WeightNorm(nn.Linear(6, 2))))
    return model, isFlat and model:getParameters()
  end
  -- Batches that share out evenly, unevenly, and not to everyone.
  for _, batch in ipairs({ 12, 7, 1 }) do
    local alone, together =
      newModel(1, true), d.synchronizeParameters((newModel(rank, batch == 12)))
    local criterion = nn.MSECriterion()
    torch.manualSeed(9)
    for step = 1, 6 do
      local x, y = torch.randn(batch, 1, 3, 3), torch.randn(batch, 3)
      alone:zeroGradParameters()
      criterion:forward(alone:forward(x), y)
      alone:backward(x, criterion:backward(alone.output, y))
      alone:updateParameters(0.1)

      local ownX, weight = d.share(x)
      together:zeroGradParameters()
      criterion:forward(together:forward(ownX), (d.share(y)))
      local gradOutput = criterion:backward(together.output, (d.share(y)))
      if step % 2 == 0 then
        d.backward(together, ownX, gradOutput, weight)
      else
        together:backward(ownX, gradOutput, weight)
        d.averageGradients(together)
      end
      together:updateParameters(0.1)
    end
    for i, expected in ipairs((alone:parameters())) do
      assert.close(expected, together:parameters()[i])
    end
    assert.is_nil(rawget(together:get(1), 'backward'))
  end
  io.write('ok')
end

describe('data-parallel training', function()
  for _, ranks in ipairs({ 0, 2, 3 }) do
    it(
      ('on %d ranks of mpirun ends with the weights of one that has the whole batch'):format(ranks),
      function()
        assert.equal(('ok'):rep(math.max(1, ranks)), (onRanks(ranks, trainsAsOne)))
      end
    )
  end

  it("averages a layer's gradients before the layers before it are done", function()
    local output = onRanks(2, function(d, rank)
      local first, last = require('nn').Linear(1, 1), nn.Linear(1, 1):noBias()
      function first.updateGradInput()
        repeat
          require('sys').sleep(0.01)
        until last.gradWeight:sum() ~= rank
      end
      first.weight:fill(1)
      first.bias:zero()
      local model, x = nn.Sequential():add(first):add(last), torch.Tensor({ rank })
      model:forward(x)
      d.backward(model, x, torch.ones(1))
      io.write(last.gradWeight:sum(), ' ')
    end)
    assert.equal('1.5 1.5 ', output)
  end)

  it("saves and loads through the first rank, and shares that one's errors", function()
    local output = onRanks(2, function(d, rank, _, folder)
      d.save(folder .. '/' .. rank, { rank })
      assert.raises('rank 1: ', d.load, folder .. '/2')
      io.write(d.load(folder .. '/' .. rank)[1])
    end)
    assert.equal('11', output)
  end)
end)
