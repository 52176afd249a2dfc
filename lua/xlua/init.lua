---Odds and ends that Torch7's scripts take for granted.
require('sys')
local xlua = require('xlua.public')

require('xlua.progress')
require('xlua.arguments')
require('xlua.OptionParser')
require('xlua.Profiler')
require('xlua.values')
require('xlua.packages')
require('xlua.log')

rawset(_G, 'xlua', xlua)
rawset(_G, 'xprint', xlua.print)
rawset(_G, 'xerror', xlua.error)
rawset(_G, 'xrequire', xlua.require)

-- It comes last, so that it takes none of the above for a script's.
require('xlua.globals')

return xlua
