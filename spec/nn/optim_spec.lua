local C = require('torch.binding.library')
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

  for name in ('sgd nag adam adamw adamax adagrad adadelta rmsprop rprop asgd'):gmatch('%a+') do
    it(name .. ' takes no tensor memory in a warm step', function()
      local x, gradient, config =
        torch.ones(9), torch.ones(9), { momentum = 0.5, weightDecay = 0.1 }
      local function objective()
        return 0, gradient
      end
      optim[name](objective, x, config)
      collectgarbage()
      collectgarbage('stop')
      local before = C.th_memory_in_use()
      optim[name](objective, x, config)
      local growth = C.th_memory_in_use() - before
      collectgarbage('restart')
      assert.equal(0, growth)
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

describe('an optimiser that is given nested tables', function()
  local function treeOf(flat)
    return {
      w = flat:narrow(1, 1, 4):clone():view(2, 2),
      rest = { flat:narrow(1, 5, 2):clone(), flat[7] },
    }
  end

  local function flatOf(tree)
    return torch.cat({ tree.w:view(-1), tree.rest[1], torch.Tensor({ tree.rest[2] }) })
  end

  local function treeBowl(tree)
    local loss, gradient = bowl(flatOf(tree))
    return loss, treeOf(gradient)
  end

  for name in ('sgd nag adam adamw adamax adagrad adadelta rmsprop rprop asgd'):gmatch('%a+') do
    it(name .. ' steps as it does on one vector, and resumes from a file', function()
      local flat = torch.linspace(-1, 2, 7)
      local tree, plain, config =
        treeOf(flat), { momentum = 0.5, weightDecay = 0.1 }, { momentum = 0.5, weightDecay = 0.1 }
      for _ = 1, 3 do
        optim[name](bowl, flat, plain)
        tree, config = unpack(torch.deserialize(torch.serialize({ tree, config })))
        assert.equal(tree, (optim[name](treeBowl, tree, config)))
      end
      assert.close(flat, flatOf(tree))
    end)
  end

  it('steps a weight once that is listed twice with one gradient', function()
    local weight, gradient = torch.ones(2, 3), torch.ones(2, 3)
    optim.sgd(function()
      return 0, { gradient, gradient:t() }
    end, { weight, weight:t() }, { learningRate = 0.25 })
    assert.identical(torch.ones(2, 3) * 0.75, weight)
  end)

  it('names the part of a gradient that does not fit, and changes nothing', function()
    local x = { a = torch.ones(2), b = { torch.ones(3) } }
    assert.raises('the gradient.b.1: expected a DoubleTensor 3', optim.adam, function()
      return 0, { a = torch.ones(2), b = {} }
    end, x)
    assert.identical({ 1, 1 }, x.a)
    assert.raises('optim.lbfgs: x: expected a tensor', optim.lbfgs, bowl, x)
  end)
end)

describe("PyTorch's names for settings", function()
  it('get one notice each, unless ours are given too', function()
    local said = system.lua([[
      local optim, lines = require('optim'), {}
      io.stderr = { write = function(_, line) lines[#lines + 1] = line end }
      local function step(config) optim.sgd(function(x) return 0, x end, torch.ones(1), config) end
      step({ lr = 1, learningRate = 1 })
      for _ = 1, 3 do step({ lr = 1, weight_decay = 1 }) end
      io.write(table.concat(lines))]])
    assert.matches(
      '^optim.sgd: [^\n]* lr [^\n]*learningRate[^\n]*\n[^\n]*weight_decay[^\n]*weightDecay[^\n]*\n?$',
      said
    )
  end)
end)

describe('optim.clipNorm', function()
  it('scales all gradients together, each once, and gives their norm', function()
    local first = torch.Tensor({ 3, 0 })
    local gradients = { first, again = first, { torch.FloatTensor({ 4 }), 12 } }
    assert.close(13, optim.clipNorm(gradients, 6.5))
    assert.close({ 1.5, 2, 6 }, { first[1], gradients[2][1][1], gradients[2][2] })
    assert.close(6.5, optim.clipNorm(gradients, 100))
    assert.close({ 1.5, 0 }, first)
  end)

  it('changes nothing if the norm is not finite', function()
    for _, value in ipairs({ 0 / 0, 1 / 0 }) do
      local gradients = { torch.Tensor({ 5 }), torch.Tensor({ value }), torch.Tensor({ 7 }) }
      assert.identical(value, optim.clipNorm(gradients, 1))
      assert.identical({ 5 }, gradients[1])
    end
  end)
end)

describe('optim.schedule', function()
  local schedule = optim.schedule

  it('has steps, a cosine and a warm-up that compose', function()
    local stepped, cosine =
      schedule.step({ rate = 1, every = 2, factor = 0.5 }),
      schedule.cosine({ rate = 3, steps = 4, least = 1 })
    assert.close({ 1, 1, 0.5, 0.25 }, { stepped(1), stepped(2), stepped(3), stepped(5) })
    assert.close({ 3, 2, 1, 1 }, { cosine(1), cosine(3), cosine(5), cosine(50) })
    local warm = schedule.warmup({ rate = cosine, steps = 2 })
    assert.close({ 1.5, 2 }, { warm(1), warm(3) })
    assert.raises(
      'options: expected only the keys rate, steps',
      schedule.warmup,
      { rate = 1, step = 2 }
    )
  end)

  it('has a plateau that resumes from its state', function()
    local state, rates = {}, {}
    for i, loss in ipairs({ 5, 4, 4, 4, 3, 0 / 0, 9, 9, 9 }) do
      state = torch.deserialize(torch.serialize(state))
      rates[i] = schedule.plateau({ rate = 1, patience = 1, least = 0.005, state = state })(loss)
    end
    assert.close({ 1, 1, 1, 0.1, 0.1, 0.1, 0.01, 0.01, 0.005 }, rates)
  end)
end)

describe('optim.ConfusionMatrix', function()
  it('refuses a label with a fraction', function()
    local matrix = optim.ConfusionMatrix(3)
    assert.raises('target: expected a whole number', matrix.add, matrix, 1, 2.9)
    assert.raises('prediction: expected a whole number', matrix.add, matrix, 1.5, 2)
  end)

  it('renders each row as shares of its class, the best class first', function()
    local matrix = optim.ConfusionMatrix({ 'cat', 'dog' })
    matrix:batchAdd(torch.Tensor({ 1, 2, 2, 2, 2 }), torch.Tensor({ 1, 1, 1, 1, 2 }))
    local picture = matrix:render()
    assert.same({ 3, 75, 250 }, picture:size():totable())
    assert.close(
      { 1, 0, 0.75, 0.25 },
      { picture[1][1][1], picture[1][1][26], picture[1][26][1], picture[1][26][26] }
    )
    assert.equal(1, picture[{ {}, {}, { 51, 250 } }]:max())
    assert.equal(0.25, matrix:render('class')[1][1][1])
  end)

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
  it('keeps a tab or a line break within its cell', function()
    system.inFolder(function(folder)
      optim.Logger(folder .. '/log'):setNames({ 'a\tb', 'c' }):add({ 'one\ntwo', 'x' })
      assert.equal('a\\tb\tc\t\none\\ntwo\tx\t\n', system.read(folder .. '/log'))
    end)
  end)

  it('continues a log, even one that was cut short, and refuses other columns', function()
    system.inFolder(function(folder)
      local path = folder .. '/log'
      optim.Logger(path, { append = true }):setNames({ 'train', 'test' }):add({ 1, 2 })
      system.write(path, system.read(path) .. ' 9.00')
      local before, other = system.read(path), optim.Logger(path, { append = true })
      assert.raises('expected the columns of', other.setNames, other, { 'train' })
      assert.raises('expected the columns of', other.add, other, { train = 1, rate = 2 })
      assert.equal(before, system.read(path))
      local logger = optim.Logger(path, { append = true })
      logger:add({ train = 3, test = 4 })
      assert.same({ train = { 1, 3 }, test = { 2, 4 } }, logger.symbols)
      assert.equal(before .. '\n 3.0000e+00\t 4.0000e+00\t\n', system.read(path))
      assert.same(
        { { 1, 3 }, { 2, 4 } },
        optim.Logger(path, { append = true }):setNames({ 'train', 'test' }).symbols
      )
    end)
  end)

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
