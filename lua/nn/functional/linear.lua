---The functions of a matrix of weights: products with it, and rows from it.
local composing = require('nn.functional.composing')
local declaring = require('nn.functional.declaring')
local extend = require('torch.extend')
local torch = require('torch')

local C, define, kernels = extend.library('torch'), declaring.define, declaring.kernels

---@param x torch.Tensor
---@return torch.Tensor
local function asRows(x)
  return x:dim() == 2 and x or x:contiguous():view(-1, x:size(-1))
end

declaring.kernel('linear', {
  'new result: Tensor, x: Tensor, weight: AnyTensor, [bias: AnyTensor]',
  call = C.th_project,
  onnx = 'Gemm',
  gradient = {
    x = function(g, caller, weight)
      return kernels.linear(caller, g, weight:t())
    end,
    weight = function(g, x)
      return torch.mm(asRows(g):t(), asRows(x))
    end,
    bias = function(g)
      return asRows(g):sum(1)
    end,
  },
})

declaring.kernel('embedding', {
  'new result: Tensor, weight: Tensor, indices: Indices',
  call = function(result, weight, indices)
    return C.th_index(result, weight, 1, indices)
  end,
  onnx = 'Embedding',
  gradient = {
    weight = function(g, total, indices)
      total:indexAdd(1, indices, g)
    end,
  },
})

define(
  'linear',
  'Gives `x * weight:t() + bias` along the last dimension of `x`. The weight is `outputs x inputs`.',
  {
    'x: Tensor, weight: AnyTensor, [bias: AnyTensor]',
    run = function(name, x, weight, bias)
      return kernels.linear(name, x, weight, bias)
    end,
  }
)

define(
  'embedding',
  'Replaces each index, counted from 1, by that row of the weight. The result has the type of the '
    .. 'weight, and one more dimension than the indices.',
  {
    'indices: Indices|IntTensor, weight: Tensor',
    run = function(name, indices, weight)
      extend.expect(weight:dim() == 2, name, 'weight', 'a matrix', weight)
      extend.expect(indices:dim() > 0, name, 'indices', 'a tensor with elements', indices)
      if assert(extend.typeOf(indices)).base == 'Int' then
        indices = indices:typeAs(composing.newBeside(indices, 'Long'))
      end
      if indices:dim() == 1 then
        return kernels.embedding(name, weight, indices)
      end
      local sizes = extend.sizesOf(indices)
      sizes[#sizes + 1] = weight:size(2)
      return kernels.embedding(name, weight, indices:contiguous():view(-1)):view(unpack(sizes))
    end,
  }
)
