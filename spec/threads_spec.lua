local system = require('spec.support.system')
local threads = require('threads')
local torch = require('torch')

local SHARES = 'threads.sharedserialize'

local function withPool(serialization, count, body)
  return function()
    threads.serialization(serialization or 'threads.serialize')
    local pool = threads.Threads(count)
    local ok, problem = pcall(body, pool)
    pool:terminate()
    return ok or error(problem, 0)
  end
end

local function resultsOf(pool, work, ...)
  local results
  pool:addjob(work, function(...)
    results = table.pack(...)
  end, ...)
  pool:synchronize()
  return unpack(results, 1, results.n)
end

describe('a pool', function()
  it('starts each worker with its own globals, generator and default type', function()
    local pool, results = threads(3, function(id)
      require('nn')
      torch.manualSeed(id)
      torch.setdefaulttensortype('torch.FloatTensor')
    end, function(id)
      return id,
        rawget(_G, '__threadid'),
        torch.initialSeed(),
        torch.Tensor():type(),
        torch.type(_G.nn.Tanh())
    end)
    pool:terminate()
    assert.equal(3, pool.N)
    assert.same({ 2, 2, 2, 'torch.FloatTensor', 'nn.Tanh' }, results[2])
    assert.same({ 1234, 'torch.DoubleTensor' }, { torch.initialSeed(), torch.Tensor():type() })
  end)

  it(
    'runs every job once, with its upvalues, arguments and nils',
    withPool(nil, 3, function(pool)
      local sum = 0
      for i = 1, 200 do
        pool:addjob(function(...)
          return i * select('#', ...), nil
        end, function(...)
          sum = sum + ... * select('#', ...)
        end, nil, nil, nil)
      end
      pool:synchronize()
      assert.equal(200 * 201 * 3, sum)
      assert.is_false(pool:hasjob())
    end)
  )

  it(
    'gives a job to the worker that is named, when it is specific',
    withPool(nil, 2, function(pool)
      local seen = {}
      pool:specific(true)
      for i = 1, 20 do
        pool:addjob(i % 2 + 1, function()
          return rawget(_G, '__threadid')
        end, function(id)
          seen[i] = id - i % 2
        end)
      end
      assert.raises('id: expected 1 to 2', pool.addjob, pool, print)
      pool:specific(false)
      assert.equal(('1'):rep(20), table.concat(seen))
      assert.raises('work: expected a function', pool.addjob, pool, 1, print)
    end)
  )

  it(
    'copies tensors by default',
    withPool(nil, 1, function(pool)
      local x = torch.zeros(2)
      assert.identical(
        { 1, 1 },
        resultsOf(pool, function()
          return x:add(1)
        end)
      )
      assert.identical({ 0, 0 }, x)
    end)
  )

  it(
    'shares them on request, both ways, and passes on a resize',
    withPool(SHARES, 2, function(pool)
      local x, grown = torch.zeros(8, 100), torch.Tensor()
      for i = 1, 8 do
        pool:addjob(function()
          x[i]:fill(i)
        end)
      end
      local made, address = resultsOf(pool, function(given)
        local y = given:resize(3):fill(2):clone()
        return y, torch.pointer(y:storage())
      end, grown)
      assert.equal(3600, x:sum())
      assert.identical({ 2, 2, 2 }, grown)
      assert.equal(address, torch.pointer(made:storage()))
    end)
  )

  it(
    'keeps the memory of a shared storage under a reader',
    withPool(SHARES, 1, function(pool)
      local x = torch.ones(1000)
      local before = x:data()
      resultsOf(pool, function()
        x:storage():resize(1e6):resize(1)
      end)
      assert.equal(1, before[999])
      assert.raises('Tensor:sum', x.sum, x)
    end)
  )

  it(
    'leaks no reference, even from a job that cannot be sent or loaded',
    withPool(SHARES, 1, function(pool)
      local storage, Local = torch.FloatStorage(1), torch.class('threads_spec.Local', {})
      assert.raises('cannot save', pool.addjob, pool, function() end, nil, storage, io.stdout)
      assert.raises('threads_spec.Local', resultsOf, pool, function() end, Local.new(), storage)
      pool:terminate()
      assert.equal(1, storage:cdata().refcount)
      assert.raises('a terminated one', pool.addjob, pool, print)
    end)
  )

  it(
    "raises a worker's error with its traceback, and goes on",
    withPool(nil, 1, function(pool)
      local function culprit()
        torch.ones(2):add(torch.ones(3))
      end
      local _, problem = pcall(resultsOf, pool, function()
        culprit()
      end)
      assert.matches(
        "%[thread 1%] spec/threads_spec.lua:%d+: Tensor:add.*in function 'culprit'",
        problem
      )
      assert.equal(
        2,
        resultsOf(pool, function()
          return 2
        end)
      )
      assert.raises('at the start', threads.Threads, 2, function()
        error('at the start')
      end)
    end)
  )

  it(
    'stops accepting jobs while its workers are stuck',
    withPool(nil, 1, function(pool)
      local gate, added = threads.Mutex(), 0
      gate:lock()
      while pool:acceptsjob() do
        added = added + 1
        pool:addjob(threads.safe(function() end, gate))
      end
      gate:unlock()
      assert.equal(2, added)
    end)
  )

  it('shares the cores out, and lets a worker change only its own count', function()
    local before = torch.getnumthreads()
    torch.setnumthreads(6)
    local pool, results = threads(3, function()
      return torch.getnumthreads(), torch.setnumthreads(1)
    end)
    pool:terminate()
    assert.same({ 2, 6 }, { results[1][1], torch.getnumthreads() })
    torch.setnumthreads(before)
  end)

  it(
    'loads, computes and reads files in several workers at once',
    withPool(SHARES, 3, function(pool)
      local sums = {}
      for i = 1, 12 do
        pool:addjob(function()
          local image, file = require('image'), require('hdf5').open('spec/fixtures/h5py.h5', 'r')
          local x = image.scale(image.load('spec/fixtures/images/colour.jpg', 3, 'float'), 16, 16)
          local layer = require('nn').SpatialAveragePooling(2, 2):float()
          return layer:forward(x):sum() + (x[1] * x[2]):sum() + file:read('packed'):all():sum()
        end, function(sum)
          sums[i] = sum
        end)
      end
      pool:synchronize()
      assert.identical(torch.Tensor(12):fill(sums[1]), sums)
    end)
  )

  it('gives each worker different numbers unless it is seeded', function()
    local pool, drawn = threads(2, function()
      return math.random(), torch.uniform()
    end)
    pool:terminate()
    assert.not_equal(drawn[1][1], drawn[2][1])
    assert.not_equal(drawn[1][2], drawn[2][2])
  end)

  it(
    'sends registered packages, and those in C, by name',
    withPool(nil, 1, function(pool)
      local ffi, optim, paths = require('ffi'), require('optim'), require('paths')
      assert.is_true(resultsOf(pool, function()
        return ffi == require('ffi') and optim == require('optim') and paths == require('paths')
      end))
    end)
  )
end)

