---The tester's assertions. Each returns whether it passed, and lets the test go on.
local check = require('torch.check')
local declare = require('torch.binding.declare')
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

declare.topic('Testing')

---@param key string
---@param parameters string Those that come before the message.
---@param condition string When it passes.
---@param tolerance? number The default, if it takes one.
---@param judge fun(a: any, b: any, tolerance: number, name: string): any Says what is wrong, or gives nil or false.
local function define(key, parameters, condition, tolerance, judge)
  local name, operands = 'Tester:' .. key, parameters:find(',') and 2 or 1
  local extras = tolerance and (', [tolerance: number = %g]'):format(tolerance) or ''
  local signature = ('%s(%s%s, [message: string])'):format(name, parameters, extras)
  declare.describe(
    name,
    ('Asserts that %s, and returns whether that is so.'):format(condition),
    signature
  )
  assertions[key] = function(self, ...)
    local a, b = ...
    local message, slack = readExtras(name, tolerance, select(operands + 1, ...))
    local problem = judge(a, b, slack, name)
    if key == 'assert' and type(a) ~= 'boolean' then
      self:_warning('assert was given a ' .. type(a) .. ', and not a boolean')
    end
    local verdict = problem and key .. ' failed: ' .. problem or key .. ' passed'
    self:_assert_sub(not problem, (message and message .. '\n' or '') .. verdict)
    return not problem
  end
end

define('assert', 'condition: boolean', 'the condition holds', nil, function(condition)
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
  define(key, 'a: any, b: any', ('`a %s b`'):format(row[1]), nil, function(a, b)
    return not row[2](a, b) and ('expected %s %s %s'):format(types.describe(a), row[1], types.describe(b))
  end)
end

define(
  'assertalmosteq',
  'a: number, b: number',
  'two numbers differ by at most the tolerance',
  1e-16,
  function(a, b, tolerance, name)
    return difference.of(
      check.value(name, 'a: number', a),
      check.value(name, 'b: number', b),
      tolerance
    )
  end
)

---Defines an assertion of equality, and its opposite.
---@param equal string
---@param unequal string
---@param kind string
---@param differ fun(a: any, b: any, tolerance: number, name: string): string?
local function definePair(equal, unequal, kind, differ)
  local parameters = ('a: %s, b: %s'):format(kind, kind)
  define(equal, parameters, '`a` and `b` have equal contents, within the tolerance', 0, differ)
  define(
    unequal,
    parameters,
    'the contents of `a` and `b` differ by more than the tolerance',
    0,
    function(a, b, tolerance, name)
      return not differ(a, b, tolerance, name) and ('the two are equal within %g'):format(tolerance)
    end
  )
end

local function anyValues(a, b, tolerance)
  return difference.of(a, b, tolerance)
end

definePair('eq', 'ne', 'any', anyValues)
definePair('assertGeneralEq', 'assertGeneralNe', 'any', anyValues)

definePair('assertTableEq', 'assertTableNe', 'table', function(a, b, tolerance, name)
  return difference.of(
    check.value(name, 'a: table', a),
    check.value(name, 'b: table', b),
    tolerance
  )
end)

definePair('assertTensorEq', 'assertTensorNe', 'Tensor', function(a, b, tolerance, name)
  check.that(types.ofTensor(a), name, 'a', 'a tensor', a)
  check.that(types.ofTensor(b), name, 'b', 'a tensor', b)
  return difference.ofTensors(a, b, tolerance, true)
end)

define('assertNoError', 'f: function', '`f()` raises no error', nil, function(f)
  local ok, problem = pcall(f)
  return not ok and 'it raised ' .. tostring(problem)
end)

-- stylua: ignore
for key, row in pairs({
  assertError = { '', '', function() return true end },
  assertErrorMsg = { ', text: string', ' with exactly that text', function(problem, text) return problem == text end },
  assertErrorPattern = { ', pattern: string', ' that matches a Lua pattern', function(problem, pattern) return tostring(problem):find(pattern) end },
  assertErrorObj = { ', accepts: function', ' that `accepts` gives true for', function(problem, judge) return judge(problem) end },
}) do
  local accepts = row[3]
  define(key, 'f: function' .. row[1], '`f()` raises an error' .. row[2], nil, function(f, expected)
    local ok, problem = pcall(f)
    return ok and 'it raised no error' or not accepts(problem, expected) and 'it raised ' .. tostring(problem)
  end)
end

return assertions
