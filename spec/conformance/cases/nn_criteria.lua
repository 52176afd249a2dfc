-- Every criterion: its loss and the gradient of that loss.

-- A LongTensor of whole numbers in 1..limit.
local function picks(limit, ...)
  return drawn('Double', function(u)
    return 1 + math.floor(limit * u)
  end, ...):long()
end

-- Each maker gives a function from a tensor kind to an input or a target.
local function maker(draw)
  return function(...)
    local size = { ... }
    return function(kind)
      return draw(kind, unpack(size))
    end
  end
end
local reals, positives = maker(data), maker(positive)
local chances = maker(function(kind, ...)
  return drawn(kind, function(u)
    return 0.05 + 0.9 * u
  end, ...)
end)
local bits = maker(function(kind, ...)
  return drawn(kind, function(u)
    return u < 0.5 and 0 or 1
  end, ...)
end)
local signs = maker(function(kind, ...)
  return drawn(kind, function(u)
    return u < 0.5 and -1 or 1
  end, ...)
end)
local labels = maker(function(_, ...)
  return picks(4, ...)
end)
local function given(values)
  return function(kind)
    return torch[kind .. 'Tensor'](values)
  end
end
local function both(first, second)
  return function(kind)
    return { first(kind), second(kind) }
  end
end

local function make(value, kind)
  if type(value) == 'function' then
    return value(kind)
  end
  return value
end

local function exercise(criterion, input, target)
  local loss = criterion:forward(input, target)
  return { loss = loss, gradInput = criterion:backward(input, target), text = tostring(criterion) }
end

local WEIGHTS = given({ 0.5, 2, 1, 3 })

