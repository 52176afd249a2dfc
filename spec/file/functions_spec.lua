local system = require('spec.support.system')
local torch = require('torch')

local ADVICE = '{ trusted = true }'

local function twice(n)
  return 2 * n
end

local function withFile(name, body)
  return function()
    system.inFolder(function(folder)
      torch.save(folder .. '/' .. name, { twice = twice }, 'binary')
      body(folder .. '/' .. name)
    end)
  end
end

describe('a stored function', function()
  it(
    'is a placeholder unless its file is trusted, and saves back unchanged',
    withFile('a.t7', function(path)
      local bytes, loaded = system.read(path), torch.load(path)
      assert.raises(ADVICE, loaded.twice, 1)
      torch.save(path, loaded)
      assert.equal(bytes, system.read(path))
      assert.equal(8, torch.load(path, { trusted = true }).twice(4))
    end)
  )

  it(
    'follows the same rule in a DiskFile',
    withFile('a.t7', function(path)
      assert.raises(ADVICE, torch.DiskFile(path):binary():readObject().twice, 1)
      assert.equal(8, torch.DiskFile(path):binary():trusted():readObject().twice(4))
    end)
  )

  it(
    'stays a placeholder in a copy, beside a live one with the same code',
    withFile('a.t7', function(path)
      local bytes = torch.serialize({ torch.load(path).twice, twice })
      local copy = torch.deserialize(bytes)
      assert.raises(ADVICE, copy[1], 1)
      assert.equal(8, copy[2](4))
      assert.equal(8, torch.deserialize(bytes, { trusted = true })[1](4))
      assert.raises(ADVICE, torch.deserialize(bytes, { trusted = false })[2], 1)
    end)
  )

  it(
    'stays a placeholder in a worker',
    withFile('a.t7', function(path)
      assert.raises(ADVICE, require('threads').Threads, 1, torch.load(path).twice)
    end)
  )

  it(
    'is not revived under the name of a format for plain data, unless the format is given',
    withFile('a.SafeTensors', function(path)
      assert.raises('named as plain data', torch.load(path, { trusted = true }).twice, 1)
      assert.equal(8, torch.load(path, { trusted = true, format = 'binary' }).twice(4))
    end)
  )

  it(
    'is not revived by a class that unpacks a string from an untrusted file',
    withFile('a.t7', function(path)
      local Packed = torch.class('functions_spec.Packed', {})
      function Packed.write(_, file)
        file:writeObject(torch.serialize(twice))
      end
      function Packed:read(file)
        self.twice = torch.deserialize(file:readObject())
      end
      torch.save(path, Packed.new())
      assert.raises(ADVICE, torch.load(path).twice, 1)
      assert.equal(8, torch.load(path, { trusted = true }).twice(4))
    end)
  )

  it('does not keep alive the object that it refers to', function()
    local model = {}
    function model.hook()
      return model
    end
    local loaded = setmetatable({}, { __mode = 'v' })
    loaded[1] = torch.deserialize(torch.serialize(model), { trusted = false })
    collectgarbage()
    collectgarbage()
    assert.is_nil(loaded[1])
  end)
end)
