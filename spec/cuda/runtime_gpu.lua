local cutorch = require('cutorch')
local ffi = require('ffi')
local system = require('spec.support.system')
local torch = require('torch')

local function values(x)
  return x:double():totable()
end

describe('cutorch', function()
  it('has the classes, and takes indices and masks in every form', function()
    local x = torch.range(1, 6):view(2, 3):cuda()
    assert.same({
      'torch.CudaByteTensor',
      'torch.CudaLongTensor',
      'torch.CudaStorage',
      'torch.CudaHalfTensor',
    }, {
      x:gt(1):type(),
      select(2, x:max(1)):type(),
      torch.type(x:storage()),
      x:cudaHalf():type(),
    })
    assert.equal(' 1  2  3\n 4  5  6\n[torch.CudaTensor of size 2x3]\n', tostring(x))
    local picks, mask = torch.LongTensor({ 3, 1 }), torch.ByteTensor({ { 0, 1, 0 }, { 1, 0, 0 } })
    for _, name in ipairs({ 'clone', 'cuda' }) do
      assert.same({ { 3, 1 }, { 6, 4 } }, values(x:index(2, picks[name](picks))))
      assert.same({ 2, 4 }, values(x[mask[name](mask)]))
    end
    assert.raises('indices: expected values from 1 to 2, got 3', function()
      return x:index(1, picks:cudaLong()):sum()
    end)
    assert.equal(21, x:sum())
  end)

  it('never gives the memory of one side to the other', function()
    local x, y = torch.ones(2):cuda(), torch.ones(2):float()
    assert.raises('got the arguments (CudaTensor 2, FloatTensor 2)', x.add, x, y)
    assert.raises('expected a tensor on cpu, got one on cuda:1', y.index, y, 1, x:cudaLong())
    assert.raises('expected a tensor on cuda:1, got one on cpu', torch.gt, torch.ByteTensor(), x, 0)
    assert.raises("expected the CPU's memory", torch.CudaStorage, 'README.md')
    assert.raises("expected the CPU's memory", torch.CudaStorage, cutorch.CudaHostAllocator, 2)
    assert.same({ 1, 1 }, y:bernoulli(x):totable())
  end)

  it('saves a storage as the CPU does, under its own name', function()
    local x = torch.range(1, 4):cudaInt()
    local text = torch.serialize({ x, x:narrow(1, 2, 2) }, 'ascii')
    local plain = x:int()
    assert.equal(
      torch.serialize({ plain, plain:narrow(1, 2, 2) }, 'ascii'),
      (
        text:gsub('(%d+)\ntorch.Cuda', function(length)
          return length - 4 .. '\ntorch.'
        end)
      )
    )
    local loaded = torch.deserialize(text, 'ascii')
    loaded[2]:zero()
    assert.same({ 'torch.CudaIntTensor', { 1, 0, 0, 4 } }, { loaded[1]:type(), values(loaded[1]) })
  end)

  it('describes its devices', function()
    local about, free, total = cutorch.getDeviceProperties(1), cutorch.getMemoryUsage()
    assert.same({ 32, total, 'string' }, { about.warpSize, about.totalGlobalMem, type(about.name) })
    assert.is_true(free > 0 and free <= total and cutorch.getDriverVersion() >= 12000)
    assert.raises('cutorch.setDevice: device: expected 1 to', cutorch.setDevice, 99)
    assert.raises('inside', cutorch.withDevice, cutorch.getDeviceCount(), function()
      error('inside')
    end)
    assert.equal(1, cutorch.getDevice())
  end)

  it('has the contexts of the CPU', function()
    local cpu, gpu = torch.device('cpu'), torch.device('cuda', 1)
    local x = torch.full({ 2, 1 }, 3, 'torch.FloatTensor', gpu)
    assert.same(
      { 'torch.CudaTensor', 'cuda:1', { { 3 }, { 3 } } },
      { x:type(), tostring(x:device()), values(x) }
    )
    assert.is_true(
      rawequal(x, x:to(gpu)) and x:to(cpu):device() == cpu and gpu == torch.device('cuda:1')
    )
    assert.same(
      { 'torch.CudaTensor', 'torch.FloatTensor' },
      { torch.onesLike(x):type(), torch.emptyLike(x, cpu):type() }
    )
    assert.raises('torch.device: index: expected 1 to', torch.device, 'cuda', 99)
  end)

  it('draws each distribution, and repeats from a seed or a state', function()
    local x = torch.CudaTensor(20000)
    for _, row in ipairs({
      { 'uniform', 3, 1 / 3, 2, 4 },
      { 'normal', 1, 4, 1, 2 },
      { 'exponential', 0.5, 0.25, 2 },
      { 'bernoulli', 0.3, 0.21, 0.3 },
      { 'geometric', 2, 2, 0.5 },
      { 'random', 3.5, 35 / 12, 1, 6 },
      { 'logNormal', math.exp(0.02), 0.0425, 0, 0.2 },
    }) do
      x[row[1]](x, row[4], row[5])
      assert.close({ row[2], row[3] }, { x:mean(), x:var() }, 0.08)
    end
    assert.close(1, x:cauchy(1, 2):median()[1], 0.1)
    cutorch.manualSeed(5)
    local first, state = x:normal():clone(), cutorch.getRNGState()
    local second = x:normal():clone()
    cutorch.setRNGState(state)
    assert.is_true(x:normal():equal(second) and not first:equal(second))
    cutorch.manualSeedAll(5)
    assert.is_true(x:normal():equal(first) and cutorch.initialSeed() == 5)
    for _, name in ipairs({ 'Byte', 'Char', 'Short', 'Int', 'Long', 'Half', 'Double' }) do
      local drawn = torch['Cuda' .. name .. 'Tensor'](200):random(3, 5)
      assert.same({ 3, 5 }, { drawn:min(), drawn:max() })
    end
  end)

  it('has the stream of Philox 4x32-10', function()
    -- Its published first words for a key and a counter of zeros are 6627e8d5 and e169c58d.
    cutorch.manualSeed(0)
    assert.equal(0xe169c58d, torch.CudaLongTensor(1):random(0, 2 ^ 32 - 1)[1])
  end)

  it('draws the same numbers for any layout, and on any device', function()
    local drawn = {}
    for i, x in ipairs({ torch.CudaTensor(20, 30), torch.CudaTensor(30, 40):t():narrow(1, 2, 20) }) do
      cutorch.manualSeed(7)
      drawn[i] = { values(x:uniform()), values(x:bernoulli(0.3)), values(x:normal()) }
    end
    assert.same(drawn[1], drawn[2])
    cutorch.manualSeed(0)
    assert.equal(0x6627e8 / 2 ^ 24, torch.CudaTensor(100):uniform()[1])
  end)

  it('hands a tensor out and takes it back through DLPack', function()
    local x = torch.range(1, 6):view(2, 3):cuda():t()
    local managed = torch.toDLPack(x)
    local onCard = ffi.cast('int32_t *', managed)[2] == 2
    local back = torch.fromDLPack(managed):mul(2)
    assert.equal(onCard and 'torch.CudaTensor' or 'torch.FloatTensor', back:type())
    assert.equal(onCard, os.getenv('CUTORCH_DEVICE') == nil)
    assert.same({ { 2, 8 }, { 4, 10 }, { 6, 12 } }, values(x))
  end)

  it('differentiates, and works in a thread', function()
    local x = torch.CudaTensor({ 1, 2, 3 })
    local gradient = torch.grad(function(at)
      return at:index(1, torch.LongTensor({ 3, 3, 1 })):pow(2):sum()
    end)(x)
    assert.same({ 'torch.CudaTensor', { 2, 0, 12 } }, { gradient:type(), values(gradient) })
    local pool = require('threads').Threads(1, function()
      require('cutorch')
    end)
    local sum
    pool:addjob(function()
      return x:sum()
    end, function(result)
      sum = result
    end)
    pool:terminate()
    assert.equal(6, sum)
  end)

  it('permutes, and samples in proportion', function()
    local order = torch.CudaTensor():randperm(300)
    assert.is_true(order:sort():equal(torch.range(1, 300):cuda()) and not order:sort():equal(order))
    local weights = torch.CudaTensor({ 1, 0, 3, 0 })
    assert.close(
      { 0.25, 0, 0.75, 0 },
      weights:multinomial(4000, true):double():histc(4, 1, 4) / 4000,
      0.03
    )
    local pairs = weights:repeatTensor(2000, 1):multinomial(2):double()
    assert.close({ 2.5, 1.5 }, pairs:mean(1)[1], 0.05)
    assert.same({ 4, 4 }, { pairs:sum(2):min(), pairs:sum(2):max() })
  end)

  it('shares managed memory between the sides', function()
    local host = cutorch.createFloatUVATensor(2, 2):fill(1)
    local shown = cutorch.toCudaUVATensor(host[2]):add(2)
    assert.same({ { 1, 1 }, { 3, 3 } }, host:waitToRead():totable())
    assert.raises('cannot be resized', host.resize, host, 100)
    assert.same({ true, false, 6 }, {
      cutorch.isManaged(shown),
      cutorch.isManaged(shown:clone()),
      cutorch.toFloatUVATensor(shown):sum(),
    })
    assert.raises('managed memory', cutorch.toCudaUVATensor, torch.FloatTensor(1))
  end)

  it('works on a tensor where it is, and copies between GPUs', function()
    if cutorch.getDeviceCount() < 2 then
      return pending('needs two GPUs')
    end
    local here, empty = torch.range(1, 6):view(2, 3):cuda(), torch.CudaTensor()
    local there = (here * 2):to('cuda:2'):add(1)
    assert.same({ 0, 2, 2, 2 }, {
      empty:getDevice(),
      (there + there):getDevice(),
      torch.cat(there, empty):getDevice(),
      empty:set(there:storage()):getDevice(),
    })
    assert.raises('expected a tensor on cuda:1, got one on cuda:2', here.add, here, there)
    for _, direct in ipairs({ false, true }) do
      cutorch.setPeerToPeerAccess(2, 1, direct)
      local landed = torch.CudaDoubleTensor(3, 2):copy(there:t())
      there:mul(1)
      assert.same(
        { direct, { { 3, 9 }, { 5, 11 }, { 7, 13 } } },
        { cutorch.getPeerToPeerAccess(2, 1), values(landed) }
      )
    end
  end)

  -- Streams change the allocator for good, so these run apart.
  it('orders streams, and keeps memory until their work is done', function()
    assert.equal(
      '7 3000 5 1 2',
      system.lua([[
      require('cutorch') cutorch.reserveStreams(2, true)
      local x, y = torch.ones(1000):cuda(), torch.CudaTensor(1000)
      cutorch.setStream(1) x:add(2)
      cutorch.streamWaitFor(2, { 1 }) cutorch.setStream(2)
      io.write(y:add(x, 4)[1], ' ')

      cutorch.setStream(1) y:copy(x) x:free()
      cutorch.setStream(2) local reused = torch.CudaTensor(1000):fill(9) reused:sum()
      cutorch.streamBarrier({ 1, 2 }) io.write(y:sum(), ' ')

      local pinned = cutorch.createCudaHostTensor(1000):fill(5)
      y:copyAsync(pinned) pinned:free() io.write(y[1000], ' ')

      pinned = cutorch.createCudaHostTensor(1000):zero()
      io.write(pinned:copyAsync(y:fill(1)):waitToRead()[1000], ' ', cutorch.getNumStreams())
    ]])
    )
  end)

  it('trains the examples #examples', function()
    system.inFolder(function(folder)
      for _, set in ipairs({ 'train', 't10k' }) do
        local images, labels = {}, {}
        for i = 0, 39 do
          images[i + 1], labels[i + 1] =
            (i % 2 == 0 and '\255\0' or '\0\255'):rep(8), string.char(i % 2)
        end
        system.write(
          folder .. '/' .. set .. '-images-idx3-ubyte',
          '\0\0\8\3\0\0\0\40\0\0\0\4\0\0\0\4' .. table.concat(images)
        )
        system.write(
          folder .. '/' .. set .. '-labels-idx1-ubyte',
          '\0\0\8\1\0\0\0\40' .. table.concat(labels)
        )
      end
      system.write(folder .. '/text', ('abc'):rep(20))
      local function run(command)
        return system.run(
          ('%s examples/%s -device cuda'):format(system.luajit, (command:gsub('@', folder)))
        )
      end
      assert.matches('accuracy: 100', run('mlp.lua -data @ -save @/mlp.t7 -hidden 8 -batch 10'))
      run('cnn.lua -data @ -save @/cnn.t7 -planes 2 -batch 10 -epochs 6 -rate 0.02 -stop 3')
      assert.matches('epoch 4.*accuracy: 100', run('cnn.lua -data @ -save @/cnn.t7 -resume'))
      assert.matches(
        'abcabcabc$',
        (
          run(
            'lstm.lua @/text -steps 40 -hidden 4 -length 3 -batch 4 -rate 0.1 -sample 9 -temperature 0.1'
          ):gsub('\n$', '')
        )
      )
    end)
  end)
end)