-- A row is { class, what it shows, input, target }. Options: with = the constructor's arguments,
-- summed = also run with the field sizeAverage false, float = also run in single precision.
for _, row in ipairs({
  { 'AbsCriterion', 'batch', reals(2, 3), reals(2, 3), summed = true, float = true },
  { 'AbsCriterion', 'not averaged', reals(4), reals(4), with = { false } },
  { 'AbsCriterion', 'equal elements', given({ 1, 2 }), given({ 1, 3 }) },
  { 'MSECriterion', 'one sample', reals(4), reals(4) },
  { 'MSECriterion', 'batch', reals(2, 3, 2), reals(2, 3, 2), summed = true, float = true },
  { 'MSECriterion', 'target of another shape', reals(3, 1), reals(3) },
  { 'MSECriterion', 'not averaged', reals(4), reals(4), with = { false } },
  { 'SmoothL1Criterion', 'batch', reals(3, 3), reals(3, 3), summed = true, float = true },
  { 'SmoothL1Criterion', 'not averaged', reals(4), reals(4), with = { false } },
  { 'WeightedMSECriterion', 'one sample', reals(4), reals(4), with = { WEIGHTS } },
  { 'WeightedMSECriterion', 'batch', reals(2, 4), reals(2, 4), with = { WEIGHTS }, summed = true },
  {
    'SpatialAutoCropMSECriterion',
    'same size',
    reals(2, 1, 2, 3),
    reals(2, 1, 2, 3),
    summed = true,
  },
  { 'L1Cost', 'batch', reals(2, 3) },
  { 'L1Cost', 'a zero', given({ -2, 0, 1 }) },
  { 'BCECriterion', 'one sample', chances(4), bits(4) },
  { 'BCECriterion', 'batch', chances(2, 4), bits(2, 4), summed = true, float = true },
  { 'BCECriterion', 'a column against a vector', chances(4, 1), chances(4) },
  { 'BCECriterion', 'weights', chances(2, 4), bits(2, 4), with = { WEIGHTS } },
  { 'BCECriterion', 'weights, not averaged', chances(4), bits(4), with = { WEIGHTS, false } },
  { 'BCECriterion', 'certainty', given({ 0, 1, 0, 1 }), given({ 0, 1, 1, 0 }) },
  { 'ClassNLLCriterion', 'one sample', reals(4), 3 },
  {
    'ClassNLLCriterion',
    'one sample with weights',
    reals(4),
    2,
    with = { WEIGHTS },
    summed = true,
  },
  { 'ClassNLLCriterion', 'batch', reals(3, 4), labels(3), summed = true, float = true },
  { 'ClassNLLCriterion', 'labels as reals', reals(3, 4), given({ 4, 1, 2 }), float = true },
  {
    'ClassNLLCriterion',
    'weights',
    reals(5, 4),
    labels(5),
    with = { WEIGHTS },
    summed = true,
    float = true,
  },
  {
    'ClassNLLCriterion',
    'an ignored label',
    reals(3, 4),
    given({ 2, 1, 2 }),
    with = { nil, true, 2 },
  },
  { 'ClassNLLCriterion', 'the default ignored label', reals(3, 4), given({ 2, -100, 3 }) },
  {
    'ClassNLLCriterion',
    'every label ignored',
    reals(2, 4),
    given({ 2, 2 }),
    with = { nil, true, 2 },
  },
  { 'CrossEntropyCriterion', 'one sample', reals(4), 2 },
  { 'CrossEntropyCriterion', 'a batch of one', reals(1, 4), labels(1) },
  { 'CrossEntropyCriterion', 'batch', reals(3, 4), labels(3), summed = true, float = true },
  { 'CrossEntropyCriterion', 'dimensions of size one', reals(3, 4, 1, 1), labels(3, 1) },
  { 'CrossEntropyCriterion', 'weights', reals(5, 4), labels(5), with = { WEIGHTS } },
  { 'CrossEntropyCriterion', 'not averaged', reals(3, 4), labels(3), with = { nil, false } },
  {
    'SpatialClassNLLCriterion',
    'batch',
    reals(2, 4, 2, 2),
    labels(2, 2, 2),
    summed = true,
    float = true,
  },
  { 'SpatialClassNLLCriterion', 'weights', reals(2, 4, 1, 3), labels(2, 1, 3), with = { WEIGHTS } },
  { 'ClassSimplexCriterion', 'one sample', reals(4), 2, with = { 4 } },
  { 'ClassSimplexCriterion', 'batch', reals(3, 4), labels(3), with = { 4 } },
  { 'DistKLDivCriterion', 'batch', reals(2, 3), chances(2, 3), summed = true, float = true },
  { 'DistKLDivCriterion', 'a zero target', reals(3), given({ 0.25, 0, 0.75 }) },
  { 'MarginCriterion', 'batch', reals(2, 4), signs(2, 4), summed = true, float = true },
  { 'MarginCriterion', 'margin', reals(6), signs(6), with = { 0.3 } },
  { 'SoftMarginCriterion', 'batch', reals(2, 3), signs(2, 3), summed = true },
  { 'MultiMarginCriterion', 'one sample', reals(4), 2 },
  { 'MultiMarginCriterion', 'batch', reals(3, 4), labels(3), summed = true, float = true },
  {
    'MultiMarginCriterion',
    'squared, weights, margin',
    reals(3, 4),
    labels(3),
    with = { 2, WEIGHTS, 0.5 },
  },
  { 'MultiLabelMarginCriterion', 'one sample', reals(4), given({ 3, 1, 0, 2 }) },
  {
    'MultiLabelMarginCriterion',
    'batch',
    reals(2, 4),
    given({ { 2, 0, 0, 0 }, { 4, 1, 3, 0 } }),
    summed = true,
  },
  {
    'MultiLabelSoftMarginCriterion',
    'batch',
    reals(2, 4),
    bits(2, 4),
    summed = true,
    float = true,
  },
  { 'MultiLabelSoftMarginCriterion', 'weights', reals(2, 4), bits(2, 4), with = { WEIGHTS } },
  { 'HingeEmbeddingCriterion', 'batch', positives(6), signs(6), summed = true },
  { 'HingeEmbeddingCriterion', 'a number as target', positives(1), -1, with = { 3 } },
  { 'L1HingeEmbeddingCriterion', 'alike', both(reals(3), reals(3)), 1 },
  { 'L1HingeEmbeddingCriterion', 'unlike, far', both(reals(3), reals(3)), -1 },
  { 'L1HingeEmbeddingCriterion', 'unlike, near', both(reals(3), reals(3)), -1, with = { 10 } },
  { 'CosineEmbeddingCriterion', 'alike', both(reals(3), reals(3)), 1 },
  { 'CosineEmbeddingCriterion', 'unlike', both(positives(3), positives(3)), -1, with = { 0.2 } },
  {
    'CosineEmbeddingCriterion',
    'batch',
    both(reals(6, 3), reals(6, 3)),
    signs(6),
    summed = true,
    float = true,
  },
  { 'MarginRankingCriterion', 'one pair', both(reals(1), reals(1)), 1, with = { 2 } },
  { 'MarginRankingCriterion', 'batch', both(reals(6), reals(6)), signs(6), summed = true },
  { 'DistanceRatioCriterion', 'batch', both(positives(3), positives(3)), summed = true },
}) do
  local function add(kind, summed)
    case(('%s, %s, %s%s'):format(row[1], row[2], kind, summed and ', summed' or ''), function()
      local arguments, count = {}, table.maxn(row.with or {})
      for i = 1, count do
        arguments[i] = make(row.with[i], 'Double')
      end
      local criterion = require('nn')[row[1]](unpack(arguments, 1, count))
      if summed then
        criterion.sizeAverage = false
      end
      if kind == 'Float' then
        criterion:float()
      end
      local input = make(row[3], kind)
      return exercise(criterion, input, make(row[4], kind))
    end)
  end
  add('Double')
  if row.summed then
    add('Double', true)
  end
  if row.float then
    add('Float')
  end
