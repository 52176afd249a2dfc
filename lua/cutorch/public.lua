---The table that `require('cutorch')` gives.
---@type table<string, any>
return require('torch.extend').package('cutorch')
