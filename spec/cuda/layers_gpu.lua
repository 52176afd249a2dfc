local catalogue = require('spec.nn.catalogue')
local cudnn = require('cudnn')
local cutorch = require('cutorch')
local nn = require('cunn')
local optim = require('optim')
local system = require('spec.support.system')
local torch = require('torch')

local map = catalogue.map

local function onGpu(value)
  return map(value, function(tensor)
    return torch.type(tensor) == 'torch.DoubleTensor' and tensor:cuda() or tensor:to('cuda')
  end)
end

local function flat(value, list)
  list = list or {}
  list[#list + 1] = torch.isTensor(value) and value:double():clone()
    or type(value) == 'number' and value
    or nil
  for _, item in ipairs(type(value) == 'table' and value or {}) do
    flat(item, list)
  end
  return list
end

local function assertAlike(expected, actual)
  assert.equal(#expected, #actual)
  for i = 1, #expected do
    assert.close(expected[i], actual[i], 2e-4)
  end
end

local function pass(layer, input, second)
  local isLoss = torch.isTypeOf(layer, nn.Criterion)
  local results = flat((layer:forward(input, isLoss and second or nil)))
  if not isLoss then
    layer:zeroGradParameters()
  end
  flat(layer:backward(input, second), results)
  return flat(not isLoss and select(2, layer:parameters()) or {}, results)
end

describe('after :cuda()', function()
  local plainPrint = _G.print
  lazy_setup(function()
    _G.print = type
  end) -- PrintSize prints.
  lazy_teardown(function()
    _G.print = plainPrint
  end)

  for number, row in ipairs(catalogue) do
    it(("%s (row %d) gives the CPU's results #catalogue"):format(row[1], number), function()
      for i = 3, #row do
        local layer, input = catalogue.build(row), catalogue.sample(row[i], row.positive)
        local moved = layer:clone():cuda()
        local second = row.target and catalogue.sample(row.target)
          or map(layer:clone():forward(input), function(output)
            return output:clone():uniform(-1, 1)
          end)
        local state = torch.getRNGState()
        local expected = pass(layer, input, second)
        local isRandom = not torch.getRNGState():equal(state)
        local actual = pass(moved, onGpu(input), onGpu(second))
        -- The GPU draws other noise, so only the sizes can agree.
        for _, results in ipairs(isRandom and { expected, actual } or {}) do
          map(results, torch.zero)
        end
        assertAlike(expected, actual)
      end
    end)
  end

  it('labels may be on either side, and in floats', function()
    local scores, labels = torch.randn(4, 3), torch.LongTensor({ 3, 1, 2, 2 })
    local table = nn.LookupTable(3, 2)
    for _, given in ipairs({ labels, labels:cudaLong(), labels:cuda() }) do
      for _, name in ipairs({ 'CrossEntropyCriterion', 'MultiMarginCriterion' }) do
        assertAlike(pass(nn[name](), scores, labels), pass(nn[name]():cuda(), scores:cuda(), given))
      end
      assert.close(table:forward(labels), table:clone():cuda():forward(given):double(), 1e-6)
    end
    local criterion = nn.ClassNLLCriterion():cuda()
    labels[3] = 4
    assert.raises(
      'target: expected labels from 1 to 3, got 4 at position 3',
      criterion.forward,
      criterion,
      scores:cuda(),
      labels
    )
  end)

  it('a bad label or index is an error that names the layer, by the next wait', function()
    local table, labels = nn.LookupTable(3, 2):cuda(), torch.CudaTensor({ 3, 1e9, 2 })
    local scores, weight = torch.randn(3, 3):cuda(), table.weight:clone()
    for text, work in pairs({
      ['nn.LookupTable: input: expected values from 1 to 3, got 1000000000'] = function()
        table:backward(labels, table:forward(labels))
      end,
      ['nn.CrossEntropyCriterion: target: expected labels from 1 to 3, got 1000000000'] = function()
        nn.CrossEntropyCriterion():cuda():forward(scores, labels)
      end,
      ['nn.ClassNLLCriterion: target: expected labels from 1 to 3'] = function()
        nn.ClassNLLCriterion():cuda():backward(scores, labels)
      end,
      ['got 1.5 at position 2'] = function()
        nn.MultiMarginCriterion():cuda():forward(scores, torch.CudaTensor({ 1, 1.5, 2 }))
      end,
      ['indices: expected values from 1 to 3, got 1000000000'] = function()
        weight:clone():indexFill(1, labels, 0)
      end,
    }) do
      assert.raises(text, function()
        work()
        return weight[1][1]
      end)
      assert.is_true(weight:equal(table.weight))
    end
  end)

  it('long rows, channels and lists of labels are shared among blocks', function()
    local masked = torch.randn(2, 4500)
    masked[{ 1, { 1, 3000 } }] = -math.huge
    local classes = torch.LongTensor(2, 50, 50):random(3)
    for _, row in ipairs({
      { nn.SoftMax(), masked, torch.randn(2, 4500) },
      { nn.LogSoftMax(), torch.randn(1, 4500), torch.randn(1, 4500) },
      {
        nn.SpatialBatchNormalization(2),
        torch.randn(5, 2, 30, 30):add(50),
        torch.randn(5, 2, 30, 30),
      },
      { nn.SpatialClassNLLCriterion(torch.rand(3)), torch.randn(2, 3, 50, 50), classes },
    }) do
      local moved = row[1]:clone():cudaDouble()
      assertAlike(pass(unpack(row)), pass(moved, row[2]:to('cuda'), row[3]:to('cuda')))
    end
  end)

  it('dropout keeps its share', function()
    local output = nn.Dropout(0.25):cuda():forward(torch.ones(4000):cuda())
    assert.close(0.75, output:gt(0):sum() / 4000, 0.03)
    assert.close(4 / 3, output:max(), 1e-6)
  end)

  it('each optimiser takes the same steps', function()
    for name in
      ('sgd adam adamw adamax adagrad adadelta rmsprop rprop nag asgd lbfgs cg'):gmatch('%a+')
    do
      local ends = {}
      for i, x in ipairs({ torch.range(1, 5), torch.range(1, 5):cudaDouble() }) do
        local config = { learningRate = 0.1, momentum = 0.5, maxIter = 3 }
        for _ = 1, 3 do
          optim[name](function(at)
            return at:norm(4) ^ 4 / 400, torch.pow(at, 3) / 100
          end, x, config)
        end
        ends[i] = x:double()
      end
      assert.close(ends[1], ends[2], 1e-9)
    end
  end)
end)

local function classifier(layers)
  return nn.Sequential()
    :add(layers.SpatialConvolution(2, 4, 3, 3, 1, 1, 1, 1))
    :add(layers.ReLU(true))
    :add(layers.SpatialMaxPooling(2, 2))
    :add(nn.View(-1):setNumInputDims(3))
    :add(nn.Linear(16, 3))
end

describe('cudnn', function()
  it('convolves alike with and without the library', function()
    finally(function()
      cudnn.enable(true)
    end)
    for _, row in ipairs({
      { cudnn.SpatialConvolution(4, 6, 3, 2, 2, 1, 1, 0, 2), { 3, 4, 5, 6 } },
      { cudnn.SpatialDilatedConvolution(2, 3, 2, 2, 1, 1, 1, 1, 2, 2), { 2, 2, 5, 6 } },
      { cudnn.SpatialFullConvolution(2, 3, 3, 3, 2, 2, 1, 1, 1, 1), { 2, 2, 3, 4 } },
      { cudnn.VolumetricConvolution(2, 2, 2, 2, 3), { 2, 2, 3, 4, 4 } },
      { cudnn.TemporalConvolution(3, 2, 2), { 2, 5, 3 } },
    }) do
      local layer, input = row[1], torch.randn(unpack(row[2]))
      local gradient = layer:forward(input):clone():normal()
      for _, wanted in ipairs({ true, false }) do
        cudnn.enable(wanted)
        assertAlike(
          pass(layer, input, gradient),
          pass(layer:clone():cuda(), input:cuda(), gradient:cuda())
        )
      end
    end
    assert.same(
      { 6, 2, 2, 3 },
      cudnn.SpatialConvolution(4, 6, 3, 2, 1, 1, 0, 0, 2).weight:size():totable()
    )
    assert.raises('groups: expected a divisor', cudnn.SpatialConvolution, 4, 6, 3, 3, 1, 1, 0, 0, 4)
  end)

  it('convolves 16-bit types with and without the library', function()
    finally(function()
      cudnn.enable(true)
    end)
    local layer, input = nn.SpatialConvolution(2, 3, 3, 3), torch.randn(2, 2, 5, 5)
    local gradient = layer:forward(input):clone():normal()
    local expected = pass(layer, input, gradient)
    for conversion, wanted in pairs({ cudaHalf = true, cudaBFloat16 = false }) do
      cudnn.enable(wanted)
      local moved = layer[conversion](layer:clone())
      local actual = pass(moved, input[conversion](input), gradient[conversion](gradient))
      for i = 1, #expected do
        assert.close(expected[i], actual[i], wanted and 0.01 or 0.08)
      end
    end
  end)

  it('converts classes both ways, and saves them under their names', function()
    local net, input = classifier(nn):cuda(), torch.randn(2, 2, 4, 4):cuda()
    local expected = flat(net:forward(input))
    cudnn.convert(net, cudnn, function(layer)
      return torch.type(layer) == 'nn.ReLU'
    end)
    net = torch.deserialize(torch.serialize(net))
    assert.same(
      { 'cudnn.SpatialConvolution', 'nn.ReLU' },
      { torch.type(net:get(1)), torch.type(net:get(2)) }
    )
    assertAlike(expected, flat(net:forward(input)))
    assert.equal(1, #cudnn.convert(net, nn):findModules('nn.SpatialMaxPooling'))
  end)
end)

describe('on several GPUs', function()
  local last = math.min(2, cutorch.getDeviceCount())

  it('nn.DataParallelTable trains as one module does', function()
    local plain = classifier(cudnn):cuda()
    local parallel = nn.DataParallelTable(1, true):add(plain:clone(), { 1, last, 1 }):cuda()
    local trained = {}
    for i, net in ipairs({ plain, parallel }) do
      torch.manualSeed(1)
      local parameters, gradients = net:getParameters()
      trained[i] = {}
      for _, batch in ipairs({ 5, 2, 7 }) do
        flat(
          pass(net, torch.randn(batch, 2, 4, 4):cuda(), torch.randn(batch, 3):cuda()),
          trained[i]
        )
        parameters:add(-0.1, gradients)
      end
    end
    assertAlike(trained[1], trained[2])
    local input = torch.randn(4, 2, 4, 4):cuda()
    assertAlike(flat(plain:forward(input)), flat(parallel:clone():forward(input)))
    local pinned = cutorch.createCudaHostTensor(input:size()):copy(input)
    assertAlike(flat(plain:forward(input)), flat(parallel:forward(pinned)))
    assert.raises('devices: expected numbers from 1 to', parallel.add, parallel, plain, 99)

    system.inFolder(function(folder)
      torch.save(folder .. '/net.t7', { parallel:clearState(), input })
      local code =
        "require('nn') local net, x = unpack(torch.load(%q)) io.write(torch.type(x), ' ', net:forward(x):sum())"
      local class, sum = system.lua(code:format(folder .. '/net.t7')):match('(%S+) (%S+)')
      assert.equal('torch.FloatTensor', class)
      assert.close(plain:forward(input):sum(), tonumber(sum), 1e-4)
    end)
  end)

  it('nn.DataParallelTable follows a layer that is frozen between steps', function()
    local plain = nn.Sequential():add(nn.Linear(3, 3)):add(nn.Linear(3, 2)):cuda()
    local parallel = nn.DataParallelTable(1):add(plain:clone(), { 1, last })
    local input, gradient = torch.randn(4, 3):cuda(), torch.randn(4, 2):cuda()
    for net, first in pairs({ [plain] = plain:get(1), [parallel] = parallel:get(1):get(1) }) do
      for _, change in ipairs({ 'freeze', 'unfreeze', 'freeze' }) do
        torch.scope(pass, net, input, gradient)
        net:updateParameters(0.1)
        first[change](first)
      end
    end
    assertAlike(pass(plain, input, gradient), pass(parallel, input, gradient))
  end)

  it('nn.GPU runs its module where it is told', function()
    local first, second = nn.Linear(3, 4), nn.Linear(4, 2)
    local plain = nn.Sequential():add(first:clone()):add(second:clone())
    local spread =
      nn.Sequential():add(nn.GPU(first, last)):add(nn.GPU(second, 1, last)):cuda():clone()
    local input, gradient = torch.randn(2, 3), torch.randn(2, 2)
    assertAlike(pass(plain, input, gradient), pass(spread, input:cuda(), gradient:cuda()))
    assert.same({ last, 1, last, 1 }, {
      spread:get(1):get(1).weight:getDevice(),
      spread:get(2):get(1).weight:getDevice(),
      spread.output:getDevice(),
      spread.gradInput:getDevice(),
    })
  end)
end)
