---Matrix, cross and convolution products.
local C = require('torch.binding.library')
local declare = require('torch.binding.declare')
local mixing = require('torch.maths.mixing')
local rules = require('torch.gradient.rules')
local steps = require('torch.tensor.steps')
local torch = require('torch.public')

declare.topic('Products')

local multiply, scaled = C.th_multiply, rules.scaled

---@param g torch.Tensor
---@param batch torch.Tensor
---@return torch.Tensor batched `g` for each matrix of the batch.
local function forEach(g, batch)
  return g:dim() == 3 and g or g:expand(batch:size(1), g:size(1), g:size(2))
end

-- The gradients of the left and the right operand.
-- stylua: ignore
local BATCHED = {
  function(g, right) return torch.bmm(forEach(g, right), right:transpose(2, 3)) end,
  function(g, left) return torch.bmm(left:transpose(2, 3), forEach(g, left)) end,
}

-- stylua: ignore
for _, row in ipairs({
  { C.TH_MATRIX_VECTOR, 'addmv', 'mv', 'product of a matrix and a vector', {
    function(g, right) return torch.ger(g, right) end,
    function(g, left) return torch.mv(left:t(), g) end,
  } },
  { C.TH_MATRIX_MATRIX, 'addmm', 'mm', 'product of two matrices', {
    function(g, right) return torch.mm(g, right:t()) end,
    function(g, left) return torch.mm(left:t(), g) end,
  } },
  { C.TH_OUTER_PRODUCT, 'addr', 'ger', 'outer product of two vectors', {
    function(g, right) return torch.mv(g, right) end,
    function(g, left) return torch.mv(g:t(), left) end,
  } },
  { C.TH_BATCH_PRODUCT, 'baddbmm', 'bmm', 'product of each pair from two batches of matrices', BATCHED },
  { C.TH_BATCH_SUM, 'addbmm', false, 'sum of the products of two batches of matrices', BATCHED },
}) do
  local product, ofLeft, ofRight = row[1], row[5][1], row[5][2]

  local gradient = {
    addend = function(g, beta) return scaled(g, beta) end,
    left = function(g, right, alpha) return scaled(ofLeft(g, right), alpha) end,
    right = function(g, left, alpha) return scaled(ofRight(g, left), alpha) end,
    beta = function(g, addend) return torch.cmul(g, addend) end,
    alpha = function(g, left, right) return ofLeft(g, right):cmul(left) end,
  }
  local function addProduct(result, beta, addend, alpha, left, right)
    return multiply(product, result, beta, addend, alpha, left, right)
  end
  local function adding(parameters)
    return { parameters .. ', left: Tensor, right: Tensor', call = addProduct, gradient = gradient, onnx = 'MatMul' }
  end

  declare.both(row[2], mixing.extend({
    doc = ('`beta * addend`, plus `alpha` times the %s.'):format(row[4]) .. mixing.doc,
    adding('[out result: Tensor], [beta: number = 1], addend: Tensor, [alpha: number = 1]'),
    methods = mixing.extend({
      adding('out result: Tensor, fixed beta: number = 1, [addend: Tensor = self], [alpha: number = 1]'),
      adding('out result: Tensor, beta: number, [addend: Tensor = self], alpha: number'),
    }),
  }))

  if row[3] then
    local overload = {
      '[out result: Tensor], left: Tensor, right: Tensor',
      call = function(result, left, right) return multiply(product, result, 0, nil, 1, left, right) end,
      gradient = { left = ofLeft, right = ofRight },
      onnx = 'MatMul',
    }
    local doc = ('The %s.'):format(row[4]) .. mixing.doc
    declare.both(row[3], mixing.extend({ doc = doc, inPlace = true, overload }))
    -- As a step it leaves the factors' types for C to check.
    local step = { 'out result: Tensor, left: AnyTensor, right: AnyTensor' }
    steps.add(row[3], setmetatable(step, { __index = overload }))
  end
end

---@param x torch.Tensor
---@param y torch.Tensor
---@param dim? integer
---@return integer
local function crossDimension(x, y, dim)
  local larger = C.th_tensor_count(y) > C.th_tensor_count(x) and y or x
  for candidate = 1, C.th_tensor_rank(larger) do
    dim = dim or C.th_tensor_size(larger, candidate) == 3 and candidate or nil
  end
  return dim or 1
end

-- stylua: ignore
declare.both('cross', {
  doc = 'The cross product along `dim`, by default the first dimension of size 3.',
  {
    '[out result: Tensor], x: Tensor, y: Tensor, [dim: integer]',
    call = function(result, x, y, dim) return C.th_cross(result, x, y, crossDimension(x, y, dim)) end,
    gradient = {
      x = function(g, x, y, dim) return torch.cross(y:expandAs(g), g, crossDimension(x, y, dim)) end,
      y = function(g, x, y, dim) return torch.cross(g, x:expandAs(g), crossDimension(x, y, dim)) end,
    },
  },
})

for _, name in ipairs({ 'conv2', 'xcorr2', 'conv3', 'xcorr3' }) do
  local dimensions, flips = tonumber(name:sub(-1)), name:find('conv') ~= nil
  declare.both(name, {
    doc = ("The valid ('V') or full ('F') %s over the last %d dimensions. "):format(
      flips and 'convolution' or 'cross-correlation',
      dimensions
    )
      .. 'If both have one more dimension, each plane has its own kernel. If the kernel has two more, '
      .. 'it is a bank of filters over all planes.',
    {
      "[out result: Tensor], x: Tensor, kernel: Tensor, [mode: 'V'|'F' = 'V']",
      call = function(result, x, kernel, mode)
        return C.th_convolve(result, x, kernel, dimensions, flips, mode == 'F')
      end,
    },
  })
end
