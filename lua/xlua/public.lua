---The table that `require 'xlua'` returns, for the modules that fill it.
---@class xlua
---@field [string] any
local xlua = require('torch.extend').package('xlua')

return xlua
