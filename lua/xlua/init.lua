---Odds and ends that Torch7's scripts take for granted.
require('torch')
require('sys')
require('torch.binding.errors').addPackage('xlua')
local xlua = require('xlua.public')

require('xlua.progress')
require('xlua.arguments')
require('xlua.OptionParser')
require('xlua.Profiler')
require('xlua.values')
require('xlua.session')

rawset(_G, 'xlua', xlua)

return xlua
