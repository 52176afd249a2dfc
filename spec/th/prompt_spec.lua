local paths = require('paths')
local system = require('spec.support.system')
local withTerminal = require('spec.support.terminal')

local function start(folder, environment, body)
  withTerminal(('cd %s && HOME=$PWD %s %s'):format(folder, environment, system.th), function(th)
    th:await('th> $')
    body(th, folder)
  end)
end

local function session(body)
  return function()
    system.inFolder(function(folder)
      start(folder, 'NO_COLOR=1', body)
    end)
  end
end

describe('the prompt', function()
  it(
    'shows values, continues lines and keeps the last result',
    session(function(th)
      assert.equal('3\tnil', th:enter('1 + 2, nil'))
      assert.equal('', th:enter('_ *'))
      assert.equal('6', th:enter('2'))
      assert.equal('', th:enter('function f()'))
      assert.equal('', th:enter('return "é" end'))
      assert.equal('', th:enter('f();'))
      assert.equal('é', th:enter('= _'))
      assert.matches("near 'y'", th:enter('x y'))
      assert.equal('a b', th:enter('!echo a b'))
      th:press('\4')
      assert.equal(0, th:status())
    end)
  )

  it(
    'summarises tables and huge tensors',
    session(function(th)
      th:enter('t = { torch.ones(2, 3), k = { "a" } } t.k.up = t')
      local expected =
        '{\n  1 : DoubleTensor - size: 2x3\n  k : \n    {\n      1 : "a"\n      up : {...}\n    }\n}'
      assert.equal(expected, th:enter('t'))
      local row = ' 1  1  1 ...  1  1  1\n'
      assert.equal(
        row:rep(3) .. ' ...\n' .. row:rep(3) .. '[torch.DoubleTensor of size 1000000x1000000]',
        th:enter('torch.ones(1, 1):expand(1e6, 1e6)')
      )
      assert.matches(
        '10 : 10\n  ... 1980 more\n  1991 : 1991',
        th:enter('torch.range(1, 2000):totable()')
      )
      th:enter('torch.setprintoptions({ precision = 2, threshold = 2, edgeitems = 1 });')
      assert.matches('^ 0.33\n ...\n 1.00\n', th:enter('torch.range(1, 3) / 3'))
    end)
  )

  it(
    'completes globals, fields, methods and file names',
    session(function(th, folder)
      paths.mkdir(folder .. '/é')
      system.write(folder .. '/é/a long name.csv', '7\n')
      th:enter('quantity = { inner = torch.ones(3) }')
      assert.equal('3', th:enter('quan\t.inn\t:nEle\t()'))
      assert.equal('7', th:enter("torch.load('é\ta lo\t'):sum()"))
      th:press('torch.addm\t\t')
      th:await('torch.addmm%s+torch.addmv')
    end)
  )

  it('keeps a history that it can search', function()
    system.inFolder(function(folder)
      start(folder, '', function(th)
        th:enter('"need" .. "le é"')
        th:enter('6 * 7')
      end)
      start(folder, '', function(th)
        assert.equal('42', th:enter('\27[A'))
        assert.matches('needle é$', th:enter('\18need'))
      end)
    end)
  end)

  it('loses none of its history on a full disk', function()
    system.inFolder(function(folder)
      local old = '_HiStOrY_V2_\n' .. ('x=1\n'):rep(3000)
      system.write(folder .. '/.th_history', old)
      start(folder, [[sh -c 'trap "" XFSZ; ulimit -f 2; exec env "$@"' -]], function(th)
        assert.equal('42', th:enter('6 * 7'))
      end)
      assert.equal(old, system.read(folder .. '/.th_history'))
    end)
  end)

  it('works with its output in a pipe, and leaves the terminal as it was', function()
    local command = 'a=$(stty -g); TH_HISTORY=/dev/null %s | cat; test "$a" = "$(stty -g)"'
    withTerminal(command:format(system.th), function(th)
      th:await('th> ')
      th:press('6 * 7\r')
      th:await('42')
      th:press('\4')
      assert.equal(0, th:status())
    end)
  end)

  it("leaves another program's history alone", function()
    system.inFolder(function(folder)
      system.write(folder .. '/notes', 'mine\n')
      start(folder, 'TH_HISTORY=notes', function(th)
        th:enter('6 * 7')
        assert.equal('42', th:enter('\27[A'))
      end)
      assert.equal('mine\n', system.read(folder .. '/notes'))
    end)
  end)

  it(
    'gives help, and lists variables',
    session(function(th)
      local signature = system.read('docs/reference.md'):match('`(torch%.addmm%(.-)`')
      assert.matches(signature, th:enter('?torch.addmm'), 1, true)
      assert.equal(th:enter('?torch.addmm'), th:enter('help(torch.addmm)'))
      assert.matches('^nn.Linear%(inputSize', th:enter('?nn.Linear'))
      th:enter('x = torch.FloatTensor(512, 2) both = { x, x:t() }')
      assert.matches('\nTensor:add%(', th:enter('?x:add'))
      assert.matches(
        '\nboth +table +2 entries +4.0 KB\nx +torch.FloatTensor +512x2 +4.0 KB$',
        th:enter('who()')
      )
    end)
  )

  it(
    'lets a class be defined again, for its instances and subclasses too',
    session(function(th)
      th:enter("A = torch.class('Pet') function A:say() return 1 end function A:old() end")
      th:enter("torch.class('Cat', 'Pet') pet, cat = Pet(), Cat()")
      th:enter("A = torch.class('Pet') function A:say() return 2 end")
      assert.equal('2\t2\t2\tnil', th:enter('pet:say(), cat:say(), Pet():say(), pet.old'))
      assert.matches('no class has yet', th:enter("torch.class('Pet', 'Cat')"))
      assert.matches('no class has yet', th:enter("torch.class('torch.FloatTensor')"))
    end)
  )

  it(
    "traces an error through the user's frames alone",
    session(function(th, folder)
      system.write(folder .. '/own.lua', 'function bad()\n  torch.ones(2):add(torch.ones(3))\nend')
      th:enter('dofile("own.lua")')
      assert.matches(
        '^own.lua:2: Tensor:add: [^\n]*\n  at own.lua:2, in bad\n  at input:1$',
        th:enter('x = bad()')
      )
    end)
  )

  it(
    'stops loops at Ctrl-C, and asks before a second one exits',
    session(function(th, folder)
      system.write(
        folder .. '/loops.lua',
        [[function adds(x) while true do x:add(1) end end
        function reads(x) while x[1] do end end
        function spins() while true do end end]]
      )
      th:enter('dofile("loops.lua") x = torch.ones(2)')
      local function interrupt(code)
        th:press(('print("go" .. "ing") %s\r'):format(code))
        th:await('going\n')
        require('sys').sleep(0.2)
        th:press('\3')
      end
      for _, loop in ipairs({
        'while true do end',
        'while true do pcall(adds, x) end',
        'adds(x)',
        'reads(x)',
        'sys.sleep(1000)',
      }) do
        interrupt(loop)
        assert.matches('interrupted', th:await('th> $'))
        assert.equal('2', th:enter('x:nElement()'))
      end
      th:enter('if dropped then')
      th:press('partly\3')
      th:await('th> $')
      assert.equal('2', th:enter('1 + 1'))
      interrupt('spins()')
      require('sys').sleep(0.2)
      for _, answer in ipairs({ 'n', 'y' }) do
        th:press('\3')
        th:await('not stopped yet.*%[y/N%] $')
        th:press(answer .. '\r')
        require('sys').sleep(0.2)
      end
      assert.equal(130, th:status())
    end)
  )

  it(
    'asks at a second Ctrl-C at the prompt',
    session(function(th)
      local function pressTwice()
        th:press('\3')
        th:await('to exit.*th> $')
        th:press('\3')
        th:await('%[y/N%] $')
      end
      th:enter('x = 7')
      pressTwice()
      th:enter('n')
      assert.equal('7', th:enter('x'))
      pressTwice()
      th:press('y\r')
      assert.equal(130, th:status())
    end)
  )

  it(
    'notices a Ctrl-C that comes while it is busy with a key',
    session(function(th)
      th:enter('ffi = require("ffi") ffi.cdef("int raise(int);")')
      th:enter('trap = setmetatable({}, { __index = function() ffi.C.raise(2) end })')
      th:press('trap.sprung.\t')
      th:await('to exit.*th> $')
      assert.equal('true', th:enter('sys.tic() sys.sleep(0.1) return sys.toc() > 0.09'))
    end)
  )

  it('has colour unless NO_COLOR is set', function()
    system.inFolder(function(folder)
      start(folder, 'NO_COLOR=', function(th)
        assert.matches('\27%[0;36m1\27%[0m', th:enter('{ 1 }'))
      end)
      assert.is_true(paths.filep(folder .. '/.th_history'))
    end)
  end)

  it(
    'does what the tutorial shows',
    session(function(th)
      for transcript in system.read('docs/tutorial.md'):gmatch('```text\n(th> .-)```') do
        for line, shown in
          transcript:gsub('%f[^\n%z][t.][h.]> ', '\1'):gmatch('\1([^\n]*)\n([^\1]*)')
        do
          assert.equal(shown:gsub('%s+$', ''), (th:enter(line):gsub(' +\n', '\n'):gsub('%s+$', '')))
        end
      end
    end)
  )
end)
