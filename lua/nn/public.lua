---The table that `require 'nn'` returns, for the modules that fill it.
---@class nn
---@field [string] any
local nn = require('torch.extend').package('nn')

return nn
