---Tensors on NVIDIA GPUs, or with CUTORCH_DEVICE=cpu on the CPU in their place.
require('torch')

-- Programs test for a GPU by trying this, perhaps more than once.
local started, problem = pcall(require, 'cutorch.library')
if not started then
  for _, name in ipairs({ 'cutorch.library', 'cutorch', 'cunn', 'cudnn' }) do
    package.loaded[name] = nil
  end
  error(problem, 0)
end

require('cutorch.tensors')
require('cutorch.devices')
require('cutorch.streams')
require('cutorch.settings')
require('cutorch.random')
require('cutorch.hostMemory')

local cutorch = require('cutorch.public')
rawset(_G, 'cutorch', cutorch)
return cutorch
