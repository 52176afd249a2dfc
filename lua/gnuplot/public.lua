---The table that `require 'gnuplot'` returns, for the modules that fill it.
---@class gnuplot
---@field [string] any
local gnuplot = require('torch.extend').package('gnuplot')

return gnuplot
