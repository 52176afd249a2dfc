---Checks for functions that are written in plain Lua and have one signature.
local errors = require('torch.binding.errors')
local types = require('torch.binding.types')

local check = {}

---@generic T
---@param holds any
---@param name string The public function.
---@param argument string
---@param expected string
---@param value T
---@return T
function check.that(holds, name, argument, expected, value)
  if not holds then
    errors.raise(name, '%s: expected %s, got %s', argument, expected, types.describe(value))
  end
  return value
end

---@param kind type
---@return fun(name: string, argument: string, value: any): any
local function ofType(kind)
  local expected = 'a ' .. kind
  return function(name, argument, value)
    return check.that(type(value) == kind, name, argument, expected, value)
  end
end

check.number = ofType('number')
check.string = ofType('string')
check.table = ofType('table')
check.callback = ofType('function')

return check
