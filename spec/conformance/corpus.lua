-- The cases of one group. As a script, it runs them and saves their results: corpus.lua GROUP FILE.
local inputs = require('spec.conformance.inputs')
local snapshot = require('spec.conformance.snapshot')
local torch = require('torch')

local corpus = {}

-- Other people's files are not part of the project. Their cases run where they are at hand.
corpus.PUBLIC_FIXTURES = '../shared/fixtures'

-- Loading a case file only declares its cases.
function corpus.casesOf(group)
  local cases = {}
  local words = setmetatable({
    FIXTURES = group == 'public_files' and corpus.PUBLIC_FIXTURES or 'spec/fixtures',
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

function corpus.run(case)
  torch.setdefaulttensortype('torch.DoubleTensor')
  torch.manualSeed(1234)
  inputs.reset()
  return snapshot.take({ case.body() })
end

local group, file = ...
if file then
  local outcomes = {}
  for i, case in ipairs(corpus.casesOf(group)) do
    outcomes[i] = select(2, pcall(corpus.run, case))
  end
  torch.save(file, outcomes)
end

return corpus
