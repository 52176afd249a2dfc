---The table that `require 'torch'` returns, for the modules that fill it.
---@class torch
---@field [string] any
local torch = {}

return torch
