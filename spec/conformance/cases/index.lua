local function longs(...)
  return torch.LongStorage({ ... })
end
local function mask(values)
  return torch.ByteTensor(values)
end

for _, kind in ipairs(TYPES) do
  case(kind .. ': reading in each form', function()
    local x = counted(kind, 2, 3)
    return x[2],
      x[2][3],
      x[{ 1, 2 }],
      x[{ {}, { 2, 3 } }],
      x[longs(2, 1)],
      x[mask({ { 1, 0, 0 }, { 0, 1, 1 } })]
  end)

  case(kind .. ': assigning in each form', function()
    local x = counted(kind, 3, 3)
    x[1] = 20
    x[2][1] = 21
    x[{ 2, 2 }] = 22
    x[longs(2, 3)] = 23
    x[{ 3, { 1, 2 } }] = torch.DoubleTensor({ 24, 25 })
    x[mask({ { 0, 1, 0 }, { 0, 0, 0 }, { 0, 0, 1 } })] = 26
    return x
  end)
end

case('Half: elements and slices', function()
  local x = counted('Half', 2, 3)
  x[1][1], x[{ 1, 2 }], x[longs(1, 3)] = 0.5, 1.5, 2.5
  x[2] = torch.FloatTensor({ 7, 8, 9 })
  return x, x[2], x[{ 1, 2 }], x[{ {}, 2 }]
end)

-- Keys for a 3x4x2 tensor. Each is read, assigned a number, and assigned a tensor.
for _, form in ipairs({
  { 'a number', 2 },
  { 'a negative number, counted from the end', -1 },
  { 'the most negative number', -3 },
  { 'a fraction, which is cut', 2.7 },
  { 'a numeric string', '3' },
  { 'an empty table, which is everything', {} },
  { 'one number in a table', { 2 } },
  { 'two numbers', { 2, 3 } },
  { 'two negative numbers', { -1, -2 } },
  { 'a range', { { 2, 3 } } },
  { 'a range of one number, which keeps the dimension', { { 2 } } },
  { 'a range of one negative number', { {}, { -2 } } },
  { 'a range with negative ends', { { -2, -1 }, { 2, -2 } } },
  { 'a range with fractional ends', { { 1.5, 2.5 } } },
  { 'an empty range, then a number', { {}, 3 } },
  { 'a number in the last place', { {}, {}, 2 } },
  { 'numbers around a range', { 3, { 2, 4 }, 1 } },
  { 'ranges around a number', { { 1, 2 }, 4, { 2 } } },
  { 'one-element ranges throughout, which stay a tensor', { { 2 }, { 3 }, { 1 } } },
  { 'numbers, then a one-element range', { 2, 3, { 1 } } },
}) do
  local name, key = form[1], form[2]

  case('reading with ' .. name, function()
    local x = counted('Int', 3, 4, 2)
    local y = x[key]
    return y, y:stride():totable(), y:storageOffset(), y:storage() == x:storage()
  end)

  case('assigning a number with ' .. name, function()
    local x = counted('Int', 3, 4, 2)
    x[key] = 0
    return x
  end)

  case('assigning a flat tensor with ' .. name, function()
    local x = torch.IntTensor(3, 4, 2):zero()
    x[key] = counted('Int', x[key]:nElement())
    return x
  end)
end

case('a number for every dimension gives a Lua number', function()
  local x = counted('Long', 3, 4, 2)
  return x[{ 2, 3, 1 }], x[{ -1, -1, -1 }], x[2][3][1], x[2][{ 3, 1 }], type(x[{ 1, 1, 1 }])
end)

case('a vector gives numbers, and tensors for ranges', function()
  local x = torch.Tensor({ 5, 6, 7 })
  return x[1], x[-1], x[{ 2 }], x[{ { 2 } }], x[{ { 2, 3 } }], x[{}]
end)

case('a LongStorage names one element and may count from the end', function()
  local x = counted('Double', 2, 3)
  x[longs(-1, -3)] = 0
  return x[longs(1, -1)], x[x:size()], x
end)

case('indices follow the view, not the storage', function()
  local x = counted('Double', 3, 4):t():narrow(1, 2, 3)
  x[{ 1, 2 }], x[longs(3, 1)], x[2][3] = 0, -1, -2
  return x[1], x[{ 3, 3 }], x[{ { 2, 3 }, 1 }], x:storage()
end)

case('six dimensions', function()
  local x = counted('Int', 2, 1, 2, 2, 1, 2)
  return x[{ 2, 1, 1, 2, 1, 2 }], x[{ {}, 1, 2, {}, 1, 1 }]
end)

case('each read makes a new tensor', function()
  local x = counted('Double', 2, 2)
  return x[1] == x[1], x[{}] == x
end)

case('assigning a tensor copies it', function()
  local x, row = counted('Double', 2, 2), torch.Tensor({ 7, 8 })
  x[1] = row
  row[1] = 0
  return x
end)

case('assigning one row to another', function()
  local x = counted('Double', 3, 2)
  x[1] = x[3]
  return x
end)

case('a tensor of one element can be assigned to an element of a vector', function()
  local x = counted('Double', 3)
  x[2] = torch.Tensor({ { 9 } })
  return x
end)

