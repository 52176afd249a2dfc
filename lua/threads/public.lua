---The table that `require 'threads'` returns, for the modules that fill it.
---@class threads
---@field [string] any
local threads = require('torch.extend').package('threads')

return threads
