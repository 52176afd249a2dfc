-- Vectors that are defined only up to sign are compared with the largest entry of each column made positive.
local function upright(vectors)
  local copy = vectors:clone()
  local _, rows = torch.abs(copy):max(1)
  for column = 1, copy:size(2) do
    if copy[rows[1][column]][column] < 0 then
      copy:select(2, column):mul(-1)
    end
  end
  return copy
end

-- Eigenvalues (one row each: real part, imaginary part) in increasing order.
local function ordered(values)
  local rows = values:totable()
  table.sort(rows, function(a, b)
    return a[1] + 1e-3 * a[2] < b[1] + 1e-3 * b[2]
  end)
  return values.new(rows)
end

local function strides(...)
  local list = {}
  for i, x in ipairs({ ... }) do
    list[i] = x:stride():totable()
  end
  return list
end

for _, kind in ipairs(REALS) do
  local function Tensor(...)
    return torch[kind .. 'Tensor'](...)
  end
  local function square()
    return data(kind, 3, 3):add(4, Tensor():eye(3))
  end
  local function definite()
    local x = data(kind, 3, 3)
    return torch.addmm(Tensor():eye(3), x, x:t())
  end
  local function on_kind(name, body)
    case(kind .. ': ' .. name, body)
  end

  on_kind(
    'gesv(B, A) gives X and the LU factors, column-major, and leaves its inputs alone',
    function()
      local a, b = square(), data(kind, 3, 2)
      local x, lu = torch.gesv(b, a)
      return x, lu, strides(x, lu), a, b
    end
  )

  on_kind('gesv gives a column for a vector', function()
    return (torch.gesv(data(kind, 3), square()))
  end)
  on_kind('gesv of strided inputs', function()
    return (torch.gesv(data(kind, 2, 3):t(), square():t()))
  end)
  on_kind('gesv pivots', function()
    return torch.gesv(Tensor({ { 1 }, { 2 } }), Tensor({ { 0, 2 }, { 4, 1 } }))
  end)

  on_kind('gesv in place', function()
    local a, b = square(), data(kind, 3, 2)
    torch.gesv(b, a, b, a)
    return b, a
  end)

  on_kind('gels of a tall system gives the least-squares solution', function()
    return (torch.gels(data(kind, 5, 2), data(kind, 5, 3)))
  end)

  on_kind('gels of a wide system gives the solution of least norm', function()
    return (torch.gels(data(kind, 2, 2), data(kind, 2, 4)))
  end)

  on_kind('gels gives a column for a vector', function()
    return (torch.gels(data(kind, 3), square()))
  end)

  for _, options in ipairs({
    {},
    { 'L' },
    { 'U', 'T' },
    { 'L', 'T' },
    { 'U', 'N', 'U' },
    { 'L', 'T', 'U' },
  }) do
    on_kind(
      ('trtrs(%s) reads one triangle'):format(table.concat({ 'B', 'A', unpack(options) }, ', ')),
      function()
        return torch.trtrs(data(kind, 3, 2), square(), unpack(options))
      end
    )
  end

  on_kind('inverse is column-major', function()
    local inverse = torch.inverse(square())
    return inverse, strides(inverse), torch.inverse(Tensor({ { 4 } })), torch.inverse(square():t())
  end)

  on_kind('inverse in place', function()
    local a = square()
    torch.inverse(a, a)
    return a
  end)

  on_kind('symeig gives increasing values', function()
    return (torch.symeig(definite()))
  end)

  on_kind('symeig V gives vectors in columns, column-major', function()
    local values, vectors = torch.symeig(definite(), 'V')
    return values, upright(vectors), strides(vectors)
  end)

  on_kind('symeig reads the upper triangle, or the lower', function()
    local a = square()
    return (torch.symeig(a, 'N')), (torch.symeig(a, 'N', 'L')), (torch.symeig(a, 'L'))
  end)

  on_kind('eig gives rows of real and imaginary parts, and no vectors', function()
    local values, vectors = torch.eig(Tensor({ { 1, -2, 0 }, { 2, 1, 0 }, { 0, 1, 3 } }))
    return ordered(values), vectors
  end)

  on_kind('eig V gives unit right vectors in columns, column-major', function()
    local a = Tensor({ { 4, 1, 2 }, { 0.5, 2, 1 }, { 1, 0, -3 } })
    local values, vectors = torch.eig(a, 'V')
    return ordered(values),
      vectors * torch.diag(values:select(2, 1)) * torch.inverse(vectors),
      vectors:norm(2, 1),
      strides(values, vectors)
  end)

  on_kind('eig V stores a complex pair as a real and an imaginary column', function()
    local a = Tensor({ { 1, -4 }, { 2, 2 } })
    local values, vectors = torch.eig(a, 'V')
    local re, im = values[1][1], values[1][2]
    return values, vectors * Tensor({ { re, im }, { -im, re } }) * torch.inverse(vectors)
  end)

  for _, sizes in ipairs({ { 3, 3 }, { 4, 2 }, { 2, 4 }, { 3, 1 } }) do
    local shape, k = table.concat(sizes, 'x'), math.min(unpack(sizes))

    on_kind('svd of ' .. shape .. ' gives thin U, S and V (not its transpose)', function()
      local u, s, v = torch.svd(data(kind, unpack(sizes)))
      return upright(u), s, upright(v), u * torch.diag(s) * v:t()
    end)

    on_kind('svd A of ' .. shape .. ' gives square U and V', function()
      local u, s, v = torch.svd(data(kind, unpack(sizes)), 'A')
      return u:t() * u, v:t() * v, u:narrow(2, 1, k) * torch.diag(s) * v:narrow(2, 1, k):t()
    end)

    on_kind('qr of ' .. shape .. ' is thin', function()
      local q, r = torch.qr(data(kind, unpack(sizes)))
      return upright(q), torch.abs(r), q * r
    end)
  end

  on_kind('strides of svd and qr', function()
    local a = data(kind, 4, 3)
    return strides(torch.svd(a)), strides(torch.qr(a))
  end)

  for _, triangle in ipairs({ 'U', 'L' }) do
    on_kind('potrf ' .. triangle .. ' reads one triangle and clears the other', function()
      local factor = torch.potrf(square(), triangle)
      return factor, strides(factor)
    end)

    on_kind('potrs and potri ' .. triangle .. ' take the factor', function()
      local factor = torch.potrf(definite(), triangle)
      return torch.potrs(data(kind, 3, 2), factor, triangle), torch.potri(factor, triangle)
    end)

    on_kind('pstrf ' .. triangle .. ' gives the factor and Int pivots', function()
      return torch.pstrf(definite(), triangle)
    end)
  end

  on_kind('the Cholesky family defaults to the upper triangle', function()
    local a = definite()
    local factor = torch.potrf(a)
    return factor, torch.potrs(data(kind, 3), factor), torch.potri(factor), (torch.pstrf(a, 1e-6))
  end)

  on_kind('geqrf and orgqr make up qr', function()
    local packed, tau = torch.geqrf(data(kind, 4, 3))
    local q = torch.orgqr(packed, tau)
    return upright(q), tau:size(), q * torch.triu(packed:narrow(1, 1, 3)), strides(packed, q)
  end)

  on_kind('ormqr multiplies by Q or its transpose, on either side', function()
    local a = square()
    local packed, tau = torch.geqrf(a)
    local r = torch.triu(packed)
    return torch.ormqr(packed, tau, r),
      torch.ormqr(packed, tau, a, 'L', 'T'):abs(),
      torch.ormqr(packed, tau, r:t(), 'R', 'T'),
      torch.ormqr(packed, tau, a:t(), 'R'):abs()
  end)
