local system = require('spec.support.system')
local torch = require('torch')

describe('threads #numeric', function()
  local before = torch.getnumthreads()
  after_each(function()
    torch.setnumthreads(before)
  end)

  -- stylua: ignore
  for name, compute in pairs({
    ['a sum'] = function(x) return torch.Tensor({ x:sum(), x:t():narrow(1, 2, 500):norm(), x:var() }) end,
    ['sums along dimensions'] = function(x) return torch.cat(x:sum(1):t(), x:std(2), 1) end,
    ['sums of short rows'] = function(x) return x:narrow(2, 3, 100):sum(2):add(x:narrow(2, 3, 100):sum()) end,
    ['a histogram'] = function(x) return x:histc(50, -2, 2) end,
    ['a scan'] = function(x) return x:cumsum(1) + x:cumsum(2) end,
    ['tiled element-wise work'] = function(x) return torch.tanh(x:t()):add(x) end,
    ['a sort'] = function(x) return (select(2, x:sort())) end,
    ['a gather'] = function(x) return x:index(1, torch.LongTensor():range(599, 1, -2)) end,
    ['thin products'] = function(x) return torch.cat(x * x:sub(1, 5):t(), x:sub(1, -1, 1, 600):t() * x:sub(1, -1, 1, 3), 2) end,
    ['a symmetric product'] = function(x) return x:t() * x end,
    ['products'] = function(x) return torch.cat(x:sub(1, -1, 1, 80) * x:sub(1, 80), x * x[1], 2) end,
  }) do
    it('do not change the bits of ' .. name, function()
      local x = torch.FloatTensor(600, 701):normal()
      torch.setnumthreads(1)
      local alone = compute(x)
      for _, count in ipairs({ 2, 5 }) do
        torch.setnumthreads(count)
        assert.is_true(alone:equal(compute(x)))
      end
    end)
  end

  it('spin only briefly, unless the user has chosen', function()
    local shown = 'OMP_DISPLAY_ENV=verbose env -u OMP_WAIT_POLICY '
    local code = "io.write(os.getenv('GOMP_SPINCOUNT') or 'unset')"
    assert.matches("SPINCOUNT = '4000'.*unset$", system.lua(code, shown .. '-u GOMP_SPINCOUNT'))
    assert.matches("SPINCOUNT = '7'.*7$", system.lua(code, shown .. 'GOMP_SPINCOUNT=7'))
  end)

  it('are limited to a number that can be started', function()
    assert.raises('expected 1 to 1024, got 0', torch.setnumthreads, 0)
    assert.raises('expected 1 to 1024, got 1000000', torch.setnumthreads, 1e6)
  end)
end)

describe('threaded work', function()
  local THREADED = [[
    require('nn')
    local ffi = require('ffi')
    ffi.cdef('unsigned alarm(unsigned);')
    ffi.C.alarm(120)
    torch.setnumthreads(torch.getnumthreads() + 2)
    local function work()
      assert(math.abs(torch.ones(2e5):exp():log():mean() - 1) < 1e-9)
      local a = torch.rand(450, 450) + torch.eye(450) * 450
      assert((a * torch.gesv(torch.ones(450, 1), a) - 1):abs():max() < 1e-9)
      local exact, input = nn.SpatialConvolution(3, 16, 3, 3), torch.randn(8, 3, 20, 20)
      exact:zeroGradParameters()
      local layer = exact:clone():float()
      exact:backward(input, exact:forward(input))
      layer:backward(input:float(), layer:forward(input:float()))
      assert(layer.gradWeight:double():dist(exact.gradWeight) < 1e-4 * exact.gradWeight:norm())
    end
    work()
  ]]

  for _, setting in ipairs({ 'OMP_THREAD_LIMIT=2', 'OMP_DYNAMIC=true', 'OMP_MAX_ACTIVE_LEVELS=0' }) do
    it('is right under ' .. setting, function()
      assert.equal('done', system.lua(THREADED .. "io.write('done')", setting))
    end)
  end

  it('goes on in a forked child and in its parent', function()
    local forking = [[
      ffi.cdef('int fork(void); int waitpid(int, int *, int); void _exit(int);')
      local child, status = ffi.C.fork(), ffi.new('int[1]', -1)
      ffi.C.alarm(120)
      work()
      if child == 0 then ffi.C._exit(0) end
      ffi.C.waitpid(child, status, 0)
      io.write(status[0])
    ]]
    assert.equal('0', system.lua(THREADED .. forking))
  end)

  -- The sanitizers need terabytes of address space.
  if system.luajit == 'luajit' then
    it('gives a result or an error under a limit on address space', function()
      local code = [[
        require('ffi').cdef('unsigned alarm(unsigned);')
        require('ffi').C.alarm(120)
        torch.setnumthreads(40)
        assert(torch.ones(1e6):sum() == 1e6)
        local a = torch.eye(450) * 2
        local ok, result = pcall(torch.gesv, torch.ones(450, 1), a)
        io.write(ok and result:sum() or result)
      ]]
      assert.matches('out of memory', system.lua(code, 'ulimit -v 200000;'))
      assert.equal('225', system.lua((code:gsub('%(40%)', '(2)')), 'ulimit -v 450000;'))
    end)
  end

  it('starts no thread and catches no signal before it is needed', function()
    local code = [[
      local function state()
        local status = io.open('/proc/self/status'):read('*a')
        return status:match('Threads:%s*%d+') .. status:match('SigCgt:%s*%x+')
      end
      local before = state()
      require('torch').ones(3):sum()
      io.write(tostring(before == state()))
    ]]
    assert.equal('true', system.run(system.luajit .. ' -e ' .. system.quote(code)))
  end)
end)

describe('the processor level', function()
  it('can be forced down', function()
    local code = "io.write(require('ffi').string(require('torch.binding.library').th_cpu_level()))"
    assert.equal('baseline', system.lua(code, 'TH_CPU_LEVEL=baseline'))
    assert.not_equal('avx512', system.lua(code, 'TH_CPU_LEVEL=avx2'))
  end)

  it("leaves OpenBLAS's variable as it found it", function()
    local code = "torch.inverse(torch.eye(2)) io.write(os.getenv('OPENBLAS_CORETYPE') or '')"
    assert.equal(os.getenv('OPENBLAS_CORETYPE') or '', system.lua(code))
  end)
end)
