---The functions of cuda/include/th_cuda.h by name. Loading this starts the driver, or raises why not.
local C = require('torch.binding.library')
local ffi = require('ffi')

if not pcall(ffi.typeof, 'th_cuda_is_declared') then
  ffi.cdef(require('cutorch.header').functions .. 'typedef int th_cuda_is_declared;')
end

---@type table<string, any>
local G = ffi.load((assert(package.searchpath('cutorch.native', package.cpath))))
if G.th_cuda_start() ~= 0 then
  error('cutorch: ' .. ffi.string(C.th_last_error()), 0)
end

return G
