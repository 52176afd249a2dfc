---The tester's assertions. Each returns whether it passed, and lets the test go on.
local check = require('torch.check')
local difference = require('torch.tools.difference')
local types = require('torch.binding.types')

---@type table<string, fun(self: torch.Tester, ...): boolean>
local assertions = {}

---Reads an optional message and, if there is a default for it, a tolerance, in either order.
---@param name string
---@param tolerance? number
---@param ... any
---@return string? message, number tolerance
local function readExtras(name, tolerance, ...)
  local message, given
  for i = 1, select('#', ...) do
    local extra = select(i, ...)
    if type(extra) == 'string' and not message then
      message = extra
    elseif extra ~= nil then
      local valid = tolerance and not given and type(extra) == 'number' and extra >= 0
      given = check.that(
        valid,
        name,
        'extra',
        tolerance and 'a message or a tolerance of 0 or more' or 'a message',
        extra
      )
    end
  end
  return message, given or tolerance or 0
end

---@param key string
---@param operands integer How many arguments come before the message.
---@param tolerance? number The default, if it takes one.
---@param judge fun(a: any, b: any, tolerance: number, name: string): any Says what is wrong, or gives nil or false.
local function define(key, operands, tolerance, judge)
  local name = 'Tester:' .. key
  assertions[key] = function(self, ...)
    local a, b = ...
    local message, slack = readExtras(name, tolerance, select(operands + 1, ...))
    local problem = judge(a, b, slack, name)
    if key == 'assert' and type(a) ~= 'boolean' then
      self:_warning('assert was given a ' .. type(a) .. ', and not a boolean')
    end
    if problem then
      return self:_failure((message and message .. '\n' or '') .. key .. ' failed: ' .. problem)
    end
    return self:_success()
  end
end

define('assert', 1, nil, function(condition)
  return not condition and 'the condition is ' .. tostring(condition)
end)

-- stylua: ignore
for key, row in pairs({
  asserteq = { '==', function(a, b) return a == b end },
  assertne = { '~=', function(a, b) return a ~= b end },
  assertlt = { '<', function(a, b) return a < b end },
  assertle = { '<=', function(a, b) return a <= b end },
  assertgt = { '>', function(a, b) return a > b end },
  assertge = { '>=', function(a, b) return a >= b end },
}) do
  define(key, 2, nil, function(a, b)
    return not row[2](a, b) and ('expected %s %s %s'):format(types.describe(a), row[1], types.describe(b))
  end)
end

define('assertalmosteq', 2, 1e-16, function(a, b, tolerance, name)
  return difference.of(check.number(name, 'a', a), check.number(name, 'b', b), tolerance)
end)

---Defines an assertion of equality, and its opposite.
---@param equal string
---@param unequal string
---@param differ fun(a: any, b: any, tolerance: number, name: string): string?
local function definePair(equal, unequal, differ)
  define(equal, 2, 0, differ)
  define(unequal, 2, 0, function(a, b, tolerance, name)
    return not differ(a, b, tolerance, name) and ('the two are equal within %g'):format(tolerance)
  end)
end

local function anyValues(a, b, tolerance)
  return difference.of(a, b, tolerance)
end

definePair('eq', 'ne', anyValues)
definePair('assertGeneralEq', 'assertGeneralNe', anyValues)

definePair('assertTableEq', 'assertTableNe', function(a, b, tolerance, name)
  return difference.of(check.table(name, 'a', a), check.table(name, 'b', b), tolerance)
end)

definePair('assertTensorEq', 'assertTensorNe', function(a, b, tolerance, name)
  check.that(types.ofTensor(a), name, 'a', 'a tensor', a)
  check.that(types.ofTensor(b), name, 'b', 'a tensor', b)
  return difference.ofTensors(a, b, tolerance, true)
end)

define('assertNoError', 1, nil, function(f)
  local ok, problem = pcall(f)
  return not ok and 'it raised ' .. tostring(problem)
end)

-- stylua: ignore
for key, accepts in pairs({
  assertError = function() return true end,
  assertErrorMsg = function(problem, text) return problem == text end,
  assertErrorPattern = function(problem, pattern) return tostring(problem):find(pattern) end,
  assertErrorObj = function(problem, judge) return judge(problem) end,
}) do
  define(key, key == 'assertError' and 1 or 2, nil, function(f, expected)
    local ok, problem = pcall(f)
    return ok and 'it raised no error' or not accepts(problem, expected) and 'it raised ' .. tostring(problem)
  end)
end

return assertions
