local nn = require('nn')
local system = require('spec.support.system')
local torch = require('torch')

local THNN = require('nn.THNN')

-- Calls a kernel as other rocks do.
local function call(like, name, ...)
  local arguments = { ... }
  for i, value in pairs(arguments) do
    arguments[i] = torch.isTensor(value) and value:cdata() or value
  end
  assert.equal(0, select('#', like.THNN[name](unpack(arguments, 1, select('#', ...)))))
end

local function close(expected, actual)
  assert.same(expected:size():totable(), actual:size():totable())
  assert.is_true(expected:dist(actual) < 1e-4)
end

-- A layer, whether its gradient takes the output, and the kernels' last arguments.
local LAYERS = {
  { nn.Abs(), false },
  { nn.Square(), false },
  { nn.Sigmoid(), true },
  { nn.Tanh(), true },
  { nn.SoftMax(), true },
  { nn.LogSoftMax(), true },
  { nn.Sqrt(), true, 0, positive = true },
  { nn.LogSigmoid(), false, THNN.NULL },
  { nn.ELU(0.3), true, 0.3, false },
  { nn.HardShrink(0.2), false, 0.2 },
  { nn.SoftShrink(0.2), false, 0.2 },
  { nn.HardTanh(-0.2, 0.6), false, -0.2, 0.6, false },
  { nn.LeakyReLU(0.2), false, 0.2, false },
  { nn.Threshold(0.1, -3), false, 0.1, -3, false },
  { nn.SoftPlus(2), true, 2, 20 },
  { nn.SpatialReflectionPadding(1, 2, 3, 0), false, 1, 2, 3, 0 },
  { nn.SpatialReplicationPadding(1, 2, 3, 0), false, 1, 2, 3, 0 },
  { nn.SpatialUpSamplingNearest(3), false, 3 },
  { nn.SpatialAveragePooling(3, 2, 2, 1, 1, 0):ceil(), false, 3, 2, 2, 1, 1, 0, true, true },
  {
    nn.SpatialAveragePooling(3, 3, 1, 1, 1, 1):setCountExcludePad(),
    false,
    3,
    3,
    1,
    1,
    1,
    1,
    false,
    false,
  },
  { nn.SpatialMaxPooling(3, 2, 2, 1, 1, 0), false, torch.LongTensor(), 3, 2, 2, 1, 1, 0, false },
}

