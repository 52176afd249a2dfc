local buffers = require('nn.support.buffers')
local expect = require('nn.support.expect')
local kernels = require('nn.support.kernels')

---A criterion's class labels as a LongTensor. Unlike an index, a label may not have a fraction.
---@param layer nn.Layer
---@param target any A tensor of any type, or a number.
---@param classes integer
---@param least? integer 1 unless given.
---@return torch.Tensor
return function(layer, target, classes, least)
  local labels = buffers.scratch(layer, 'Long').labels
  if expect.later(layer, labels, target, 'target', least or 1, classes) then
    return labels
  end
  expect.indices(layer, labels, target, classes, 'target', least)
  local given = type(target) == 'number'
      and buffers.scratch(layer, 'Double').label:resize(1):fill(target)
    or target
  kernels.expectWholeLabels(layer, given)
  return labels
end
