-- What decides speed on a card, as far as the stand-in's log shows it.
local cudnn = require('cudnn')
local cutorch = require('cutorch')
local nn = require('cunn')
local optim = require('optim')
local standin = require('spec.cuda.standin')
local torch = require('torch')

local Cuda = torch.CudaTensor

describe('a large operation fills the card #standin:', function()
  -- The largest cards have about as many multiprocessors, which take a block each at least.
  local WIDE = 128
  -- These hand out the few results that other kernels have found.
  local FINISHING = { give_ranks = true, give_mode = true }

  local function through(layer, input, target)
    local output = layer:cuda():forward(input, target)
    layer:backward(input, target or output)
  end

  -- stylua: ignore
  for name, work in pairs({
    arithmetic = function(x) x:add(x):view(1024, -1):t():mul(2) end,
    sum = function(x) x:sum() end,
    ['sums of a few rows'] = function(x) x:view(2, -1):sum(2) end,
    ['sums of a few columns'] = function(x) x:view(-1, 2):sum(1) end,
    max = function(x) x:max(1) end,
    cumsum = function(x) x:cumsum() end,
    sort = function(x) x:sort() end,
    topk = function(x) x:topk(5) end,
    mode = function(x) x:mode(1) end,
    normal = function(x) x:normal() end,
    index = function(x) x:index(1, x) end,
    ['softmax of one row'] = function(x) through(nn.LogSoftMax(), x) end,
    ['batch normalisation of 2 channels'] = function(x)
      through(nn.SpatialBatchNormalization(2), x:view(8, 2, 256, 256))
    end,
    ['the class loss'] = function(x)
      through(nn.SpatialClassNLLCriterion(), x:view(8, 2, 256, 256), Cuda(8, 256, 256))
    end,
    ['max pooling'] = function(x) through(nn.SpatialMaxPooling(2, 2), x:view(1, 1, 1024, 1024)) end,
    SpatialConvolutionLocal = function(x)
      through(nn.SpatialConvolutionLocal(1, 1, 256, 256, 2, 2), x:view(16, 1, 256, 256))
    end,
  }) do
    it(name, function()
      local widest = {}
      local log = standin.log(function() work(Cuda(2 ^ 20)) end, true)
      for kernel, blocks, threads in log:gmatch('launch (%S+) (%d+) (%d+)') do
        assert.is_true(tonumber(threads) >= 32, kernel .. ' runs on one thread')
        widest[kernel] = math.max(widest[kernel] or 0, tonumber(blocks))
      end
      assert.is_truthy(next(widest))
      for kernel, blocks in pairs(widest) do
        -- The kernels of formulas also serve a layer's short vectors.
        local isSpared = FINISHING[kernel] or log:find('normalise') and not kernel:find('normalise')
          or log:find('class_loss') and kernel == 'strided'
          or name == 'topk' and kernel == 'merge_runs'
        assert.is_true(blocks >= WIDE or not not isSpared, ('%s has %d blocks'):format(kernel, blocks))
      end
    end)
  end

  it('topk merges only the ranks that it wants', function()
    local merged = 0
    local log = standin.log(function()
      Cuda(2 ^ 20):topk(5)
    end, true)
    for blocks, threads in log:gmatch('launch merge_runs (%d+) (%d+)') do
      merged = merged + blocks * threads
    end
    assert.is_true(merged > 0 and merged < 2 ^ 20 / 50)
  end)
end)

describe('a warm training step waits only to read the loss #standin:', function()
  local function waitsOf(net, criterion, input, labels)
    local parameters, gradients = net:cuda():getParameters()
    local state, onGpu = {}, Cuda()
    criterion:cuda()
    local function step()
      optim.adam(function()
        gradients:zero()
        onGpu:resize(input:size()):copy(input)
        local loss = criterion:forward(net:forward(onGpu), labels)
        net:backward(onGpu, criterion:backward(net.output, labels))
        return loss, gradients
      end, parameters, state)
    end
    step()
    return standin.lines('wait', step)
  end

  it('convolution, batch normalisation, pooling, dropout and cross-entropy', function()
    local net = nn.Sequential():add(nn.SpatialConvolution(1, 2, 3, 3))
    net:add(nn.SpatialBatchNormalization(2)):add(nn.ReLU(true)):add(nn.SpatialMaxPooling(2, 2))
    net:add(nn.View(8)):add(nn.Dropout()):add(nn.Linear(8, 3))
    local labels = torch.LongTensor({ 1, 3 })
    for _, given in ipairs({ labels, labels:cuda(), labels:cudaLong() }) do
      local input = torch.randn(2, 1, 6, 6)
      assert.equal('wait', waitsOf(net:clone(), nn.CrossEntropyCriterion(), input, given))
    end
  end)

  it('an embedding', function()
    local net = nn.Sequential():add(nn.LookupTable(5, 3, 1)):add(nn.LogSoftMax())
    assert.equal(
      'wait',
      waitsOf(net, nn.ClassNLLCriterion(), torch.Tensor({ 5, 1 }), Cuda({ 1, 2 }))
    )
  end)

  it('and selection by index or mask does not', function()
    local x, picks = Cuda({ { 1, 2 }, { 3, 4 } }), torch.CudaLongTensor({ { 2, 1 } })
    local waits = standin.lines('wait', function()
      x:scatter(1, picks, x:gather(1, picks)):maskedFill(x:gt(3), 0)
    end)
    assert.same({ '', { { 1, 2 }, { 3, 0 } } }, { waits, x:totable() })
  end)
end)

describe('the libraries #standin', function()
  local function workOf(conversion)
    local layer, x = nn.SpatialConvolution(1, 1, 1, 1), torch.ones(1, 1, 1)
    layer, x = layer[conversion](layer), x[conversion](x)
    return standin.lines('[tcm][iou][mnl]', function()
      layer:forward(x)
      torch.mm(x[1], x[1])
    end)
  end

  it('use the tensor cores for 16-bit types, and for floats if they may', function()
    finally(function()
      cutorch.setAllowTF32(false)
    end)
    assert.equal('convolve Half on tensor cores repeatably, multiply Half', workOf('cudaHalf'))
    if cutorch.getDeviceProperties().major >= 8 then
      assert.equal(
        'convolve BFloat16 on tensor cores repeatably, multiply BFloat16',
        workOf('cudaBFloat16')
      )
    end
    assert.equal('convolve Float plainly repeatably, multiply Float', workOf('cuda'))
    cutorch.setAllowTF32(true)
    assert.equal('convolve Float on tensor cores repeatably, multiply TF32', workOf('cuda'))
  end)

  for _, switch in ipairs({ 'benchmark', 'fastest' }) do
    it('choose an algorithm by timing it once under cudnn.' .. switch, function()
      finally(function()
        cudnn[switch] = false
      end)
      cudnn[switch] = true
      local conversion = switch == 'fastest' and 'cuda' or 'cudaDouble'
      assert.matches('^time Forward, convolve %a+ plainly quickly', workOf(conversion))
      assert.matches('^convolve %a+ plainly quickly', workOf(conversion))
    end)
  end
end)
