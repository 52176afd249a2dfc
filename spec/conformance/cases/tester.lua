-- Runs a tester with its report diverted. Gives whether it succeeded and its summary line, without colours.
local function run(tester, names)
  local saved, output = io.output(), io.tmpfile()
  io.output(output)
  local ok = pcall(tester.run, tester, names)
  io.output(saved)
  output:seek('set')
  local report = output:read('*a'):gsub('\27%[[%d;]*m', '')
  return ok,
    report:match('Completed %d+ asserts? in %d+ tests? with %d+ failures? and %d+ errors?'),
    report
end

local function T(values)
  return torch.Tensor(values)
end
local function fail()
  error('boom', 0)
end
local function succeed() end

-- Each row gives lists of arguments for one assertion. The result says what it returned for each list.
for _, row in ipairs({
  {
    'assert',
    'of booleans',
    function()
      return { true }, { false }, { true, 'message' }
    end,
  },
  {
    'asserteq',
    'uses ==',
    function()
      return { 1, 1 }, { 1, 2 }, { 'a', 'a' }, { {}, {} }, { 1, '1' }
    end,
  },
  {
    'assertne',
    'uses ~=',
    function()
      return { 1, 1 }, { 1, 2 }, { 'a', 'b', 'message' }
    end,
  },
  {
    'assertlt',
    'of numbers',
    function()
      return { 1, 2 }, { 2, 2 }, { 3, 2 }, { 0 / 0, 1 }
    end,
  },
  {
    'assertle',
    'of numbers',
    function()
      return { 1, 2 }, { 2, 2 }, { 3, 2 }
    end,
  },
  {
    'assertgt',
    'of numbers',
    function()
      return { 1, 2 }, { 2, 2 }, { 3, 2 }
    end,
  },
  {
    'assertge',
    'of numbers',
    function()
      return { 1, 2 }, { 2, 2 }, { 3, 2 }
    end,
  },
  {
    'assertalmosteq',
    'defaults to 1e-16',
    function()
      return { 0, 1e-16 }, { 0, 1e-15 }, { 1, 1.5, 0.5 }
    end,
  },
  {
    'eq',
    'of numbers',
    function()
      return { 1, 1 }, { 1, 1.1 }, { 1, 1.1, 0.2 }, { 0 / 0, 0 / 0 }
    end,
  },
  {
    'eq',
    'takes tolerance and message in any order',
    function()
      return { 1, 2, 1, 'm' }, { 1, 2, 'm', 1 }
    end,
  },
  {
    'eq',
    'of other values',
    function()
      return { 'a', 'a' }, { 1, '1' }, { true, true }, { fail, succeed }
    end,
  },
  {
    'eq',
    'of tensors bounds the largest difference',
    function()
      return { T({ 1, 2 }), T({ 1, 2 }) }, { T({ 1, 2 }), T({ 1, 3 }) }, {
        T({ 1, 2 }),
        T({ 2, 3 }),
        1,
      }, { T({}), T({}) }
    end,
  },
  {
    'eq',
    'of tensors needs one type and shape',
    function()
      return { T({ 1 }), T({ 1 }):float() }, { T({ 1, 2 }), T({ { 1, 2 } }) }, {
        T({ 1 }),
        T({ 1, 1 }),
      }, { T({ 1 }), 1 }
    end,
  },
  {
    'eq',
    'of ByteTensors does not wrap around',
    function()
      return { T({ 1 }):byte(), T({ 2 }):byte(), 1 }, { T({ 0 }):byte(), T({ 255 }):byte(), 1 }
    end,
  },
  {
    'eq',
    'of storages',
    function()
      local function S(values)
        return torch.IntStorage(values)
      end
      return { S({ 1 }), S({ 1 }) }, { S({ 1 }), S({ 2 }) }, { S({ 1 }), S({ 2 }), 1 }, {
        S({ 1 }),
        S({ 1, 1 }),
      }, { S({ 1 }), torch.LongStorage({ 1 }) }
    end,
  },
  {
    'eq',
    'of tables is deep',
    function()
      return { { 1, { a = T({ 2 }) } }, { 1, { a = T({ 2 }) } } }, { { 1 }, { 1, 2 } }, {
        { a = 1 },
        {},
      }, { { { 1 } }, { { 1.1 } }, 0.2 }, { { { 1 } }, { 1 } }
    end,
  },
  {
    'ne',
    'is the opposite of eq',
    function()
      return { 1, 1 }, { 1, 2 }, { 1, 2, 1 }, { 1, '1' }, { T({ 1 }), T({ 1 }) }, {
        T({ 1 }),
        T({ { 1 } }),
      }, { {}, {} }
    end,
  },
  {
    'assertGeneralEq',
    'is eq',
    function()
      return { { 1 }, { 1 } }, { 1, 2 }
    end,
  },
  {
    'assertGeneralNe',
    'is ne',
    function()
      return { { 1 }, { 1 } }, { 1, 2 }
    end,
  },
  {
    'assertTensorEq',
    'ignores shape but not count or type',
    function()
      return { T({ 1, 2 }), T({ { 1, 2 } }) }, { T({ 1 }), T({ 1, 1 }) }, {
        T({ 1 }),
        T({ 1 }):float(),
      }
    end,
  },
  {
    'assertTensorEq',
    'with a tolerance',
    function()
      return { T({ 1 }), T({ 1.5 }) }, { T({ 1 }), T({ 1.5 }), 0.5, 'message' }, {
        T({ 0 / 0 }),
        T({ 0 / 0 }),
        1,
      }
    end,
  },
  {
    'assertTensorNe',
    'with a tolerance',
    function()
      return { T({ 1 }), T({ 1.5 }) }, { T({ 1 }), T({ 1.5 }), 0.5 }, { T({ 1 }), T({ 1, 1 }) }
    end,
  },
  {
    'assertTableEq',
    'is deep',
    function()
      return { { { 1 } }, { { 1 } } }, { { 1 }, { 2 } }, { { 1 }, { 2 }, 1 }
    end,
  },
  {
    'assertTableNe',
    'is deep',
    function()
      return { { { 1 } }, { { 1 } } }, { { 1 }, { 2 } }
    end,
  },
  {
    'assertError',
    'of functions',
    function()
      return { fail }, { succeed, 'message' }
    end,
  },
  {
    'assertNoError',
    'of functions',
    function()
      return { fail }, { succeed }
    end,
  },
  {
    'assertErrorMsg',
    'needs all of it',
    function()
      return { fail, 'boom' }, { fail, 'boo' }, { succeed, '' }
    end,
  },
  {
    'assertErrorPattern',
    'searches',
    function()
      return { fail, 'o+m$' }, { fail, '^o' }, { succeed, '' }
    end,
  },
  {
    'assertErrorObj',
    'asks a function',
    function()
      local function has_code(problem)
        return problem.code == 1
      end
      return {
        function()
          error({ code = 1 })
        end,
        has_code,
      }, {
        function()
          error({})
        end,
        has_code,
      }
    end,
  },
}) do
  case(row[1] .. ' ' .. row[2], function()
    local tester, answers = torch.Tester(), {}
    tester:add(function()
      for i, arguments in ipairs({ row[3]() }) do
        answers[i] = tester[row[1]](tester, unpack(arguments))
      end
    end, 'only')
    local ok, summary = run(tester)
    return answers, ok, summary, #tester.errors
  end)
