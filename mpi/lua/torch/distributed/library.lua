---The functions of mpi/host/th_mpi.h by name. Loading this joins the job.
require('torch')
local errors = require('torch.binding.errors')
errors.addPackage('torch')

local M = require('torch.binding.extension')('torch.distributed')
errors.check('torch.distributed', M.th_mpi_join)

return M
