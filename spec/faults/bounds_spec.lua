local torch = require('torch')

describe('bounds:', function()
  it('counts and byte counts that overflow are refused', function()
    assert.raises('size: expected 0 to', torch.DoubleTensor, 2 ^ 61)
    assert.raises('under 2^63 elements', torch.DoubleTensor, 2 ^ 32, 2 ^ 32)
    assert.raises('size: expected 0 to', torch.IntStorage, 2 ^ 62)
    assert.raises('under 2^63 elements', torch.expand, torch.ones(1, 1), 2 ^ 32, 2 ^ 32)
    assert.raises(
      'under 2^63 elements',
      torch.Tensor,
      torch.LongStorage({ 5 }),
      torch.LongStorage({ 2 ^ 62 })
    )
    local long = torch.ones(1):expand(2 ^ 62)
    assert.raises('under 2^63 elements', long.unfold, long, 1, 2 ^ 61, 1)
    assert.raises('part 2', torch.cat, long, long)
    for _, size in ipairs({ 2 ^ 63, math.huge, 0 / 0 }) do
      assert.raises('torch.Tensor: got the arguments', torch.Tensor, size)
    end
  end)

  it('a dimension number does not wrap at 32 bits', function()
    local x = torch.ones(2, 3)
    for _, name in ipairs({ 'size', 'sum', 'sort', 'cumsum', 'squeeze' }) do
      assert.raises('dim: expected 1 to 2', x[name], x, 2 ^ 32 + 1)
    end
  end)

  it('scatter needs a value for each index', function()
    local x = torch.zeros(5)
    assert.raises(
      'source: expected a value for each',
      x.scatter,
      x,
      1,
      torch.LongTensor({ 1, 2, 3 }),
      torch.ones(2)
    )
    assert.identical({ 0, 0, 0, 0, 0 }, x)
  end)

  it('unfold refuses a window that is not positive', function()
    assert.raises('size: expected 1 to 5', torch.Tensor.unfold, torch.ones(5), 1, -2, 1)
  end)

  it('every use of a tensor notices that its storage has shrunk', function()
    local x, good = torch.ones(4, 4), torch.ones(4, 4)
    x:storage():resize(15)
    local rows, mask = torch.LongTensor({ 1 }), good:byte()
    -- stylua: ignore
    for _, use in ipairs({
      x.sum, x.clone, x.exp, x.sort, x.totable, x.zero, x.uniform, x.nonzero, x.data, x.diag, x.cumsum,
      tostring, torch.serialize, torch.inverse, torch.triu, torch.histc,
      function() return x[4][4] end, function() x[{ 4, 4 }] = 0 end, function() return good + x end,
      function() return good * x end, function() good:copy(x) end, function() x:index(1, rows) end,
      function() x:maskedFill(mask, 0) end, function() torch.cat(good, x) end, function() x:apply(tonumber) end,
      function() torch.conv2(good, x) end, function() x:repeatTensor(1, 2) end,
    }) do
      assert.raises('storage: expected at least 16 elements', use, x)
    end
    assert.equal(16, x:resize(4, 4):fill(1):sum())
  end)

  it('a window follows its parent as that grows and shrinks', function()
    local parent = torch.DoubleStorage(100):fill(1)
    local window = torch.DoubleStorage(torch.DoubleStorage(parent, 6), 6, 10)
    local x = torch.Tensor(window)
    parent:resize(1000000)[15] = 2
    assert.equal(2, window[5])
    parent:resize(15)
    assert.same({ 1, 1, 1, 1, 2 }, window:totable())
    assert.raises('storage: expected at least 10', x.sum, x)
  end)
end)

