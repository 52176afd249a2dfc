local paths = require('paths')
local system = require('spec.support.system')

local VERSION = require('torch.build').version

-- The steps share one home folder and run in order, so that the library is compiled only once.
describe('the rock #install', function()
  local home

  local function run(command)
    return system.run(([[
      unset LUA_PATH LUA_CPATH LD_LIBRARY_PATH
      export HOME=%s PATH="%s/tree/bin:$PATH" CMAKE_BUILD_TYPE="${CMAKE_BUILD_TYPE:-Quick}" CMAKE_POLICY_VERSION_MINIMUM=3.5
      [ "$CMAKE_BUILD_TYPE" != Quick ] || export CFLAGS=-O1 CXXFLAGS=-O1
      cd "$HOME" && %s]]):format(home, home, command))
  end

  local function filesIn(tree)
    return run(('find %s ! -type d ! -name manifest'):format(tree))
  end

  lazy_setup(function()
    home = paths.tmpname()
    assert(paths.mkdir(home .. '/relight') and paths.mkdir(home .. '/.luarocks'))
    local copy =
      'tar -c --exclude=./build --exclude=./.git . | tar -x --no-same-owner -C %s/relight'
    system.run(copy:format(home))
    run('cd relight && git init -q && git add . && git -c user.name=a -c user.email= commit -qm a')
    system.write(
      home .. '/.luarocks/config-5.1.lua',
      "rocks_servers = {} rocks_trees = { home .. '/.luarocks', home .. '/tree' }"
    )
    run('relight/scripts/configure-luarocks')
  end)

  lazy_teardown(function()
    paths.rmall(home, 'yes')
  end)

  it("is packed under the project's version, as the other two are", function()
    run('relight/scripts/pack-rock')
    for _, name in ipairs({ 'torch', 'cutorch', 'torch-distributed' }) do
      assert.is_true(paths.filep(('%s/relight/build/%s-%s-1.src.rock'):format(home, name, VERSION)))
    end
    run(('luarocks unpack relight/build/torch-%s-1.src.rock'):format(VERSION))
    run(('mv torch-%s-1/relight source && rm -rf relight'):format(VERSION))
  end)

  it('installs from that source, says what it has, and is removed whole', function()
    local log = run(('cd source && luarocks make torch-%s-1.rockspec'):format(VERSION))
    assert.matches('Built with: [^\n]*image.*Left out: nothing', log)
    assert.equal('Relight ' .. VERSION, run('th --version'):match('[^\n]*'))
    run('luarocks remove torch')
    assert.equal(
      '',
      (filesIn('tree'):gsub('tree/lib/luarocks/rocks%-5.1/%w+/scm%-1/[^/\n]*\n', ''))
    )
    run(
      'source/scripts/install-rock --tree other && source/scripts/install-rock --remove --tree other'
    )
    assert.equal('', filesIn('other'))
  end)

  it('lets a bare `luarocks make` serve the rocks and commands of a user', function()
    run(('cd source && rm -r torch-%s-1.rockspec ../tree && luarocks make'):format(VERSION))
    -- This is the tree of --local, which luarocks refuses to root.
    run('cd source/spec/fixtures/rock && luarocks --tree "$HOME/.luarocks" make')
    local code = 'print(nn.Doubling():forward(torch.ones(2)):sum())'
    assert.equal('4\n', run(('th -l doubling -e "%s"'):format(code)))
    assert.equal('42\n', run('.luarocks/bin/double 21'))
  end)

  it("serves a rock that is compiled against Torch7's headers", function()
    run('cd source/spec/fixtures/compiled_rock && luarocks make && rm -r build')
    local code = 'print(nn.RowMap(torch.ones(1, 2), 1, true):forward(torch.ones(1, 2)):sum())'
    assert.equal('-3\n', run(('th -l veteran -e "%s"'):format(code)))
    assert.not_matches('not found', run('ldd tree/lib/lua/5.1/libveteran*.so'))
  end)

  it('serves a program that embeds it', function()
    run('cmake -S tree/lib/luarocks/*/torch/*/examples/embed -B host && cmake --build host')
    local command = 'eval "$(luarocks path)" && host/host source/examples/embed/model.lua'
    assert.matches('^ 0.50 0.50\n', run(command))
  end)

  it('serves the rocks for MPI and the GPU, and needs neither', function()
    run('cd source && luarocks make rocks/torch-distributed-scm-1.rockspec')
    local sum = [[th -e "io.write(require('torch.distributed').allReduce(torch.ones(1))[1])"]]
    assert.equal('22', run(system.mpirun(2) .. sum))
    local needed = run('find tree -name "*.so" ! -path "*/distributed/*" | xargs readelf -d')
    assert.not_matches('libmpi', needed)
    -- It is built wherever there is a toolkit.
    local standin = system.build .. '/standin'
    if paths.dirp(standin) then
      run('cd source && luarocks make rocks/cutorch-scm-1.rockspec')
      local code = 'print(cudnn.ReLU():cuda():forward(torch.ones(2):cuda()):sum())'
      local command = 'LD_LIBRARY_PATH=%s th -l cudnn -e "%s"'
      assert.equal('2\n', run(command:format(system.quote(standin), code)))
    end
  end)

  it('runs without the source', function()
    run('mv source gone')
    local luajit = 'eval "$(luarocks path)" && luajit '
    local output = run(luajit .. 'tree/lib/luarocks/*/torch/*/examples/mlp.lua -epochs 2')
    assert.is_true(tonumber(output:match('test accuracy: ([%d.]+)%%\n$')) >= 85)
    local packages = '-l nngraph -l optim -l image -l hdf5 -l threads '
    local code = '-e "print(nn.Linear(2, 1):forward(torch.ones(2)):dim())"'
    assert.equal('1\n', run(luajit .. packages .. code))
    assert.matches('9 tensors', run('t7 gone/spec/fixtures/t7/tensors.t7'))
  end)
end)

describe("a user's build #install", function()
  it('leaves out only the package whose library is missing, and says what to install', function()
    system.inFolder(function(folder)
      system.run(('cmake -S . -B %s -DCMAKE_DISABLE_FIND_PACKAGE_PNG=ON'):format(folder))
      local code =
        'package.cpath, package.path = "", "%s/modules/?.lua;" .. package.path print(pcall(require, "image"))'
      assert.matches('image was left out.*Install libpng%-dev', system.lua(code:format(folder)))
      local summary = system.read(folder .. '/summary.txt')
      assert.matches('Built with: [^\n]*hdf5.*Left out:\n.*image: install libpng%-dev', summary)
      local targets = system.run(('cmake --build %s --target help'):format(folder))
      assert.matches('hdf5_native', targets)
      assert.not_matches('image_native', targets)
      assert.not_matches('%-Werror', system.read(folder .. '/compile_commands.json'))
    end)
  end)

  it('takes the OpenBLAS that is named', function()
    system.inFolder(function(folder)
      system.write(folder .. '/libopenblas.so.0', '')
      system.run(
        ('cmake -S . -B %s/build -DTH_LUA=OFF -DOPENBLAS_LIBDIR=%s'):format(folder, folder)
      )
      local commands = system.read(folder .. '/build/compile_commands.json')
      assert.matches(folder .. '/libopenblas.so.0', commands, 1, true)
    end)
  end)

  it('says what it needs under another Lua', function()
    for _, name in ipairs({ 'torch', 'nn', 'image', 'optim' }) do
      assert.matches('needs LuaJIT', (system.try(('lua5.1 -e "require \'%s\'"'):format(name))))
    end
  end)
end)
