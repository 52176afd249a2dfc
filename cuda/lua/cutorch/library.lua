---The functions of cuda/include/th_cuda.h by name. Loading this starts the driver, or raises why not.
local C = require('torch.binding.library')
local ffi = require('ffi')

local G = require('torch.binding.extension')('cutorch')
if G.th_cuda_start() ~= 0 then
  error('cutorch: ' .. ffi.string(C.th_last_error()), 0)
end

return G
