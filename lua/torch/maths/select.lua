---Selection by index and by mask.
local C = require('torch.binding.library')
local declare = require('torch.binding.declare')
local rules = require('torch.gradient.rules')
local steps = require('torch.tensor.steps')

declare.topic('Selection')

---@param name string
---@param doc string
---@param overload torch.Overload
local function declareMethod(name, doc, overload)
  declare.method(name, { doc = doc, lenient = true, steps.add(name, overload) })
end

---Of repeated indices the last wins, so only that element of the source has a gradient.
---@param g torch.Tensor
---@param zeros torch.Tensor Like the source.
---@param indices torch.Tensor
---@param write fun(target: torch.Tensor, source: torch.Tensor) The operation.
---@return torch.Tensor
local function ofWinners(g, zeros, indices, write)
  local positions = rules.positionsIn(zeros, indices)
  local winners = positions.new():resizeAs(g):zero()
  write(winners, positions)
  local total = zeros.new(zeros:nElement() + 1):zero()
  total:indexAdd(1, winners:add(1):view(-1), g:contiguous():view(-1))
  return total:narrow(1, 2, zeros:nElement())
end

local AT = 'inout x: Tensor, dim: integer, indices: Indices, '

-- stylua: ignore start
local function outsideSlices(g, dim, indices) return g:clone():indexFill(dim, indices, 0) end
local function outsideElements(g, dim, indices) return g:clone():scatter(dim, indices, 0) end

declareMethod('index', 'A copy of the slices along `dim` whose positions a vector lists.', {
  '[out result: Tensor], x: Tensor, dim: integer, indices: Indices',
  call = C.th_index,
  onnx = 'Gather',
  gradient = { x = function(g, total, dim, indices) total:indexAdd(dim, indices, g) end },
})

declareMethod('indexCopy', 'Copies the slices of `source` to the listed positions along `dim`.', {
  AT .. 'source: Tensor',
  call = C.th_index_copy,
  onnx = 'ScatterSlices',
  gradient = {
    x = outsideSlices,
    source = function(g, zeros, dim, indices)
      return ofWinners(g, zeros, indices, function(target, source) target:indexCopy(dim, indices, source) end)
    end,
  },
})

declareMethod('indexAdd', 'Adds the slices of `source` at the listed positions along `dim`.', {
  AT .. 'source: Tensor',
  call = C.th_index_add,
  onnx = 'AddSlices',
  gradient = { x = rules.same, source = function(g, dim, indices) return g:index(dim, indices) end },
})

declareMethod('indexFill', 'Fills the slices at the listed positions along `dim` with `value`.', {
  AT .. 'value: number',
  call = C.th_index_fill,
  onnx = 'ScatterSlices',
  gradient = {
    x = outsideSlices,
    value = function(g, dim, indices) return g - outsideSlices(g, dim, indices) end,
  },
})

declareMethod('maskedSelect', 'A vector of the elements where the mask is 1.', {
  '[out result: Tensor], x: Tensor, mask: Mask',
  call = C.th_masked_select,
  gradient = { x = function(g, zeros, mask) return zeros:maskedCopy(mask, g) end },
})

declareMethod('maskedCopy', 'Puts the elements of `source`, in order, where the mask is 1.', {
  'inout x: Tensor, mask: Mask, source: Tensor',
  call = C.th_masked_copy,
  gradient = {
    x = function(g, mask) return rules.except(g, mask) end,
    source = function(g, zeros, mask)
      local taken = g:maskedSelect(mask)
      if taken:dim() > 0 then
        zeros:view(-1):narrow(1, 1, taken:nElement()):copy(taken)
      end
      return zeros
    end,
  },
})

declareMethod('maskedFill', 'Sets the elements where the mask is 1 to `value`.', {
  'inout x: Tensor, mask: Mask, value: number',
  call = C.th_masked_fill,
  elementwise = 'masked_fill',
  onnx = 'Where',
  gradient = {
    x = function(g, mask) return rules.except(g, mask) end,
    value = function(g, mask) return g - rules.except(g, mask) end,
  },
})

declare.both('gather', {
  doc = 'Picks elements along `dim`. For `dim` 2, `result[i][j] = x[i][indices[i][j]]`.',
  {
    '[out result: Tensor], x: Tensor, dim: integer, indices: Indices',
    call = C.th_gather,
    onnx = 'GatherElements',
    gradient = {
      x = function(g, zeros, dim, indices)
        local positions = rules.positionsIn(zeros, indices):gather(dim, indices)
        return zeros:view(-1):indexAdd(1, positions:view(-1), g:contiguous():view(-1))
      end,
    },
  },
})

declare.both('scatter', {
  doc = 'Writes elements along `dim`. For `dim` 2, `x[i][indices[i][j]] = source[i][j]`. Of repeated '
    .. 'indices the last wins.',
  {
    AT .. 'source: Tensor',
    call = C.th_scatter,
    onnx = 'ScatterElements',
    gradient = {
      x = outsideElements,
      source = function(g, zeros, dim, indices)
        return ofWinners(g, zeros, indices, function(target, source) target:scatter(dim, indices, source) end)
      end,
    },
  },
  {
    AT .. 'value: number',
    call = C.th_scatter_fill,
    onnx = 'ScatterElements',
    gradient = {
      x = outsideElements,
      value = function(g, dim, indices) return g - outsideElements(g, dim, indices) end,
    },
  },
})
-- stylua: ignore end

declare.both('nonzero', {
  doc = 'A matrix with one row of positions for each element that is not zero.',
  { '[out result: LongTensor], x: Tensor', call = C.th_nonzero, gradient = false },
})
