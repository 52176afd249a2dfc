-- assert.close, assert.identical and assert.raises.
local assert = require('luassert')
local reference = require('spec.support.reference')

local TOLERANCES = { BFloat16 = 8e-3, Half = 2e-3, Float = 2e-5, Double = 1e-12 }

-- Either side is a tensor, an array of the reference, a nested table or a number.
local function difference(expected, actual, tolerance)
  local want, got = reference.of(expected), reference.of(actual)
  tolerance = tolerance or TOLERANCES[got.kind or 'Double'] or 0
  if table.concat(want.sizes, 'x') ~= table.concat(got.sizes, 'x') then
    return ('expected size %s, got %s'):format(
      table.concat(want.sizes, 'x'),
      table.concat(got.sizes, 'x')
    )
  elseif want.kind and got.kind and want.kind ~= got.kind then
    return ('expected type %s, got %s'):format(want.kind, got.kind)
  end
  for i, value in ipairs(want) do
    local near = math.abs(value) < math.huge
      and math.abs(value - got[i]) <= tolerance * math.max(1, math.abs(value))
    if not (near or value == got[i] or (value ~= value and got[i] ~= got[i])) then
      return ('element %d: expected %.17g, got %.17g'):format(i, value, got[i])
    end
  end
end

local function register(name, problemOf)
  assert:register('assertion', name, function(state, arguments)
    local problem = problemOf(unpack(arguments, 1, arguments.n))
    state.failure_message = problem
    arguments.n = 0 -- Or luassert would print the tensors.
    return problem == nil
  end)
end

register('close', difference)

register('identical', function(expected, actual)
  return difference(expected, actual, 0)
end)

-- assert.raises(text, f, ...): the call fails with a message that holds `text`.
register('raises', function(text, call, ...)
  local ok, message = pcall(call, ...)
  if ok or not tostring(message):find(text, 1, true) then
    return ('expected an error with "%s", got %s'):format(text, ok and 'none' or message)
  end
end)
