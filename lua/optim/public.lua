---The table that `require 'optim'` returns, for the modules that fill it.
---@class optim
---@field [string] any
local optim = {}

return optim
