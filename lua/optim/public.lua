---The table that `require 'optim'` returns, for the modules that fill it.
---@class optim
---@field [string] any
local optim = require('torch.extend').package('optim')

return optim
