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
        run('cd relight && ' .. luarocks:format('made', 'make rocks/torch-scm-1.rockspec'))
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
        end
      end)
    end
  )
end)

describe('examples/mlp.lua', function()
  local function idx(rank, ...)
    local bytes = '\0\0\8' .. string.char(rank)
    for _, size in ipairs({ ... }) do
      bytes = bytes .. '\0\0\0' .. string.char(size)
    end
    return bytes
  end

  -- Two images of 1x2 pixels, one of each class.
  local IMAGES, LABELS = idx(3, 2, 1, 2) .. '\255\0\0\255', idx(1, 2) .. '\0\1'

  local function runOn(files)
    local output, status
    system.inFolder(function(folder)
      for name, bytes in pairs(files) do
        system.write(folder .. '/' .. name, bytes)
      end
      system.run(('gzip %s/t10k-labels*'):format(folder))
      output, status = system.try(
        ('%s examples/mlp.lua %s -save %s/weights.t7'):format(system.luajit, folder, folder)
      )
    end)
    return output, status
  end

  local function folderWith(trainingImages)
    return {
      ['train-images-idx3-ubyte'] = trainingImages,
      ['train-labels.idx1-ubyte'] = LABELS,
      ['T10K-IMAGES-IDX3-UBYTE'] = IMAGES,
      ['t10k-labels-idx1-ubyte'] = LABELS,
    }
  end

  it('takes a folder of idx files, however they are spelt or packed', function()
    assert.equal(100, accuracyIn((runOn(folderWith(IMAGES)))))
  end)

  it('names a file that is missing, cut short or of another kind', function()
    for expected, files in pairs({
      ['expected train%-images'] = folderWith(nil),
      ['ubyte is cut short'] = folderWith(IMAGES:sub(1, -2)),
      ['ubyte: expected an idx file'] = folderWith('not an idx file at all'),
    }) do
      local output, status = runOn(files)
      assert.matches(expected, output)
      assert.equal(1, status)
    end
  end)
end)