describe('overlap:', function()
  it('a tensor can be added to and copied from its own transpose', function()
    local x, y = torch.range(1, 4):view(2, 2), torch.range(1, 4):view(2, 2)
    assert.identical({ { 2, 5 }, { 5, 8 } }, x:add(x:t()))
    assert.identical({ { 1, 3 }, { 2, 4 } }, y:copy(y:t()))
  end)

  it('a shifted copy does not smear, also through a window', function()
    local x = torch.range(1, 5)
    torch.Tensor(torch.Storage(x:storage(), 2)):copy(x:narrow(1, 1, 4))
    assert.identical({ 1, 1, 2, 3, 4 }, x)
  end)

  -- stylua: ignore
  for name, compute in pairs({
    cat = function(r, x) return torch.cat(r, torch.ones(2, 2), x, 1) end,
    mm = function(r, x) return torch.mm(r, x, x) end,
    addmm = function(r, x) return torch.addmm(r, x:t(), x, x) end,
    index = function(r, x) return r:index(x, 1, torch.LongTensor({ 2, 1, 2 })) end,
    sum = function(r, x) return torch.sum(r, x, 2) end,
    max = function(r, x) return (torch.max(r, x, 1)) end,
    sort = function(r, x) return (torch.sort(r, x, true)) end,
    cumsum = function(r, x) return torch.cumsum(r, x:t(), 2) end,
    diag = function(r, x) return torch.diag(r, x[2]) end,
    repeatTensor = function(r, x) return torch.repeatTensor(r, x, 2, 2) end,
    reshape = function(r, x) return torch.reshape(r, x:t(), 4) end,
    conv2 = function(r, x) return torch.conv2(r, x, x, 'F') end,
    histc = function(r, x) return torch.histc(r, x, 3) end,
    maskedSelect = function(r, x) return r:maskedSelect(x:t(), x:gt(1)) end,
    inverse = function(r, x) return torch.inverse(r, x) end,
  }) do
    it(name .. ' into its own operand acts as if that were read first', function()
      local x = torch.Tensor({ { 1, 2 }, { 3, 4 } })
      local expected = compute(torch.Tensor(), x:clone())
      assert.identical(expected, compute(x, x))
    end)
  end

  it('indices that the operation overwrites are read first', function()
    local x = torch.LongTensor({ 2, 3, 1 })
    assert.identical({ 9e9, 7e9, 8e9 }, x:scatter(1, x, torch.LongTensor({ 7e9, 8e9, 9e9 })))
  end)

  it('a function is applied once to each element of an expanded tensor', function()
    local x = torch.Tensor({ { 16, 81 } }):expand(3, 2)
    assert.identical({ 4, 9 }, x:sqrt()[3])
    assert.identical({ 2, 3 }, x:apply(math.sqrt)[3])
    assert.identical({ 3, 4 }, x:add(1)[3])
  end)

  it('adding a tensor into an expanded or unfolded one accumulates', function()
    local rows, columns, windows = torch.zeros(1, 3), torch.zeros(2, 1), torch.zeros(4)
    local x = torch.range(1, 6):view(2, 3)
    rows:expand(2, 3):add(x)
    columns:expand(2, 3):addcmul(x, x)
    windows:unfold(1, 3, 1):add(x)
    assert.identical({ { 5, 7, 9 } }, rows)
    assert.identical({ { 14 }, { 77 } }, columns)
    assert.identical({ 1, 6, 8, 6 }, windows)
  end)
end)

describe('empty tensors:', function()
  it('give an empty tensor or the identity', function()
    local empty = torch.Tensor()
    assert.identical(empty, empty:repeatTensor(2))
    assert.identical(empty, torch.ones(2):index(1, torch.LongTensor()))
    assert.identical({ 0, 0 }, empty:histc(2))
    assert.same({ 0, 1, 0, 0 }, { empty:sum(), empty:prod(), empty:dot(empty), empty:norm() })
    assert.same({ true, false }, { empty:byte():all(), empty:byte():any() })
  end)

  it('are refused where there is no answer', function()
    local empty = torch.Tensor()
    for _, name in ipairs({ 'max', 'min', 'mean', 'var', 'sort', 'cumsum', 'trace' }) do
      assert.raises('empty', empty[name], empty)
    end
    assert.raises('empty', empty.sub, empty, 1, 0)
    assert.raises('empty', torch.add, empty, torch.ones(2))
  end)
end)

describe('arguments:', function()
  it('apply survives a function that resizes or frees its tensor', function()
    local x = torch.ones(1000)
    x:apply(function()
      x:resize(1000000)
      return 2
    end)
    assert.equal(2000, x:narrow(1, 1, 1000):sum())
    assert.raises('storage: expected at least', x.apply, x, function()
      x:storage():resize(0)
      x:free()
      return 1
    end)
  end)

  it('nil is no size', function()
    local x = torch.ones(2)
    assert.raises('got the arguments (2, nil)', torch.Tensor, 2, nil)
    assert.raises('got the arguments (nil)', torch.Tensor, nil)
    assert.raises('got the arguments (2, nil)', torch.zeros, 2, nil)
    assert.raises('got the arguments (DoubleTensor 2, nil)', x.resize, x, nil)
  end)

  it('a permutation needs a type that holds it, and a rate is positive', function()
    assert.equal(255, torch.ByteTensor():randperm(255):max())
    assert.raises('count: expected 1 to 255', torch.randperm, torch.ByteTensor(), 256)
    assert.raises('count: expected 1 to 16777216', torch.randperm, torch.FloatTensor(), 2e7)
    assert.raises('rate: expected above 0', torch.exponential, 0)
  end)

  it('histc needs bins', function()
    assert.raises('bins: expected 1 or more, got 0', torch.histc, torch.ones(2), 0)
    assert.raises('bins: expected 1 or more, got -2', torch.histc, torch.ones(2), -2)
  end)

  it('multinomial without replacement needs enough categories', function()
    assert.raises(
      'at least 3 above zero, got 1',
      torch.multinomial,
      torch.Tensor({ 0, 1, 0, 0 }),
      3
    )
  end)

  it('two small numbers are not a size and an address', function()
    assert.raises('address: expected that of Long elements, got 224', torch.LongStorage, 3, 224)
  end)

  it('a nested table says where it is ragged or not a number', function()
    assert.raises(
      'values[2][1]: expected a table of 2, got a table of 1',
      torch.Tensor,
      { { { 1, 2 } }, { { 3 } } }
    )
    assert.raises('values[1][2]: expected a number, got "two"', torch.Tensor, { { 1, 'two' } })
    local loop = {}
    loop[1] = loop
    assert.raises('at most 1000 levels', torch.Tensor, loop)
  end)
end)

