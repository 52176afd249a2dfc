---The table that `require 'image'` returns, for the modules that fill it.
---@class image
---@field [string] any
local image = require('torch.extend').package('image')

return image
