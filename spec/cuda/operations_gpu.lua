-- Every kernel in every type that changes its code, held to the CPU's result.
local extend = require('torch.extend')
local property = require('spec.support.property')
local reference = require('spec.support.reference')
local system = require('spec.support.system')
local torch = require('torch')
require('cutorch')

local gpu = torch.device('cuda')

-- The same sizes and strides, over a copy of the storage.
local function mirror(x)
  local storage = x.new(x:storage()):to(gpu):storage()
  return x.new():to(gpu):set(storage, x:storageOffset(), x:size(), x:stride())
end

local function assertAlike(compute, ...)
  local mirrored = {}
  for i, x in ipairs({ ... }) do
    mirrored[i] = mirror(x)
  end
  local expected, actual = { compute(...) }, { compute(unpack(mirrored)) }
  assert.is_true(#expected > 0)
  for i, value in ipairs(expected) do
    assert.is_true(type(value) == 'number' or actual[i]:device() == gpu)
    assert.close(
      value,
      type(value) == 'number' and actual[i] or actual[i]:to('cpu'),
      type(value) == 'number' and 1e-5 or nil
    )
  end
end

local KINDS = { 'BFloat16', unpack(reference.KINDS) }

-- Each formula and type is a kernel to compile, so the types take turns unless EVERY_KERNEL is set.
local function turnsOf(kinds, turn, count)
  local chosen = {}
  for i = 1, os.getenv('EVERY_KERNEL') and #kinds or count or 1 do
    chosen[i] = kinds[(turn + i) % #kinds + 1]
  end
  return chosen
end

describe('on a GPU, the formula', function()
  local source, turn = system.read('lib/core/formulas.def') .. system.read('lib/core/layers.def'), 0
  for name, types, rules in source:gmatch('\nTH_POINTWISE%(([%w_]+),%s*TH_(%u+),.-,(.-),') do
    turn = turn + 1
    local kinds = types == 'INTEGERS' and {} or turnsOf({ 'Float', 'Double', 'Half' }, turn)
    for _, kind in ipairs(types == 'REALS' and {} or turnsOf(reference.INTEGERS, turn)) do
      kinds[#kinds + 1] = kind
    end
    local steps = {}
    extend.internal(steps, 'compute', name, {
      'out result: Tensor, a: AnyTensor, b: Tensor, c: Tensor, s: number, t: number',
      formula = name,
    })
    it(
      name .. " gives the CPU's result #formulas",
      property(function(draw)
        for _, kind in ipairs(kinds) do
          local low, high = reference.BITS[kind] and 1 or 0.1, reference.BITS[kind] and 6 or 0.9
          local b, c =
            draw:tensor(kind, { 3, 7 }, low, high), draw:tensor(kind, { 3, 7 }, low, high)
          local a = rules:find('TH_CHOOSES') and draw:tensor('Byte', { 3, 7 }, 0, 1)
            or name == 'number_divide' and b
            or draw:tensor(kind, { 3, 7 })
          local function compute(first, second, third)
            return steps.compute(second:clone(), first, second, third, 2, 3)
          end
          assertAlike(compute, a, b, c)
          assertAlike(compute, (a:type() == b:type() and c or a):clone(), b:clone(), c:clone())
        end
      end, 1)
    )
  end
end)

describe('on a GPU', function()
  it(
    'copies convert between types, in every direction',
    property(function(draw)
      for turn, from in ipairs(KINDS) do
        for _, to in ipairs(turnsOf(KINDS, 2 * turn, 2)) do
          local sizes = draw:shape()
          local source, target =
            draw:input(from, sizes, 0, 100), draw:layout(to, draw:reshaped(sizes))
          local expected = target:clone():copy(source)
          assert.identical(expected, mirror(target):copy(source):to('cpu'))
          assert.identical(expected, mirror(target):copy(mirror(source)):to('cpu'))
          assert.identical(expected, target:copy(mirror(source)))
        end
      end
    end, 1)
  )

  for _, kind in ipairs(os.getenv('EVERY_KERNEL') and reference.KINDS or { 'Float', 'Half', 'Int' }) do
    it(
      kind .. ' has every reduction, ordering and selection',
      property(function(draw)
        local x, y = draw:tensor(kind, { 5, 6 }, 1, 2), draw:tensor(kind, { 5, 6 }, 1, 2)
        local indices = draw:tensor('Long', { 5, 6 }, 1, 5)
        assertAlike(function(a, b, picks)
          local mask, row = a:gt(b), picks:select(1, 1)
          local real = not reference.BITS[kind]
          return a:sum(),
            a:prod(2),
            a:min(),
            a:max(),
            a:min(1),
            a:dot(b),
            a:equal(b) and 1 or 0,
            a:cumsum(2),
            a:cumprod(1),
            a:nonzero(),
            a:mode(),
            a:sort(1),
            a:gather(1, picks),
            a:clone():indexAdd(1, row:narrow(1, 1, 5), b),
            a[mask],
            a:clone():maskedCopy(mask, b),
            a:clone():maskedFill(mask, 7),
            a.new():range(1, 9, 2),
            mask:any() and 1 or 0,
            unpack(real and {
              a:var(2),
              a:norm(0),
              a:norm(1),
              a:norm(),
              a:norm(3),
              a:norm(1 / 0),
              a:norm(-1 / 0),
              a:histc(4),
            } or { a * b:t() })
        end, x, y, indices)
      end, 2)
    )
  end

  it(
    'long lanes are shared among blocks',
    property(function(draw)
      local sizes = draw:pick({ { 1, 20011 }, { 3, 9000 }, { 40, 700 }, { 1100, 33 } })
      local x = draw:layout('Double', sizes):copy(torch.rand(unpack(sizes)):mul(1000):floor())
      x[{ draw:integer(1, sizes[1]), draw:integer(1, sizes[2]) }] = draw:pick({ 0 / 0, 1 })
      assertAlike(function(a, turned)
        local marked = a:gt(500)
        return a:sum(),
          a:sum(2),
          turned:sum(1),
          a:cumsum(2),
          turned:cumsum(1),
          select(2, a:max(2)),
          select(2, turned:min(1)),
          a[marked],
          (select(2, a:sort(2, true)))
      end, x, x:t():clone())
    end, 6)
  )

  it(
    'the top k and the mode of long lanes keep the order of equal elements',
    property(function(draw)
      local x =
        torch.rand(unpack(draw:pick({ { 1, 5000 }, { 2, 2049 }, { 30, 70 } }))):mul(50):floor()
      local k = math.min(x:size(2), draw:pick({ 1, 5, 48, 1024, 1500 }))
      assertAlike(function(a)
        return select(2, a:topk(k, 2, true, true)), select(2, a:kthvalue(k, 2)), a:mode(2)
      end, x)
    end, 8)
  )

  it('adds into a tensor that overlaps itself', function()
    assertAlike(function(total, terms)
      total:unfold(1, 9, 2):add(3, terms)
      return total
    end, torch.rand(207), torch.rand(100, 9))
  end)

  it('integers wrap, and shifts are exact', function()
    assertAlike(
      function(a, b, long)
        return torch.addcdiv(a, 2, a, b), -a, torch.cmul(a, a), torch.addcdiv(long, 6, long, long)
      end,
      torch.IntTensor({ 2 ^ 31 - 1, -2 ^ 31, 2 ^ 30 + 7 }),
      torch.IntTensor({ 3, -1, 2 }),
      torch.LongTensor({ 2 ^ 62, -2 ^ 63 })
    )
    local counts = torch.range(-1080, 1030, 3)
    local ones = torch.ones(counts:size())
    for _, name in ipairs({ 'clshift', 'crshift' }) do
      assert.identical(
        torch[name](ones, counts),
        torch[name](ones:to(gpu), counts:to(gpu)):double()
      )
    end
  end)

  it('multiplies 16-bit matrices, and sums in float', function()
    local a, b = torch.rand(2, 3, 300):float(), torch.rand(2, 300, 4):float()
    for conversion, tolerance in pairs({ half = 2e-3, bfloat16 = 1.6e-2 }) do
      local function compute(x, y)
        local product = x[1] * y[1]
        return { product:clone():addmm(0.3, 0.1, x[2], y[2]), torch.bmm(x, y), product:addbmm(x, y) }
      end
      local x, y = a[conversion](a), b[conversion](b)
      local actual = compute(x:to(gpu), y:to(gpu))
      for i, expected in ipairs(compute(x, y)) do
        assert.close(expected:float(), actual[i]:float(), tolerance)
      end
    end
  end)

  it('a fused function is one launch, of any length', function()
    for _, steps in ipairs({ 3, 70 }) do
      local fused = torch.fuse(function(a, b)
        local sum = a:gt(b):typeAs(a)
        for _ = 1, steps do
          sum = sum * 0.5 + b
        end
        return sum, a:mul(2)
      end)
      assertAlike(fused, torch.rand(5, 7), torch.rand(1, 7))
    end
  end)

  it('wide and tall systems are solved alike', function()
    for _, sizes in ipairs({ { 3, 5 }, { 5, 3 } }) do
      assertAlike(function(a, b)
        local u, s, v = torch.svd(a)
        return torch.gels(b, a), s, u * s:diag() * v:t(), (select(3, torch.svd(a, 'A')):norm())
      end, torch.rand(unpack(sizes)), torch.rand(sizes[1], 2))
    end
  end)

  it('what has no kernel says so #card', function()
    local x = torch.eye(2, gpu)
    assert.raises('torch.eig: the eigenproblem of a general matrix has no GPU kernel', torch.eig, x)
    assert.raises('has no GPU kernel', torch.pstrf, x)
    assert.raises('has no GPU kernel', torch.multinomialAliasSetup, x[1])
    local sizes = torch.LongStorage(25):fill(2)
    local strided = torch.zeros(60, gpu)
    strided:set(strided:storage(), 1, sizes, torch.LongStorage(25):fill(1))
    assert.raises('at most 24 dimensions on a GPU, got 25', strided.sum, strided)
  end)
end)