for _, class in ipairs({ 'torch.FloatTensor', 'torch.DoubleTensor' }) do
  describe('nn.THNN on a ' .. class, function()
    local function random(...)
      return torch.randn(...):type(class)
    end

    for _, row in ipairs(LAYERS) do
      local name = torch.type(row[1]):sub(4)
      it('computes what the layer does: ' .. name, function()
        local layer, x = row[1]:clone():type(class), random(2, 3, 5, 6)
        x = row.positive and x:abs() or x
        local y, gradient = x.new(), x.new()
        call(x, name .. '_updateOutput', x, y, unpack(row, 3))
        close(layer:forward(x), y)
        local g, rest = random(y:size()), { unpack(row, 3) }
        if row[2] then
          table.insert(rest, 1, y)
        end
        call(x, name .. '_updateGradInput', x, g, gradient, unpack(rest))
        close(layer:backward(x, g), gradient)
      end)
    end

    for name in ('Abs MSE SmoothL1 SoftMargin DistKLDiv BCE'):gmatch('%w+') do
      it('computes what the criterion does: ' .. name, function()
        local criterion = nn[name .. 'Criterion']():type(class)
        local x, target = random(3, 4):sigmoid(), random(3, 4):sigmoid()
        local loss, gradient = x.new(1), x.new()
        call(x, name .. 'Criterion_updateOutput', x, target, loss, true)
        assert.near(criterion:forward(x, target), loss[1], 1e-6)
        call(x, name .. 'Criterion_updateGradInput', x, target, gradient, false)
        close(criterion:backward(x, target) * 12, gradient)
      end)
    end

    it('convolves, with filters of two or four dimensions', function()
      local layer, x = nn.SpatialConvolution(3, 4, 3, 2, 2, 1, 1, 0):type(class), random(2, 3, 5, 6)
      local g = random(layer:forward(x):size())
      layer:zeroGradParameters()
      layer:backward(x, g, 0.5)
      for _, weight in ipairs({ layer.weight, layer.weight:view(4, -1) }) do
        local y, gradient, spare = x.new(), x.new(), x.new()
        local gradWeight, gradBias = weight:clone():zero(), x.new(4):zero()
        local function run(method, a, b, c, ...)
          call(
            x,
            'SpatialConvolutionMM_' .. method,
            x,
            a,
            b,
            c,
            spare,
            spare,
            3,
            2,
            2,
            1,
            1,
            0,
            ...
          )
        end
        run('updateOutput', y, weight, THNN.optionalTensor(layer.bias))
        run('updateGradInput', g, gradient, weight)
        run('accGradParameters', g, gradWeight, gradBias, 0.5)
        close(layer.output, y)
        close(layer.gradInput, gradient)
        close(layer.gradWeight:viewAs(weight), gradWeight)
        close(layer.gradBias, gradBias)
        run('updateOutput', y, weight, THNN.optionalTensor(nil))
        close(layer.output - layer.bias:view(1, 4, 1, 1):expandAs(y), y)
      end
    end)

    it('normalises a batch', function()
      local layer, x, g =
        nn.SpatialBatchNormalization(3):type(class), random(2, 3, 4, 4), random(2, 3, 4, 4)
      layer:zeroGradParameters()
      local own, mean, factor = layer:clone(), x.new(), x.new()
      local running = { own.running_mean, own.running_var, mean, factor, true, 0.1, 1e-5 }
      call(
        x,
        'BatchNormalization_updateOutput',
        x,
        own.output,
        own.weight,
        own.bias,
        unpack(running)
      )
      local totals = { own.gradInput, own.gradWeight, own.gradBias, own.weight, unpack(running) }
      call(x, 'BatchNormalization_backward', x, g, unpack(totals))
      layer:forward(x)
      layer:backward(x, g, 0.1)
      for field in ('output gradInput gradWeight gradBias running_var'):gmatch('%S+') do
        close(layer[field], own[field])
      end
    end)
  end)
end

describe('nn.THNN', function()
  it('works in place when it is asked to', function()
    local x, y, g, gradient = torch.Tensor({ -1, 2 }), torch.Tensor(), torch.ones(2), torch.Tensor()
    call(x, 'Threshold_updateOutput', x, y, 0, 0, true)
    call(x, 'Threshold_updateGradInput', x, g, gradient, 0, 0, true)
    assert.same({ { 0, 2 }, { 0, 1 } }, { x:totable(), g:totable() })
    assert.is_true(y:isSetTo(x) and gradient:isSetTo(g))
  end)

  it('is found by class, and gives back its references', function()
    local x = torch.ones(2)
    assert.equal(x.THNN, THNN.kernels['torch.DoubleTensor'])
    call(x, 'Tanh_updateOutput', x, x)
    collectgarbage()
    collectgarbage()
    assert.equal(1, x:cdata().refcount)
  end)

  it("serves a program that replaces the layer's own method", function()
    local original = nn.SoftMax.updateOutput
    finally(function()
      nn.SoftMax.updateOutput = original
    end)
    function nn.SoftMax:updateOutput(input)
      call(input, 'SoftMax_updateOutput', input, self.output)
      return self.output
    end
    assert.same({ 0.5, 0.5 }, nn.SoftMax():forward(torch.ones(2)):totable())
  end)

  it("serves the GPU's tensors", function()
    local code = [[
      require('cunn')
      local x, y = torch.ones(1, 2):cuda(), torch.CudaTensor()
      x.THNN.SoftMax_updateOutput(x:cdata(), y:cdata())
      print(y[1][2])
    ]]
    assert.equal('0.5\n', system.lua(code, 'CUTORCH_DEVICE=cpu'))
  end)

  it('names an argument that is wrong', function()
    local x = torch.ones(2)
    local function problem(...)
      return select(2, pcall(call, x, 'SoftMax_updateOutput', ...))
    end
    assert.matches("output: expected a tensor of the input's type", problem(x, x:float()))
    assert.matches("input: expected a tensor's cdata", problem(x:data(), x))
    assert.matches('SoftMax_updateOutput: input', problem())
    local _, integers = pcall(function()
      return x:int().nn.Any_updateOutput
    end)
    assert.matches('expected a FloatTensor or a DoubleTensor, got IntTensor', integers)
  end)
end)
