---The error for a value that has the right kind, but fails some further condition.
local errors = require('torch.binding.errors')
local signature = require('torch.binding.signature')
local types = require('torch.binding.types')

local check = {}

---@generic T
---@param holds any
---@param name any The public function, or an object whose class is to be named.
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

---Checks a value that is no argument of a declared function, such as a field.
---@param name any The function, or an object whose class is to be named.
---@param parameter string Such as "rate: number" or "[rate: number = 1]".
---@param value any
---@return any value With its default filled in.
function check.value(name, parameter, value)
  return signature.bind(name, signature.parse(parameter), { value })[1]
end

return check
