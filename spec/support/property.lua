-- property(body [, runs]) is a test that runs `body(draw)` on many seeds, and names one that fails.
-- PROPERTY_SEED moves the first seed, to explore further.
local Draw = require('spec.support.draw')

local FIRST_SEED = tonumber(os.getenv('PROPERTY_SEED')) or 1

return function(body, runs)
  return function()
    for seed = FIRST_SEED, FIRST_SEED + (runs or 40) - 1 do
      local ok, problem = pcall(body, Draw.new(seed))
      if not ok then
        error(
          ('seed %d: %s'):format(seed, type(problem) == 'table' and problem.message or problem),
          0
        )
      end
    end
  end
end
