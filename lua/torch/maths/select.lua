---Selection by index and by mask.
local C = require('torch.binding.library')
local declare = require('torch.binding.declare')
local p = require('torch.binding.parameters')

declare.topic('Selection')

local result, target, x, source = p.result(), p.target(), p.tensor('x'), p.tensor('source')
local dim, value = p.integer('dim'), p.number('value')
local indices, mask = p.selector('indices', 'Long'), p.selector('mask', 'Byte')

---@param name string
---@param doc string
---@param overload torch.Overload
local function declareMethod(name, doc, overload)
  declare.method(name, { doc = doc, lenient = true, overload })
end

declareMethod(
  'index',
  'A copy of the slices along `dim` that a vector names.',
  { result, x, dim, indices, call = C.th_index }
)
declareMethod(
  'indexCopy',
  'Copies the slices of `source` to the named slices.',
  { target, dim, indices, source, call = C.th_index_copy }
)
declareMethod(
  'indexAdd',
  'Adds the slices of `source` to the named slices.',
  { target, dim, indices, source, call = C.th_index_add }
)
declareMethod(
  'indexFill',
  'Fills the named slices.',
  { target, dim, indices, value, call = C.th_index_fill }
)
declareMethod(
  'maskedSelect',
  'A vector of the elements where the mask is 1.',
  { result, x, mask, call = C.th_masked_select }
)
declareMethod(
  'maskedCopy',
  'Puts the first elements of `source` where the mask is 1.',
  { target, mask, source, call = C.th_masked_copy }
)
declareMethod(
  'maskedFill',
  'Sets the elements where the mask is 1.',
  { target, mask, value, call = C.th_masked_fill }
)

declare.both('gather', {
  doc = '`result[i][j] = x[i][indices[i][j]]` for `dim` 2, and likewise for the others.',
  { result, x, dim, indices, call = C.th_gather },
})

declare.both('scatter', {
  doc = '`x[i][indices[i][j]] = source[i][j]` for `dim` 2. Of repeated indices the last wins.',
  { target, dim, indices, source, call = C.th_scatter },
  { target, dim, indices, value, call = C.th_scatter_fill },
})

declare.both('nonzero', {
  doc = 'One row of positions for each element that is not zero.',
  { p.result('result', 'Long'), x, call = C.th_nonzero },
})
