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
    ['a scan'] = function(x) return x:cumsum(1) + x:cumsum(2) end,
    ['tiled element-wise work'] = function(x) return torch.tanh(x:t()):add(x) end,
    ['a sort'] = function(x) return (select(2, x:sort())) end,
    ['a gather'] = function(x) return x:index(1, torch.LongTensor():range(599, 1, -2)) end,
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
