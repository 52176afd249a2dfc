-- Loaded before every spec: the package, a clean default type, and our assertions.
local busted = require('busted')
local torch = require('torch')

require('spec.support.assertions')
require('spec.support.system')

busted.subscribe({ 'test', 'start' }, function()
  torch.setdefaulttensortype('torch.DoubleTensor')
  torch.manualSeed(1234)
  return nil, true
end)