describe('the end of a program', function()
  local function run(code)
    local start = 'threads = require("threads") pool = threads(1) '
    local command = system.UNCLOSED .. '%s -e %s'
    return system.try(command:format(system.luajit, system.quote(start .. code)))
  end
  local SLOW = 'pool:addjob(function() require("sys").sleep(0.2) print("last") end) '

  for _, ending in ipairs({ '', 'os.exit(0)' }) do
    it('waits for queued jobs: ' .. ending, function()
      assert.same({ 'last\nlast\n', 0 }, { run(SLOW .. SLOW .. ending) })
    end)

    it('fails with its last job: ' .. ending, function()
      local output, status = run('pool:addjob(function() error("lost") end) ' .. ending)
      assert.matches('lost', output)
      assert.equal(1, status)
    end)
  end

  it('keeps a status that is already a failure', function()
    assert.equal(3, select(2, run('pool:addjob(function() error("lost") end) os.exit(3)')))
  end)

  it('releases its locks, and gives up on a job that nothing can wake', function()
    local output, status = run([[local m, c = threads.Mutex(), threads.Condition() m:lock()
      pool:addjob(function() m:lock() print('locked') io.flush() c:wait(m) end)]])
    assert.matches('^locked.*can never come', output)
    assert.equal(1, status)
  end)

  it('waits for a Thread, and fails with it', function()
    local output, status = run([[threads.Thread('require("sys").sleep(0.2) error("late")')]])
    assert.matches('late', output)
    assert.equal(1, status)
  end)
end)

describe('a queue', function()
  local Queue = require('threads.queue')

  it('carries jobs in order from a Thread that has to wait for room', function()
    local queue = Queue(2, 'threads.serialize')
    local thread = threads.Thread(
      ([[local queue = require('threads.queue')(%d)
      for i = 1, 20 do queue:addjob(function(n) return n * 2, i end, i) end]]):format(
        queue:id()
      )
    )
    for i = 1, 20 do
      assert.same({ 2 * i, i }, { queue:dojob() })
    end
    thread:free()
  end)

  it(
    'can be sent to a worker',
    withPool(nil, 1, function(pool)
      local queue = Queue(1, SHARES)
      pool:addjob(function()
        queue:addjob(function(x)
          return x
        end, torch.ones(2))
      end)
      assert.identical({ 1, 1 }, queue:dojob())
    end)
  )

  it('raises the error of a Thread instead of waiting for it', function()
    local queue = Queue(1, 'threads.serialize')
    threads.Thread('error("no job")')
    assert.raises('no job', queue.dojob, queue)
    assert.raises('unexpected symbol', threads.Thread, ')')
    assert.raises('id: expected that of a queue', Queue, 1e9)
  end)
end)

describe('locks', function()
  it(
    'let one thread in at a time, and outlive a job that raises',
    withPool(SHARES, 3, function(pool)
      local count, mutex = torch.zeros(1), threads.Mutex()
      local id = mutex:id()
      assert.raises('while locked', resultsOf, pool, function()
        threads.Mutex(id):lock()
        error('while locked')
      end)
      local increment = threads.safe(function()
        count[1] = count[1] + 1
      end, mutex)
      for _ = 1, 6 do
        pool:addjob(function()
          for _ = 1, 500 do
            increment()
          end
        end)
      end
      pool:synchronize()
      assert.equal(3000, count[1])
    end)
  )

  it(
    'pass a signal',
    withPool(SHARES, 1, function(pool)
      local turn, mutex, condition = torch.zeros(1), threads.Mutex(), threads.Condition()
      local function play(parity)
        mutex:lock()
        for _ = 1, 50 do
          while turn[1] % 2 ~= parity do
            condition:wait(mutex)
          end
          turn:add(1)
          condition:signal()
        end
        mutex:unlock()
      end
      pool:addjob(play, nil, 1)
      play(0)
      pool:synchronize()
      assert.equal(100, turn[1])
    end)
  )

  it('refuse what would hang or crash', function()
    local mutex = threads.Mutex()
    assert.raises('this thread holds', mutex.unlock, mutex)
    assert.raises('this thread holds', threads.Condition.wait, threads.Condition(), mutex)
    mutex:lock()
    assert.raises('does not hold yet', mutex.lock, mutex)
    mutex:unlock()
    assert.raises('id: expected that of a Mutex', threads.Mutex, 1e15)
  end)
end)
