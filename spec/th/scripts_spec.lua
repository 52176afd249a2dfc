local paths = require('paths')
local system = require('spec.support.system')

-- Runs th among these files.
local function th(arguments, files)
  local output, status
  system.inFolder(function(folder)
    for name, text in pairs(files or {}) do
      paths.mkdir(paths.dirname(folder .. '/' .. name))
      system.write(folder .. '/' .. name, text)
    end
    output, status = system.try(('cd %s && %s %s'):format(folder, system.th, arguments))
  end)
  return output, status
end

describe('th', function()
  it('gives a script its arguments', function()
    local files = { ['a b.lua'] = '#!/usr/bin/env th\nprint(arg[0], #arg, ...)' }
    assert.same({ 'a b.lua\t3\t-lr\t0.1\t-h\n', 0 }, { th('"a b.lua" -lr 0.1 -h', files) })
  end)

  it("has what Torch7's had loaded", function()
    local code = 'print(torch.ones(1):sum(), paths.extname("a.b"), sys.OS, xlua.formatTime(0), path.join("a", "b"), '
      .. 'tablex.size({ 1 }), stringx.strip(" c "), require("cjson").encode(2), type(require("lfs")), require("trepl.colorize").red("d"))'
    assert.equal('1\tb\tlinux\t0ms\ta/b\t1\tc\t2\ttable\td\n', (th('-e ' .. system.quote(code))))
  end)

  it('takes -l, -e and -i in order', function()
    local files = { input = 'x + 1\nerror("on")\nx' }
    assert.matches(
      '^nn.Tanh\n2\n.*on\n1\n$',
      (th('-lnn -e "print(nn.Tanh())" -e "x = 1" -i <input', files))
    )
  end)

  it('runs piped input as a script, or else as entries', function()
    assert.equal('1\n', (th('<input', { input = 'local a = 1\nprint(a)' })))
    assert.equal('b\n', (th('- b <input', { input = 'print(...)' })))
    assert.equal('2\n3\n', (th('<input', { input = 'x = 1\nx +\n1\n_ + 1' })))
    assert.same(
      { "stdin:2: unexpected symbol near ')'\n", 1 },
      { th('<input', { input = 'print(1)\n)' }) }
    )
  end)

  it('requires paths from the calling file', function()
    local files = {
      ['top/main.lua'] = "print(require('./sub/one'), require('sub/../two'), require('two.lua'), require('./sub'))",
      ['top/sub/one.lua'] = "return require('../two')",
      ['top/sub/init.lua'] = "return (require('./two'))",
      ['top/sub/two.lua'] = "return 'inner'",
      ['top/two.lua'] = 'count = (count or 0) + 1 return count',
    }
    assert.equal('1\t1\t1\tinner\n', (th('top/main.lua', files)))
  end)

  it('requires from the current folder again after a file has failed to load', function()
    local files = {
      ['sub/bad.lua'] = 'error()',
      ['good.lua'] = 'return 1',
      input = "pcall(require, './sub/bad');\nrequire('./good')",
    }
    assert.equal('1\n', (th('-i <input', files)))
  end)

  it('passes on more arguments than unpack can give', function()
    local files = { ['a.lua'] = "print(#arg, select('#', ...), (...), (select(9001, ...)))" }
    assert.equal('9001\t9001\t1\t9001\n', (th('a.lua $(seq 9001)', files)))
  end)

  it('revives stored functions with --trusted, in workers too', function()
    local files = {
      ['a.lua'] = [[torch.save('f', function() return 7 end)
        local function try() return (pcall(torch.load('f'))) end
        print(try(), select(2, require('threads')(1, try))[1][1])]],
    }
    assert.equal('false\tfalse\n', (th('a.lua', files)))
    assert.equal('true\ttrue\n', (th('--trusted a.lua', files)))
  end)

  it('sets CUTORCH_DEVICE with --cpu', function()
    assert.equal('cpu\n', (th([[--cpu -e "print(os.getenv('CUTORCH_DEVICE'))"]])))
  end)

  it('prints tensors whole', function()
    assert.equal(2002, select(2, th('-e "print(torch.ones(2000))"'):gsub('\n', '')))
  end)

  it('fails with a status and a short message', function()
    for arguments, expected in pairs({
      ['-e "error(\'no\')"'] = { '^%-e:1: no\n$', 1 },
      ['-e "function f(n) assert(n < 50) f(n + 1) end f(1)"'] = {
        '^%-e:1: assertion failed!\n' .. ('  at %-e:1, in f\n'):rep(10) .. '  %.%.%.\n$',
        1,
      },
      -- LuaJIT calls an error handler after only some overflows, so there may be no traceback.
      ['-e "function f() f() end f()"'] = { '^[^\n]*stack overflow\n', 1 },
      ['-e "xlua.error(\'red\')"'] = { '^%-e:1: red\n$', 1 },
      ['-e "os.exit(3, true)"'] = { '^$', 3 },
      ['-gg -e "x = 1"'] = { 'made the global x', 1 },
      ['absent.lua'] = { 'cannot open absent.lua', 1 },
      ['-l absent'] = { "module 'absent' not found", 1 },
      ['-q'] = { 'no option %-q\nUsage', 2 },
      ['-e'] = { 'needs a value', 2 },
    }) do
      local output, status = th(arguments .. ' </dev/null')
      assert.matches(expected[1], output)
      assert.equal(expected[2], status)
    end
  end)
end)
