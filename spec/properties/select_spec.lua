local property = require('spec.support.property')
local reference = require('spec.support.reference')
local torch = require('torch')

local at, build, of, with = reference.at, reference.build, reference.of, reference.with

-- What `x` is after `combine(old, position)` is stored, for each position of `sizes` in turn, at the
-- index that `indexAt(position)` gives along `dim`.
local function scattered(x, dim, sizes, indexAt, combine)
  local array = of(x)
  build(sizes, function(position)
    local flat = reference.flatten(array, with(position, dim, indexAt(position)))
    array[flat] = reference.round(array.kind, combine(array[flat], position))
    return 0
  end)
  return array
end

describe('selection #numeric', function()
  for _, family in ipairs({
    { read = 'index', write = 'indexCopy', fill = 'indexFill', add = 'indexAdd' },
    { read = 'gather', write = 'scatter', fill = 'scatter' },
  }) do
    it(
      family.read .. ' and its writing forms follow repeated indices in order',
      property(function(draw)
        local kind, sizes = draw:kind(), draw:shape()
        local x, dim = draw:tensor(kind, sizes), draw:integer(1, #sizes)
        local picked = with(sizes, dim, draw:integer(1, 6))
        local indices = draw:input('Long', family.add and { picked[dim] } or picked, 1, sizes[dim])
        local source = draw:input(kind, picked)
        if package.loaded.cutorch then
          -- On a GPU any one of repeated indices wins, so they all bring the same value.
          source = x[family.read](draw:tensor(kind, sizes), dim, indices)
        end
        local array, list, values = of(x), of(indices), of(source)
        local function indexAt(position)
          return family.add and list[position[dim]] or at(list, position)
        end
        local expected = build(picked, function(position)
          return at(array, with(position, dim, indexAt(position)))
        end, kind)
        assert.identical(expected, x[family.read](draw:result(kind, picked), x, dim, indices))

      -- stylua: ignore
      for _, step in ipairs({
        { family.write, source, function(_, position) return at(values, position) end },
        { family.add, source, function(old, position) return old + at(values, position) end },
        { family.fill, 5, function() return 5 end },
      }) do
        if step[1] then
          assert.close(scattered(x, dim, picked, indexAt, step[3]), x[step[1]](x, dim, indices, step[2]))
        end
      end
      end, 80)
    )
  end

  it(
    'masks pair up in row-major order',
    property(function(draw)
      local kind, sizes = draw:kind(), draw:shape()
      local x, mask = draw:tensor(kind, sizes), draw:input('Byte', draw:reshaped(sizes), 0, 1)
      local source = draw:input(kind, draw:reshaped(sizes))
      local marks, values, selected, taken = of(mask), of(source), {}, 0
      for i, value in ipairs(of(x)) do
        selected[#selected + 1] = marks[i] == 1 and value or nil
      end
      assert.identical(selected, x:maskedSelect(mask))
      assert.identical(
        reference.map(kind, function(old, marked)
          taken = taken + marked
          return marked == 1 and values[taken] or old
        end, x, mask),
        x:maskedCopy(mask, source)
      )
      assert.identical(
        reference.map(kind, function(old, marked)
          return marked == 1 and 3 or old
        end, x, mask),
        x:maskedFill(mask, 3)
      )
    end)
  )

  it(
    'lists the positions of what is not zero',
    property(function(draw)
      local x = draw:input(draw:pick(reference.INTEGERS), draw:shape(), 0, 1)
      local array, positions = of(x), {}
      build(array.sizes, function(position, flat)
        positions[#positions + 1] = array[flat] ~= 0 and position or nil
        return 0
      end)
      assert.identical(positions, x:nonzero())
    end)
  )

  it('takes a LongTensor as the key of slices', function()
    local x, rows = torch.range(1, 6):view(3, 2), torch.LongTensor({ 3, 1 })
    assert.identical({ { 5, 6 }, { 1, 2 } }, x[rows])
    x[rows] = torch.Tensor({ { 7, 8 }, { 9, 10 } })
    x[torch.LongTensor({ 2 })] = 0
    assert.identical({ { 9, 10 }, { 0, 0 }, { 7, 8 } }, x)
  end)
end)

describe('copies and constructors #numeric', function()
  it(
    'convert between any types, shapes and strides',
    property(function(draw)
      local kind, sizes = draw:kind(), draw:shape()
      local source, target = draw:input(draw:kind(), sizes), draw:layout(kind, draw:reshaped(sizes))
      assert.identical(
        reference.map(kind, function(_, value)
          return value
        end, target, source),
        target:copy(source)
      )
    end, 300)
  )

  it(
    'copy as if the source were read first',
    property(function(draw)
      local target, source = draw:overlapping(draw:kind(), draw:shape())
      assert.identical(of(source), target:copy(source))
    end, 100)
  )

  it(
    'round to Half as IEEE 754 does',
    property(function(draw)
      local x = draw:tensor(draw:pick({ 'Float', 'Double' }), { 300 }):apply(function(value)
        return math.floor(value * 512) * 2 ^ draw:integer(-38, 6)
      end)
      assert.identical(reference.map('Half', tonumber, x), x:half())
    end)
  )

  it('broadcast a source of another count', function()
    assert.identical({ { 1, 2 }, { 1, 2 } }, torch.Tensor(2, 2):copy(torch.IntTensor({ 1, 2 })))
    assert.identical(
      { { 2, 3 }, { 2, 3 } },
      torch.ones(2, 2):map(torch.Tensor({ 1, 2 }), function(a, b)
        return a + b
      end)
    )
  end)

  it(
    'join and repeat',
    property(function(draw)
      local kind, sizes = draw:kind(), draw:shape()
      local dim = draw:integer(1, #sizes)
      local x, y = draw:input(kind, sizes), draw:input(kind, with(sizes, dim, 2))
      local a, b, joined = of(x), of(y), with(sizes, dim, sizes[dim] + 2)
      assert.identical(
        build(joined, function(position)
          local past = position[dim] - sizes[dim]
          return past > 0 and at(b, with(position, dim, past)) or at(a, position)
        end),
        torch.cat(draw:result(kind, joined), x, y, dim)
      )
      local counts = with(
        build({ #sizes }, function()
          return 1
        end),
        dim,
        3
      )
      assert.identical(
        build({ 2, unpack(with(sizes, dim, 3 * sizes[dim])) }, function(position)
          return at(a, with(position, dim + 1, (position[dim + 1] - 1) % sizes[dim] + 1))
        end),
        x:repeatTensor(2, unpack(counts))
      )
    end)
  )

  it(
    'take triangles and diagonals',
    property(function(draw)
      local x = draw:input(draw:kind(), draw:shape(2))
      local array, offset, diagonal = of(x), draw:integer(1 - x:size(1), x:size(2) - 1), {}
      for name, sign in pairs({ triu = 1, tril = -1 }) do
        assert.identical(
          build(array.sizes, function(position, flat)
            diagonal[math.min(unpack(position))] = position[2] - position[1] == offset
                and array[flat]
              or diagonal[math.min(unpack(position))]
            return sign * (position[2] - position[1] - offset) >= 0 and array[flat] or 0
          end),
          x[name](x, offset)
        )
      end
      assert.identical(diagonal, x:diag(offset))
      assert.identical(diagonal, x:diag(offset):diag(-2):diag(-2))
    end)
  )
end)

describe('views', function()
  it(
    'show the elements that their definitions name',
    property(function(draw)
      local sizes = draw:shape(draw:integer(2, 7))
      local x, dim, order =
        draw:input(draw:kind(), sizes), draw:integer(1, #sizes), draw:permutation(#sizes)
      local array, first = of(x), draw:integer(1, sizes[dim])
      local length, step = draw:integer(1, sizes[dim] - first + 1), draw:integer(1, 3)

      local narrowed = build(with(sizes, dim, length), function(position)
        return at(array, with(position, dim, position[dim] + first - 1))
      end)
      assert.identical(narrowed, x:narrow(dim, first, length))
      assert.identical(x:narrow(dim, first, 1), x:select(dim, first):unsqueeze(dim))

      local windows =
        with(with(sizes, dim, math.floor((sizes[dim] - length) / step) + 1), #sizes + 1, length)
      assert.identical(
        build(windows, function(position)
          local within = table.remove(position)
          return at(array, with(position, dim, (position[dim] - 1) * step + within))
        end),
        x:unfold(dim, length, step)
      )

      local permuted = {}
      for to, from in ipairs(order) do
        permuted[to] = sizes[from]
      end
      assert.identical(
        build(permuted, function(position)
          local original = {}
          for to, from in ipairs(order) do
            original[from] = position[to]
          end
          return at(array, original)
        end),
        x:permute(unpack(order))
      )
    end)
  )

  it('have no small limit on dimensions', function()
    local sizes = torch.LongStorage(300):fill(1)
    sizes[7], sizes[299] = 2, 3
    local x = torch.range(1, 6):view(sizes)
    assert.identical(
      { { 2, 8 }, { 4, 10 }, { 6, 12 } },
      (x + x):transpose(7, 300):clone():squeeze()
    )
    assert.identical({ 5, 7, 9 }, x:sum(7):squeeze())
    assert.raises('at most 65536 dimensions', torch.Tensor, torch.LongStorage(70000):fill(1))
  end)
end)