describe('linear algebra:', function()
  it('a result that is a strided view is written through, and nothing beside it', function()
    local whole = torch.Tensor(3, 3):fill(9)
    torch.inverse(whole:sub(1, 2, 1, 2), torch.Tensor({ { 4, 2 }, { 1, 3 } }))
    torch.symeig(whole:sub(1, 2):select(2, 3), torch.Tensor(), torch.Tensor({ { 3, 1 }, { 1, 3 } }))
    assert.close({ { 0.3, -0.2, 2 }, { -0.1, 0.4, 4 }, { 9, 9, 9 } }, whole)
  end)

  it('a new result is column-major, and a slice of a batch keeps its layout', function()
    local batch, a = torch.zeros(2, 2, 2), torch.Tensor({ { 4, 2 }, { 1, 3 } })
    assert.same({ 1, 2 }, torch.inverse(a):stride():totable())
    torch.inverse(batch[2], a)
    assert.close({ { 0.3, -0.2 }, { -0.1, 0.4 } }, batch[2])
  end)

  it('potrf refuses NaN and infinity in the triangle that it reads', function()
    assert.raises('positive definite', torch.potrf, torch.Tensor({ { 4, 0 / 0 }, { 2, 10 } }))
    assert.raises('positive definite', torch.potrf, torch.Tensor({ { 4, 2 }, { 2, 1 / 0 } }))
    assert.close({ { 2, 1 }, { 0, 3 } }, torch.potrf(torch.Tensor({ { 4, 2 }, { 0 / 0, 10 } })))
  end)

  it('gels refuses columns that depend on each other, whatever their units', function()
    for _, kind in ipairs({ 'torch.FloatTensor', 'torch.DoubleTensor' }) do
      for _, rows in ipairs({ 5, 40, 3000 }) do
        local position = torch.range(1, rows)
        local start, years = position % 17 + 1990, position % 3
        local spans = torch.stack({ start, start + years, years }, 2):type(kind)
        local classes =
          torch.stack({ position * 0 + 1, position % 2, 1 - position % 2 }, 2):type(kind)
        local b = position:type(kind)
        assert.raises('full rank', torch.gels, b, spans)
        assert.raises('full rank', torch.gels, b, classes)
        assert.raises('full rank', torch.gels, b:sub(1, 3), classes:t())
        local scaled = torch.stack({ position * 1e-12, years * 1e12 }, 2):type(kind)
        assert.close(1, torch.gels(b, scaled)[1][1] / 1e12, 1e-4)
      end
    end
  end)

  it('a workspace past 32 bits is refused before anything is copied', function()
    local one = torch.ones(1, 1)
    assert.raises('workspace', torch.svd, one:expand(27000, 27000))
    assert.raises('workspace', torch.symeig, one:expand(33000, 33000), 'V')
    assert.raises('workspace', torch.qr, one:expand(2, 2 ^ 26))
  end)

  it('products take operands whose rows overlap or repeat', function()
    local windows = torch.range(1, 5):unfold(1, 3, 1)
    assert.identical(
      { { 6, 8 }, { 9, 11 }, { 12, 14 } },
      windows * torch.Tensor({ { 1, 0 }, { 1, 1 }, { 1, 2 } })
    )
    assert.identical(
      { { 2, 4 }, { 2, 4 } },
      torch.ger(torch.Tensor({ 2 }):expand(2), torch.range(1, 2))
    )
  end)

  it('an iteration refuses what is not finite', function()
    for _, name in ipairs({ 'svd', 'eig', 'symeig' }) do
      assert.raises('got nan', torch[name], torch.Tensor({ { 1, 0 / 0 }, { 0, 1 } }))
    end
  end)

  it('a failure leaves the results as they were', function()
    local x = torch.ones(3)
    assert.raises('invertible', torch.gesv, x, torch.Tensor(), torch.ones(2), torch.zeros(2, 2))
    assert.raises('got one twice', torch.svd, x, x, torch.Tensor(), torch.eye(2))
    assert.identical({ 1, 1, 1 }, x)
  end)
end)
