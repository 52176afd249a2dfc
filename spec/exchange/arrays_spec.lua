-- The fixtures were written by spec/peers/write_arrays.py.
local paths = require('paths')
local property = require('spec.support.property')
local system = require('spec.support.system')
local torch = require('torch')

local function fixture(name, ...)
  return torch.load('spec/fixtures/exchange/' .. name, ...)
end

local function counted(kind)
  return torch.range(0, 23):view(2, 3, 4):type(('torch.%sTensor'):format(kind))
end

-- stylua: ignore
local KINDS = {
  u1 = { 'Byte', 'uint8' }, i1 = { 'Char', 'int8' }, u2 = { 'Int', 'uint16' }, i2 = { 'Short', 'int16' },
  u4 = { 'Long', 'uint32' }, i4 = { 'Int', 'int32' }, u8 = { 'Long', 'uint64' }, i8 = { 'Long', 'int64' },
  f2 = { 'Half', 'float16' }, f4 = { 'Float', 'float32' }, f8 = { 'Double', 'float64' },
}

describe('what NumPy wrote', function()
  it('loads in every type, order and byte order', function()
    local arrays = fixture('every_type.npz')
    for code, kind in pairs(KINDS) do
      assert.identical(counted(kind[1]), arrays['little_' .. code])
      assert.identical(counted(kind[1]), arrays['big_fortran_' .. code])
      assert.is_true(arrays['big_fortran_' .. code]:isContiguous())
    end
    assert.identical(torch.ByteTensor({ 1, 0 }), arrays.bool)
    assert.identical(torch.FloatTensor({ 2.5 }), arrays.scalar)
    assert.identical(torch.IntTensor(), arrays.hollow)
    assert.same({ 2 ^ 16 - 1, 2 ^ 32 - 1 }, { arrays.top_u2[1], arrays.top_u4[1] })
    assert.equal('9223372036854775807LL', tostring(arrays.top_u8:data()[0]))
  end)

  it('loads in every version, and from an archive that is only stored', function()
    for version = 1, 3 do
      assert.identical(counted('Float'), fixture(('version%d.npy'):format(version)))
    end
    assert.identical(counted('Float'), fixture('stored.npz').arr_0)
    assert.identical(torch.ones(2), fixture('stored.npz')['héllo wörld'])
  end)

  it('is mapped without a copy, and never written', function()
    local x = fixture('fortran.npy', { map = true })
    assert.identical(counted('Double'), x)
    assert.same({ 1, 2, 6 }, x:stride():totable())
    assert.matches('fortran.npy', system.read('/proc/self/maps'), 1, true)
    x:zero()
    assert.identical(counted('Double'), fixture('fortran.npy'))
  end)

  it('is refused where no tensor holds it', function()
    assert.raises('below 2^63', fixture, 'too_large.npy')
    assert.raises('got "<c8"', fixture, 'complex.npy')
    assert.raises('got "|O"', fixture, 'objects.npy')
    assert.raises('a structure', fixture, 'records.npy')
  end)
end)

describe('what safetensors wrote', function()
  it('loads in every type, with its metadata, mapped or not', function()
    for _, map in ipairs({ false, true }) do
      local tensors, metadata = fixture('every_type.safetensors', { map = map })
      for _, kind in pairs(KINDS) do
        assert.identical(counted(kind[1]), tensors[kind[2]])
      end
      assert.identical(counted('BFloat16'), tensors.bfloat16)
      assert.identical(torch.FloatTensor({ 2.5 }), tensors.scalar)
      assert.identical(torch.FloatTensor(), tensors.hollow)
      assert.same({ by = 'é "quoted"\n' }, metadata)
    end
  end)
end)

