-- The fixture was written by spec/peers/write_files.py.
local hdf5 = require('hdf5')
local property = require('spec.support.property')
local system = require('spec.support.system')
local torch = require('torch')

local function counted(kind)
  return torch.range(0, 23):view(2, 3, 4):type(('torch.%sTensor'):format(kind))
end

local function withNewFile(body)
  system.inFolder(function(folder)
    local path = folder .. "/it's `a` $b.h5"
    local file = hdf5.open(path)
    body(file, path)
    file:close()
  end)
end

describe('what h5py wrote', function()
  local file = hdf5.open('spec/fixtures/h5py.h5', 'r')

  it('loads in every type', function()
    local all = file:read('/types'):all()
    -- stylua: ignore
    for code, kind in pairs({
      u1 = 'Byte', i1 = 'Char', u2 = 'Int', i2 = 'Short', u4 = 'Int', i4 = 'Int', u8 = 'Long', i8 = 'Long',
      f2 = 'Half', f4 = 'Float', f8 = 'Double',
    }) do
      assert.identical(counted(kind), all[code])
    end
    assert.identical(torch.ByteTensor({ 1, 0 }), file:read('flags'):all())
    assert.identical(torch.LongTensor({ 2 ^ 32 - 1 }), file:read('wide'):all())
    assert.identical({ 2.5 }, file:read('scalar'):all())
    assert.identical(torch.Tensor(), file:read('hollow'):all())
    assert.same({ 'é', { 'a', 'bc' } }, { file:read('name'):all(), file:read('words'):all() })
  end)

  it('gives slices and sizes, and a group that holds itself', function()
    assert.identical(
      counted('Float')[{ { 2 }, { 1, 2 }, { 3 } }],
      file:read('packed'):partial(2, { 1, 2 }, { 3, 3 })
    )
    assert.same({ 2 ^ 30, 2 ^ 30 }, file:read('bad/vast'):dataspaceSize())
    local ring = file:read('ring'):all()
    assert.is_true(rawequal(ring, ring.back))
  end)

  it('names what it cannot give', function()
    local packed = file:read('packed')
    assert.raises('h5py.h5: /absent/x: expected a dataset or a group', file.read, file, 'absent/x')
    assert.raises('range 2: expected one within 1 to 3', packed.partial, packed, 1, { 2, 4 }, 1)
    assert.raises('ranges: expected 3', packed.partial, packed, 1)
    assert.raises("got the mode 'r'", file.write, file, 'x', torch.ones(1))
    for name, expected in pairs({
      huge = 'values that a LongTensor holds',
      complex = 'integers or floats',
      vast = 'cannot hold',
    }) do
      assert.raises(expected, packed.all, file:read('bad/' .. name))
    end
  end)
end)

describe('an HDF5 file', function()
  it(
    'gives back any tensor and any slice, however it is stored',
    property(function(draw)
      local sizes, options, ranges = draw:shape(), hdf5.DataSetOptions(), {}
      local x = draw:input(draw:kind(), sizes)
      for dim, size in ipairs(sizes) do
        local first = draw:integer(1, size)
        ranges[dim] = { first, draw:integer(first, size) }
      end
      options = draw:chance(0.5) and options:setChunked(unpack(draw:shape(#sizes))) or options
      withNewFile(function(file, path)
        file:write(
          'a/b',
          { c = { x }, empty = {} },
          draw:chance(0.5) and options:setDeflate() or options
        )
        file:close()
        local again = hdf5.open(path, 'r+')
        assert.identical(x, again:all().a.b.c['1'])
        assert.identical(x[ranges], again:read('a'):read('b/c/1'):partial(unpack(ranges)))
        assert.same({}, again:all().a.b.empty)
        again:close()
      end)
    end)
  )

  it('is smaller when compressed', function()
    withNewFile(function(file, path)
      file:write('x', torch.zeros(1000, 1000), hdf5.DataSetOptions():setDeflate(9))
      assert.is_true(#system.read(path) < 50000)
    end)
  end)

  it('gets nothing from a write that is refused', function()
    withNewFile(function(file)
      local ring = {}
      ring.self = ring
      file:write('x', torch.ones(1))
      assert.raises(
        '/x: expected a name that is free',
        file.write,
        file,
        '/',
        { a = torch.ones(1), x = torch.zeros(1) }
      )
      assert.raises('/g/b: expected a tensor', file.write, file, 'g', { a = torch.ones(1), b = 2 })
      assert.raises('at most 100 levels', file.write, file, 'g', ring)
      assert.raises('/x/y: ', file.write, file, 'x/y', torch.ones(1))
      local all = file:all()
      assert.identical({ 1 }, all.x)
      all.x = nil
      assert.same({}, all)
    end)
  end)

  it('can be written again after it was dropped unclosed', function()
    withNewFile(function(_, path)
      for i = 1, 2 do
        hdf5.open(path .. '2', 'w'):write('x', torch.Tensor({ i }))
      end
      assert.identical({ 2 }, hdf5.open(path .. '2'):all().x)
    end)
  end)

  it('raises once it is closed, or if it is none', function()
    withNewFile(function(file, path)
      file:write('x', torch.ones(1000))
      local x = file:read('x')
      file:close()
      assert.raises('got a closed one', x.all, x)
      system.write(path, system.read(path):sub(1, 4000))
      assert.raises('truncated file', hdf5.open, path, 'r')
      system.write(path, 'notes')
      assert.raises('signature not found', hdf5.open, path)
      assert.equal('notes', system.read(path))
      assert.raises('No such file', hdf5.open, path .. 'x', 'r')
    end)
  end)
end)
