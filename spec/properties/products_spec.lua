-- Products that are large enough for each of the kernel's paths. Whole numbers keep them exact.
local property = require('spec.support.property')
local torch = require('torch')

local NARROW = { 'Half', 'BFloat16' }

local function matrix(draw, kind, rows, columns)
  return draw:layout(kind, { rows, columns }):copy(torch.IntTensor(rows, columns):random(-8, 8))
end

local function product(left, right)
  local a, b = left:double():totable(), right:double():t():totable()
  local rows = {}
  for i, row in ipairs(a) do
    rows[i] = {}
    for j, column in ipairs(b) do
      local sum = 0
      for k = 1, #row do
        sum = sum + row[k] * column[k]
      end
      rows[i][j] = sum
    end
  end
  return torch.DoubleTensor(rows)
end

local function sizes(draw)
  local long, short = draw:pick({ 1, 7, 50, 270 }), draw:pick({ 1, 1, 2, 3, 4, 7, 8, 13, 70 })
  local inner = draw:pick({ 3, 9, 33, 130, 300, long * short < 500 and 4200 or 260 })
  if draw:chance(0.1) then
    long, short, inner = 4200, draw:integer(1, 4), 9
  end
  return unpack(draw:chance(0.5) and { long, inner, short } or { short, inner, long })
end

describe('matrix products #numeric', function()
  before_each(function()
    torch.manualSeed(1)
  end)

  it(
    'are right for thin and thick factors in any layout, and for 16-bit ones beside Float',
    property(function(draw)
      local kind, rows, inner, columns = draw:pick({ 'Float', 'Float', 'Double' }), sizes(draw)
      local kinds = { kind, kind }
      if kind == 'Float' and draw:chance(0.7) then
        kinds[draw:integer(1, 2)] = draw:pick(NARROW)
      end
      local a, b = matrix(draw, kinds[1], rows, inner), matrix(draw, kinds[2], inner, columns)
      local expected, sum = product(a, b), matrix(draw, kind, rows, columns)
      local result = a * b
      assert.equal(sum:type(), result:type())
      assert.is_true(expected:equal(result:double()))
      expected = sum:double() * 2 + expected * 3
      assert.is_true(expected:equal(sum:addmm(2, 3, a, b):double()))
    end, 150)
  )

  for _, kind in ipairs(NARROW) do
    it('take ' .. kind .. ' weights in every form', function()
      local wide, x = torch.FloatTensor(2, 5, 40):random(9), torch.FloatTensor(2, 40, 3):random(9)
      local weights, v = torch[kind .. 'Tensor'](2, 5, 40):copy(wide), x[1]:select(2, 1)
      for _, form in ipairs({
        function(w)
          return torch.mv(w[1], v)
        end,
        function(w)
          return w[1] * v
        end,
        function(w)
          return torch.mm(x[1]:t(), w[1]:t())
        end,
        function(w)
          return torch.addmv(torch.FloatTensor(5):fill(1), w[1], v)
        end,
        function(w)
          return torch.ger(v, w[1][1])
        end,
        function(w)
          return torch.bmm(w, x)
        end,
        function(w)
          return torch.FloatTensor(5, 3):zero():addbmm(w, x)
        end,
        function(w)
          return torch.matmul(x:transpose(2, 3), w[1]:t())
        end,
        function(w)
          return torch.matmul(w, x)
        end,
        function(w)
          return torch.FloatTensor({ w[1][1] * v, torch.matmul(v, w[1][1]) })
        end,
      }) do
        assert.identical(form(wide), form(weights))
      end
      assert.raises('expected DoubleTensor', torch.mv, weights[1], v:double())
    end)
  end

  it('make no wide copy of 16-bit weights', function()
    local code = [[
      local function peak() return io.open('/proc/self/status'):read('*a'):match('VmHWM:%s*(%d+)') end
      local weights, x = torch.BFloat16Tensor(4096, 4096):fill(1), torch.FloatTensor(12, 4096):fill(1)
      local before = peak()
      io.write(torch.mv(weights, x[1])[1], ' ', (x * weights:t())[1][1], ' ')
      io.write(tostring(peak() - before < 32 * 1024))
    ]]
    assert.equal('4096 4096 true', require('spec.support.system').lua(code, 'OMP_NUM_THREADS=1'))
  end)

  it('take a 16-bit inner dimension that is long enough to be summed in blocks', function()
    local weights = torch.HalfTensor(2, 40000):fill(1)
    weights[{ 2, 40000 }] = 5
    assert.identical({ 40000, 40004 }, weights * torch.FloatTensor(40000):fill(1))
  end)
end)
