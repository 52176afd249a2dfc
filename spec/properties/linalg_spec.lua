local property = require('spec.support.property')
local reference = require('spec.support.reference')
local torch = require('torch')

local at, build, of, sum = reference.at, reference.build, reference.of, reference.sum

local function product(left, right)
  local a, b = of(left), of(right)
  return build({ a.sizes[1], b.sizes[2] }, function(position)
    return sum(a.sizes[2], function(k)
      return at(a, { position[1], k }) * at(b, { k, position[2] })
    end)
  end)
end

describe('products #numeric', function()
  -- The letters of the factors and of the result: batch, rows, inner, columns.
  for name, letters in pairs({
    addmv = { 'ik', 'k', 'i', 'mv' },
    addmm = { 'ik', 'kj', 'ij', 'mm' },
    addr = { 'i', 'j', 'ij', 'ger' },
    baddbmm = { 'bik', 'bkj', 'bij', 'bmm' },
    addbmm = { 'bik', 'bkj', 'ij' },
  }) do
    local function spelt(word, values)
      local list = {}
      for letter in word:gmatch('.') do
        list[#list + 1] = values[letter]
      end
      return list
    end

    it(
      name .. ' is right for any type and strides',
      property(function(draw)
        local kind, sizes = draw:kind(), { b = draw:integer(1, 3) }
        sizes.i, sizes.k, sizes.j = draw:integer(1, 4), draw:integer(1, 4), draw:integer(1, 4)
        sizes[draw:pick({ 'i', 'j' })] = draw:pick({ 1, 3, 20, 530 })
        local left, right =
          draw:input(kind, spelt(letters[1], sizes)), draw:input(kind, spelt(letters[2], sizes))
        local shape = spelt(letters[3], sizes)
        local addend = draw:input(kind, shape)
        local a, b, c = of(left), of(right), of(addend)
        local function expected(beta, alpha)
          return build(shape, function(position)
            local values = {}
            for i, index in ipairs(position) do
              values[letters[3]:sub(i, i)] = index
            end
            local batches = name == 'addbmm' and sizes.b or 1
            return beta * at(c, position)
              + alpha
                * sum(batches, function(batch)
                  values.b = name == 'addbmm' and batch or values.b
                  return sum(name == 'addr' and 1 or sizes.k, function(k)
                    values.k = k
                    return at(a, spelt(letters[1], values)) * at(b, spelt(letters[2], values))
                  end)
                end)
          end, kind)
        end
        local tolerance = kind == 'Float' and 2e-4 or nil
        assert.close(
          expected(2, 3),
          torch[name](draw:result(kind, shape), 2, addend, 3, left, right),
          tolerance
        )
        if letters[4] then
          assert.close(expected(0, 1), torch[letters[4]](left, right), tolerance)
        end
      end, 60)
    )
  end

  it('broadcast an addend, a batch of one and a cross product', function()
    assert.identical({ { 0, 0, 0 }, { 0, 0, 1 } }, torch.cross(torch.eye(3)[1], torch.eye(2, 3)))
    local ones = torch.ones(2, 2)
    assert.identical({ { 3, 4 }, { 3, 4 } }, torch.addmm(torch.Tensor({ 1, 2 }), ones, ones))
    assert.identical(
      torch.Tensor(3, 2, 2):fill(2),
      torch.bmm(torch.ones(3, 2, 2), ones:view(1, 2, 2))
    )
  end)

  it(
    'take cross products and match rows',
    property(function(draw)
      local kind, rows = draw:kind(), draw:integer(1, 5)
      local x, y = draw:input(kind, { rows, 3 }), draw:input(kind, { rows, 3 })
      local a, b = of(x), of(y)
      assert.close(
        build({ rows, 3 }, function(position)
          local one, two =
            { position[1], position[2] % 3 + 1 }, { position[1], (position[2] + 1) % 3 + 1 }
          return at(a, one) * at(b, two) - at(a, two) * at(b, one)
        end, kind),
        torch.cross(x, y, 2)
      )
      assert.close(
        build({ rows, rows }, function(position)
          return 2
            * sum(3, function(k)
              return (at(a, { position[1], k }) - at(b, { position[2], k })) ^ 2
            end)
        end, kind),
        torch.match(x, y, 2)
      )
    end)
  )

  it(
    'convolve and correlate with a bank of kernels',
    property(function(draw)
      local kind, rank, flips, full =
        draw:kind(), draw:integer(2, 3), draw:chance(0.5), draw:chance(0.5)
      local inputSizes, window, sizes = { draw:integer(1, 2) }, {}, { draw:integer(1, 3) }
      window[1] = inputSizes[1]
      for dim = 2, rank + 1 do
        window[dim] = draw:integer(1, 3)
        inputSizes[dim] = window[dim] + draw:integer(0, 2)
        sizes[dim] = inputSizes[dim] + (full and 1 or -1) * (window[dim] - 1)
      end
      local x, kernel = draw:input(kind, inputSizes), draw:input(kind, { sizes[1], unpack(window) })
      local input, weights = of(x), of(kernel)
      local expected = build(sizes, function(position)
        local terms = build(window, function(tap)
          local from, weight = { tap[1] }, { position[1], tap[1] }
          for dim = 2, rank + 1 do
            from[dim] = position[dim] + tap[dim] - (full and window[dim] or 1)
            weight[dim + 1] = flips and window[dim] + 1 - tap[dim] or tap[dim]
            if from[dim] < 1 or from[dim] > inputSizes[dim] then
              return 0
            end
          end
          return at(input, from) * at(weights, weight)
        end)
        return sum(#terms, function(i)
          return terms[i]
        end)
      end, kind)
      assert.close(
        expected,
        torch[(flips and 'conv' or 'xcorr') .. rank](x, kernel, full and 'F' or 'V')
      )
    end)
  )
end)

describe('factorisations #numeric', function()
  -- `body(a, b, near, draw)` gets a symmetric positive definite matrix and right-hand sides.
  local function onSystems(body)
    return property(function(draw)
      local kind, n = draw:pick(reference.REALS), draw:integer(1, 7)
      local root = draw:tensor('Double', { n, n }, -1, 1)
      local a = draw:layout(kind, { n, n }):copy(torch.addmm(torch.eye(n), root, root:t()))
      body(a, draw:input(kind, { n, draw:integer(1, 3) }, -1, 1), function(expected, actual)
        local plain = of(expected)
        plain.kind = nil
        assert.close(plain, actual, ({ Half = 3e-2, Float = 1e-4, Double = 1e-10 })[kind])
      end, draw)
    end, 24)
  end

  it(
    'solve systems',
    onSystems(function(a, b, near, draw)
      local kind, triangle = of(a).kind, draw:pick({ 'U', 'L' })
      near(b, product(a, (torch.gesv(draw:result(kind, b:size():totable()), a.new(), b, a))))
      near(b, product(a, (torch.gels(b, a))))
      near(b, product(torch.triu(a), (torch.trtrs(b, a))))
      near(b, product(a, torch.potrs(b, torch.potrf(a, triangle), triangle)))
      near(torch.eye(a:size(1)), product(a, torch.inverse(a)))
      near(torch.eye(a:size(1)), product(a, torch.potri(torch.potrf(a, triangle), triangle)))
    end)
  )

  it(
    'rebuild symmetric matrices',
    onSystems(function(a, _, near)
      local values, vectors = torch.symeig(a, 'V')
      near(a, product(product(vectors, values:diag()), vectors:t()))
      values, vectors = torch.eig(a, 'V')
      near(product(a, vectors), product(vectors, values:select(2, 1):diag()))
      local factor, pivots = torch.pstrf(a)
      near(a:index(1, pivots:long()):index(2, pivots:long()), product(factor:t(), factor))
    end)
  )

  it(
    'rebuild matrices of any shape',
    onSystems(function(_, b, near)
      local u, s, v = torch.svd(b)
      near(b, product(product(u, s:diag()), v:t()))
      local q, r = torch.qr(b)
      near(b, product(q, r))
      local packed, tau = torch.geqrf(b)
      near(q, torch.orgqr(packed, tau))
      near(b, torch.ormqr(packed, tau, torch.triu(packed)))
    end)
  )
end)