end

local function nn_case(name, body)
  case(name, function()
    return body(require('nn'))
  end)
end

nn_case('MultiCriterion', function(nn)
  local criterion = nn.MultiCriterion():add(nn.MSECriterion(), 0.5):add(nn.AbsCriterion())
  return exercise(criterion, data('Double', 2, 3), data('Double', 2, 3)),
    exercise(criterion:float(), data('Float', 3), data('Float', 3))
end)

nn_case('ParallelCriterion', function(nn)
  local criterion = nn.ParallelCriterion():add(nn.ClassNLLCriterion(), 0.5):add(nn.MSECriterion())
  return exercise(
    criterion,
    { data('Double', 2, 4), data('Double', 3) },
    { picks(4, 2), data('Double', 3) }
  )
end)

nn_case('ParallelCriterion with one target', function(nn)
  local criterion = nn.ParallelCriterion(true):add(nn.AbsCriterion(), 2):add(nn.MSECriterion(), 3)
  return exercise(criterion, { data('Double', 3), data('Double', 3) }, data('Double', 3))
end)

nn_case('ModuleCriterion', function(nn)
  return exercise(
    nn.ModuleCriterion(nn.MSECriterion(), nn.Tanh(), nn.Abs()),
    data('Double', 4),
    data('Double', 4)
  )
end)

nn_case('SpatialAutoCropMSECriterion crops the target', function(nn)
  return nn.SpatialAutoCropMSECriterion():forward(data('Double', 2, 2, 2), data('Double', 2, 5, 4))
end)

nn_case('ClassSimplexCriterion predicts', function(nn)
  local criterion, input = nn.ClassSimplexCriterion(3), data('Double', 4, 3)
  return criterion.simplex, criterion:getPredictions(input), criterion:getTopPrediction(input)
end)

nn_case('ClassNLLCriterion also returns the total weight', function(nn)
  return nn.ClassNLLCriterion(WEIGHTS('Double'))
    :forward(data('Double', 3, 4), torch.LongTensor({ 4, 1, 4 }))
end)

nn_case('the Criterion protocol', function(nn)
  local base, criterion = nn.Criterion(), nn.MSECriterion(false):clone()
  local loss, gradInput = criterion(data('Double', 3), data('Double', 3))
  return base.output, base.gradInput, loss, gradInput, criterion.output, criterion.sizeAverage
end)

nn_case('bad inputs and targets raise', function(nn)
  local function forward(criterion, input, target)
    return raises(criterion.forward, criterion, input, target)
  end
  return forward(nn.MSECriterion(), data('Double', 3), data('Double', 4)),
    forward(nn.MSECriterion(), data('Double', 3), data('Float', 3)),
    forward(nn.ClassNLLCriterion(), data('Double', 3), 0),
    forward(nn.ClassNLLCriterion(), data('Double', 3), 4),
    forward(nn.ClassNLLCriterion(), data('Double', 2, 3), picks(3, 3)),
    forward(nn.ClassNLLCriterion(torch.ones(2)), data('Double', 3), 1),
    forward(nn.BCECriterion(), torch.Tensor({ 1.5 }), torch.ones(1)),
    forward(nn.MultiMarginCriterion(), data('Double', 3), 4),
    raises(nn.MultiMarginCriterion, 3)
end)
