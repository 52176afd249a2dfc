-- Loaded before every spec: the package, a clean default type, and our assertions.
local busted = require('busted')
local torch = require('torch')

require('spec.support.assertions')
require('spec.support.system')

-- A spec that asserts nothing cannot fail, so that is a failure.
local assertions, events = 0, getmetatable(require('luassert'))
for _, event in ipairs({ '__call', '__index' }) do
  local handle = events[event]
  events[event] = function(...)
    assertions = assertions + 1
    return handle(...)
  end
end

busted.subscribe({ 'test', 'start' }, function(spec)
  local body = spec.run
  spec.run = body
    and function()
      local before = assertions
      body()
      assert(assertions > before, 'the spec asserts nothing')
    end
  torch.setdefaulttensortype('torch.DoubleTensor')
  torch.manualSeed(1234)
  return nil, true
end)
