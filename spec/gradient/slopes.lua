local assert = require('luassert')
local torch = require('torch')

local slopes = {}

local STEP = 1e-6

-- Compares the gradient of `f`, at a table of numbers and DoubleTensors, with finite differences.
function slopes.check(f, point)
  local gradient, value = torch.grad(f)(point)
  assert.close(f(point), value)
  for key, x in pairs(point) do
    local isNumber = type(x) == 'number'
    local flat = isNumber and torch.Tensor({ x }) or x:clone():view(-1)
    local expected = flat:clone()
    local function at(i, change)
      local moved = flat:clone()
      moved[i] = moved[i] + change
      point[key] = isNumber and moved[1] or moved:viewAs(x)
      return f(point)
    end
    for i = 1, flat:nElement() do
      expected[i] = (at(i, STEP) - at(i, -STEP)) / (2 * STEP)
    end
    point[key] = x
    local scale = math.max(1, expected:norm(math.huge) / 10)
    assert.close(
      (isNumber and expected[1] or expected:viewAs(x)) / scale,
      gradient[key] / scale,
      1e-5
    )
  end
end

return slopes
