-- CUDA programs on the CPU. cutorch changes the classes for good, so each spec starts a process.
local system = require('spec.support.system')

local ON_CPU = 'CUTORCH_DEVICE=cpu'

local function passes(prefix, arguments)
  local command = ('%s env %s %s %s'):format(prefix, system.luajit, arg[0], arguments)
  assert.matches('[1-9]%d* passed, 0 failed', system.run(command))
end

describe('cutorch without a GPU', function()
  it('fails to load as often as it is tried, and names the way out', function()
    local code = [[
      for _, name in ipairs({ 'cutorch', 'cunn', 'cudnn', 'cunn', 'cutorch' }) do
        local ok, problem = pcall(require, name)
        assert(not ok and problem:find('CUTORCH_DEVICE=cpu', 1, true), problem)
      end
      io.write(tostring(torch.CudaTensor or rawget(_G, 'cutorch')))
    ]]
    assert.equal('nil', system.lua(code, 'CUTORCH_DEVICE= CUDA_VISIBLE_DEVICES=-1'))
    assert.raises(
      'CUTORCH_DEVICE: expected gpu, cpu, or cpu:N',
      system.lua,
      "require('cunn')",
      'CUTORCH_DEVICE=tpu'
    )
  end)

  it('has two devices, or as many as it is told', function()
    local code =
      "io.write(require('cutorch').getDeviceCount(), ' ', tostring(torch.device('cuda', 2)))"
    assert.equal('2 cuda:2', system.lua(code, ON_CPU))
    assert.equal('8 cuda:2', system.lua(code, ON_CPU .. ':8'))
    assert.raises('CUTORCH_DEVICE=cpu:N', system.lua, "require('cutorch').setDevice(3)", ON_CPU)
  end)

  it("computes what a card has no kernel for, and counts its tensors' memory", function()
    local code = [[
      local free = require('cutorch').getMemoryUsage()
      local x = torch.CudaTensor(1000, 1000)
      io.write(free - cutorch.getMemoryUsage(), ' ', torch.eig(torch.eye(2):cuda()):sum())
    ]]
    assert.equal('4000000 2', system.lua(code, ON_CPU))
  end)

  it("passes the GPU's specs", function()
    passes(ON_CPU .. ' EVERY_KERNEL=1', '--run=gpu --exclude-tags=standin,card')
  end)

  it("gives Torch7's recorded results with the GPU's classes", function()
    passes(ON_CPU .. ' spec/cuda/disguised', '--filter="^As in Torch7"')
  end)
end)
