local cjson = require('cjson')
local paths = require('paths')
local system = require('spec.support.system')
local tokenizer = require('tokenizer')

local function positionsOf(ids)
  local positions = {}
  for i, id in ipairs(ids) do
    positions[i] = id + 1
  end
  return positions
end

describe("Python's tokenizers", function()
  it('give the ids and the text that we do, for each family', function()
    system.inFolder(function(folder)
      local script, corpus =
        paths.concat('spec/peers/write_tokenizers.py'), paths.concat('docs/tutorial.md')
      system.run(('cd %s && "$PEER_PYTHON" %s %s'):format(folder, script, corpus))
      for family, cases in pairs(cjson.decode(system.read(folder .. '/cases.json'))) do
        local t = tokenizer.load(('%s/%s.json'):format(folder, family))
        for _, case in ipairs(cases) do
          local place, next, streamed = family .. ': ' .. cjson.encode(case.text), t:stream(), {}
          assert.same(positionsOf(case.ids), t:encode(case.text):totable(), place)
          assert.equal(case.decoded, t:decode(positionsOf(case.shuffled)), place)
          for i, position in ipairs(positionsOf(case.shuffled)) do
            streamed[i] = next(position)
          end
          assert.equal(case.decoded, table.concat(streamed) .. next(), place)
        end
      end
    end)
  end)
end)
