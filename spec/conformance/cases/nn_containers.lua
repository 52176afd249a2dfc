-- Containers, decorators, and the modules that take or give tables.
local function each(value, f)
  if type(value) ~= 'table' then
    return f(value)
  end
  local result = {}
  for i, item in ipairs(value) do
    result[i] = each(item, f)
  end
  return result
end

local function copy(value)
  return each(value, function(item)
    return torch.isTensor(item) and item:clone() or item
  end)
end

-- A list of numbers stands for a tensor of that size, and a list of such lists for a table.
local function sample(draw, kind, shape)
  if type(shape[1]) == 'number' then
    return draw(kind, unpack(shape))
  end
  local result = {}
  for i, item in ipairs(shape) do
    result[i] = sample(draw, kind, item)
  end
  return result
end

-- One forward and one backward pass. `next_random` shows how much of the random stream has been used.
local function exercise(module, input, scale)
  local weights, gradients = module:parameters()
  local result = { text = tostring(module), initial = copy(weights) }
  module:zeroGradParameters()
  result.output = copy(module:forward(input))
  local gradOutput = each(result.output, function(t)
    return data('Double', unpack(t:size():totable())):typeAs(t)
  end)
  result.gradInput = copy(module:backward(input, gradOutput, scale))
  result.gradients, result.next_random = gradients, torch.random()
  return result
end

local function listed(list)
  local words = {}
  for i = 1, table.maxn(list) do
    words[i] = type(list[i]) == 'table' and '{' .. listed(list[i]) .. '}' or tostring(list[i])
  end
  return table.concat(words, ', ')
end

