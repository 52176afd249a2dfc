---The table that `require('cutorch')` gives.
---@type table<string, any>
return {}
