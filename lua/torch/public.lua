---The table that `require 'torch'` returns, for the modules that fill it.
---@type table<string, any>
return {}