describe("other tools' formats", function()
  it(
    'give back any tensor',
    property(function(draw)
      local kind = draw:kind()
      local x = draw:input(kind, draw:shape())
      assert.identical(x, torch.deserialize(torch.serialize(x, 'npy'), 'npy'))
      for _, options in ipairs({
        { format = 'npz', compress = draw:chance(0.5) },
        { format = 'safetensors' },
      }) do
        local bytes = torch.serialize({ a = { x }, ['b/c'] = 3 }, options)
        local loaded = torch.deserialize(bytes, options.format)
        assert.identical(x, loaded['a.1'])
        assert.identical({ 3 }, loaded['b/c'])
      end
      if kind ~= 'Long' and kind ~= 'Half' then
        assert.identical(x, torch.deserialize(torch.serialize(x, 'idx'), 'idx'))
      end
    end)
  )

  it('are chosen by the extension, under any name', function()
    system.inFolder(function(folder)
      local base = folder .. '/it\'s `a` $HOME "b"'
      for extension, start in pairs({ NPY = '^\147NUMPY', npz = '^PK', safetensors = '^........{' }) do
        torch.save(base .. '.' .. extension, torch.ones(2))
        assert.matches(start, system.read(base .. '.' .. extension))
        local loaded = torch.load(base .. '.' .. extension)
        assert.identical(torch.ones(2), type(loaded) == 'table' and loaded.arr_0 or loaded)
      end
    end)
  end)

  it('leave a .t7 file under such a name readable', function()
    system.inFolder(function(folder)
      for _, name in ipairs({ 'a.npy', 'a.npz', 'a.safetensors', 'a.csv', 'a-idx3-ubyte' }) do
        torch.save(folder .. '/' .. name, { 'old' }, 'binary')
        assert.same({ 'old' }, torch.load(folder .. '/' .. name))
      end
    end)
  end)

  it('keep the old file when a save fails', function()
    system.inFolder(function(folder)
      for _, name in ipairs({ 'a.npy', 'a.npz', 'a.safetensors' }) do
        local path = folder .. '/' .. name
        system.write(path, 'old')
        assert.raises('expected a tensor or a number', torch.save, path, { torch.ones(1), 'word' })
        assert.raises(
          'values that uint16 holds',
          torch.save,
          path,
          -torch.ones(2),
          { dtype = 'uint16' }
        )
        assert.equal('old', system.read(path))
      end
      assert.equal(5, #paths.dir(folder))
    end)
  end)

  it('refuse every file that is cut short', function()
    for _, format in ipairs({ 'npy', 'npz', 'safetensors', 'idx' }) do
      local bytes = torch.serialize(counted('Short'), format)
      for length = 0, #bytes - 1 do
        assert.raises('torch.deserialize: ', torch.deserialize, bytes:sub(1, length), format)
      end
    end
  end)

  it('refuse sizes that the file cannot hold, and damage to compressed data', function()
    local npy =
      torch.serialize(torch.ones(2), 'npy'):gsub('%(2,%), }            ', '(1000000000000,), }')
    assert.raises('expected 8000000000000 more bytes', torch.deserialize, npy, 'npy')
    assert.raises('fewer than 2^50', torch.deserialize, '\0\0\8\2' .. ('\255'):rep(8), 'idx')
    assert.raises('at most 100 MB', torch.deserialize, ('\255'):rep(9), 'safetensors')
    local npz = torch.serialize(torch.ByteTensor(50):fill(65), 'npz'):gsub('AAAA', 'AABA', 1)
    assert.raises('CRC', torch.deserialize, npz, 'npz')
  end)

  it('read a gzipped idx file, and notice its damage', function()
    system.inFolder(function(folder)
      local path = folder .. '/train-images-idx3-ubyte'
      torch.save(path, counted('Byte'), 'idx')
      system.run('gzip ' .. path)
      assert.identical(counted('Byte'), torch.load(path .. '.gz'))
      system.write(path .. '.gz', system.read(path .. '.gz'):sub(1, -3))
      assert.raises('ubyte.gz', torch.load, path .. '.gz')
    end)
  end)
end)

describe('an archive of mixed kinds', function()
  it('gives strings from npz, and the reason for what no tensor holds', function()
    local all = torch.load('spec/fixtures/exchange/mixed.npz')
    assert.identical({ 1, 1 }, all.x)
    assert.same({ { 'cat', 'é' }, { 'a', '' }, 't' }, { all.names, all.raw, all.title })
    assert.matches('c8', all.waves.unreadable)
    assert.matches('uint64', all.ids.unreadable)
  end)

  it('gives every float of 8 bits from safetensors', function()
    local all = torch.load('spec/fixtures/exchange/mixed.safetensors')
    assert.identical(all['e4m3fn widened'], all.e4m3fn:float())
    assert.identical(all['e5m2 widened'], all.e5m2:float())
    assert.matches('C64', all.waves.unreadable)
  end)
end)

describe('a BFloat16Tensor', function()
  local x = torch.BFloat16Tensor({ 1.5, 2 ^ 100, -2 ^ -100 })

  it('is mapped from safetensors with no copy', function()
    system.inFolder(function(folder)
      local path = folder .. '/a.safetensors'
      torch.save(path, { a = x, b = x:float() }, { dtype = { b = 'bfloat16' } })
      local all = torch.load(path, { map = true })
      assert.identical(x, all.b)
      assert.equal(3, all.b:data() - all.a:data())
    end)
  end)

  it('keeps its values in the formats that lack it, and its type through DLPack', function()
    assert.identical(x:float(), torch.deserialize(torch.serialize(x, 'npy'), 'npy'))
    assert.identical(x, torch.deserialize(torch.serialize(x, 'csv'), 'csv'):bfloat16():view(3))
    assert.identical(x, torch.fromDLPack(x:toDLPack()))
  end)
end)
