local C = require('torch.binding.library')
local property = require('spec.support.property')
local reference = require('spec.support.reference')
local torch = require('torch')

-- Each takes two variables and a number. Some write into the first.
-- stylua: ignore
local STEPS = {
  function(a, b) return a + b end,
  function(a, _, s) return s - a * 2 end,
  function(a, b, s) return torch.add(a, -s / 3, b) end,
  function(a, b) return torch.cmax(a, b):abs() end,
  function(a, b, s) return a:addcmul(s, b, b) end,
  function(a, _, s) return a:clamp(-s * s, 5) end,
  function(a, b) return a:copy(b) end,
  function(a, b) return a:gt(b):typeAs(a) end,
  function(a, b, s) return a:clone():maskedFill(torch.le(b, 0), s) end,
  function(a) return -a:double():sin():mul(9):typeAs(a) end,
  function(a, _, s) return a:fill(s) end,
}

-- A function of three tensors and a number, which gives two of its variables.
local function drawBody(draw)
  local plan, calls = {}, 0
  for i = 1, draw:integer(1, 8) do
    plan[i] = { draw:pick(STEPS), draw:integer(1, i + 2), draw:integer(1, i + 2) }
  end
  local other = draw:integer(1, #plan + 3)
  return function(a, b, c, s)
    local variables = { a, b, c }
    calls = calls + 1
    for i, step in ipairs(plan) do
      variables[i + 3] = step[1](variables[step[2]], variables[step[3]], s)
    end
    return variables[#variables], variables[other]
  end, function()
    return calls
  end
end

-- Calls the body, plain and fused, on inputs that `make` gives twice.
local function compare(body, fused, make, number)
  local plain, given = make(), make()
  local expected = { pcall(body, plain[1], plain[2], plain[3], number) }
  local actual = { pcall(fused, given[1], given[2], given[3], number) }
  assert.equal(expected[1], actual[1])
  for i = 1, expected[1] and 3 or 0 do
    assert.identical(plain[i], given[i])
    assert.identical(expected[math.max(i, 2)], actual[math.max(i, 2)])
    assert.equal(rawequal(expected[2], plain[i]), rawequal(actual[2], given[i]))
  end
end

local function repeatable(draw, make)
  local state = draw.state
  return function()
    draw.state = state
    return make()
  end
end

describe('torch.fuse #numeric', function()
  it(
    'gives the bits of the plain function, and runs it once a call',
    property(function(draw)
      local body, calls = drawBody(draw)
      local fused, kind = torch.fuse(body), draw:kind()
      for _ = 1, 3 do
        local sizes = draw:shape()
        compare(
          body,
          fused,
          repeatable(draw, function()
            return { draw:tensor(kind, sizes), draw:tensor(kind, sizes), draw:tensor(kind, sizes) }
          end),
          draw:number(-3, 3)
        )
      end
      assert.equal(3 + 3, calls())
    end, 150)
  )

  it(
    'does so where operands broadcast, pair up or overlap',
    property(function(draw)
      local body, kind, sizes = drawBody(draw), draw:kind(), draw:shape()
      compare(
        body,
        torch.fuse(body),
        repeatable(draw, function()
          local a, b = draw:overlapping(kind, sizes)
          local thin = reference.with(sizes, draw:integer(1, #sizes), 1)
          local choices = {
            a,
            b,
            a,
            draw:input(kind, sizes),
            draw:tensor(kind, thin),
            draw:tensor(kind, { sizes[#sizes] }),
            draw:tensor(kind, draw:reshaped(sizes)),
          }
          return { draw:pick(choices), draw:pick(choices), draw:pick(choices) }
        end),
        2
      )
    end, 400)
  )

  it('broadcasts in one pass, and makes nothing but its result', function()
    local calls, a, row = 0, torch.rand(300, 200), torch.rand(200)
    local fused = torch.fuse(function(x, y)
      calls = calls + 1
      return torch.tanh(x * 2 + y * 3):cmul(x)
    end)
    collectgarbage()
    collectgarbage('stop')
    local before = C.th_memory_in_use()
    local result = fused(a, row)
    local growth = C.th_memory_in_use() - before
    collectgarbage('restart')
    assert.same({ 1, 300 * 200 * 8 }, { calls, growth })
    assert.identical(torch.tanh(a * 2 + row * 3):cmul(a), result)
  end)

  it('updates a large tensor in place, beside a new result', function()
    local x, y = torch.FloatTensor(2 ^ 23):fill(1), torch.FloatTensor(2 ^ 23):fill(2)
    torch.fuse(function(a, b)
      a:mul(3):add(b)
    end)(x, y)
    local z = torch.fuse(function(a, b)
      return a + b:mul(2)
    end)(x, y)
    assert.same({ 5, 5, 4, 9, 9 }, { x:min(), x:max(), y:max(), z:min(), z:max() })
  end)

  it('follows the values of numbers', function()
    local fused = torch.fuse(function(x, s, doubles)
      return s == 0 and x * 7 or x * math.sqrt(s) * (doubles and 2 or 1), s + 1
    end)
    for _, case in ipairs({
      { 0, false, 7 },
      { 9, false, 3 },
      { 9, true, 6 },
      { 4, false, 2 },
      { 0, true, 7 },
    }) do
      local result, number = fused(torch.ones(1), case[1], case[2])
      assert.same({ case[3], case[1] + 1 }, { result[1], number })
    end
  end)

  it(
    'sees the present values of a tensor that it has captured, and may call a fused function',
    function()
      local total, inner = torch.zeros(2), torch.fuse(torch.neg)
      local fused = torch.fuse(function(x)
        return total:add(inner(x))
      end)
      fused(torch.ones(2))
      assert.identical({ -2, -2 }, fused(torch.ones(2)))
    end
  )

  it('follows upvalues, fields and sizes as they change', function()
    local rate, config = 1, { scale = 1 }
    local fused = torch.fuse(function(x)
      local scaled = x * rate * config.scale
      return scaled / scaled:size(1) + x:size(1)
    end)
    assert.identical({ 2 }, fused(torch.ones(1)))
    rate, config.scale = 2, 3
    assert.identical({ 5, 5 }, fused(torch.ones(2)))
  end)

  it('fills an empty tensor of the caller, and gives tensors in tables', function()
    local buffer = torch.Tensor()
    local list = torch.fuse(function(x)
      buffer:add(x * 2, 1)
      return { x * 3 }
    end)(torch.ones(2))
    assert.identical({ 3, 3 }, buffer)
    assert.identical({ 3, 3 }, list[1])
  end)

  it('raises what the plain function raises', function()
    local divide = torch.fuse(torch.cdiv)
    assert.raises(
      'divisor: expected Int elements that are not zero',
      divide,
      torch.IntTensor({ 1 }),
      torch.IntTensor({ 0 })
    )
    assert.raises('got the arguments', divide, torch.ones(2), torch.ones(2):float())
    assert.raises('got 2 and 3', divide, torch.ones(2), torch.ones(3))
  end)

  it('refuses what is not element-wise', function()
    -- stylua: ignore
    for what, body in pairs({
      ['Tensor:sum'] = function(x) return x:sum() end,
      ['torch.mm'] = function(x) return torch.mm(x, x) end,
      ['torch.cat'] = function(x) return torch.cat(x, x) end,
      ['Tensor:__mul__'] = function(x) return x * x end,
      ['Tensor[]'] = function(x) return x[1] end,
      ['Tensor:uniform'] = function(x) return x:uniform() end,
    }) do
      assert.raises('torch.fuse: expected only element-wise operations, got ' .. what, torch.fuse(body), torch.ones(2, 2))
    end
    assert.identical({ 2 }, torch.ones(1) * 2)
  end)
end)