case('assigning reads a strided source in row-major order', function()
  local x = torch.Tensor(2, 6):zero()
  x[2] = counted('Double', 2, 3):t()
  return x
end)

case('assigning converts from every type', function()
  local x = torch.FloatTensor(#TYPES, 2, 2):zero()
  for i, kind in ipairs(TYPES) do
    x[i][1] = counted(kind, 2)
    x[{ i, 2 }] = positive(kind, 2)
  end
  return x
end)

case('assigning a fraction to an integer tensor cuts it towards zero', function()
  local x = torch.IntTensor(3)
  x[1], x[{ 2 }], x[{ { 3 } }] = 1.9, -1.9, 2.5
  return x
end)

case('assigning a numeric string', function()
  local x = torch.Tensor(2)
  x[1], x[{ 2 }] = '1.5', '-2'
  return x
end)

case('an unknown field reads as nil', function()
  return torch.Tensor(2).missing == nil, torch.Tensor().name == nil
end)

case('a mask reads a flat copy', function()
  local x = counted('Double', 2, 2)
  local picked = x[mask({ { 1, 0 }, { 1, 1 } })]
  picked[1] = 9
  return picked, x
end)

case('a mask needs only the same element count', function()
  return counted('Double', 2, 3)[mask({ 0, 1, 0, 1, 0, 1 })]
end)

case('a mask and its tensor are each walked in their own row-major order', function()
  local x, m = counted('Double', 2, 3), mask({ { 1, 1 }, { 0, 0 }, { 0, 1 } })
  return x:t()[m], x[m:t()]
end)

case('a mask of one hit reads a tensor, of none an empty tensor', function()
  return counted('Double', 2)[mask({ 0, 1 })], counted('Double', 2)[mask({ 0, 0 })]
end)

case('assigning a tensor through a mask uses its elements in order and ignores the rest', function()
  local x = torch.Tensor(2, 3):zero()
  x[mask({ { 0, 1, 0 }, { 1, 0, 1 } })] = counted('Double', 2, 3)
  return x
end)

case('assigning through a mask reaches the parent of a view', function()
  local x = counted('Double', 2, 3)
  x:t()[mask({ { 0, 1 }, { 0, 0 }, { 1, 0 } })] = -1
  return x
end)

-- `x` is 2x3.
for _, bad in ipairs({
  {
    'reading index 0',
    function(x)
      return x[0]
    end,
  },
  {
    'reading past the end',
    function(x)
      return x[3]
    end,
  },
  {
    'reading before the start',
    function(x)
      return x[-3]
    end,
  },
  {
    'reading past the end of a vector',
    function(x)
      return x[1][4]
    end,
  },
  {
    'reading an element of an empty tensor',
    function()
      return torch.Tensor()[1]
    end,
  },
  {
    'too many indices',
    function(x)
      return x[{ 1, 1, 1 }]
    end,
  },
  {
    'index 0 in a table',
    function(x)
      return x[{ 1, 0 }]
    end,
  },
  {
    'an index past the end in a table',
    function(x)
      return x[{ 1, 4 }]
    end,
  },
  {
    'a range that starts at 0',
    function(x)
      return x[{ { 0, 1 } }]
    end,
  },
  {
    'a range that ends outside',
    function(x)
      return x[{ {}, { 2, 4 } }]
    end,
  },
  {
    'a reversed range',
    function(x)
      return x[{ {}, { 3, 1 } }]
    end,
  },
  {
    'a LongStorage with too few indices',
    function(x)
      return x[longs(1)]
    end,
  },
  {
    'a LongStorage index past the end',
    function(x)
      return x[longs(1, 4)]
    end,
  },
  {
    'reading with a mask of another count',
    function(x)
      return x[mask({ 1, 0, 1, 0 })]
    end,
  },
  {
    'a mask value above 1',
    function(x)
      return x[1][mask({ 0, 2, 0 })]
    end,
  },
  {
    'assigning past the end',
    function(x)
      x[3] = 1
    end,
  },
  {
    'assigning past the end of a vector',
    function(x)
      x[1][4] = 1
    end,
  },
  {
    'assigning past the end in a table',
    function(x)
      x[{ 3, 1 }] = 1
    end,
  },
  {
    'assigning with too many indices',
    function(x)
      x[{ 1, 1, 1 }] = 1
    end,
  },
  {
    'assigning a row of another count',
    function(x)
      x[1] = counted('Double', 2)
    end,
  },
  {
    'assigning a range of another count',
    function(x)
      x[{ {}, { 1, 2 } }] = counted('Double', 3)
    end,
  },
  {
    'assigning nil',
    function(x)
      x[1][1] = nil
    end,
  },
  {
    'assigning a word',
    function(x)
      x[{ 1, 1 }] = 'one'
    end,
  },
  {
    'assigning a boolean',
    function(x)
      x[1] = true
    end,
  },
  {
    'assigning too few elements through a mask',
    function(x)
      x[1][mask({ 1, 1, 1 })] = counted('Double', 2)
    end,
  },
  {
    'setting a field',
    function(x)
      x.field = 1
    end,
  },
}) do
  case(bad[1] .. ' is an error', function()
    return raises(bad[2], counted('Double', 2, 3))
  end)
end
