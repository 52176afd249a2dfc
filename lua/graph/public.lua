---The table that `require 'graph'` returns, for the modules that fill it.
---@class graph
---@field [string] any
local graph = require('torch.extend').package('graph')

return graph
