---The table that `require 'image'` returns, for the modules that fill it.
---@class image
---@field [string] any
local image = {}

return image