end

-- A tester whose tests, one for each name, record that they ran.
local function recording(...)
  local tester, suite, ran = torch.Tester(), torch.TestSuite(), {}
  for _, name in ipairs({ ... }) do
    suite[name] = function()
      ran[name] = tester:assert(true)
    end
  end
  return tester:add(suite), ran
end

case('run runs every test of a suite', function()
  local tester, ran = recording('alpha', 'beta')
  local ok, summary = run(tester)
  return ok, summary, ran, tester.countasserts
end)

for _, row in ipairs({
  { 'a name', 'beta' },
  { 'a list of names', { 'beta', 'gamma' } },
  { 'a pattern, which may match in part', 'alp' },
  { 'a name that matches nothing, which is an error', 'delta' },
}) do
  case('run takes ' .. row[1], function()
    local tester, ran = recording('alpha', 'alpine', 'beta', 'gamma')
    return (run(tester, row[2])), ran
  end)
end

case('disable skips tests', function()
  local tester, ran = recording('alpha', 'beta', 'gamma')
  local ok, _, report = run(tester:disable('alpha'):disable({ 'gamma' }))
  return ok, ran, report:match('%d+ disabled')
end)

case('an error ends its test only, and makes run raise', function()
  local tester, ran = recording('alpha')
  local ok, summary = run(tester:add(fail, 'broken'))
  return ok, summary, ran, #tester.errors
end)

