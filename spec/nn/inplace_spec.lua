-- A network gives the same outputs and gradients whether or not its layers work in place.
local nn = require('nn')
require('nngraph')
local property = require('spec.support.property')
local torch = require('torch')

-- A script's own layer, whose gradient needs its output.
local Cube = torch.class('spec.CubeRoot', 'nn.Module', {})

function Cube:updateOutput(input)
  return self.output:resizeAs(input):copy(input):abs():add(1):pow(1 / 3)
end

function Cube:updateGradInput(input, gradOutput)
  return self.gradInput:pow(self.output, -2):div(3):cmul(gradOutput):cmul(torch.sign(input))
end

local function sequence(...)
  local net = nn.Sequential()
  for _, module in ipairs({ ... }) do
    net:add(module)
  end
  return net
end

-- Each keeps a batch of 3x4.
-- stylua: ignore
local LEAVES = {
  function() return nn.ReLU(true) end, function() return nn.LeakyReLU(0.3, true) end,
  function() return nn.ELU(1, true) end, function() return nn.HardTanh(-0.3, 0.4, true) end,
  function() return nn.Threshold(0.2, -1, true) end, function() return nn.RReLU(0.1, 0.5, true) end,
  function() return nn.Dropout(0.3, false, true) end, function() return nn.MulConstant(-2, true) end,
  function() return nn.AddConstant(0.5, true) end, function() return nn.Linear(4, 4) end,
  function() return nn.L1Penalty(0.1) end, function() return nn.View(3, 4) end,
  function() return nn.Euclidean(4, 4) end, function() return nn.BatchNormalization(4) end,
  nn.Tanh, nn.Sigmoid, nn.SoftMax, nn.LogSoftMax, nn.Identity, Cube.new,
}

local function drawNet(draw, depth)
  local function part()
    return drawNet(draw, depth - 1)
  end
  local function join()
    return draw:chance(0.6) and nn.CAddTable(true) or draw:pick({ nn.CMulTable, nn.CMaxTable })()
  end
  local kind = depth == 0 and 0 or draw:integer(1, 7)
  if kind == 0 then
    return draw:pick(LEAVES)()
  elseif kind == 1 then
    return sequence(nn.ConcatTable():add(part()):add(part()):add(nn.Identity()), join())
  elseif kind == 2 then
    local x = nn.Identity()()
    local shared = part()(x)
    return nn.gModule({ x }, { part()(join()({ part()(shared), shared })) })
  elseif kind == 3 then
    return sequence(
      nn.Replicate(2),
      nn.SplitTable(1),
      nn.ParallelTable():add(part()):add(part()),
      join()
    )
  elseif kind == 4 then
    return nn.DontCast(part(), true)
  end
  return sequence(part(), part(), part())
end

local function pass(net, input, gradOutput, inTwoSteps)
  local _, gradients = net:getParameters()
  net:zeroGradParameters()
  torch.manualSeed(5)
  input, gradOutput = input:clone(), gradOutput:clone()
  local output = net:forward(input):clone()
  if inTwoSteps then
    net:updateGradInput(input, gradOutput)
    net:accGradParameters(input, gradOutput)
  else
    net:backward(input, gradOutput)
  end
  return { output, net.gradInput:clone(), gradients:clone() }
end

describe('in-place layers', function()
  it(
    'change no result, in any arrangement',
    property(function(draw)
      local net = sequence(nn.Linear(4, 4), drawNet(draw, draw:integer(1, 3)))
      local plain = net:clone()
      plain:apply(function(module)
        module.inplace = nil
      end)
      for turn = 1, 2 do
        local input, gradOutput =
          draw:tensor('Double', { 3, 4 }, -1, 1), draw:tensor('Double', { 3, 4 }, -1, 1)
        local expected, actual =
          pass(plain, input, gradOutput, turn == 2), pass(net, input, gradOutput, turn == 2)
        for i = 1, 3 do
          assert.close(expected[i], actual[i], 1e-9)
        end
      end
    end, 150)
  )

  it('share their input where nothing needs it, in every pass', function()
    local body =
      sequence(nn.Linear(4, 4), nn.ReLU(true), nn.Dropout(0.5, false, true), nn.Linear(4, 4))
    local net =
      sequence(nn.ConcatTable():add(body):add(nn.Identity()), nn.CAddTable(true), nn.ReLU(true))
    for _ = 1, 3 do
      net:backward(torch.randn(3, 4), net:forward(torch.randn(3, 4)):clone())
      assert.is_true(body:get(3).output:isSetTo(body:get(1).output))
      assert.is_true(net.output:isSetTo(body.output))
      assert.is_true(body:get(2).gradInput:isSetTo(body:get(4).gradInput))
    end
  end)

  it('leave alone the output of a Tanh that a script chains by hand', function()
    local tanh, dropout, input = nn.Tanh(), nn.Dropout(0.5, false, true), torch.ones(9)
    dropout:forward(tanh:forward(input))
    assert.close(torch.tanh(input), tanh.output)
  end)

  it("do not spoil a gradient when they are the script's own", function()
    for _, layer in ipairs({ nn.Tanh(), nn.SoftMax() }) do
      local input, gradOutput = torch.randn(5), torch.randn(5)
      layer:forward(input)
      local expected = layer:backward(input, gradOutput):clone()
      layer:forward(input):mul(2)
      assert.close(expected, layer:backward(input, gradOutput))
    end
  end)

  it('restore the input of a constant once', function()
    local layer, input = nn.MulConstant(2, true), torch.ones(2)
    layer:forward(input)
    assert.identical({ 2, 2 }, input)
    layer:backward(input, torch.ones(2))
    layer:backward(input, torch.ones(2))
    assert.identical({ 1, 1 }, input)
  end)
end)

describe('a module that is given its own last output', function()
  local function crossing()
    local state = nn.Identity()()
    local left, right = state:split(2)
    return nn.gModule({ state }, { nn.MulConstant(2)(right), nn.CAddTable()({ left, right }) })
  end

  for name, make in pairs({
    graph = crossing,
    ConcatTable = function()
      return nn.ConcatTable():add(nn.CAddTable()):add(nn.CMulTable())
    end,
  }) do
    it('gives what it would for a copy: ' .. name, function()
      local net, twin, state = make(), make(), { torch.Tensor({ 1 }), torch.Tensor({ 5 }) }
      for _ = 1, 3 do
        local expected = twin:forward({ state[1]:clone(), state[2]:clone() })
        state = net:forward(state)
        assert.identical(torch.cat(expected), torch.cat(state))
      end
    end)
  end

  it('gives what it would for a copy: JoinTable', function()
    local join = nn.JoinTable(1)
    local first = join:forward({ torch.Tensor({ 1 }), torch.Tensor({ 2 }) })
    assert.identical({ 3, 1, 2 }, join:forward({ torch.Tensor({ 3 }), first }))
  end)
end)
