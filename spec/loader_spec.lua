local loader = require('loader')
local paths = require('paths')
local property = require('spec.support.property')
local system = require('spec.support.system')
local torch = require('torch')

local function noisy(i)
  return torch.FloatTensor(2, 3):normal(), i, math.random()
end

local function collected(options)
  local all = {}
  for x, indices, draws in loader.batches(options) do
    all[#all + 1] = { x:totable(), indices and indices:totable(), draws and draws:totable() }
  end
  return all
end

local function threadCount()
  return #paths.dir('/proc/self/task')
end

describe('loader.batches', function()
  it(
    'gives each sample once, the same on 0, 1 and 3 threads, and from any start',
    property(function(draw)
      local options = {
        size = draw:integer(1, 30),
        batchSize = draw:integer(1, 7),
        load = noisy,
        shuffle = draw:chance(0.7),
        seed = draw:integer(-5, 1000),
      }
      local expected, seen = collected(options), {}
      for number, batch in ipairs(expected) do
        local left = options.size - (number - 1) * options.batchSize
        assert.equal(math.min(options.batchSize, left), #batch[1])
        table.move(batch[2], 1, #batch[2], #seen + 1, seen)
      end
      if options.shuffle then
        table.sort(seen)
      end
      assert.same(torch.range(1, options.size):totable(), seen)
      for _, threads in ipairs({ 0, 1, 3 }) do
        options.threads, options.start =
          threads, draw:chance(0.5) and 1 or draw:integer(1, #expected + 1)
        assert.same({ unpack(expected, options.start) }, collected(options))
      end
    end, 8)
  )

  it('has another order and other draws for another seed, and for each sample', function()
    local one = collected({ size = 20, batchSize = 20, load = noisy, shuffle = true, seed = 1 })[1]
    local two = collected({ size = 20, batchSize = 20, load = noisy, shuffle = true, seed = 2 })[1]
    assert.not_same(one[2], two[2])
    assert.not_same(one[1][1], one[1][2])
    assert.not_equal(one[3][1], one[3][2])
  end)

  it("leaves the caller's random numbers alone", function()
    local function draws(size)
      torch.manualSeed(3)
      math.randomseed(3)
      collected({ size = size, batchSize = 2, load = noisy, shuffle = true, seed = 1 })
      return { torch.uniform(), math.random() }
    end
    assert.same(draws(0), draws(5))
  end)

  for _, threads in ipairs({ 0, 2 }) do
    it(('names the sample that is wrong, on %d threads'):format(threads), function()
      local function refused(message, load)
        assert.raises(
          message,
          collected,
          { size = 9, batchSize = 3, load = load, threads = threads }
        )
      end
      refused(
        'sample 5: result 1: expected DoubleTensor 2, as sample 4 gave, got DoubleTensor 3',
        function(i)
          return torch.ones(i == 5 and 3 or 2)
        end
      )
      refused('sample 7: no picture', function(i)
        return i == 7 and error('no picture', 0) or i
      end)
      refused('sample 1: result 2: expected a number or a tensor', function()
        return 1, 'cat'
      end)
      refused('sample 2: expected 2 results', function(i)
        return unpack({ 1, 2 }, i)
      end)
    end)
  end

  it('copies a sample at once, so that load can reuse its tensor', function()
    local buffer = torch.Tensor(1)
    local batches = collected({
      size = 4,
      batchSize = 2,
      threads = 2,
      load = function(i)
        return buffer:fill(i)
      end,
    })
    assert.same({ { { { 1 }, { 2 } } }, { { { 3 }, { 4 } } } }, batches)
  end)

  it("gives workers the caller's packages and default type, and load once", function()
    local code = [[require('nn') torch.setdefaulttensortype('torch.FloatTensor')
      local layer, calls = nn.Abs(), 0
      for x, count in require('loader').batches({ size = 3, batchSize = 1, threads = 1, load = function(i)
        calls = calls + 1
        return nn.Square():forward(layer:forward(torch.Tensor({ -i }))), calls
      end }) do print(x:type(), x[1][1], count[1]) end]]
    assert.matches('torch.FloatTensor\t9\t3\n$', system.lua(code))
  end)

  it('loads a bounded count ahead, and ends its workers when it is left', function()
    system.inFolder(function(folder)
      collectgarbage()
      local before = threadCount()
      local function leaveEarly()
        local function load(i)
          assert(io.open(folder .. '/' .. i, 'w')):close()
          return i
        end
        local epoch = loader.batches({ size = 1000, batchSize = 2, load = load, threads = 2 })
        assert.identical({ 1, 2 }, epoch())
        require('sys').sleep(0.1)
        assert.equal(before + 2, threadCount())
      end
      leaveEarly()
      collectgarbage()
      assert.is_true(#paths.dir(folder) - 2 <= 10)
      require('sys').sleep(0.05)
      assert.equal(before, threadCount())
    end)
  end)

  it('lets a program end in the middle of an epoch', function()
    local code =
      [[epoch = require('loader').batches({ size = 99, batchSize = 1, threads = 2, load = function(i)
      return assert(i == 1 and torch.ones(2))
    end }) print(epoch():sum()) ]]
    assert.equal('2\n', system.lua(code))
    -- Some LuaJITs never leave a compiled loop over `pairs` that meets a new type in a finaliser.
    local compiling = 'torch.keep(torch.ones(300):split(1))'
    assert.equal('2\n', system.lua(code .. compiling, 'timeout 60 env'))
    assert.equal('2\n', system.lua(code .. 'os.exit(0)', system.UNCLOSED))
  end)

  it('can be stepped inside scopes', function()
    local epoch, sum = loader.batches({ size = 9, batchSize = 1, load = noisy, threads = 2 }), 0
    for _ = 1, epoch.count do
      sum = sum + torch.scope(function()
        return select(2, epoch()):sum()
      end)
    end
    assert.same({ 45 }, { sum, epoch() })
  end)

  it('refuses what it cannot use', function()
    assert.raises('got "batchsize"', loader.batches, { size = 1, batchsize = 1, load = noisy })
    assert.raises(
      'start: expected 1 to 2',
      loader.batches,
      { size = 1, batchSize = 1, load = noisy, start = 3 }
    )
    local handle = io.stdout
    local function load()
      return handle
    end
    assert.raises(
      'cannot save',
      loader.batches,
      { size = 1, batchSize = 1, load = load, threads = 1 }
    )
  end)
end)

describe('sys.interrupted', function()
  for _, signal in ipairs({ 'INT', 'TERM' }) do
    it(('turns true at a first SIG%s, and a second ends the program'):format(signal), function()
      local code = ([[io.stdout:setvbuf('no') for _ = 1, 2 do
        print(sys.interrupted()) sys.execute('kill -%s $PPID') sys.sleep(0.01) end print('alive')]]):format(
        signal
      )
      local output, status = system.try(('%s -e %s'):format(system.th, system.quote(code)))
      assert.matches('^false\ntrue\n', output)
      assert.equal(signal == 'INT' and 130 or 143, status)
    end)
  end
end)