-- A row is { class, constructor arguments, input shape... }, and makes one case for each shape. Options:
--   call = { method, arguments... } after construction   scale = the third argument of backward
--   draw = where the input comes from                    float = also run the last shape in single precision
local function declare(rows)
  for _, row in ipairs(rows) do
    local class, arguments, call = row[1], row[2], row.call
    local function add(kind, shape)
      local name = ('%s(%s)'):format(class, listed(arguments))
      if call then
        name = ('%s:%s(%s)'):format(name, call[1], listed({ unpack(call, 2) }))
      end
      name = ('%s on %s {%s}%s'):format(
        name,
        kind,
        listed(shape),
        row.scale and ', scale ' .. row.scale or ''
      )
      case(name, function()
        local module = require('nn')[class](unpack(arguments, 1, table.maxn(arguments)))
        if call then
          module[call[1]](module, unpack(call, 2))
        end
        if kind == 'Float' then
          module:float()
        end
        return exercise(module, sample(row.draw or data, kind, shape), row.scale)
      end, row.tolerance)
    end
    for i = 3, #row do
      add('Double', row[i])
    end
    if row.float then
      add('Float', row[#row])
    end
  end
end

local function nn_case(name, body, tolerance)
  case(name, function()
    return body(require('nn'))
  end, tolerance)
end

local PAIR, BATCH_PAIR, TRIPLE =
  { { 3 }, { 3 } }, { { 2, 3 }, { 2, 3 } }, { { 2, 2 }, { 2, 2 }, { 2, 2 } }

declare({
  { 'CAddTable', {}, PAIR, TRIPLE, float = true },
  { 'CAddTable', { true }, TRIPLE },
  { 'CAddTensorTable', {}, { { 2, 2 }, TRIPLE } },
  { 'CDivTable', {}, BATCH_PAIR, draw = positive },
  { 'CMaxTable', {}, TRIPLE },
  { 'CMinTable', {}, TRIPLE },
  { 'CMulTable', {}, PAIR, TRIPLE, float = true },
  { 'CSubTable', {}, BATCH_PAIR, float = true },
  { 'CosineDistance', {}, PAIR, BATCH_PAIR },
  { 'DotProduct', {}, PAIR, BATCH_PAIR, float = true },
  { 'PairwiseDistance', { 1 }, PAIR, BATCH_PAIR },
  { 'PairwiseDistance', { 2 }, PAIR, BATCH_PAIR, float = true },
  { 'PairwiseDistance', { 3 }, BATCH_PAIR },
  { 'MM', {}, { { 2, 3 }, { 3, 4 } }, { { 2, 2, 3 }, { 2, 3, 1 } }, float = true },
  { 'MM', { true, false }, { { 3, 2 }, { 3, 4 } } },
  { 'MM', { false, true }, { { 2, 2, 3 }, { 2, 1, 3 } } },
  { 'MM', { true, true }, { { 3, 2 }, { 4, 3 } } },
  { 'MV', {}, { { 2, 3 }, { 3 } }, { { 2, 2, 3 }, { 2, 3 } } },
  { 'MV', { true }, { { 2, 3 }, { 2 } }, { { 2, 2, 3 }, { 2, 2 } } },
  { 'MixtureTable', {}, { { 2 }, PAIR }, { { 2, 3 }, TRIPLE }, { { 2, 3 }, { 2, 3, 2 } } },
  { 'MixtureTable', { 3 }, { { 2, 3 }, { 2, 2, 3 } } },
  { 'FlattenTable', {}, { { 2 }, { { 1 }, { { 3 }, { 2 } } } } },
  { 'JoinTable', { 1 }, { { 2 }, { 3 } }, BATCH_PAIR },
  { 'JoinTable', { 2 }, { { 2, 1 }, { 2, 3 }, { 2, 2 } }, float = true },
  { 'JoinTable', { 1, 1 }, PAIR, BATCH_PAIR },
  { 'JoinTable', { -1 }, BATCH_PAIR },
  { 'NarrowTable', { 2 }, TRIPLE },
  { 'NarrowTable', { 2, 2 }, { { 1 }, { 2 }, { 3 }, PAIR } },
  { 'SelectTable', { 2 }, TRIPLE, { { 2 }, PAIR } },
  { 'SelectTable', { -1 }, { PAIR, { 2 } } },
  { 'SplitTable', { 1 }, { 2, 3 } },
  { 'SplitTable', { 2 }, { 2, 3, 2 }, float = true },
  { 'SplitTable', { 1, 2 }, { 3, 2 }, { 2, 3, 2 } },
  { 'SplitTable', { -1 }, { 2, 3 } },
  { 'ZipTable', {}, { { { 1 }, { 2 }, { 3 } }, { { 2 }, { 2 }, { 2 } } } },
  { 'ZipTableOneToMany', {}, { { 2 }, PAIR } },
})

local function with(container, ...)
  for _, module in ipairs({ ... }) do
    container:add(module)
  end
  return container
end

local function mlp(nn)
  return with(nn.Sequential(), nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, 2))
end

-- A row is { name, builder, input shape... }. Every model runs plainly; `scaled` adds a run with a gradient scale.
for _, row in ipairs({
  { 'Sequential', mlp, { 3 }, { 2, 3 }, scaled = true },
  {
    'Sequential, nested',
    function(nn)
      return with(nn.Sequential(), mlp(nn), nn.ReLU(true), nn.Mul())
    end,
    { 2, 3 },
  },
  {
    'Concat(1)',
    function(nn)
      return with(nn.Concat(1), nn.Linear(3, 2), nn.Tanh())
    end,
    { 3 },
  },
  {
    'Concat(2)',
    function(nn)
      return with(nn.Concat(2), mlp(nn), nn.Identity(), mlp(nn))
    end,
    { 2, 3 },
    scaled = true,
  },
  {
    'Concat of a table',
    function(nn)
      return with(nn.Concat(2), nn.CAddTable(), nn.CMulTable())
    end,
    BATCH_PAIR,
  },
  {
    'DepthConcat',
    function(nn)
      return with(
        nn.DepthConcat(1),
        nn.SpatialConvolution(1, 1, 1, 1),
        nn.SpatialConvolution(1, 2, 3, 3),
        nn.SpatialConvolution(1, 1, 2, 4)
      )
    end,
    { 1, 4, 4 },
  },
  {
    'Parallel(1, 1)',
    function(nn)
      return with(nn.Parallel(1, 1), nn.Linear(3, 2), nn.Linear(3, 1))
    end,
    { 2, 3 },
  },
  {
    'Parallel(2, 2)',
    function(nn)
      return with(nn.Parallel(2, 2), mlp(nn), nn.Tanh())
    end,
    { 2, 2, 3 },
    scaled = true,
  },
  {
    'ConcatTable',
    function(nn)
      return with(nn.ConcatTable(), mlp(nn), nn.Identity())
    end,
    { 2, 3 },
    scaled = true,
  },
  {
    'ConcatTable of a table',
    function(nn)
      return with(nn.ConcatTable(), nn.CAddTable(), nn.SelectTable(1), nn.Identity())
    end,
    PAIR,
  },
  {
    'ParallelTable',
    function(nn)
      return with(nn.ParallelTable(), mlp(nn), nn.Sigmoid())
    end,
    PAIR,
    scaled = true,
  },
  {
    'Bottle',
    function(nn)
      return nn.Bottle(nn.Linear(3, 2))
    end,
    { 2, 3 },
    { 2, 2, 3 },
    scaled = true,
  },
  {
    'Bottle with ranks',
    function(nn)
      return nn.Bottle(nn.Sum(3), 3, 2)
    end,
    { 2, 2, 2, 3 },
  },
  {
    'Decorator',
    function(nn)
      return nn.Decorator(mlp(nn))
    end,
    { 2, 3 },
    scaled = true,
  },
  {
    'DontCast',
    function(nn)
      return nn.DontCast(nn.Linear(3, 2)):float()
    end,
    { 2, 3 },
  },
  {
    'NaN',
    function(nn)
      return nn.NaN(nn.Linear(3, 2), 7)
    end,
    { 2, 3 },
  },
  {
    'Profile',
    function(nn)
      return nn.Profile(nn.Linear(3, 2), 50, 'layer')
    end,
    { 2, 3 },
  },
  {
    'GPU on the host',
    function(nn)
      return nn.GPU(nn.Linear(3, 2), 1)
    end,
    { 2, 3 },
  },
}) do
  for i = 3, #row do
    nn_case(('%s on {%s}'):format(row[1], listed(row[i])), function(nn)
      return exercise(row[2](nn), sample(data, 'Double', row[i]))
    end)
  end
  if row.scaled then
    nn_case(row[1] .. ' with a scale', function(nn)
      return exercise(row[2](nn), sample(data, 'Double', row[#row]), 0.5)
    end)
    nn_case(row[1] .. ' in separate steps', function(nn)
      local module, input = row[2](nn), sample(data, 'Double', row[#row])
      module:zeroGradParameters()
      local gradOutput = copy(module:updateOutput(input))
      local gradInput = module:updateGradInput(input, gradOutput)
      module:accGradParameters(input, gradOutput, 2)
      return gradInput, (select(2, module:parameters()))
    end)
  end
end

for _, row in ipairs({
  { 'Linear', { 3, 2 }, { 3 } },
  { 'Linear', { 3, 2 }, { 2, 3 } },
  { 'SpatialConvolution', { 1, 2, 2, 2 }, { 2, 1, 3, 3 } },
}) do
  nn_case(('WeightNorm of %s on {%s}'):format(row[1], listed(row[3])), function(nn)
    local module = nn.WeightNorm(nn[row[1]](unpack(row[2])))
    local result = exercise(module, sample(data, 'Double', row[3]))
    result.gradients = { module.gradV:view(-1), module.gradG:view(-1), module.gradBias }
    return result
  end)
end

nn_case('MapTable shares its parameters', function(nn)
  local module = nn.MapTable(nn.Linear(3, 2))
  local result = exercise(module, sample(data, 'Double', { { 3 }, { 2, 3 }, { 3 } }))
  return result, module:size(), module:get(3).weight:isSetTo(module:get(1).weight)
end)

nn_case('MapTable without sharing', function(nn)
  local module = nn.MapTable(nil, false):add(nn.Linear(3, 2))
  module:resize(2)
  return exercise(module, sample(data, 'Double', PAIR))
end)

nn_case('DontCast converts at its borders', function(nn)
  local module = nn.DontCast(nn.Linear(3, 2), true, true):float()
  return exercise(module, data('Float', 2, 3))
end, 1e-5)

nn_case('NaN raises on a NaN', function(nn)
  local module = nn.NaN(nn.Identity())
  return raises(module.forward, module, torch.Tensor({ 1, 0 / 0 })),
    raises(module.forward, module, torch.ones(2))
end)

for _, row in ipairs({
  { 'bchw', 'bf', { 2, 2, 1, 3 } },
  { 'bchw', 'chwb', { 2, 2, 1, 3 } },
  { 'hwc', 'chw', { 2, 3, 2 } },
  { 'bf', 'b', { 3, 1 } },
}) do
  nn_case(('Convert from %s to %s'):format(row[1], row[2]), function(nn)
    return exercise(nn.Convert(row[1], row[2]), sample(data, 'Double', row[3]))
  end)
end

nn_case('Convert changes the type', function(nn)
  return nn.Convert():forward(data('Byte', 2, 3))
end)

nn_case('CriterionTable', function(nn)
  local module, input = nn.CriterionTable(nn.MSECriterion()), sample(data, 'Double', PAIR)
  return module:forward(input), module:backward(input)
end)

nn_case('SelectTable by name', function(nn)
  local module, input = nn.SelectTable('b'), { a = data('Double', 2), b = data('Double', 3) }
  return module:forward(input), module:backward(input, data('Double', 3)), tostring(module)
end)

nn_case('tables that shrink leave nothing behind', function(nn)
  local results = {}
  for i, module in ipairs({
    nn.CAddTable(),
    nn.CMulTable(),
    nn.JoinTable(1),
    nn.SelectTable(1),
    nn.FlattenTable(),
    nn.MapTable(nn.Tanh()),
  }) do
    exercise(module, sample(data, 'Double', TRIPLE))
    results[i] = exercise(module, sample(data, 'Double', PAIR))
  end
  return results
end)

nn_case('Container holds modules', function(nn)
  local container = nn.Container():add(nn.Linear(2, 1)):add(nn.Tanh())
  return container:size(), tostring(container:get(1)), tostring(container), (container:parameters())
end)

nn_case('Sequential insert and remove', function(nn)
  local model = mlp(nn)
  model:insert(nn.Abs(), 1)
  model:insert(nn.Sigmoid())
  model:remove(3)
  local before = tostring(model)
  model:remove()
  return before,
    exercise(model, data('Double', 3)),
    raises(model.remove, model, 9),
    raises(model.insert, model, nn.Abs(), 9)
end)

nn_case('printing nested containers', function(nn)
  local branches = with(nn.ConcatTable(), mlp(nn), with(nn.Concat(2), nn.Tanh(), mlp(nn)))
  return tostring(
    with(
      nn.Sequential(),
      branches,
      with(nn.ParallelTable(), mlp(nn), mlp(nn)),
      nn.MapTable(mlp(nn))
    )
  ),
    tostring(nn.Sequential()),
    tostring(nn.ConcatTable()),
    tostring(nn.MapTable())
end)

nn_case('an error names the path to the layer', function(nn)
  local model = with(nn.Sequential(), nn.Identity(), with(nn.Concat(1), nn.Linear(3, 2)))
  local ok, message = pcall(model.forward, model, data('Double', 4))
  return ok,
    message:find('In 2 module of nn.Sequential:\nIn 1 module of nn.Concat:\n', 1, true) ~= nil,
    message:find('size mismatch', 1, true) ~= nil
end)
