local C = require('torch.binding.library')
local nn = require('nn')
local optim = require('optim')
local torch = require('torch')

local function isReleased(x)
  return not pcall(x.nElement, x)
end

describe('torch.scope', function()
  it('gives back the memory of its temporaries at once', function()
    local x = torch.ones(1000)
    collectgarbage()
    collectgarbage('stop')
    local before = C.th_memory_in_use()
    local total = torch.scope(function(scale)
      return (x * scale + x):sum()
    end, 2)
    local after = C.th_memory_in_use()
    collectgarbage('restart')
    assert.same({ 3000, before }, { total, after })
  end)

  it('says so when a released tensor is used in any way', function()
    local x
    assert.raises('stop', torch.scope, function()
      x = torch.ones(2)
      error('stop')
    end)
    -- stylua: ignore
    for _, use in ipairs({
      function() return x[1] end, function() x[1] = 2 end, function() return x:sum() end, function() return 1 + x end,
      function() return torch.exp(x) end, function() return torch.ones(2):copy(x) end,
      function() return nn.Tanh():forward(x) end, function() return torch.serialize({ x }) end,
    }) do
      assert.raises('released', use)
    end
  end)

  it('spares what its results reach, what is kept, and the elements of other views', function()
    local kept, lost
    local list, closure = torch.scope(function()
      local row, hidden = (torch.ones(2, 2) * 2)[1], torch.ones(1)
      kept, lost = torch.keep({ torch.ones(1) }), torch.ones(1)
      return { { [row] = true } }, function()
        return hidden
      end
    end)
    assert.identical({ 2, 2 }, (next(list[1])))
    assert.same(
      { false, false, true },
      { isReleased(closure()), isReleased(kept[1]), isReleased(lost) }
    )
  end)

  it('hands what it spares to the scope around it, in its own coroutine only', function()
    local inner, other
    local paused = coroutine.wrap(torch.scope)
    paused(function()
      inner = torch.scope(torch.ones, 1)
      coroutine.yield()
    end)
    other = torch.ones(1)
    assert.is_false(isReleased(inner))
    paused()
    assert.same({ true, false }, { isReleased(inner), isReleased(other) })
  end)

  it('lets every layer and an optimiser train as they do without it', function()
    local catalogue = require('spec.nn.catalogue')
    for _, row in ipairs(catalogue) do
      if not row.target and row[1] ~= 'PrintSize' then
        local input, layer = catalogue.sample(row[3], row.positive), nil
        for _ = 1, 2 do
          local ok, problem = pcall(torch.scope, function()
            layer = layer or catalogue.build(row)
            layer:backward(input, layer:forward(input))
          end)
          assert.is_true(ok, row[1] .. ': ' .. tostring(problem))
        end
      end
    end
    local x, twin, state, twinState = torch.ones(2), torch.ones(2), {}, {}
    local function objective(at)
      return 0, at * 2
    end
    for _ = 1, 3 do
      torch.scope(optim.adam, objective, x, state)
      optim.adam(objective, twin, twinState)
    end
    assert.identical(twin, x)
  end)

  it('does not keep garbage from the collector', function()
    torch.scope(function()
      local before = C.th_memory_in_use()
      torch.ones(1e5)
      collectgarbage()
      collectgarbage()
      assert.is_true(C.th_memory_in_use() < before + 8e5)
    end)
  end)
end)
