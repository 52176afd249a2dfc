---The functions of lua/native/cutorch/th_cuda.h. Loading this finds the devices, or raises why not.
local extend = require('torch.extend')

local ADVICE = 'To run a CUDA program on the CPU, set CUTORCH_DEVICE=cpu or use `th --cpu`.'

local setting = os.getenv('CUTORCH_DEVICE') or ''
local wantsGpu = setting == '' or setting == 'gpu'
if wantsGpu and not package.searchpath('cutorch.native', package.cpath) then
  error('cutorch: the rock that drives GPUs is not installed. ' .. ADVICE, 0)
end

local G, steps = extend.library(wantsGpu and 'cutorch' or 'cutorch.cpu'), {}
extend.internal(steps, 'start', 'cutorch', { '', call = G.th_cuda_start })
local started, problem = pcall(steps.start)
if not started then
  local reason = tostring(problem):match('cutorch: .*') or tostring(problem)
  error(wantsGpu and ('%s. %s'):format(reason, ADVICE) or reason, 0)
end

return G
