-- What real programs do to their networks, and the files that they have saved.
local nn = require('nn')
local paths = require('paths')
local system = require('spec.support.system')
local torch = require('torch')

local function chain()
  return nn.Sequential():add(nn.Linear(2, 2)):add(nn.Tanh()):add(nn.Linear(2, 2))
end

describe('#net', function()
  it('counts the layers after every edit, clone and load', function()
    local net = chain()
    assert.same({ 3, 3, 0 }, { #net, #net:clone():float(), #nn.Sequential() })
    net:insert(nn.ReLU(), 1)
    assert.equal(4, #torch.deserialize(torch.serialize(net)))
    net:remove()
    assert.equal(3, #net)
    table.remove(net.modules)
    net:forward(torch.ones(2))
    assert.equal(2, #net)
  end)

  it('is left out of files', function()
    local file = torch.MemoryFile():binary()
    chain():write(file)
    assert.is_nil(file:seek(1):readObject()[1])
  end)
end)

describe('a script', function()
  it('loses no random number to require', function()
    local code = 'torch.manualSeed(1) %s print(torch.random())'
    assert.equal(
      system.lua(code:format('')),
      system.lua(code:format("require'nngraph' require'optim'"))
    )
  end)

  it("may point many layers' gradInput at one storage", function()
    local net, input = chain(), torch.randn(5, 2)
    local expected = net:backward(input, net:forward(input):clone()):clone()
    local storages = { torch.Storage(1), torch.Storage(1) }
    for i, layer in ipairs(net.modules) do
      layer.gradInput = torch.Tensor(storages[i % 2 + 1], 1, 0)
    end
    assert.identical(expected, net:backward(input, net.output:clone()))
    assert.equal(torch.pointer(storages[2]), torch.pointer(net.gradInput:storage()))
  end)

  it('may train a model that was saved without its buffers and gradients', function()
    local net, input = chain():add(nn.Dropout(0.1)):float(), torch.FloatTensor(3, 2):fill(1)
    for _, layer in ipairs(net:listModules()) do
      layer.output, layer.gradInput, layer.gradWeight, layer.gradBias, layer.noise, layer._type =
        nil, nil, nil, nil, nil, nil
    end
    net = torch.deserialize(torch.serialize(net))
    local weights, gradients = net:getParameters()
    assert.same({ 3, 2 }, net:backward(input, net:forward(input)):size():totable())
    assert.is_true(weights:isSameSizeAs(gradients) and gradients:norm() > 0)
  end)

  it('may give a Parallel fewer slices than it has modules', function()
    local net, input =
      nn.Parallel(1, 1):add(nn.Tanh()):add(nn.Abs()):add(nn.Exp()), -torch.ones(2, 1)
    assert.close({ math.tanh(-1), 1 }, net:forward(input))
    assert.close({ { 1 - math.tanh(1) ^ 2 }, { -1 } }, net:backward(input, torch.ones(2)))
    assert.raises('at most 3 slices', net.forward, net, torch.ones(4, 1))
  end)

  it('may give IndexLinear the size of one sample as a number', function()
    local layer, keys, values =
      nn.IndexLinear(5, 2), torch.LongTensor({ 1, 4 }), torch.Tensor({ 2, 3 })
    layer:reset()
    assert.identical(
      layer:forward({ keys, values }):clone():view(1, 2),
      layer:forward({ keys, values, 2 })
    )
  end)

  it("gets one repeated zero as the gradient of a full convolution's second input", function()
    local layer, input =
      nn.SpatialFullConvolution(1, 1, 2, 2, 2, 2), { torch.ones(1, 2, 2), torch.ones(1, 5, 5) }
    local gradient = layer:backward(input, layer:forward(input):clone())[2]
    assert.identical(torch.zeros(1, 5, 5), gradient)
    assert.equal(1, gradient:storage():size())
  end)

  it('gets its own gradients back from NarrowTable, which never writes to them', function()
    local layer, input, given = nn.NarrowTable(2), { torch.ones(2), torch.ones(2) }, torch.ones(2)
    assert.equal(given, layer:backward(input, { given })[2])
    layer.offset = 1
    assert.identical({ 0, 0 }, layer:backward(input, { torch.ones(2) })[2])
    assert.identical({ 1, 1 }, given)
  end)

  it("may keep a class's method in an instance, and clone it", function()
    local layer = nn.Tanh()
    layer.updateOutput = nn.Identity.updateOutput
    assert.identical({ 5 }, layer:clone():forward(torch.Tensor({ 5 })))
  end)
end)

describe('a model that was saved on a GPU', function()
  -- Writes, in another process, a file with the classes and fields that cudnn and cunn gave theirs.
  local WRITER = [[
    require 'nn'
    cudnn = {}
    local function as(name, layer, ...)
      for _, key in ipairs({ ... }) do layer[key] = nil end
      layer.iSize, layer._type = torch.LongStorage(4):fill(0), 'torch.CudaTensor'
      return setmetatable(layer, torch.class('cudnn.' .. name, 'nn.Module'))
    end
    torch.setdefaulttensortype('torch.FloatTensor')
    local halves = { nn.SpatialConvolution(2, 3, 3, 3, 1, 1, 1, 1), nn.SpatialConvolution(2, 3, 3, 3, 1, 1, 1, 1) }
    local grouped, plain = nn.SpatialConvolution(2, 6, 3, 3, 1, 1, 1, 1), nn.Concat(2)
    grouped.groups, grouped.nInputPlane = 2, 4
    for i, half in ipairs(halves) do
      plain:add(nn.Sequential():add(nn.Narrow(2, 2 * i - 1, 2)):add(half))
      grouped.weight:narrow(1, 3 * i - 2, 3):copy(half.weight)
      grouped.bias:narrow(1, 3 * i - 2, 3):copy(half.bias)
    end
    local rest = { nn.SpatialBatchNormalization(6), nn.ReLU(true), nn.SpatialAveragePooling(2, 2, 2, 2, 1, 1), nn.SpatialSoftMax() }
    local reference, input = nn.Sequential():add(plain), torch.randn(2, 4, 5, 5)
    for _, layer in ipairs(rest) do reference:add(layer:clone()) end
    local net = nn.Sequential():add(as('SpatialConvolution', grouped)):add(as('SpatialBatchNormalization', rest[1]))
    net:add(as('ReLU', rest[2], 'threshold', 'val')):add(as('SpatialAveragePooling', rest[3], 'divide', 'count_include_pad'))
    net:add(as('SpatialSoftMax', rest[4]))
    local Wrapper, Container = torch.class('nn.DataParallelTable', 'nn.Container')
    Wrapper.__version = 3
    function Wrapper:write(file)
      file:writeObject(self.gpuAssignments)
      Container.write(self, file)
    end
    local wrapper = nn.DataParallelTable():add(net)
    wrapper.gpuAssignments, wrapper.impl = { 1, 2 }, torch.class('nn.DataParallelTable.Basic', nil, {}).new()
    wrapper.impl.dpt = wrapper
    local text = torch.serialize({ wrapper, input, reference:forward(input) }, 'ascii')
    io.write((text:gsub('(%d+)\ntorch.Float', function(length) return length - 1 .. '\ntorch.Cuda' end)))
  ]]

  it('loads and runs with cudnn layers, in groups, inside a DataParallelTable', function()
    local model, input, expected = unpack(torch.deserialize(system.lua(WRITER), 'ascii'))
    assert.close(expected, model:forward(input))
    assert.is_true(model:backward(input, expected):isSameSizeAs(input))
    assert.same(
      { 'nn.DataParallelTable', 'torch.FloatTensor' },
      { torch.type(model), model:get(1):get(1):type() }
    )
    assert.equal(1, #model:findModules('nn.ReLU'))
    assert.close(expected:double(), model:clone():double():forward(input:double()), 1e-5)
    assert.is_nil(nn.DataParallelTable)
  end)

  local public = require('spec.conformance.corpus').PUBLIC_FIXTURES .. '/public/'
  if paths.dirp(public) then
    it("gives its authors' numbers", function()
      local output =
        torch.load(public .. 'final_gpu.model'):forward(torch.load(public .. 'train.inputs'))
      assert.close(
        { 176.14097, 0.9643056, -0.0640464, -0.8241486 },
        { output:norm(), output[1][1], output[1][2], output[1][3] },
        1e-5
      )
    end)

    it('is not the only old one that runs: convolutions from before strides do', function()
      local net = torch.load(public .. 'face_2014_ascii.net', 'ascii')
      assert.matches('SpatialConvolutionMM', tostring(net))
      assert.equal(
        1,
        net:forward(torch.FloatTensor(net:get(1):get(1).nInputPlane, 32, 32):fill(1)):dim()
      )
    end)
  end
end)
