---Networks on GPUs. nn's layers take GPU tensors as they are, so this adds only what spans GPUs.
require('cutorch')
local nn = require('nn')

require('torch.binding.errors').addPackage('cunn')
require('cunn.GPU')
require('cunn.DataParallelTable')

return nn
