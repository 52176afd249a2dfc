local C = require('torch.binding.library')
local nn = require('nn')
local slopes = require('spec.gradient.slopes')
local torch = require('torch')

describe('torch.grad', function()
  it('refuses a value that has changed where it cannot see', function()
    local x = torch.ones(2)
    local gradient = torch.grad(function(traced)
      local square = torch.cmul(traced, traced)
      x:fill(5)
      return square:sum()
    end)
    assert.raises('was changed where torch.grad cannot see it', gradient, x)
  end)

  it('keeps a copy of a constant whose address has escaped', function()
    local weights = torch.Tensor({ 2, 3 })
    local pointer = weights:data()
    local found = torch.grad(function(x)
      local total = x:dot(weights)
      pointer[0] = 100
      return total
    end)(torch.ones(2))
    assert.identical({ 2, 3 }, found)
  end)

  it("refuses a change of its argument, at the user's line", function()
    local x = torch.ones(2)
    local _, problem = pcall(
      torch.grad(function(traced)
        return traced:mul(2):sum() + 1
      end),
      x
    )
    assert.matches('grad_spec.lua:%d+: Tensor:mul: cannot change the argument', problem)
    assert.identical({ 1, 1 }, x)
  end)

  it('tells its argument from the same tensor under another name', function()
    local x = torch.Tensor({ 1, 2 })
    assert.identical({ 1, 2 }, (torch.grad(torch.dot)(x, x)))
  end)

  it('lets no value leave a traced tensor but through torch.detach', function()
    -- stylua: ignore
    for _, leak in ipairs({
      function(x) return x:totable() end,
      function(x) return x:data() end,
      function(x) return x:storage()[1] end,
      function(x) return x:clone():apply(math.sin) end,
      function(x) return torch.serialize(x) end,
    }) do
      assert.raises('has no derivative', torch.grad(function(x) return leak(x) and 1 end), torch.ones(2))
      assert.identical({ 0, 0 }, (torch.grad(function(x) return leak(torch.detach(x)) and 1 end)(torch.ones(2))))
    end
  end)

  it('compares, prints and tabulates traced numbers', function()
    local kept
    local found = torch.grad(function(x)
      kept = x[2]
      assert.same(
        { true, true, '3', 'is 3' },
        { kept == 3, kept < 4, tostring(kept), 'is ' .. kept }
      )
      assert.matches('2', tostring(x))
      return torch.Tensor({ { kept * 2, 1 }, { x[1], kept } }):sum() + math.max(1, 2)
    end)(torch.Tensor({ 2, 3 }))
    assert.identical({ 1, 3 }, found)
    assert.equal(6, kept * 2)
  end)

  it('goes on tracing after an error that the function catches', function()
    local found = torch.grad(function(x)
      assert.is_false(pcall(torch.mm, x, x))
      return (x * 3):sum()
    end)(torch.ones(2))
    assert.identical({ 3, 3 }, found)
  end)

  it('follows conversions, fused functions and scopes', function()
    local fused = torch.fuse(function(x)
      return torch.sin(x * 2)
    end)
    local x = torch.FloatTensor({ 0, 1 })
    local found = torch.scope(
      torch.grad(function(traced)
        return torch.scope(function()
          return fused(traced:double()):sum() + traced:long():sum()
        end)
      end),
      x
    )
    assert.close(torch.cos(x * 2) * 2, found)
  end)

  it('holds on to nothing but the gradient', function()
    local x = torch.ones(1000)
    local gradient = torch.grad(function(traced)
      return torch.exp(traced):cmul(traced):tanh():sum()
    end)
    collectgarbage()
    collectgarbage('stop')
    local before = C.th_memory_in_use()
    local found = torch.scope(gradient, x)
    local growth = C.th_memory_in_use() - before
    collectgarbage('restart')
    assert.equal(1000, found:nElement())
    assert.is_true(growth < 8000 + 500, growth)
  end)

  it('names what is wrong with its arguments and results', function()
    assert.raises('argument 1: expected floating-point', torch.grad(torch.sum), torch.LongTensor(2))
    assert.raises("f's first result: expected a number", torch.grad(torch.exp), torch.ones(2))
    local cycle = {}
    cycle[1] = cycle
    assert.raises('levels of tables', torch.grad(torch.sum), cycle)
    local short = torch.primitive(torch.sum, function()
      return torch.ones(1)
    end)
    assert.raises('backward: expected a gradient of size 2', torch.grad(short), torch.ones(2))
  end)
end)

describe('a module inside torch.grad', function()
  it('may have noise, statistics and in-place layers, and be used twice', function()
    local model = nn.Sequential():add(nn.ReLU(true)):add(nn.Linear(3, 3))
    model:add(nn.BatchNormalization(3)):add(nn.Dropout(0.3))
    local function f(p)
      torch.manualSeed(3)
      local first = model:forward(p.x * 1):clone()
      return model:forward(first + p.x):dot(torch.sin(first))
    end
    local point, twin = { x = torch.randn(4, 3) }, model:clone()
    torch.grad(f)(point)
    local mean, following = model:get(3).running_mean:clone(), torch.uniform()
    model = twin
    f(point)
    assert.close(twin:get(3).running_mean, mean)
    assert.equal(following, torch.uniform())
    slopes.check(f, point)
  end)

  it('is refused if its weights change before the backward pass', function()
    local layer = nn.Linear(2, 2)
    local gradient = torch.grad(function(x)
      local y = layer:forward(x)
      layer.weight:add(1)
      return y:sum()
    end)
    assert.raises('nn.Linear: its gradient needs the forward pass again', gradient, torch.ones(2))
  end)

  it('is refused a second derivative', function()
    local gradient = torch.grad(function(x)
      return nn.Tanh():forward(x):sum()
    end)
    assert.raises(
      'nn.Tanh: has no second derivative',
      torch.grad(function(x)
        return gradient(x):sum()
      end),
      torch.ones(2)
    )
  end)
end)

describe('nn.fromFunction', function()
  local function build()
    return nn.fromFunction(function(p, input)
      local noise = torch.rand(3):add(1)
      return torch.tanh(input[1] * p.w + p.b):cmul(noise):index(1, input[2])
    end, { w = torch.randn(2, 3), b = torch.randn(3) })
  end

  it('has the gradients of its function, with the same noise', function()
    local module, input = build(), { torch.randn(4, 2), torch.LongTensor({ 2, 2, 4 }) }
    torch.manualSeed(5)
    local expected = torch.grad(function(p)
      return module.f(p.weights, { p.x, input[2] }):sum()
    end)({ weights = module.weights, x = input[1] })
    torch.manualSeed(5)
    module:forward(input)
    assert.close(expected.x, module:backward(input, torch.ones(3, 3), 2)[1])
    assert.close(expected.weights.w * 2, module.gradWeights.w)
  end)

  it('shares its function with the clones of its container, and flattens', function()
    local model = nn.Sequential():add(build())
    local clone = model:clone()
    assert.equal(model:get(1).f, clone:get(1).f)
    clone:float():getParameters():zero()
    assert.identical(torch.FloatTensor(3):zero(), clone:get(1).weights.b)
    assert.not_equal(0, model:get(1).weights.b:norm())
  end)
end)
