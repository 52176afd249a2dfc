-- Every kernel in every type that changes its code, held to the CPU's result.
local C = require('torch.binding.library')
local errors = require('torch.binding.errors')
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

describe('on a GPU, the formula', function()
  local source = system.read('lib/core/formulas.def') .. system.read('lib/core/layers.def')
  for name, kinds in source:gmatch('\nTH_POINTWISE%(([%w_]+),%s*TH_(%u+)') do
    it(
      name .. " gives the CPU's result",
      property(function(draw)
        local formula = C.th_formula_named(name)
        for _, kind in ipairs(reference[kinds == 'ALL' and 'KINDS' or kinds]) do
          local low, high = reference.BITS[kind] and 1 or 0.1, reference.BITS[kind] and 6 or 0.9
          local operands = {
            draw:tensor(kind, { 3, 7 }),
            draw:tensor(kind, { 3, 7 }, low, high),
            draw:tensor(kind, { 3, 7 }, low, high),
          }
          local function compute(a, b, c)
            local result = a:clone()
            errors.check(name, C.th_pointwise, formula, result, a, b, c, 2, 3)
            return result
          end
          assertAlike(compute, unpack(operands))
          assertAlike(compute, operands[2]:clone(), operands[3]:clone(), operands[2]:clone())
        end
      end, 1)
    )
  end
end)

describe('on a GPU', function()
  it(
    'copies convert between every two types, in every direction',
    property(function(draw)
      for _, from in ipairs(reference.KINDS) do
        for _, to in ipairs(reference.KINDS) do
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

  for _, kind in ipairs(reference.KINDS) do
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

  it('a fused function is one launch, of any length', function()
    for _, steps in ipairs({ 3, 200 }) do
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

  it('what has no kernel says so', function()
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
