local check = require('torch.check')
local errors = require('torch.binding.errors')
local torch = require('torch.public')

---Runs named tests, and reports on them.
---@class torch.Tester
---@field tests table<string, function>
---@field disabledTests table<string, boolean>
---@field errors string[] One for each failed assertion, and for each test that raised.
---@field warnings string[]
---@field countasserts integer
---@field earlyAbort? boolean
---@field rethrow? boolean
---@field summaryOnly? boolean
---@field private fixtures table<string, function>
---@field private current string
local Tester = torch.class('torch.Tester', torch)

for key, assertion in pairs(require('torch.tools.assertions')) do
  rawset(Tester --[[@as table]], key, assertion)
end

local RULE = ('-'):rep(80)

function Tester:__init()
  self.tests, self.disabledTests, self.fixtures = {}, {}, {}
  self.errors, self.warnings, self.countasserts, self.current = {}, {}, 0, ''
end

---Chooses whether `run` stops after the first test that fails.
---@param on boolean
function Tester:setEarlyAbort(on)
  self.earlyAbort = on
end

---Chooses whether the first failure or error reaches the caller of `run`.
---@param on boolean
function Tester:setRethrowErrors(on)
  self.rethrow = on
end

---Chooses whether the report leaves out the messages of failures.
---@param on boolean
function Tester:setSummaryOnly(on)
  self.summaryOnly = on
end

---@return true
function Tester:_success()
  self.countasserts = self.countasserts + 1
  return true
end

---@param message string
---@return false
function Tester:_failure(message)
  if self.rethrow then
    errors.raise('Tester', '%s', message)
  end
  self.countasserts = self.countasserts + 1
  table.insert(self.errors, debug.traceback(self.current .. '\n' .. message, 2))
  return false
end

---Every assertion ends here, so a subclass can override it.
---@param condition any
---@param message? string|fun(): string Says what is wrong if the condition does not hold.
---@return boolean passed
function Tester:_assert_sub(condition, message)
  if condition then
    return self:_success()
  end
  return self:_failure(tostring(type(message) == 'function' and message() or message or ''))
end

---@param message string
function Tester:_warning(message)
  table.insert(self.warnings, self.current .. '\n' .. message)
end

---Adds one test, or a suite. `_setUp` and `_tearDown` run around each test, and get its name.
---@param test function|table
---@param name? string
---@return torch.Tester self
function Tester:add(test, name)
  if type(test) == 'table' then
    check.that(name == nil, 'Tester:add', 'name', 'none for a suite', name)
    if not test.__isTestSuite then
      self:_warning('a plain table of tests loses any that is defined twice: use torch.TestSuite()')
    end
    for key, member in pairs(test.__isTestSuite and test.__tests or test) do
      self:add(member, tostring(key))
    end
    return self
  end
  name = check.value('Tester:add', 'name: string', name or 'unknown')
  local holder = (name == '_setUp' or name == '_tearDown') and self.fixtures or self.tests
  check.that(holder[name] == nil, 'Tester:add', 'name', 'one that no test has yet', name)
  holder[name] = check.value('Tester:add', 'test: function', test)
  return self
end

---Skips one test, or a list of them.
---@param names string|string[]
---@return torch.Tester self
function Tester:disable(names)
  for _, name in ipairs(type(names) == 'table' and names or { names or false }) do
    check.that(self.tests[name], 'Tester:disable', 'name', 'that of a test', name)
    self.disabledTests[name] = true
  end
  return self
end

---@param tests table<string, function>
---@param patterns? string|string[]
---@return string[]
local function chosenNames(tests, patterns)
  local chosen, names = {}, {}
  for _, pattern in ipairs(type(patterns) == 'table' and patterns or { patterns or '' }) do
    local matched = patterns == nil
    for name in pairs(tests) do
      if name == pattern or name:match(check.value('Tester:run', 'pattern: string', pattern)) then
        names[#names + 1] = not chosen[name] and name or nil
        chosen[name], matched = true, true
      end
    end
    check.that(matched, 'Tester:run', 'pattern', 'one that matches a test', pattern)
  end
  table.sort(names)
  return names
end

---@private
---@param step? function
---@param ... any
---@return boolean raised
function Tester:_attempt(step, ...)
  if not step then
    return false
  elseif self.rethrow then
    step(...)
    return false
  end
  local ok, problem = xpcall(step, debug.traceback, ...)
  if not ok then
    table.insert(
      self.errors,
      ('%s\nFunction call failed\n%s'):format(self.current, tostring(problem))
    )
  end
  return not ok
end

---@private
---@param name string
---@return 'PASS'|'FAIL'|'ERROR'|'SKIP'
function Tester:_runTest(name)
  if self.disabledTests[name] then
    return 'SKIP'
  end
  self.current = name
  local before = #self.errors
  local raised = self:_attempt(self.fixtures._setUp, name) or self:_attempt(self.tests[name])
  raised = self:_attempt(self.fixtures._tearDown, name) or raised
  return raised and 'ERROR' or #self.errors > before and 'FAIL' or 'PASS'
end

---@param count integer
---@param noun string
---@return string
local function counted(count, noun)
  return ('%d %s%s'):format(count, noun, count == 1 and '' or 's')
end

---Runs all the tests, or those whose names match. Raises at the end if any did not pass.
---@param patterns? string|string[]
---@return 0
function Tester:run(patterns)
  local names = chosenNames(self.tests, patterns)
  local outcomes, ran = { PASS = 0, FAIL = 0, ERROR = 0, SKIP = 0 }, 0
  self.errors, self.countasserts = {}, 0
  io.write('Running ', counted(#names, 'test'), '\n')
  for number, name in ipairs(names) do
    local label = ('%d/%d %s '):format(number, #names, name)
    io.write(label, ('.'):rep(#RULE - #label - 8), ' ')
    io.flush()
    local outcome = self:_runTest(name)
    io.write('[', outcome, ']\n')
    outcomes[outcome], ran = outcomes[outcome] + 1, number
    if self.earlyAbort and outcomes.FAIL + outcomes.ERROR > 0 then
      io.write('Aborting on the first failure: the other tests have not run\n')
      break
    end
  end
  io.write('Completed ', counted(self.countasserts, 'assert'), ' in ', counted(ran, 'test'))
  io.write(' with ', counted(outcomes.FAIL, 'failure'), ' and ', counted(outcomes.ERROR, 'error'))
  io.write(#self.warnings > 0 and ' and ' .. counted(#self.warnings, 'warning') or '')
  io.write(outcomes.SKIP > 0 and (' and %d disabled'):format(outcomes.SKIP) or '', '\n')
  for _, messages in ipairs(self.summaryOnly and {} or { self.errors, self.warnings }) do
    for _, message in ipairs(messages) do
      io.write(RULE, '\n', message, '\n')
    end
  end
  if outcomes.FAIL + outcomes.ERROR > 0 then
    errors.raise('Tester:run', 'an error was found while running tests')
  end
  return 0
end
