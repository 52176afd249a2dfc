local ALL_TYPES = { 'Byte', 'Char', 'Short', 'Int', 'Long', 'Half', 'Float', 'Double' }

-- first, first + step, ... in row-major order.
local function stepped(first, step, ...)
  local count = -1
  return drawn('Double', function()
    count = count + 1
    return first + count * step
  end, ...)
end

for _, kind in ipairs(ALL_TYPES) do
  case(kind .. ': vector, matrix and three dimensions', function()
    return tostring(data(kind, 3)), tostring(data(kind, 2, 3)), tostring(data(kind, 2, 1, 2))
  end)

  case(kind .. ': storage', function()
    return tostring(data(kind, 3):storage())
  end)

  case(kind .. ': empty', function()
    return tostring(torch[kind .. 'Tensor']()), tostring(torch[kind .. 'Storage']())
  end)
end

-- Each set of four values is printed as a storage, a vector, a matrix and a three-dimensional tensor.
for _, row in ipairs({
  { 'zeros', { 0, 0, 0, 0 } },
  { 'integers get one column more than their digits', { 1, 20, 300, 4 } },
  { 'a minus sign uses the spare column', { -1, 20, -300, 4 } },
  { 'powers of ten', { 1, 10, 100, 1000 } },
  { 'integers of nine digits stay plain', { 999999999, 1, 2, 3 } },
  { 'integers of ten digits turn scientific', { 1e9, 1, -2, 0 } },
  { 'huge integers', { 1e100, 2e100, -3e120, 1 } },
  { 'fractions below 1', { 0.5, 0.25, -0.125, 0.75 } },
  { 'one digit before the point', { 1.5, -2.25, 3, 9.99999 } },
  { 'three digits before the point', { 100.5, -2.25, 30, 4 } },
  { 'five digits before the point stay fixed', { 12345.5, 1.5, -20, 300 } },
  { 'six digits before the point take a scale factor', { 123456.5, 234567.25, -100, 5000 } },
  { 'a large scale factor', { 12345678.5, 2345678, -3456789, 45678901 } },
  { 'values below 0.1 take a scale factor', { 0.01, 0.025, -0.03, 0.099 } },
  { 'a small scale factor', { 1.5e-7, 2.5e-7, -3e-8, 4e-9 } },
  { 'a tiny scale factor', { 1.5e-200, 2.5e-200, -3e-201, 4e-200 } },
  { '0.1 takes no scale factor', { 0.1, 0.01, 0.02, 0.05 } },
  { 'exponents four apart stay fixed', { 0.0002, 1.5, 2, 3 } },
  { 'exponents five apart turn scientific', { 0.00002, 1.5, -2, 3 } },
  { 'three-digit exponents widen the column', { 1.5e-120, 1.5, -2, 3 } },
  { 'a zero counts as having one digit', { 0, 0.001, 0.002, 0.003 } },
  { 'a zero among tiny values', { 0, 1e-9, 2e-9, -3e-9 } },
  { 'a zero among large fractions', { 0, 123456.5, 2, 3 } },
  {
    'an exact tie in the fifth decimal rounds away from zero',
    { 0.03125, -0.03125, 0.15625, 1.5 },
  },
  { 'a negative value that rounds to zero keeps its sign', { -0.00004, 0.5, 0.25, 0.125 } },
  { 'infinity among integers', { 1, 1 / 0, -1 / 0, 4 } },
  { 'infinity among fractions', { 1.5, 1 / 0, -1 / 0, 4 } },
  { 'NaN turns off alignment and prints six decimals', { 1.5, 0 / 0, -20, 4 } },
}) do
  case(row[1], function()
    local x = torch.Tensor(row[2])
    return tostring(x:storage()), tostring(x), tostring(x:view(2, 2)), tostring(x:view(1, 2, 2))
  end)
end

for _, row in ipairs({
  { 'one element', 7, 0, { 1 } },
  { 'one row', 1, 1, { 1, 3 } },
  { 'one column', 1, 1, { 3, 1 } },
  { 'a long vector is printed in full', 1, 1, { 120 } },
  { '26 one-digit columns fit', 1, 0, { 2, 26 } },
  { '27 one-digit columns wrap', 1, 0, { 2, 27 } },
  { 'ten fixed columns fit', 0.5, 0.25, { 2, 10 } },
  { 'eleven fixed columns wrap', 0.5, 0.25, { 2, 11 } },
  { 'columns wrap into three blocks', 100.5, 1, { 2, 17 } },
  { 'scientific columns wrap', 1e-6, 3, { 2, 7 } },
  { 'each block repeats the scale factor', 0.001, 0.0001, { 2, 12 } },
  { 'slices are indented, so they wrap one column sooner', 0.5, 0.125, { 2, 2, 10 } },
  { 'wrapped slices with a scale factor', 0.001, 0.0001, { 2, 2, 11 } },
  { 'three dimensions', 1, 1, { 3, 2, 2 } },
  { 'in four dimensions the first index runs fastest', 1, 1, { 2, 3, 1, 2 } },
  { 'five dimensions', 0.5, 1, { 2, 1, 2, 2, 1 } },
  { 'sizes of 1 throughout', 5, 0, { 1, 1, 1, 1 } },
  { 'slice numbers of two digits', 1, 1, { 11, 1, 1 } },
}) do
  case(row[1], function()
    return tostring(stepped(row[2], row[3], unpack(row[4])))
  end)
end

case('all slices share one format', function()
  return tostring(torch.Tensor({ { { 1, 2 } }, { { 300.5, 4 } } }))
end)

case('the format depends on the view, not on its storage', function()
  local x = torch.Tensor({ { 1, 2 }, { 0.001, 5000 } })
  return tostring(x[1]), tostring(x:narrow(1, 1, 1))
end)

case('strided and expanded views', function()
  return tostring(counted('Int', 2, 3):t()), tostring(counted('Int', 2, 1):expand(2, 3))
end)

case('sizes print as a LongStorage', function()
  return tostring(torch.Tensor(2, 30, 400):size())
end)
case('large Long values turn scientific', function()
  return tostring(torch.LongTensor({ 2 ^ 40, -5 }))
end)
case('the ends of the Int range', function()
  return tostring(torch.IntTensor({ -2 ^ 31, 2 ^ 31 - 1 }))
end)
case('only NaN', function()
  return tostring(torch.FloatTensor({ { 0 / 0, 0 / 0 } }))
end)
case('only infinity', function()
  return tostring(torch.FloatTensor({ 1 / 0 }))
end)

case('a tensor resized to nothing', function()
  return tostring(torch.Tensor(3):resize(0))
end)

case('__tostring__ is a method', function()
  local x = counted('Double', 2)
  return x:__tostring__() == tostring(x), x:storage():__tostring__() == tostring(x:storage())
end)
