---The table that `require 'torch.distributed'` returns, for the modules that fill it.
---@class torch.distributed
---@field [string] any
local distributed = require('torch.extend').package('torch.distributed')

return distributed
