---The table that `require 'nn.functional'` returns, for the modules that fill it.
---@class nn.functional
---@field [string] function
local F = require('torch.extend').package('nn.functional')

return F
