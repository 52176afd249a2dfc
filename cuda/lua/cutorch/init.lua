---Tensors on NVIDIA GPUs.
require('torch')

-- A failed `require` can be tried again, and then says the same.
local started, problem = pcall(require, 'cutorch.library')
if not started then
  package.loaded.cutorch, package.loaded['cutorch.library'] = nil, nil
  error(problem, 0)
end

require('torch.binding.errors').addPackage('cutorch')
require('cutorch.tensors')
require('cutorch.gpus')
require('cutorch.streams')
require('cutorch.random')
require('cutorch.hostMemory')

local cutorch = require('cutorch.public')
rawset(_G, 'cutorch', cutorch)
return cutorch
