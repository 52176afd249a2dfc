local optim = require('optim')
local property = require('spec.support.property')
local system = require('spec.support.system')
local torch = require('torch')

local function bowl(x)
  local offsets = x - 1
  return offsets:dot(offsets) + torch.pow(offsets, 4):sum(), offsets * 2 + torch.pow(offsets, 3) * 4
end

describe('optim', function()
  it(
    'has an adamw that follows its formula',
    property(function(draw)
      local x = draw:tensor('Double', { 1 }, -2, 2)
      local at, mean, square = x[1], 0, 0
      local config = { learningRate = 0.1, weightDecay = draw:number(0, 1), epsilon = 0.01 }
      for t = 1, 5 do
        local slope = select(2, bowl(x))[1]
        mean, square = 0.9 * mean + 0.1 * slope, 0.999 * square + 0.001 * slope ^ 2
        at = at
          - 0.1
            * (config.weightDecay * at + mean / (1 - 0.9 ^ t) / (math.sqrt(square / (1 - 0.999 ^ t)) + 0.01))
        assert.close({ at }, (optim.adamw(bowl, x, config)))
      end
    end, 5)
  )

  for name in ('sgd nag adam adamw adamax adagrad adadelta rmsprop rprop asgd lbfgs'):gmatch('%a+') do
    it(name .. ' goes on from a saved state exactly', function()
      local config = { momentum = 0.5, maxIter = 2, lineSearch = optim.lswolfe }
      local x = optim[name](bowl, torch.Tensor({ 0.5, 2, -1 }), config)
      local saved = torch.deserialize(torch.serialize({ x, config }))
      assert.identical(optim[name](bowl, x, config), (optim[name](bowl, unpack(saved))))
    end)
  end

  it('refuses what does not fit, and leaves x alone', function()
    local x = torch.ones(3)
    assert.raises(
      'optim.sgd: learningRate: expected a number',
      optim.sgd,
      bowl,
      x,
      { learningRate = {} }
    )
    assert.raises('state.m: expected 3 elements', optim.adam, bowl, x, { m = torch.ones(2) })
    assert.raises(
      'the gradient: expected a DoubleTensor 3, got DoubleTensor 1',
      optim.adam,
      function()
        return 0, torch.ones(1)
      end,
      x
    )
    assert.identical({ 1, 1, 1 }, x)
  end)

  it('has a de that stops at any budget', function()
    local _, losses = optim.de(
      bowl,
      torch.zeros(2),
      { popsize = 5, scaleFactor = 0.5, crossoverRate = 0.9, maxFEs = 23 }
    )
    assert.equal(23, losses:size(1))
  end)
end)

describe('optim.ConfusionMatrix', function()
  it('counts nothing of a batch that has a bad label', function()
    local matrix = optim.ConfusionMatrix(2)
    assert.raises(
      'target: expected a label up to 2, got 3',
      matrix.batchAdd,
      matrix,
      torch.ones(2),
      torch.Tensor({ 1, 3 })
    )
    assert.equal(0, matrix.mat:sum())
  end)
end)

describe('optim.Logger', function()
  it('draws its columns, whatever their names hold', function()
    system.inFolder(function(folder)
      local logger =
        optim.Logger(folder .. "/new/it's `a` log"):setNames({ "`true` 'loss'", 'rate' })
      logger:style({ '-', { '+', '~' } })
      for step = 1, 4 do
        logger:add({ 1 / step, step })
      end
      logger:plot()
      assert.matches("(`true` 'loss')", system.read(logger.epsfile), 1, true)
    end)
  end)
end)
