---Networks on GPUs. nn's layers take GPU tensors as they are, so this adds only what spans GPUs.
require('cutorch')
local nn = require('nn')

require('torch.extend').package('cunn')
require('cunn.GPU')
require('cunn.DataParallelTable')

for _, name in ipairs({ 'Cuda', 'CudaDouble', 'CudaHalf' }) do
  require('nn.THNN').attach(('torch.%sTensor'):format(name))
end

for _, parent in ipairs({ nn.Module, nn.Criterion }) do
  for _, name in ipairs({ 'Half', 'BFloat16', 'Double' }) do
    ---Converts the tensors to the GPU type that the method is named after.
    parent['cuda' .. name] = function(self, ...)
      return self:type(('torch.Cuda%sTensor'):format(name), ...)
    end
  end
end

return nn
