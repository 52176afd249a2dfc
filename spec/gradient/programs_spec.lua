-- Random programs of views, in-place steps and broadcasts, against finite differences.
local property = require('spec.support.property')
local slopes = require('spec.gradient.slopes')
local torch = require('torch')

local N = 3

-- Each gives an N x N view of a variable, or something that broadcasts to one.
-- stylua: ignore
local READS = {
  function(a) return a end,
  function(a) return a:t() end,
  function(a, i) return a[i] end,
  function(a, i) return a:narrow(2, i, 1) end,
  function(a, i) return a:select(2, i):unsqueeze(1):expand(N, N) end,
  function(a) return a:contiguous():view(-1):unfold(1, N, 2):narrow(1, 1, N) end,
  function(a, i) return a:index(1, torch.LongTensor({ i, 1, i })) end,
  function(a) return a:sum(1) end,
}

-- Each takes a variable, something read from another, a position and a traced number.
-- stylua: ignore
local STEPS = {
  function(a, b) return torch.cmul(a, b) end,
  function(a, b, _, s) return torch.add(a, s, b) end,
  function(a, b) return a:cmul(b):tanh() end,
  function(a, b) return a:t():add(b) end,
  function(a, b) return a:copy(b) end,
  function(a, _, i, s) a[i]:mul(s):sin() return a end,
  function(a, _, i, s) a[{ i, 2 }] = s * s return a end,
  function(a, _, i) a[i] = 0.5 return a end,
  function(a, _, i) a:narrow(1, 1, 2):add(a:narrow(1, 2, 2)) return a:t():narrow(2, i, 1):expand(N, N):clone() end,
  function(a, b) return torch.ones(N, N):cmul(b):addmm(0.3, a, a) end,
  function(a, b) local buffer = torch.zeros(N + 1, N) buffer:narrow(1, 2, N):copy(b) return buffer:narrow(1, 1, N):add(a) end,
  function(a, b) local constant = torch.ones(N, N) local product = torch.cmul(a, constant) constant:mul(3) return product:addcmul(constant, b) end,
  function(a, b) return torch.add(a, a, b) end,
  function(a) return a end,
}

local function drawProgram(draw)
  local plan = {}
  for i = 1, draw:integer(1, 7) do
    local first, second = draw:integer(1, i + 1), draw:integer(1, i + 1)
    plan[i] = { draw:pick(STEPS), first, draw:pick(READS), second, draw:integer(1, N) }
  end
  return function(p)
    local variables, total = { p.x * 1, p.y:clone() }, 0
    for i, step in ipairs(plan) do
      local other = variables[step[4]]
      variables[i + 2] = step[1](variables[step[2]], step[3](other, step[5]), step[5], other:mean())
    end
    for i, variable in ipairs(variables) do
      total = total + torch.sin(variable * (i / 4)):dot(torch.range(1, N * N))
    end
    return total
  end
end

local function drawPoint(draw)
  return { x = draw:tensor('Double', { N, N }, -1, 1), y = draw:tensor('Double', { N, N }, -1, 1) }
end

describe('torch.grad of a random program', function()
  it(
    'agrees with finite differences',
    property(function(draw)
      slopes.check(drawProgram(draw), drawPoint(draw))
    end, 200)
  )

  it(
    'has a gradient in turn that does',
    property(function(draw)
      local gradient, weights = torch.grad(drawProgram(draw)), drawPoint(draw)
      slopes.check(function(p)
        local found = gradient(p)
        return found.x:dot(weights.x) + found.y:dot(weights.y)
      end, drawPoint(draw))
    end, 40)
  )
end)
