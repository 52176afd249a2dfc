-- Runs each case of cases/, and compares its results with those that Torch7 gave, in expected/.
local inputs = require('spec.conformance.inputs')
local paths = require('paths')
local snapshot = require('spec.conformance.snapshot')

-- Loading a case file only declares its cases.
local function casesOf(group)
  local cases = {}
  local words = setmetatable({
    FIXTURES = 'spec/fixtures',
    case = function(name, body, tolerance)
      cases[#cases + 1] = { name = name, body = body, tolerance = tolerance }
    end,
  }, {
    __index = function(_, name)
      return inputs[name] or _G[name]
    end,
    __newindex = _G,
  })
  setfenv(assert(loadfile(('spec/conformance/cases/%s.lua'):format(group))), words)()
  return cases
end

for file in paths.iterfiles('spec/conformance/cases') do
  local group = paths.basename(file, 'lua')
  local expected = dofile(('spec/conformance/expected/%s.lua'):format(group))

  describe(('As in Torch7, %s: #numeric'):format(group), function()
    for _, case in ipairs(casesOf(group)) do
      it(case.name, function()
        inputs.reset()
        local results = snapshot.take({ case.body() })
        assert.is_nil(snapshot.difference(expected[case.name], results, 'result', case.tolerance))
      end)
    end
  end)
end
