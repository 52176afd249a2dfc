local extend = require('torch.extend')
local property = require('spec.support.property')
local reference = require('spec.support.reference')
local torch = require('torch')

local at = reference.at

describe('matmul #numeric', function()
  it(
    'multiplies the last two dimensions, and broadcasts the others',
    property(function(draw)
      local kind, batch =
        draw:pick({ 'Long', 'Float', 'Double' }), { draw:integer(1, 3), draw:integer(1, 3) }
      local rows, inner, columns = draw:integer(1, 4), draw:integer(1, 5), draw:integer(1, 4)
      local function operand(...)
        local sizes =
          { draw:chance(0.7) and batch[1] or 1, draw:chance(0.7) and batch[2] or 1, ... }
        return draw:input(kind, { unpack(sizes, draw:integer(1, 3)) }, -3, 3)
      end
      local x, y = operand(rows, inner), operand(inner, columns)
      local a, b, sizes = reference.of(x), reference.of(y), { rows, columns }
      for back = 2, math.max(#a.sizes, #b.sizes) - 1 do
        table.insert(
          sizes,
          1,
          math.max(a.sizes[#a.sizes - back] or 1, b.sizes[#b.sizes - back] or 1)
        )
      end
      local expected = reference.build(sizes, function(p)
        return reference.sum(inner, function(k)
          return at(a, reference.with(p, #p, k)) * at(b, reference.with(p, #p - 1, k))
        end)
      end, kind)
      assert.close(expected, torch.matmul(x, y))
      assert.close(expected, torch.matmul(draw:result(kind, sizes), x, y))
      local vector = draw:input(kind, { inner }, -3, 3)
      assert.close(x:matmul(vector:unsqueeze(2)):select(-1, 1), x:matmul(vector))
      assert.close(vector:unsqueeze(1):matmul(y):select(-2, 1), vector:matmul(y))
    end, 80)
  )
end)

describe('einsum #numeric', function()
  it(
    'is the sum over all values of the letters',
    property(function(draw)
      local kind, letters, sizes = draw:pick({ 'Long', 'Double' }), { 'a', 'b', 'c', 'D' }, {}
      for i = 1, #letters do
        sizes[i] = draw:integer(1, 3)
      end
      local terms, operands, arrays, used = {}, {}, {}, {}
      for i = 1, draw:pick({ 1, 2, 2, 3, 4, 7 }) do
        local picks, own = {}, {}
        terms[i] = ''
        for dim = 1, draw:integer(1, 3) do
          picks[dim] = draw:integer(1, #letters)
          own[dim], used[picks[dim]], terms[i] =
            sizes[picks[dim]], true, terms[i] .. letters[picks[dim]]
        end
        operands[i] = draw:input(kind, own, -2, 2)
        arrays[i] = { reference.of(operands[i]), picks }
      end
      local output, kept, shape = '', {}, {}
      for _, pick in ipairs(draw:permutation(#letters)) do
        sizes[pick] = used[pick] and sizes[pick] or 1
        if used[pick] and draw:chance(0.5) then
          output, kept[#kept + 1], shape[#shape + 1] = output .. letters[pick], pick, sizes[pick]
        end
      end
      local function picked(position, picks)
        local own = {}
        for dim, pick in ipairs(picks) do
          own[dim] = position[pick]
        end
        return own
      end
      local expected = { sizes = shape }
      reference.build(sizes, function(position)
        local product, place = 1, reference.flatten(expected, picked(position, kept))
        for _, array in ipairs(arrays) do
          product = product * at(array[1], picked(position, array[2]))
        end
        expected[place] = (expected[place] or 0) + product
      end)
      assert.close(
        expected,
        torch.einsum(table.concat(terms, ',') .. '->' .. output, unpack(operands)),
        1e-10
      )
    end, 150)
  )

  it('contracts in the cheapest order', function()
    local matrix, largest = torch.ones(30, 30), 0
    local observer = {}
    function observer:see(operation, ...)
      if operation.run and not operation.query then
        return extend.under(self, operation.perform, ...)
      elseif operation.name == 'Tensor:bmm' then
        local _, _, left, right = ...
        largest = math.max(largest, left:nElement() * right:size(3))
      end
      return extend.pass(operation, ...)
    end
    local result =
      extend.observe(observer, torch.einsum, 'ij,jk,kl,l', matrix, matrix, matrix, matrix[1])
    assert.same({ 27000, 900 }, { result[1], largest })
  end)

  it('gives a copy, and names what is wrong', function()
    local x = torch.ones(2, 3)
    torch.einsum('ij->ij', x):zero()
    assert.equal(6, x:sum())
    assert.raises("operand 1: expected the dimensions 'i'", torch.einsum, 'i', x)
    assert.raises("operand 1: expected size 2 for 'i'", torch.einsum, 'ii', x)
    assert.raises('expected 2 operands', torch.einsum, 'ij,jk', x)
    assert.raises('distinct letters from the inputs', torch.einsum, 'ij->k', x)
    assert.raises('terms of letters', torch.einsum, 'i.j', x)
  end)
end)

describe('cdist and match #numeric', function()
  it(
    'are accurate for near points, far from zero and at any scale',
    property(function(draw)
      local kind, width = draw:pick({ 'Float', 'Double' }), draw:integer(1, 24)
      local scale, offset = draw:pick({ 1, 1, 1, 1e-25, 1e25 }), draw:pick({ 0, 1e3 })
      local x = draw:tensor(kind, { draw:pick({ 3, 50 }), width }):add(offset):mul(scale)
      local y = torch.cat({ x, x * (1 + 1e-5), draw:tensor(kind, { 5, width }):mul(scale) }, 1)
      local a, b, found = x:totable(), y:totable(), x:cdist(y)
      local squares = reference.build({ #a, #b }, function(p)
        return reference.sum(width, function(k)
          return (a[p[1]][k] - b[p[2]][k]) ^ 2
        end)
      end)
      for i, distance in ipairs(found:view(-1):totable()) do
        local exact = math.sqrt(squares[i])
        assert(math.abs(distance - exact) <= exact * (kind == 'Float' and 3e-5 or 1e-13), i)
      end
      if scale == 1 then
        assert.close(squares, torch.match(x, y), 1e-4)
      end
    end, 20)
  )

  it('stay in range on the way', function()
    for _, scale in ipairs({ 1e200, 1e-200 }) do
      assert.close(
        { { 5 } },
        torch.cdist(torch.Tensor({ { 3 * scale, 0 } }), torch.Tensor({ { 0, 4 * scale } })) / scale
      )
    end
  end)

  it('keep whole numbers whole, and pass NaN on', function()
    local x = torch.range(1, 2000):view(100, 20) % 7
    assert.identical(torch.match(x:long(), x:long()):double(), torch.match(x, x))
    x[5][5] = 0 / 0
    assert.equal(199, x:cdist(x):isnan():count())
  end)
end)

describe('matrices #numeric', function()
  local function expanded(rows)
    return #rows == 0 and 1
      or reference.sum(#rows, function(i)
        local minor = {}
        for k, row in ipairs(rows) do
          minor[#minor + 1] = k ~= i and { unpack(row, 2) } or nil
        end
        return (-1) ^ (i + 1) * rows[i][1] * expanded(minor)
      end)
  end

  it(
    'det and slogdet agree with the expansion by minors',
    property(function(draw)
      local size = draw:integer(1, 5)
      local a = draw:tensor('Double', { size, size }, -2, 2)
      local sign, logarithm = a:slogdet()
      assert.close(expanded(a:totable()), a:det())
      assert.close(expanded(a:totable()), sign * math.exp(logarithm))
    end)
  )

  it('det stays in range on the way, and has a gradient where it is zero', function()
    assert.close(1, torch.diag(torch.Tensor({ 1e200, 1e200, 1e-200, 1e-200 })):det())
    assert.identical(0 / 0, torch.Tensor({ { 0, 0 / 0 }, { 0, 1 } }):det())
    assert.close(
      { { 4, -2 }, { -2, 1 } },
      (torch.grad(torch.det)(torch.Tensor({ { 1, 2 }, { 2, 4 } })))
    )
  end)

  it(
    "pinverse meets Penrose's conditions at the rank that rank gives",
    property(function(draw)
      local rows, columns = draw:integer(1, 6), draw:integer(1, 6)
      local rank = draw:integer(1, math.min(rows, columns))
      local a = draw:tensor('Double', { rows, rank }, -1, 1)
        * draw:tensor('Double', { rank, columns }, -1, 1)
      local p = a:pinverse()
      assert.equal(rank, a:rank())
      assert.close(a, a * p * a, 1e-8)
      assert.close(p, p * a * p, 1e-8)
      assert.close((a * p):t(), a * p, 1e-8)
      assert.close((p * a):t(), p * a, 1e-8)
    end)
  )
end)
