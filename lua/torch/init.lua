---Tensors for LuaJIT. Each module below adds its part to the one public table.
if not pcall(require, 'ffi') or not jit then
  local advice = 'Run the script with th or luajit, and see scripts/configure-luarocks.'
  error(('torch needs LuaJIT 2.1, but this is plain %s. %s'):format(_VERSION, advice), 0)
end

-- A training step outgrows LuaJIT's usual room for compiled code, and would be compiled again every few
-- steps. These limits are OpenResty's.
jit.opt.start('maxtrace=8000', 'maxmcode=40960')

local stopRecording = require('torch.tools.bytecode').record()
local torch = require('torch.public')

require('torch.class')
require('torch.objects')

require('torch.tensor.storage')
require('torch.tensor.construct')
require('torch.tensor.shape')
require('torch.tensor.views')
require('torch.tensor.convert')
require('torch.tensor.indexing')
require('torch.tensor.apply')
require('torch.tensor.print')
require('torch.tensor.pointers')
require('torch.tensor.foreign')
require('torch.tensor.devices')
require('torch.tensor.scope')

require('torch.maths.arithmetic')
require('torch.maths.elementary')
require('torch.maths.comparisons')
require('torch.maths.reduce')
require('torch.maths.order')
require('torch.maths.select')
require('torch.maths.construct')
require('torch.maths.assemble')
require('torch.maths.products')
require('torch.maths.lapack')
require('torch.maths.masks')
require('torch.maths.arrange')
require('torch.maths.searching')
require('torch.maths.statistics')
require('torch.maths.softmax')
require('torch.maths.matmul')
require('torch.maths.einsum')
require('torch.maths.distances')
require('torch.maths.matrices')
require('torch.maths.fourier')
require('torch.maths.random')
require('torch.maths.operators')
require('torch.fuse.fuse')
require('torch.gradient.grad')

require('torch.file.File')
require('torch.file.payloads')
require('torch.file.save')

require('torch.tools.about')
require('torch.tools.process')
require('torch.tools.profile')
require('torch.tools.Timer')
require('torch.tools.CmdLine')
require('torch.tools.TestSuite')
require('torch.tools.Tester')

require('torch.compat')

stopRecording()

torch.setdefaulttensortype('torch.DoubleTensor')

-- Torch7's scripts take these for granted.
rawset(_G, 'torch', torch)
rawset(_G, 'include', require('paths').dofile)
rawset(table, 'unpack', rawget(table, 'unpack') or unpack)
rawset(table, 'pack', rawget(table, 'pack') or function(...)
  return { n = select('#', ...), ... }
end)

return torch
