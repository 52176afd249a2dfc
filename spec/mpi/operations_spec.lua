-- luacheck: globals torch
local onRanks = require('spec.mpi.ranks')
local paths = require('paths')
local system = require('spec.support.system')

local function everyOperation(d, rank, size)
  local Draw, reference = require('spec.support.draw'), require('spec.support.reference')
  for seed = 1, 40 do
    -- Every rank draws every rank's tensor, each with strides of its own.
    local draw, all = Draw.new(seed), {}
    local kind, shape, root = reference.KINDS[seed % 8 + 1], draw:shape(), draw:integer(1, size)
    for i = 1, size do
      all[i] = draw:tensor(kind, shape, 0, 120):apply(math.floor)
    end
    local function own()
      return Draw.new(seed + rank):layout(kind, shape):copy(all[rank])
    end
    local stacked = all[1].new(size, unpack(shape))
    for i = 1, size do
      stacked[i]:copy(all[i])
    end
    for _, how in ipairs({ 'sum', 'mean', 'min', 'max' }) do
      local wide = stacked:double()
      local expected = wide[how](wide, 1)[1]
      expected = reference.BITS[kind] and expected:long() or expected
      assert.close(expected:typeAs(stacked), d.allReduce(own(), how))
      assert.close(
        rank == root and expected:typeAs(stacked) or all[rank],
        d.reduce(own(), root, how)
      )
    end
    assert.identical(all[root], d.broadcast(own(), root))
    assert.identical(stacked, d.allGather(own()))
    assert.identical(all[rank], d.scatter(own():zero(), rank == root and stacked or nil, root))
    if size > 1 then
      local before = (rank - 2) % size + 1
      local sending, receiving = d.sendAsync(own(), rank % size + 1), d.receiveAsync(own(), before)
      collectgarbage()
      d.barrier()
      assert.identical(all[before], receiving:wait())
      sending:wait()
      assert.is_true(sending:test())
    end
  end
  assert.identical({ 0 / 0 }, d.allReduce(torch.Tensor({ rank == size and 0 / 0 or 1 }), 'max'))
  assert.equal(0, d.allGather(d.allReduce(torch.Tensor())):dim())
  io.write('ok')
end

local function assertEnds(pattern, ranks, body)
  local output, status = onRanks(ranks, body)
  assert.matches(pattern, output)
  assert.equal(1, status)
end

describe('torch.distributed', function()
  for _, ranks in ipairs({ 0, 2, 3 }) do
    it(('moves tensors of every type and stride among %d ranks of mpirun'):format(ranks), function()
      assert.same({ ('ok'):rep(math.max(1, ranks)), 0 }, { onRanks(ranks, everyOperation) })
    end)
  end

  it('moves more than 2^31 elements #large', function()
    local output = onRanks(2, function(d, rank)
      local x = torch.ByteTensor(2 ^ 31 + 5):fill(rank)
      x[-1] = 10 * rank
      assert.same({ 3, 30 }, { d.allReduce(x):min(), x[-1] })
      x[-2] = rank
      assert.equal(2, d.broadcast(x, 2)[-2])
      x[-3] = 7 * rank
      assert.equal(7, (rank == 1 and d.send(x, 2) or d.receive(x, 1))[-3])
      local half = x:sub(-2 ^ 30 - 1, -1)
      half[-1] = rank
      local both = d.allGather(half)
      assert.same({ 1, 2 }, both[{ {}, -1 }]:totable())
      assert.equal(rank, d.scatter(half:zero(), both)[-1])
      io.write('ok')
    end)
    assert.equal('okok', output)
  end)

  it('goes on with a transfer while Lua does not call it, and holds its memory still', function()
    local output = onRanks(2, function(d, rank, _, folder)
      local x = torch.ones(1e6)
      if rank == 1 then
        local handle = d.allReduceAsync(x)
        assert.raises('lent out', x.resize, x, 2e6)
        assert.is_false(handle:test())
        torch.save(folder .. '/started', true)
      end
      repeat
        require('sys').sleep(0.01)
      until require('paths').filep(folder .. (rank == 1 and '/ended' or '/started'))
      if rank == 2 then
        io.write(d.allReduce(x):sum())
        torch.save(folder .. '/ended', true)
      end
    end)
    assert.equal('2000000', output)
  end)

  it('shares the cores out', function()
    local share = math.max(1, math.floor(require('torch').getnumcores() / 2))
    local output = onRanks(2, function()
      print(torch.getnumthreads())
    end, 'OMP_NUM_THREADS=64')
    assert.equal((share .. '\n'):rep(2), output)
  end)

  -- It is built wherever there is a toolkit.
  if paths.dirp(system.build .. '/standin') then
    it('stages GPU tensors', function()
      local output = onRanks(2, function(d, rank)
        require('cutorch')
        local x = torch.Tensor({ rank, 1 }):cuda()
        assert.identical({ 1.5, 1 }, d.allReduceAsync(x, 'mean'):wait():float())
        io.write(d.allGather(x):type())
      end, ('LD_LIBRARY_PATH=%s/standin XDG_CACHE_HOME=build/kernels'):format(system.build))
      assert.equal(('torch.CudaTensor'):rep(2), output)
    end)
  end
end)

