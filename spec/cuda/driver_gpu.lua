-- Starting, failing and running out of memory, which only the stand-in can do on demand.
local cutorch = require('cutorch')
local ffi = require('ffi')
local paths = require('paths')
local standin = require('spec.cuda.standin')
local system = require('spec.support.system')
local torch = require('torch')

ffi.cdef('int setenv(const char *name, const char *value, int overwrite);')

local FILLS = "require('cutorch') io.write(torch.CudaTensor(1):fill(3)[1])"

describe('the driver #standin', function()
  it('says why it cannot start', function()
    local code = "io.write(select(2, pcall(require, 'cutorch')), ' ', torch.ones(2):sum())"
    assert.matches(
      '^cutorch: the NVIDIA driver finds no GPU.*CUTORCH_DEVICE=cpu.* 2$',
      system.lua(code, 'STANDIN_DEVICES=0')
    )
    assert.matches(
      'Toolkit is version 1[23]%.%d+, but the NVIDIA driver supports only up to 11%.8',
      system.lua(code, 'STANDIN_DRIVER=11080')
    )
    assert.raises('cards of compute capability 2.0', system.lua, FILLS, 'STANDIN_CAPABILITY=20')
  end)

  it('has as many devices as the driver', function()
    assert.equal(
      '1',
      system.lua("io.write(require('cutorch').getDeviceCount())", 'STANDIN_DEVICES=1')
    )
  end)

  it('serves a card that is newer than the toolkit', function()
    assert.equal('3', system.lua(FILLS, 'STANDIN_CAPABILITY=990'))
  end)

  it('says once which cuDNN it uses, or why none', function()
    local code = [[
      local layer = require('cunn').SpatialConvolution(1, 1, 1, 1):cuda()
      io.write(layer:forward(layer:forward(torch.CudaTensor(1, 1, 1):zero()):clone()):nElement())
    ]]
    assert.matches('^cutorch: convolutions use cuDNN %d+, from /[^\n]*\n1$', system.lua(code))
    assert.matches(
      '^cutorch: convolutions run without cuDNN[^\n]*cannot start[^\n]*\n1$',
      system.lua(code, 'STANDIN_BROKEN_CUDNN=1')
    )
  end)

  it("finds a library among Python's packages", function()
    system.inFolder(function(folder)
      -- No toolkit holds the driver's library, so nothing else can supply that one.
      local packages = folder .. '/[a]/lib/python3.12/site-packages/nvidia/any/lib'
      assert(paths.mkdir(packages) and paths.mkdir(folder .. '/[a]/bin'))
      system.run(
        ("ln -s %s/standin/libstandin.so '%s/libcuda.so.1'"):format(system.build, packages)
      )
      local code = "io.write(require('cutorch').getDeviceProperties(1).name)"
      local environment = ('LD_LIBRARY_PATH= PATH="$PATH:%s/[a]/bin"'):format(folder)
      -- Where there is a real driver, it comes first.
      if not system.try('/sbin/ldconfig -p'):find('libcuda.so.1', 1, true) then
        assert.equal('Stand-in 1', system.lua(code, environment))
      else
        pending('needs a host with no NVIDIA driver')
      end
    end)
  end)

  it('compiles a kernel once, and again if its file is damaged', function()
    system.inFolder(function(folder)
      local function run()
        assert.equal('3', system.lua(FILLS, 'XDG_CACHE_HOME=' .. folder))
        return system.run(('find %s -type f -printf "%%i %%p"'):format(folder))
      end
      local first = run()
      assert.equal(first, run())
      local path = first:match(' (.*)')
      local whole = system.read(path)
      system.write(path, whole:sub(1, 500))
      run()
      assert.is_true(paths.filep(path) and #system.read(path) == #whole)
    end)
  end)

  it('does not wait for a pinned copy until it is told to', function()
    local pinned = cutorch.createCudaHostTensor(2):zero()
    assert.same({ 0, 0 }, pinned:copyAsync(torch.ones(2):cuda()):totable())
    torch.waitAll()
    assert.same({ 1, 1 }, pinned:totable())
    local copy = pinned:cuda()
    pinned:zero()
    assert.equal(2, copy:sum())
  end)

  it('makes the stream that takes a DLPack tensor wait for ours', function()
    local code = [[
      require('cutorch') cutorch.reserveStreams(2, true)
      cutorch.setStream(2) local theirs = cutorch.getStreamHandle()
      cutorch.setStream(1) local managed = torch.toDLPack(torch.CudaTensor(1):fill(3), false, theirs)
      cutorch.setStream(2) io.write(torch.fromDLPack(managed)[1])
    ]]
    assert.equal('3', system.lua(code))
    assert.raises('stream: expected -1, 1, 2 or', torch.toDLPack, torch.CudaTensor(1), false, 7)
  end)

  it('collects and empties its cache before it runs out of memory', function()
    local total = select(2, cutorch.getMemoryUsage())
    -- Often enough for the calls to be compiled, and for their batches of tensors to run out.
    for round = 1, 100 do
      for _ = 1, round % 7 do
        torch.CudaByteTensor()
      end
      for share = 0.3, 0.6, 0.1 do
        torch.CudaByteTensor(total * share)
      end
    end
    local x = torch.ones(2):cuda()
    assert.raises('not enough memory', x.resize, x, total)
    assert.same({ 1, 1 }, x:totable())
  end)

  it("does the same for a kernel, and for a library's handle", function()
    local code = [[
      require('cutorch') collectgarbage('stop')
      local x, product = torch.ones(1, 1):float():cuda(), torch.CudaTensor(1, 1)
      local function clutter()
        local held = {}
        for _, bytes in ipairs({ 2 ^ 25, 2 ^ 19 }) do
          while cutorch.getMemoryUsage() > bytes do held[#held + 1] = torch.CudaByteTensor(bytes) end
        end
      end
      clutter() io.write(x:fill(3)[1][1], ' ') clutter() io.write(product:mm(x, x)[1][1])
    ]]
    assert.equal('3 9', system.lua(code))
  end)

  it("frees a thread's handles when it ends", function()
    local log = standin.lines('[cd]%l+ cu', function()
      local pool = require('threads').Threads(1)
      pool:addjob(function()
        require('cutorch')
        local x = require('torch').ones(1, 1):cuda()
        x:mm(x:clone(), x:clone()):float()
      end)
      pool:terminate()
    end)
    assert.equal('create cuBLAS, destroy cuBLAS', log)
  end)

  it("raises a launch's failure, and goes on", function()
    local x = torch.ones(2):cuda()
    ffi.C.setenv('STANDIN_REFUSE', '1', 1)
    local ok, problem = pcall(x.sum, x)
    ffi.C.unsetenv('STANDIN_REFUSE')
    assert.is_false(ok)
    assert.matches("Tensor:sum: CUDA's cuLaunchKernel failed", problem)
    assert.equal(2, x:sum())
  end)

  it('raises a bad index at once under CUDA_LAUNCH_BLOCKING=1', function()
    local code = "require('cutorch') torch.CudaTensor(2):index(1, torch.CudaLongTensor({ 3 }))"
    assert.equal('', system.lua(code))
    assert.raises(
      'index: indices: expected values from 1 to 2, got 3',
      system.lua,
      code,
      'CUDA_LAUNCH_BLOCKING=1'
    )
  end)
end)
