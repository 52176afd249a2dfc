-- One line of a script never has two meanings that depend on its sizes.
local property = require('spec.support.property')
local reference = require('spec.support.reference')
local torch = require('torch')

describe('shapes:', function()
  local column = torch.Tensor({ { 1 }, { 2 }, { 3 } })
  local function plus(x, y)
    return x + y
  end

  it('a column and a row of its length are refused, with both ways to write it', function()
    for _, call in ipairs({
      plus,
      torch.cmul,
      torch.eq,
      torch.dist,
      torch.allclose,
      torch.fuse(plus),
    }) do
      assert.raises('y:reshape(x:size())', call, column, column:t())
    end
    assert.raises('torch.broadcast(x, y)', plus, torch.ones(2, 1, 3), torch.ones(1, 2, 3))
    assert.identical({ { 2 }, { 4 }, { 6 } }, column + column:t():reshape(column:size()))
    assert.equal(9, plus(torch.broadcast(column, column:t())):nElement())
  end)

  it('they pair up in place, and so do shapes that cannot broadcast', function()
    assert.identical(column * 2, column:clone():add(column:t()))
    assert.identical(column * 2, column + column:view(3))
    assert.identical(torch.ones(2, 3) * 2, torch.ones(2, 3) + torch.ones(3, 2))
  end)

  it('a result outgrows its operands only if their ranks are equal', function()
    assert.equal(12, (column + torch.ones(1, 4)):nElement())
    assert.raises('torch.broadcast', plus, column, torch.ones(4))
    assert.raises(
      'torch.broadcast',
      torch.fuse(function(a, b, c)
        return a + (b + c)
      end),
      torch.ones(3, 4),
      column,
      torch.ones(4)
    )
    assert.equal(12, (torch.ones(3, 4) + torch.ones(4)):nElement())
  end)

  it('in brackets, a vector masks rows', function()
    local x, mask = torch.range(1, 9):view(3, 3), torch.ByteTensor({ 1, 0, 1 })
    assert.identical({ { 1, 2, 3 }, { 7, 8, 9 } }, x[mask])
    assert.equal(0, x[mask * 0]:nElement())
    x[mask] = torch.Tensor({ 0, 1, 2 })
    x[1 - mask] = 5
    x[mask * 0] = torch.ones(3)
    assert.identical({ { 0, 1, 2 }, { 5, 5, 5 }, { 0, 1, 2 } }, x)
    assert.raises('maskedFill', function()
      return x[mask:view(1, 3)]
    end)
    assert.identical({ { 9, 1, 9 }, { 9, 5, 9 }, { 9, 1, 9 } }, x:maskedFill(mask, 9))
  end)

  it('a size of zero anywhere gives an empty tensor, and a negative one ends the list', function()
    for _, make in ipairs({ torch.Tensor, torch.ones, torch.rand, torch.empty }) do
      assert.same({ 0, 0, 4 }, { make(4, 0):dim(), make(5, 0, 3):dim(), make(4, -1, 3):nElement() })
    end
    assert.equal(0, torch.ones(3):resize(3, 0):nElement())
    assert.equal(0, torch.ones(3):repeatTensor(2, 0):nElement())
  end)

  it(
    'a result of the right count is filled where it lies',
    property(function(draw)
      local kind, sizes = draw:pick({ 'Int', 'Float', 'Double' }), draw:shape(2)
      local x, count = draw:input(kind, sizes, 0, 9), reference.count(sizes)
      local calls = {
        function(result)
          return torch.add(result, x, 1)
        end,
        function(result)
          return torch.sum(result, x:unsqueeze(1), 1)
        end,
        function(result)
          return torch.flip(result, x, 1)
        end,
        function(result)
          return torch.ones(result, unpack(sizes))
        end,
        function(result)
          return torch.eye(result, unpack(sizes))
        end,
        function(result)
          return torch.cat(result, { x })
        end,
        function(result)
          return (torch.sort(result, torch.LongTensor(), x))
        end,
      }
      local call = draw:pick(calls)
      local result = draw:layout(
        kind,
        draw:pick({ { count }, { sizes[2], 1, sizes[1] }, { sizes[2], sizes[1] } })
      )
      local whole = result.new(result:storage())
      local size = whole:nElement()
      assert.identical(call(x.new()):flatten(), call(result):flatten())
      assert.same({ size, size - count }, { #result:storage(), whole:eq(77):sum() })
    end, 120)
  )

  it(
    'a negative dimension counts from the end',
    property(function(draw)
      local sizes = draw:shape(draw:integer(2, 4))
      local x, dim, first =
        draw:input('Double', sizes), draw:integer(1, #sizes), torch.LongTensor({ 1 })
    -- stylua: ignore
    for _, call in ipairs({
      x.size, x.stride, x.sum, x.var, x.max, x.cumsum, x.sort, x.mode, x.median, x.flip, x.softmax,
      function(_, d) return x:narrow(d, 1, 1) end,
      function(_, d) return x:select(d, 1) end,
      function(_, d) return x:transpose(1, d) end,
      function(_, d) return x:unfold(d, 1, 1) end,
      function(_, d) return x:squeeze(d) end,
      function(_, d) return x:chunk(2, d)[1] end,
      function(_, d) return x:topk(1, d) end,
      function(_, d) return torch.cat(x, x, d) end,
      function(_, d) return torch.renorm(x, 2, d, 1) end,
      function(_, d) return x:clone():indexAdd(d, first, x:index(d, first)) end,
    }) do
      assert.identical((call(x, dim)), (call(x, dim - #sizes - 1)))
      assert.raises('dim', call, x, -#sizes - 1)
    end
    end, 8)
  )
end)