describe('joining a job', function()
  local SIZE = ' -e "io.write(require(\'torch.distributed\').size())"'

  it("leaves a rank's child to run alone", function()
    local child = ('CHILD=%s'):format(system.quote(system.th .. SIZE))
    local output, status = require('spec.mpi.ranks')(2, function(d)
      assert.equal('1', io.popen(os.getenv('CHILD') --[[@as string]]):read('*a'))
      d.barrier()
    end, child)
    assert.same({ '', 0 }, { output, status })
  end)

  it('refuses to run alone when a launcher says that there are others', function()
    for _, variables in ipairs({
      'SLURM_STEP_NUM_TASKS=4',
      'WORLD_SIZE=2 RANK=0',
      'PMI_SIZE=2 PMI_RANK=1',
    }) do
      local output, status = system.try(system.UNCLOSED .. variables .. ' ' .. system.th .. SIZE)
      assert.matches(variables:match('%S+') .. ' says that this is one of several', output)
      assert.equal(1, status)
    end
    assert.equal('1', system.run('SLURM_NTASKS=4 SLURM_PROCID=0 ' .. system.th .. SIZE))
  end)
end)

describe('a job ends, and names the rank,', function()
  it('when shapes, types or calls differ', function()
    assertEnds('rank 3 called allReduce %(sum%) on DoubleTensor 3x2', 3, function(d, rank)
      d.allReduce(rank == 3 and torch.ones(3, 2) or torch.ones(2, 3))
    end)
    assertEnds(
      'rank 2 expected FloatTensor 100000, but rank 1 sent DoubleTensor 100000',
      2,
      function(d, rank)
        return rank == 1 and d.send(torch.ones(1e5), 2) or d.receive(torch.FloatTensor(1e5), 1)
      end
    )
    assertEnds('rank 2 called barrier', 2, function(d, rank)
      return rank == 1 and d.broadcast(torch.ones(1)) or d.barrier()
    end)
    assertEnds('rank 2 called allGather on DoubleTensor 2', 2, function(d, rank)
      d.allGatherAsync(torch.ones(rank))
    end)
  end)

  it('when one raises', function()
    assertEnds('on purpose.*rank 2 of 3 failed', 3, function(d, rank)
      return rank == 2 and error('on purpose') or d.barrier()
    end)
  end)

  it('when one ends early', function()
    assertEnds('rank 2 called nothing more', 2, function(d, rank)
      return rank == 1 and d.barrier()
    end)
    assertEnds('rank 2 sent nothing more', 2, function(d, rank)
      return rank == 1 and d.receive(torch.ones(1), 2)
    end)
    assertEnds('rank 2 expected nothing more', 2, function(d, rank)
      return rank == 1 and d.send(torch.ones(1e6), 2)
    end)
  end)

  it('when each waits for the other', function()
    assertEnds('rank %d gave up waiting', 2, function(d, rank)
      d.setTimeout(0.2)
      d.receive(torch.ones(1), 3 - rank)
    end)
  end)
end)
