---Stand-ins for the number arguments of a function that is being traced. Arithmetic on them is
---recorded. They are FFI values, so that even `==` is noticed, and raises an error.
local ffi = require('ffi')

---@alias torch.Expression fun(arguments: any[]): number

local numbers = {}

---@type table<ffi.cdata*, torch.Expression>
local expressions = setmetatable({}, { __mode = 'k' })

---@param value any
---@return boolean
function numbers.is(value)
  return type(value) == 'number' or expressions[value] ~= nil
end

---@param value any A number, or a stand-in for one.
---@return torch.Expression
function numbers.expressionOf(value)
  return expressions[value] or function()
    return value
  end
end

local events, Symbol = {}, nil

---@param expression torch.Expression
---@return ffi.cdata*
function numbers.symbol(expression)
  Symbol = Symbol or ffi.metatype('struct { char unused; }', events)
  local symbol = Symbol()
  expressions[symbol] = expression
  return symbol
end

-- stylua: ignore
for event, operation in pairs({
  __add = function(a, b) return a + b end,
  __sub = function(a, b) return a - b end,
  __mul = function(a, b) return a * b end,
  __div = function(a, b) return a / b end,
  __mod = function(a, b) return a % b end,
  __pow = function(a, b) return a ^ b end,
  __unm = function(a) return -a end,
}) do
  events[event] = function(a, b)
    if not numbers.is(b) then
      return getmetatable(b)[event](a, b)
    end
    local left, right = numbers.expressionOf(a), numbers.expressionOf(b)
    return numbers.symbol(function(arguments) return operation(left(arguments), right(arguments)) end)
  end
end

function events.__eq(a, b)
  return numbers.is(a) and numbers.is(b) and error('the value of a number is needed')
end

return numbers
