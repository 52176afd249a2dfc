---The functions of mpi/host/th_mpi.h. Loading this joins the job.
local extend = require('torch.extend')
require('torch.distributed.public')

local C = extend.library('torch.distributed')

---The declared functions, and by their own names those that cannot fail, and the constants.
---@type table<string, any>
local library = setmetatable({}, { __index = C })

extend.internal(library, 'join', 'torch.distributed', { '', call = C.th_mpi_join })
extend.internal(library, 'start', 'torch.distributed', {
  'caller: any, kind: integer, description: string, [part: AnyTensor], [whole: AnyTensor], '
    .. 'peer: integer, reduction: integer',
  number = C.th_mpi_start,
})
extend.internal(library, 'finish', 'torch.distributed', {
  'caller: any, ticket: integer, seconds: number',
  number = C.th_mpi_finish,
})

library.join()

return library
