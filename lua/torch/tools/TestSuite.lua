local check = require('torch.check')
local torch = require('torch.public')

---A table of tests by name, which refuses to have one defined twice.
---@return table<string, function>
function torch.TestSuite()
  local tests = {}
  return setmetatable({ __tests = tests, __isTestSuite = true }, {
    __index = tests,
    __newindex = function(_, name, test)
      check.that(tests[name] == nil, 'torch.TestSuite', 'name', 'one that no test has yet', name)
      tests[name] = check.value('torch.TestSuite', 'test: function', test)
    end,
  })
end
