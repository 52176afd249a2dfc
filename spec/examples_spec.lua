local system = require('spec.support.system')
local torch = require('torch')

local function accuracyIn(output)
  return tonumber(output:match('test accuracy: ([%d.]+)%%\n$'))
end

local function idx(rank, ...)
  local bytes = '\0\0\8' .. string.char(rank)
  for _, size in ipairs({ ... }) do
    bytes = bytes .. '\0\0\0' .. string.char(size)
  end
  return bytes
end

describe('examples/mlp.lua', function()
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
      ['ubyte: expected 4 more bytes'] = folderWith(IMAGES:sub(1, -2)),
      ['ubyte: expected an idx file'] = folderWith('not an idx file at all'),
    }) do
      local output, status = runOn(files)
      assert.matches(expected, output)
      assert.equal(1, status)
    end
  end)
end)

describe('examples/cnn.lua', function()
  it(
    'learns, and ends with the same weights whether or not it is stopped or killed on the way',
    function()
      local images, labels = idx(3, 40, 4, 4), idx(1, 40)
      for i = 1, 40 do
        local bright = ('\0'):rep(8 * (i % 2)) .. string.char(200 + i):rep(8)
        images, labels =
          images .. (bright .. ('\0'):rep(8)):sub(1, 16), labels .. string.char(i % 2)
      end
      system.inFolder(function(folder)
        for _, set in ipairs({ 'train', 't10k' }) do
          system.write(('%s/%s-images-idx3-ubyte'):format(folder, set), images)
          system.write(('%s/%s-labels-idx1-ubyte'):format(folder, set), labels)
        end
        local function train(launcher, name, options)
          local command = '%s examples/cnn.lua -data %s -save %s/%s %s'
          local output = system.try(command:format(launcher, folder, folder, name, options))
          require('nn')
          local run = torch.load(folder .. '/' .. name)
          return run.model:getParameters(), output, run.epoch
        end
        -- The last rank is killed as the third checkpoint is due.
        local killer = [[ -e 'local d = require("torch.distributed") local save = d.save
        function d.save(path, run)
          if run.epoch == 3 then os.execute(d.rank() == 2 and "kill -9 $PPID" or "true") d.barrier() end
          save(path, run)
        end']]
        local twice = system.mpirun(2) .. system.UNCLOSED .. system.th
        for launcher, cut in pairs({ [system.luajit] = { '', '-stop 2' }, [twice] = { killer, '' } }) do
          local whole, output = train(launcher, 'whole.t7', '-epochs 6 -batch 7')
          assert.equal(100, accuracyIn(output))
          assert.equal(
            2,
            select(3, train(launcher .. cut[1], 'parts.t7', '-epochs 6 -batch 7 ' .. cut[2]))
          )
          assert.identical(whole, (train(launcher, 'parts.t7', '-resume')))
        end
      end)
    end
  )
end)

describe('examples/lstm.lua', function()
  local function runOn(text)
    local output
    system.inFolder(function(folder)
      system.write(folder .. '/text', text)
      local options = '-steps 80 -hidden 16 -length 8 -rate 0.05 -temperature 0.1 -sample 14'
      output =
        system.try(('%s examples/lstm.lua %s/text %s'):format(system.luajit, folder, options))
    end)
    return output
  end

  it('learns a text, however its lines end and whatever marks its encoding', function()
    assert.matches('\n\nhéllo!\nhéllo!\n\n$', runOn(('héllo!\n'):rep(9)))
    assert.matches('\n\nhéllo!\nhéllo!\n\n$', runOn('\239\187\191' .. ('héllo!\r\n'):rep(9)))
  end)

  it('says why it cannot read a text', function()
    assert.matches('at least two characters', runOn('a'))
    assert.matches('UTF%-16', runOn('\255\254a\0b\0'))
  end)
end)

describe('examples/dcgan.lua', function()
  it('trains on a folder of mixed pictures, and gives the same grid each time', function()
    system.inFolder(function(folder)
      local image, grids = require('image'), {}
      system.run(
        ('mkdir %s/data && cp -r spec/fixtures/images %s/data/below'):format(folder, folder)
      )
      local command =
        '%s examples/dcgan.lua -data %s/data -save %s/grid.png -channels 3 -steps 3 -batch 40 -planes 2'
      command = command:format(system.th, folder, folder)
      local output, status = system.try(command)
      assert.matches('below/%a+.png: expected', output)
      assert.equal(1, status)
      system.run(('cd %s/data/below && rm absurd.png hollow.png'):format(folder))
      for i = 1, 2 do
        system.run(command)
        grids[i] = image.load(folder .. '/grid.png')
      end
      assert.same({ 3, 272, 272 }, grids[1]:size():totable())
      assert.identical(grids[1], grids[2])
    end)
  end)
end)