case('the report marks each test and shows the message of a failure', function()
  local tester = recording('good')
  tester
    :add(function()
      tester:assert(false, 'my own words')
    end, 'bad')
    :add(fail, 'broken')
  local _, _, report = run(tester)
  return report:match('Running %d+ tests'),
    report:match('%[PASS%]'),
    report:match('%[FAIL%]'),
    report:match('%[ERROR%]'),
    report:match('my own words')
end)

case('setSummaryOnly hides the messages', function()
  local tester = torch.Tester()
  tester
    :add(function()
      tester:assert(false, 'my own words')
    end, 'bad')
    :setSummaryOnly(true)
  local _, summary, report = run(tester)
  return summary, report:find('my own words') == nil
end)

case('setEarlyAbort stops after the first failing test', function()
  local tester, count = torch.Tester(), 0
  for _, name in ipairs({ 'a', 'b', 'c' }) do
    tester:add(function()
      count = count + 1
      tester:assert(false)
    end, name)
  end
  tester:setEarlyAbort(true)
  return (run(tester)), count
end)

case('setRethrowErrors raises at the first failed assertion', function()
  local tester, went_on = torch.Tester(), false
  tester
    :add(function()
      tester:assert(false)
      went_on = true
    end, 'bad')
    :setRethrowErrors(true)
  local ok, summary = run(tester)
  return ok, summary == nil, went_on
end)

case('_setUp and _tearDown get the name and surround even a broken test', function()
  local suite, events = torch.TestSuite(), {}
  function suite._setUp(name)
    events[#events + 1] = 'up ' .. name
  end
  function suite._tearDown(name)
    events[#events + 1] = 'down ' .. name
  end
  function suite.only()
    events[#events + 1] = 'test'
    fail()
  end
  local _, summary = run(torch.Tester():add(suite))
  return events, summary
end)

case('a plain table of tests and a truthy condition pass with warnings', function()
  local tester = torch.Tester()
  local ok, summary = run(tester:add({
    only = function()
      tester:assert(1)
    end,
  }))
  return ok, summary, #tester.warnings
end)

case('a suite gives back its tests', function()
  local suite = torch.TestSuite()
  suite.one = succeed
  return rawequal(suite.one, succeed), suite.two == nil
end)

for _, bad in ipairs({
  {
    'defining a test twice in a suite',
    function(suite)
      suite.a = succeed
      suite.a = succeed
    end,
  },
  {
    'a number in a suite',
    function(suite)
      suite.a = 1
    end,
  },
  {
    'a table in a suite',
    function(suite)
      suite.a = {}
    end,
  },
  {
    'adding a name twice',
    function(_, tester)
      tester:add(succeed, 'a'):add(succeed, 'a')
    end,
  },
  {
    'adding a number',
    function(_, tester)
      tester:add(1, 'a')
    end,
  },
  {
    'naming a suite',
    function(suite, tester)
      tester:add(suite, 'a')
    end,
  },
  {
    'disabling an unknown test',
    function(_, tester)
      tester:disable('a')
    end,
  },
}) do
  case(bad[1] .. ' is an error', function()
    return raises(bad[2], torch.TestSuite(), torch.Tester())
  end)
end

case('misused assertions are errors, not failures', function()
  local tester, answers = torch.Tester(), nil
  run(tester:add(function()
    answers = {
      raises(tester.eq, tester, 1, 1, -1),
      raises(tester.eq, tester, 1, 1, {}),
      raises(tester.assert, tester, true, 1),
      raises(tester.assertTensorEq, tester, 1, 1),
      raises(tester.assertTableEq, tester, 1, 1),
    }
  end, 'only'))
  return answers
end)
