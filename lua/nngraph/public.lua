---The table that `require 'nngraph'` returns, for the modules that fill it.
---@class nngraph
---@field [string] any
local nngraph = require('torch.extend').package('nngraph')

return nngraph
