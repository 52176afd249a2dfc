-- Every function runs on the default device's tensors, so the GPU's disguise checks the compositions.
local F = require('nn.functional')
local property = require('spec.support.property')
local reference = require('spec.support.reference')
local torch = require('torch')

local function joined(leading, ...)
  local sizes = { unpack(leading) }
  for _, size in ipairs({ ... }) do
    sizes[#sizes + 1] = size
  end
  return sizes
end

local function leadingSizes(draw)
  return draw:pick({ {}, {}, { 2 }, { 1 }, { 2, 1 }, { 2, 3 } })
end

-- The rows of the last dimension, as Lua lists.
local function rowsOf(x)
  return x:double():contiguous():view(-1, x:size(-1)):totable()
end

local function assertRows(expected, actual, tolerance)
  tolerance = tolerance or (actual:elementSize() == 8 and 1e-11 or 1e-4)
  assert.close(expected, rowsOf(actual), tolerance)
end

local function dot(a, b)
  local total = 0
  for i = 1, #a do
    total = total + a[i] * b[i]
  end
  return total
end

-- Gives exp(score) / sum for the scores that are not false, and the logarithm of that sum.
local function softmax(scores)
  local highest, total, weights = -math.huge, 0, {}
  for _, score in ipairs(scores) do
    highest = math.max(highest, score or highest)
  end
  for _, score in ipairs(scores) do
    total = total + (score and math.exp(score - highest) or 0)
  end
  for i, score in ipairs(scores) do
    weights[i] = score and math.exp(score - highest) / total or 0
  end
  return weights, highest + math.log(total)
end

local function plainAttention(q, k, v, options)
  local heads, queries, keys = q:size(-3), q:size(-2), k:size(-2)
  local function rows(x, ...)
    local sizes = q:size():totable()
    sizes[#sizes - 2], sizes[#sizes - 1], sizes[#sizes] = ...
    return rowsOf(x:expand(unpack(sizes)))
  end
  local keyRows, valueRows =
    rows(k, k:size(-3), keys, k:size(-1)), rows(v, v:size(-3), keys, v:size(-1))
  local mask, result = options.mask and rows(options.mask, heads, queries, keys), {}
  for row, query in ipairs(rowsOf(q)) do
    local head, place = math.floor((row - 1) / queries), (row - 1) % queries + 1
    local first, scores = math.floor(head / (heads / k:size(-3))) * keys, {}
    for key = 1, keys do
      local isFuture = options.causal and keys - key < queries - place
      scores[key] = not (isFuture or mask and mask[row][key] == 0)
        and dot(query, keyRows[first + key]) * (options.scale or 1 / math.sqrt(#query))
    end
    result[row] = {}
    for key, weight in ipairs((softmax(scores))) do
      for i, value in ipairs(valueRows[first + key]) do
        result[row][i] = (result[row][i] or 0) + weight * value
      end
    end
  end
  return result
end

-- The lengths pass a vector's, a tile's and several tiles'.
local function drawAttention(draw, kind)
  local queries = draw:pick({ 1, 1, 2, 3, 7, 17, 64, 70, 260 })
  local keys = draw:pick({ queries, queries, 1, 5, 97, 200 })
  local isLarge = queries * keys > 2000
  local leading = isLarge and {} or leadingSizes(draw)
  local shared, size = isLarge and 1 or draw:integer(1, 2), draw:pick({ 1, 3, 8, 20 })
  local heads, keyLeading =
    shared * draw:integer(1, isLarge and 2 or 3), draw:chance(0.2) and {} or leading
  local options =
    { causal = draw:chance(0.5), scale = draw:chance(0.3) and draw:number(-1, 1) or nil }
  if draw:chance(0.4) then
    local sizes =
      draw:pick({ { keys }, { queries, keys }, joined(leading, 1, 1, keys), { heads, queries, 1 } })
    options.mask = draw:input('Byte', sizes, 0, 1)
  end
  return {
    draw:input(kind, joined(leading, heads, queries, size), -2, 2),
    draw:input(kind, joined(keyLeading, shared, keys, size), -2, 2),
    draw:input(kind, joined(keyLeading, shared, keys, draw:pick({ size, 1, 9 })), -2, 2),
  },
    options
end

local function drawRows(draw, kind)
  local length = draw:pick({ 2, 3, 8, 17, 40, 1100 })
  local leading = length < 100 and draw:chance(0.3) and { 70 } or leadingSizes(draw)
  return draw:input(kind, joined(leading, length), -3, 3), length, leading
end

local function eachRow(x, transform)
  local result = {}
  for i, row in ipairs(rowsOf(x)) do
    result[i] = transform(row, i)
  end
  return result
end

local function mapped(list, transform)
  local result = {}
  for i, value in ipairs(list) do
    result[i] = transform(value, i)
  end
  return result
end

local ACTIVATIONS = {
  relu = {
    F.relu,
    function(x)
      return math.max(x, 0)
    end,
  },
  silu = {
    F.silu,
    function(x)
      return x / (1 + math.exp(-x))
    end,
  },
  gelu = {
    F.gelu,
    function(x)
      return x * (1 + torch.erf(x / math.sqrt(2))) / 2
    end,
  },
  ['gelu by tanh'] = {
    function(x)
      return F.gelu(x, 'tanh')
    end,
    function(x)
      return x * (1 + math.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x ^ 3))) / 2
    end,
  },
}

describe('nn.functional', function()
  local KINDS = { 'Float', 'Double' }

  for name, pair in pairs(ACTIVATIONS) do
    it(
      name .. ' follows its formula',
      property(function(draw)
        local x = draw:input(draw:pick(KINDS), draw:shape(), -12, 12)
        assertRows(
          eachRow(x, function(row)
            return mapped(row, pair[2])
          end),
          pair[1](x)
        )
      end, 8)
    )
  end

  it(
    'linear multiplies each row, with weights that may have 16 bits',
    property(function(draw)
      local kind = draw:pick(KINDS)
      local narrow = kind == 'Float' and draw:pick({ 'Float', 'Half', 'BFloat16' }) or kind
      local x, length = drawRows(draw, kind)
      local outputs = draw:integer(1, 9)
      local weight = draw:input(narrow, { outputs, length }, -0.1, 0.1)
      local bias = draw:chance(0.5) and draw:input(narrow, { outputs }) or nil
      local result = F.linear(x, weight, bias)
      assert.same(reference.with(x:size():totable(), x:dim(), outputs), result:size():totable())
      assertRows(
        eachRow(x, function(row)
          return mapped(rowsOf(weight), function(weights, i)
            return dot(row, weights) + (bias and bias[i] or 0)
          end)
        end),
        result
      )
    end, 20)
  )

  it(
    'layerNorm and rmsNorm normalise each row',
    property(function(draw)
      local kind, centred, eps = draw:pick(KINDS), draw:chance(0.5), draw:pick({ 1e-3, 0.5 })
      local x, length = drawRows(draw, kind)
      local weight = draw:chance(0.6) and draw:input(kind, { length }, -1, 1) or nil
      local bias = centred and draw:chance(0.6) and draw:input(kind, { length }) or nil
      assertRows(
        eachRow(x, function(row)
          local mean = centred
              and dot(
                row,
                mapped(row, function()
                  return 1 / length
                end)
              )
            or 0
          row = mapped(row, function(value)
            return value - mean
          end)
          local deviation = math.sqrt(dot(row, row) / length + eps)
          return mapped(row, function(value, i)
            return value / deviation * (weight and weight[i] or 1) + (bias and bias[i] or 0)
          end)
        end),
        centred and F.layerNorm(x, weight, bias, eps) or F.rmsNorm(x, weight, eps)
      )
    end, 24)
  )

  it(
    'rope turns each pair, even far into a text',
    property(function(draw)
      local half, length, base =
        draw:pick({ 1, 3, 16, 21 }), draw:integer(1, 5), draw:pick({ 10000, 7 })
      local x = draw:input(draw:pick(KINDS), joined(leadingSizes(draw), length, 2 * half))
      local start = draw:pick({ 0, 3, 100000 })
      local frequencies = draw:chance(0.3) and draw:tensor('Double', { half }, 0, 1)
      assertRows(
        eachRow(x, function(row, number)
          local turned = {}
          for i = 1, half do
            local rate = frequencies and frequencies[i] or base ^ ((1 - i) / half)
            local angle = (start + (number - 1) % length) * rate
            turned[i] = row[i] * math.cos(angle) - row[i + half] * math.sin(angle)
            turned[i + half] = row[i + half] * math.cos(angle) + row[i] * math.sin(angle)
          end
          return turned
        end),
        F.rope(x, start, frequencies or base),
        x:elementSize() == 8 and 1e-8 or nil
      )
    end, 20)
  )

  it(
    'crossEntropy averages over the labels that count',
    property(function(draw)
      local scores, classes, leading = drawRows(draw, draw:pick(KINDS))
      local labels =
        draw:input(draw:pick({ 'Long', 'Int' }), leading[1] and leading or { 1 }, 1, classes)
      local ignore, flat, total, count = draw:pick({ false, 1, 0 }), labels:clone():view(-1), 0, 0
      for i, row in ipairs(rowsOf(scores)) do
        if flat[i] ~= ignore then
          total, count = total + select(2, softmax(row)) - row[flat[i]], count + 1
        end
      end
      assert.close(total / count, F.crossEntropy(scores, labels, { ignore = ignore or nil }), 1e-5)
    end, 24)
  )

  it(
    'attention gives what the whole matrix of scores would',
    property(function(draw)
      local inputs, options = drawAttention(draw, draw:pick(KINDS))
      local q, k, v = unpack(inputs)
      assertRows(plainAttention(q, k, v, options), F.attention(q, k, v, options))
    end)
  )

  it('computes on 16-bit tensors as on Float', function()
    local x = torch.DoubleTensor(2, 5, 4):range(1, 40):sin()
    for _, narrow in ipairs({ x:half(), x:bfloat16() }) do
      for _, f in ipairs({
        F.gelu,
        F.layerNorm,
        F.rope,
        function(q)
          return F.attention(q, q, q)
        end,
      }) do
        local function loss(p)
          return f(p):float():cmul(x:float()):sum()
        end
        assert.equal(narrow:type(), f(narrow):type())
        assert.close(f(narrow:float()), f(narrow):float(), 1e-2)
        assert.close(torch.grad(loss)(narrow:float()), torch.grad(loss)(narrow):float(), 5e-2)
      end
    end
  end)

  it('passes NaN on, but not from a key that is hidden', function()
    local x = torch.DoubleTensor({ { 1, 0 / 0 } })
    for _, f in ipairs({ F.relu, F.silu, F.gelu, F.layerNorm, F.rmsNorm }) do
      assert.identical(0 / 0, f(x)[1][2])
    end
    assert.identical(0 / 0, F.crossEntropy(x[1], 1))
    for _, queries in ipairs({ 1, 5 }) do
      local q, k = torch.DoubleTensor(queries, 1):fill(1), x:t()
      local v, mask = torch.DoubleTensor({ { 3 }, { 4 } }), torch.ByteTensor({ 1, 0 })
      assert.identical(0 / 0, F.attention(q, k, v)[1][1])
      assert.identical(q * 3, F.attention(q, k, v, { mask = mask }))
    end
  end)

  it('gives the same bits on any number of threads', function()
    local x, results, before =
      torch.FloatTensor(2, 4, 150, 32):range(1, 38400):sin(), {}, torch.getnumthreads()
    for threads = 1, 3 do
      torch.setnumthreads(threads)
      results[threads] = torch.grad(function(p)
        local h = F.layerNorm(F.rope(p.x), p.weight)
        local seen = F.attention(h, h:narrow(2, 1, 2), x:narrow(2, 1, 2), { causal = true })
        return F.crossEntropy(seen, torch.LongTensor(1200):fill(2))
      end)({ x = x, weight = x[1][1][1] })
      assert.is_true(results[1].x:equal(results[threads].x))
      assert.is_true(results[1].weight:equal(results[threads].weight))
    end
    torch.setnumthreads(before)
  end)

  it('names the function and the argument that is wrong', function()
    local function ones(...)
      return torch.DoubleTensor(...):fill(1)
    end
    local q, labels, picture = ones(4, 3, 2), torch.LongTensor(3, 4):fill(1), ones(2, 4, 4)
    -- stylua: ignore
    for _, case in ipairs({
      { 'linear: x: expected a last dimension of 3', F.linear, q, ones(5, 3) },
      { 'linear: bias: expected a vector of 5', F.linear, q, ones(5, 2), ones(1) },
      { 'linear: weight: expected', F.linear, q:float(), ones(5, 2) },
      { 'embedding: weight: expected a matrix', F.embedding, labels, q },
      { 'layerNorm: weight: expected a vector of 2', F.layerNorm, q, ones(3) },
      { 'rmsNorm: eps: expected 0 or more', F.rmsNorm, q, nil, -1 },
      { 'rmsNorm: x: expected a floating-point', F.rmsNorm, labels },
      { 'rope: x: expected ... x length x size, with an even size', F.rope, ones(2, 3) },
      { 'rope: frequencies: expected a vector of 1', F.rope, q, 0, ones(2) },
      { 'dropout: p: expected a probability', F.dropout, q, 1.5 },
      { 'crossEntropy: labels: expected size 4x3', F.crossEntropy, q, labels },
      { 'attention: k: expected a number of heads that divides 4', F.attention, q, ones(3, 3, 2), q },
      { 'attention: k: expected a last dimension of 2', F.attention, q, ones(4, 3, 3), q },
      { 'attention: v: expected the heads and length of k', F.attention, q, q, ones(4, 2, 2) },
      { 'attention: mask: expected a size that broadcasts to 4x3x3', F.attention, q, q, q, { mask = labels:byte() } },
      { 'attention: options: expected only the keys', F.attention, q, q, q, { casual = true } },
      { 'conv2d: x: expected 3 channels', F.conv2d, picture, ones(1, 3, 2, 2) },
      { 'conv2d: x: expected a height of at least 5', F.conv2d, picture, ones(1, 2, 5, 2) },
      { 'conv2d: stride: expected a whole number', F.conv2d, picture, ones(1, 2, 2, 2), { stride = 0 } },
      { 'maxPool2d: padding: expected at most half', F.maxPool2d, picture, 2, { padding = 2 } },
    }) do
      assert.raises('nn.functional.' .. case[1], unpack(case, 2, table.maxn(case)))
    end
  end)
end)

describe('the gradient in nn.functional', function()
  -- Each gives a list of inputs, and a function of that list.
  local cases = {}

  for name, pair in pairs(ACTIVATIONS) do
    cases[name] = function(draw)
      return { (drawRows(draw, 'Double')) }, function(p)
        return pair[1](p[1])
      end
    end
  end

  function cases.linear(draw)
    local x, length = drawRows(draw, 'Double')
    return { x, draw:input('Double', { 3, length }), draw:input('Double', { 3 }) }, function(p)
      return F.linear(unpack(p))
    end
  end

  function cases.embedding(draw)
    local indices = draw:input('Long', joined(leadingSizes(draw), 5), 1, 4)
    return { draw:input('Double', { 4, 3 }) }, function(p)
      return F.embedding(indices, p[1])
    end
  end

  for name, count in pairs({ layerNorm = 2, rmsNorm = 1 }) do
    cases[name] = function(draw)
      local x, length = drawRows(draw, 'Double')
      local inputs = { x }
      for i = 1, draw:integer(0, count) do
        inputs[i + 1] = draw:input('Double', { length })
      end
      return inputs,
        function(p)
          return F[name](p[1], p[2], p[3] or 0.1, p[3] and 0.1)
        end
    end
  end

  function cases.rope(draw)
    return { draw:input('Double', joined(leadingSizes(draw), 3, 6)) }, function(p)
      return F.rope(p[1], 2)
    end
  end

  function cases.crossEntropy(draw)
    local scores, classes, leading = drawRows(draw, 'Double')
    local labels = draw:tensor('Long', leading[1] and leading or { 1 }, 0, classes)
    labels[mapped(labels:size():totable(), function()
      return 1
    end)] = 1
    return { scores }, function(p)
      return scores.new(1):fill(F.crossEntropy(p[1], labels, { ignore = 0 }))
    end
  end

  function cases.attention(draw)
    local inputs, options = drawAttention(draw, 'Double')
    return inputs, function(p)
      return F.attention(p[1], p[2], p[3], options)
    end
  end

  -- Compares the slope along a random direction for each input with a finite difference.
  local function assertSlopes(draw, loss, inputs)
    local gradients, step = torch.grad(loss)(inputs), 1e-6
    for i, input in ipairs(inputs) do
      local direction = draw:tensor('Double', input:size():totable(), -1, 1)
      local function at(distance)
        return loss(reference.with(inputs, i, input + direction * distance))
      end
      assert.close((at(step) - at(-step)) / (2 * step), gradients[i]:dot(direction), 2e-5)
    end
  end

  local function drawLoss(draw, case)
    local inputs, f = case(draw)
    local weights = draw:tensor('Double', f(inputs):size():totable(), -1, 1)
    return inputs, function(p)
      return torch.sin(f(p) * 0.1):cmul(weights):sum()
    end
  end

  for name, case in pairs(cases) do
    it(
      ('of %s agrees with finite differences'):format(name),
      property(function(draw)
        local inputs, loss = drawLoss(draw, case)
        assertSlopes(draw, loss, inputs)
      end, name == 'attention' and 30 or 8)
    )

    it(
      ('of %s has a gradient itself'):format(name),
      property(function(draw)
        local inputs, loss = drawLoss(draw, case)
        assertSlopes(draw, function(p)
          local total = 0
          for _, gradient in ipairs((torch.grad(loss)(p))) do
            total = total + torch.sin(gradient):sum()
          end
          return total
        end, inputs)
      end, name == 'attention' and 12 or 4)
    )
  end

  it('is zero where every label is ignored', function()
    local scores = torch.DoubleTensor(2, 3):fill(1)
    local gradient, loss =
      torch.grad(F.crossEntropy)(scores, torch.LongTensor({ 1, 1 }), { ignore = 1 })
    assert.identical(0 / 0, loss)
    assert.identical(scores * 0, gradient)
  end)

  it('is refused for a setting that is traced', function()
    local x = torch.DoubleTensor(1, 2, 2):fill(1)
    for key, f in pairs({
      eps = function(n)
        return F.layerNorm(x, nil, nil, n)
      end,
      base = function(n)
        return F.rope(x, 1, n)
      end,
      scale = function(n)
        return F.attention(x, x, x, { scale = n })
      end,
      p = function(n)
        return F.dropout(x, n)
      end,
    }) do
      assert.raises(
        key .. ':',
        torch.grad(function(n)
          return f(n):sum()
        end),
        0.5
      )
    end
  end)
end)
