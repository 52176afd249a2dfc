local system = require('spec.support.system')

local function built(path)
  return system.quote(system.build .. '/' .. path)
end

describe('the C library', function()
  it('has allocators, flags, swapping and atomic counts', function()
    assert.equal('', system.run(built('spec/c/th_storage_test')))
  end)

  it('has elementary functions within 2 ULP #numeric', function()
    assert.equal('', system.run(built('spec/c/th_accuracy_test')))
  end)

  it(
    'exports the functions of its public header, and a few for our own packages #install',
    function()
      local declared, exported = {}, {}
      for name in system.run('cat lib/include/th/*.h'):gmatch('\nTH_API [^(]-([%w_]+)%(') do
        declared[name] = true
      end
      for name in
        ('file_new set_error fail_errno unsettled accept_interrupts interrupt last_outcome'):gmatch(
          '%S+'
        )
      do
        declared['th_' .. name] = true
      end
      local symbols = system.run('nm -D --defined-only ' .. built('modules/torch/libth.so'))
      for name in symbols:gmatch('(%S+)\n') do
        exported[name] = true
      end
      assert.same(declared, exported)
    end
  )

  it('installs a CMake package that its example builds with #install', function()
    system.inFolder(function(folder)
      system.run(('cmake --install %s --prefix %s/prefix'):format(built(''), folder))
      system.run(
        ('cmake -S lib/example -B %s/build -DCMAKE_PREFIX_PATH=%s/prefix'):format(folder, folder)
      )
      system.run(('cmake --build %s/build'):format(folder))
      assert.matches(
        '^14 32\n32 77\nrefused: right: expected 3 rows',
        system.run(folder .. '/build/example')
      )
    end)
  end)
end)
