local paths = require('paths')
local system = require('spec.support.system')

local function accuracyIn(output)
  return tonumber(output:match('test accuracy: ([%d.]+)%%\n$'))
end

describe('the rock #install', function()
  it(
    'installs from a checkout, a source rock and a git URL, and runs without the checkout',
    function()
      system.inFolder(function(folder)
        local function run(command)
          local clean = 'unset LUA_PATH LUA_CPATH LD_LIBRARY_PATH; export HOME=%s; cd "$HOME" && %s'
          return system.run(clean:format(folder, command))
        end
        assert(paths.mkdir(folder .. '/relight'))
        system.run(
          ('tar -c --exclude=./build --exclude=./.git . | tar -x --no-same-owner -C %s/relight'):format(
            folder
          )
        )
        run(
          'cd relight && git init -q && git add . && git -c user.name=spec -c user.email= commit -qm spec'
        )
        run('relight/scripts/pack-rock')
        local luarocks = 'luarocks --lua-version=5.1 --tree "$HOME/%s" %s'
        run('relight/scripts/install-rock --tree "$HOME/made"')
        local inTree = ('eval "$(%s)" && '):format(luarocks:format('made', 'path'))
        run(inTree .. 'cd relight/spec/fixtures/rock && ' .. luarocks:format('made', 'make'))
        assert.equal(
          '4\n',
          run('made/bin/th -l doubling -e "print(nn.Doubling():forward(torch.ones(2)):sum())"')
        )
        run(
          'cd relight && ' .. luarocks:format('made', 'make rocks/torch-distributed-scm-1.rockspec')
        )
        local sum =
          [[made/bin/th -e "io.write(require('torch.distributed').allReduce(torch.ones(1))[1])"]]
        assert.equal('22', run(system.mpirun(2) .. sum))
        assert.not_matches(
          'libmpi',
          run('find made -name "*.so" ! -path "*/distributed/*" | xargs readelf -d')
        )
        -- It is built wherever there is a toolkit.
        local standin = system.build .. '/standin'
        if paths.dirp(standin) then
          run('cd relight && ' .. luarocks:format('made', 'make rocks/cutorch-scm-1.rockspec'))
          local code =
            "luajit -l cudnn -e 'print(cudnn.ReLU():cuda():forward(torch.ones(2):cuda()):sum())'"
          local command = 'eval "$(%s)" && LD_LIBRARY_PATH=%s %s'
          assert.equal(
            '2\n',
            run(command:format(luarocks:format('made', 'path'), system.quote(standin), code))
          )
        end
        run(luarocks:format('cloned', 'install relight/build/torch-scm-1.rockspec'))
        run('mv relight moved')
        run(luarocks:format('unpacked', 'install moved/build/torch-scm-1.src.rock'))
        run('mv moved gone')
        for _, tree in ipairs({ 'made', 'cloned', 'unpacked' }) do
          local search =
            "LUA_PATH='TREE/share/lua/5.1/?.lua;TREE/share/lua/5.1/?/init.lua' LUA_CPATH='TREE/lib/lua/5.1/?.so'"
          local command = search
            .. ' luajit TREE/lib/luarocks/rocks-5.1/torch/scm-1/examples/mlp.lua -epochs 2'
          assert.is_true(accuracyIn(run((command:gsub('TREE', tree)))) >= 85)
          command = search
            .. ' luajit -l nngraph -l optim -l image -l hdf5 -l threads -e "print(nn.Linear(2, 1):forward(torch.ones(2)):dim())"'
          assert.equal('1\n', run((command:gsub('TREE', tree))))
          assert.matches('9 tensors', run(tree .. '/bin/t7 gone/spec/fixtures/t7/tensors.t7'))
        end
      end)
    end
  )
end)

describe('a build without a library #install', function()
  it('leaves out only its package, which says what to install', function()
    system.inFolder(function(folder)
      system.run(('cmake -S . -B %s -DCMAKE_DISABLE_FIND_PACKAGE_PNG=ON'):format(folder))
      local code =
        'package.cpath, package.path = "", "%s/modules/?.lua;" .. package.path print(pcall(require, "image"))'
      assert.matches('image was left out.*Install libpng%-dev', system.lua(code:format(folder)))
      local targets = system.run(('cmake --build %s --target help'):format(folder))
      assert.matches('hdf5_native', targets)
      assert.not_matches('image_native', targets)
    end)
  end)
end)
