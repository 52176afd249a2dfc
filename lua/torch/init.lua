---Tensors for LuaJIT. Each module below adds its part to the one public table.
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

require('torch.maths.pointwise')
require('torch.maths.reduce')
require('torch.maths.order')
require('torch.maths.select')
require('torch.maths.construct')
require('torch.maths.products')
require('torch.maths.lapack')
require('torch.maths.random')
require('torch.maths.operators')
require('torch.fuse.fuse')

require('torch.file.File')
require('torch.file.payloads')
require('torch.file.save')

require('torch.tools.process')
require('torch.tools.Timer')
require('torch.tools.CmdLine')
require('torch.tools.TestSuite')
require('torch.tools.Tester')

torch.setdefaulttensortype('torch.DoubleTensor')

-- Torch7's scripts take these for granted.
rawset(_G, 'torch', torch)
rawset(_G, 'include', require('paths').dofile)
rawset(table, 'unpack', rawget(table, 'unpack') or unpack)
rawset(table, 'pack', rawget(table, 'pack') or function(...)
  return { n = select('#', ...), ... }
end)

return torch