end

-- name, number of results, number of inputs (B comes before A), options.
for _, call in ipairs({
  { 'gesv', 2, 2 },
  { 'gels', 2, 2 },
  { 'trtrs', 2, 2 },
  { 'symeig', 2, 1, 'V' },
  { 'eig', 2, 1, 'V' },
  { 'svd', 3, 1 },
  { 'inverse', 1, 1 },
  { 'potrf', 1, 1 },
  { 'potrs', 1, 2 },
  { 'potri', 1, 1 },
  { 'qr', 2, 1 },
  { 'geqrf', 2, 1 },
}) do
  case(call[1] .. ' fills and returns given results, also when they are used again', function()
    local a = torch.Tensor({ { 5, 1, 2 }, { 1, 4, 0 }, { 2, 0, 7 } })
    local inputs = call[3] == 2 and { data('Double', 3, 3), a, call[4] } or { a, call[4] }
    local fresh, arguments = { torch[call[1]](unpack(inputs)) }, {}
    for i = 1, call[2] do
      arguments[i] = torch.Tensor()
    end
    for _, input in ipairs(inputs) do
      arguments[#arguments + 1] = input
    end
    torch[call[1]](unpack(arguments))
    local report = {}
    for i, result in ipairs({ torch[call[1]](unpack(arguments)) }) do
      report[i] =
        { rawequal(result, arguments[i]), result:size():totable(), result:dist(fresh[i]) < 1e-12 }
    end
    return report
  end)
end

case('pstrf, orgqr and ormqr fill given results', function()
  local a, factor, pivots = torch.Tensor({ { 2, 1 }, { 1, 5 } }), torch.Tensor(), torch.IntTensor()
  local q, product = torch.Tensor(), torch.Tensor()
  local packed, tau = torch.geqrf(a)
  torch.pstrf(factor, pivots, a)
  torch.orgqr(q, packed, tau)
  torch.ormqr(product, packed, tau, torch.triu(packed))
  return factor, pivots, upright(q), product
end)

-- `singular` is 2x2 and `wide` is 2x3.
for _, bad in ipairs({
  {
    'gesv of a singular matrix',
    function(singular, wide)
      torch.gesv(wide, singular)
    end,
  },
  {
    'gesv of a matrix that is not square',
    function(singular, wide)
      torch.gesv(singular, wide)
    end,
  },
  {
    'gesv with unlike row counts',
    function(_, wide)
      torch.gesv(wide, torch.eye(3))
    end,
  },
  {
    'gels with unlike row counts',
    function(_, wide)
      torch.gels(wide, torch.eye(3))
    end,
  },
  {
    'trtrs with a zero on the diagonal',
    function(_, wide)
      torch.trtrs(wide, torch.zeros(2, 2))
    end,
  },
  {
    'inverse of a singular matrix',
    function(singular)
      torch.inverse(singular)
    end,
  },
  {
    'inverse of a matrix that is not square',
    function(_, wide)
      torch.inverse(wide)
    end,
  },
  {
    'symeig of a matrix that is not square',
    function(_, wide)
      torch.symeig(wide)
    end,
  },
  {
    'symeig with an unknown option',
    function(singular)
      torch.symeig(singular, 'X')
    end,
  },
  {
    'eig of a matrix that is not square',
    function(_, wide)
      torch.eig(wide)
    end,
  },
  {
    'svd of a vector',
    function(_, wide)
      torch.svd(wide[1])
    end,
  },
  {
    'potrf of an indefinite matrix',
    function(singular)
      torch.potrf(-singular)
    end,
  },
  {
    'potri of a singular factor',
    function()
      torch.potri(torch.zeros(2, 2))
    end,
  },
  {
    'pstrf of a singular matrix',
    function(singular)
      torch.pstrf(singular)
    end,
  },
}) do
  case(bad[1] .. ' is an error', function()
    return raises(bad[2], torch.Tensor({ { 1, 2 }, { 2, 4 } }), counted('Double', 2, 3))
  end)
end
