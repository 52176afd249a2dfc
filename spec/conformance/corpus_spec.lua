-- Runs each case of cases/, and compares its results with those that Torch7 gave, in expected/.
local corpus = require('spec.conformance.corpus')
local paths = require('paths')
local snapshot = require('spec.conformance.snapshot')
local system = require('spec.support.system')
local torch = require('torch')

-- These print, define classes, or need nn as it is without nngraph. Each gets a process of its own.
local function isIsolated(group)
  return group:find('^nn_') or group == 'public_files' or group == 'sys' or group == 'image'
end

local function runIsolated(group)
  local outcomes
  system.inFolder(function(folder)
    system.run(
      ('%s spec/conformance/corpus.lua %s %s/outcomes'):format(system.luajit, group, folder)
    )
    outcomes = torch.load(folder .. '/outcomes')
  end)
  return outcomes
end

for file in paths.iterfiles('spec/conformance/cases') do
  local group = paths.basename(file, 'lua')
  local expected, outcomes = dofile(('spec/conformance/expected/%s.lua'):format(group)), nil
  local hasFixtures = group ~= 'public_files' or paths.dirp(corpus.PUBLIC_FIXTURES)

  describe(('As in Torch7, %s: #numeric'):format(group), function()
    for number, case in ipairs(corpus.casesOf(group)) do
      local specify = hasFixtures and it or pending
      specify(case.name, function()
        outcomes = outcomes or isIsolated(group) and runIsolated(group)
        local results = outcomes and outcomes[number] or corpus.run(case)
        assert.is_nil(snapshot.difference(expected[case.name], results, 'result', case.tolerance))
      end)
    end
  end)
end
