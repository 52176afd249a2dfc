---Attention, and the rotary positions of its queries and keys.
local composing = require('nn.functional.composing')
local declaring = require('nn.functional.declaring')
local extend = require('torch.extend')
local torch = require('torch')

local C, define, kernels = extend.library('torch'), declaring.define, declaring.kernels

local TENSORS = 'q: Tensor, k: Tensor, v: Tensor, [mask: Mask]'
local GIVEN = TENSORS .. ', scale: number, causal: flag'

declaring.kernel('checkAttention', { TENSORS, call = C.th_check_attention, query = true })
declaring.kernel(
  'fusedAttention',
  { 'out result: Tensor, out logs: AnyTensor, ' .. GIVEN, call = C.th_attention }
)
declaring.kernel('fusedAttentionGradient', {
  'new ofQ: Tensor, new ofK: Tensor, new ofV: Tensor, given: Tensor, output: Tensor, '
    .. 'logs: AnyTensor, '
    .. GIVEN,
  call = C.th_attention_gradient,
})

---A composition takes this many queries at a time, so its memory grows only with the keys.
local TILE = 256
---Finite, so that a query that sees no key gives no NaN.
local HIDDEN = -1e30

---@param x torch.Tensor
---@param ... integer The last three sizes.
---@return integer ... All the sizes of `x`, with those in place of its own.
local function endingIn(x, ...)
  local sizes = extend.sizesOf(x)
  sizes[#sizes - 2], sizes[#sizes - 1], sizes[#sizes] = ...
  return unpack(sizes)
end

---Calls `visit` for each tile of queries, with the part of the mask that it needs.
---@param q torch.Tensor
---@param keys integer
---@param mask torch.Tensor?
---@param causal boolean
---@param visit fun(first: integer, count: integer, visible: torch.Tensor?): any
---@return any[] results
local function eachTile(q, keys, mask, causal, visit)
  local heads, queries, results = q:size(-3), q:size(-2), {}
  local bytes = composing.newBeside(q, 'Byte')
  mask = mask and mask:typeAs(bytes):expand(endingIn(q, heads, queries, keys))
  for first = 1, queries, TILE do
    results[#results + 1] = torch.scope(function()
      local count = math.min(TILE, queries - first + 1)
      local visible = mask and mask:narrow(-2, first, count)
      if causal then
        local past = torch.tril(bytes.new(count, keys):fill(1), keys - queries + first - 1)
        past = past:expand(endingIn(q, heads, count, keys))
        visible = visible and torch.cmul(visible, past) or past
      end
      return visit(first, count, visible)
    end)
  end
  return results
end

---@param q torch.Tensor One tile.
---@param k torch.Tensor
---@param v torch.Tensor
---@param visible torch.Tensor?
---@param scale number
---@return torch.Tensor
local function compose(q, k, v, visible, scale)
  -- The heads that share keys become more rows of one product.
  local grouped = (q * scale):view(endingIn(q, k:size(-3), -1, q:size(-1)))
  local scores = torch.matmul(grouped, k:transpose(-2, -1))
  local weights
  if visible then
    weights = torch.where(visible, scores:viewAs(visible), HIDDEN):softmax()
    weights = torch.where(visible, weights, 0):viewAs(scores)
  else
    weights = torch.softmax(scores)
  end
  return torch.matmul(weights, v):view(endingIn(q, q:size(-3), q:size(-2), v:size(-1)))
end

---@param g torch.Tensor
---@param q torch.Tensor
---@param k torch.Tensor
---@param v torch.Tensor
---@param mask torch.Tensor?
---@param scale number
---@param causal boolean
---@return table<string, torch.Tensor>
local function composeGradients(g, q, k, v, mask, scale, causal)
  q, k, v = composing.widened(q), composing.widened(k), composing.widened(v)
  local ofK, ofV = k.new():resizeAs(k):zero(), v.new():resizeAs(v):zero()
  local ofQ = eachTile(q, k:size(-2), mask, causal, function(first, count, visible)
    local found = composing.gradients(function(p)
      return compose(p.q, p.k, p.v, visible, scale)
    end, { q = q:narrow(-2, first, count), k = k, v = v }, g:narrow(-2, first, count))
    ofK:add(found.k)
    ofV:add(found.v)
    return found.q
  end)
  return { q = torch.cat(ofQ, q:dim() - 1), k = ofK, v = ofV }
end

-- `logs` is what the fused kernel keeps for its way back.
declaring.kernel('attention', {
  'new result: Tensor, out logs: AnyTensor, ' .. GIVEN,
  run = function(caller, result, logs, q, k, v, mask, scale, causal)
    if composing.isFused(q) then
      return kernels.fusedAttention(caller, result, logs, q, k, v, mask, scale, causal)
    end
    kernels.checkAttention(caller, q, k, v, mask)
    result:resize(endingIn(q, q:size(-3), q:size(-2), v:size(-1)))
    k, v = composing.widened(k), composing.widened(v)
    eachTile(q, k:size(-2), mask, causal, function(first, count, visible)
      local tile = composing.widened(q:narrow(-2, first, count))
      result:narrow(-2, first, count):copy(compose(tile, k, v, visible, scale))
    end)
    return result, logs
  end,
  onnx = 'Attention',
  gradient = function(g, caller, result, logs, q, k, v, mask, scale, causal)
    if not composing.isGradientFused(q) then
      return composeGradients(g, q, k, v, mask, scale, causal)
    end
    local ofQ, ofK, ofV =
      kernels.fusedAttentionGradient(caller, g, result, logs, q, k, v, mask, scale, causal)
    return { q = ofQ, k = ofK, v = ofV }
  end,
})

define(
  'attention',
  'Gives `softmax(scale * q * k^T) * v` for tensors of `... x heads x length x size`. `scale` is '
    .. '`1 / sqrt(size)` by default. `k` and `v` may have fewer heads, each of which serves '
    .. 'consecutive heads of `q`. With `causal`, the last query sees every key, and each earlier '
    .. 'query sees one key less. `mask` is 1 where a query may look, and is broadcast to '
    .. '`... x heads x queries x keys`. A query that sees no key gives zeros.',
  {
    'q: Tensor, k: Tensor, v: Tensor, '
      .. '[options: { [causal: boolean = false], [mask: Mask], [scale: number] }]',
    run = function(name, q, k, v, options)
      extend.expect(q:dim() >= 2, name, 'q', '... x heads x length x size', q)
      local isOneHead = q:dim() == 2 and k:dim() == 2 and v:dim() == 2
      if isOneHead then
        q, k, v = q:unsqueeze(1), k:unsqueeze(1), v:unsqueeze(1)
      end
      local logs, scale = composing.newWide(q), options.scale or q:size(-1) ^ -0.5
      local result = kernels.attention(name, logs, q, k, v, options.mask, scale, options.causal)
      return isOneHead and result[1] or result
    end,
  }
)

declaring.kernel('rope', {
  'new result: Tensor, x: Tensor, start: whole, base: number, [frequencies: AnyTensor], inverse: flag',
  call = C.th_rotate,
  onnx = 'Rotary',
  gradient = {
    x = function(g, caller, start, base, frequencies, inverse)
      return kernels.rope(caller, g, start, base, frequencies, not inverse)
    end,
  },
})

define(
  'rope',
  'Applies rotary positions to a tensor of `... x length x size`, after `start` positions that are '
    .. 'already past. Elements `i` and `i + size / 2` form a pair, which turns by '
    .. '`base ^ (-2 * (i - 1) / size)` radians for each position. A vector of `size / 2` '
    .. 'frequencies may be given in place of `base`.',
  {
    'x: Tensor, [start: whole = 0], [base: number = 10000]',
    run = function(name, x, start, base)
      return kernels.rope(name, x, start, base, nil, false)
    end,
  },
  {
    'x: Tensor, [start: whole = 0], frequencies: AnyTensor',
    run = function(name, x, start, frequencies)
      return kernels.rope(name, x, start, 0, frequencies, false)
    end,
  }
)
