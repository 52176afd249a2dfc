-- The fixtures were written by spec/peers/write_files.py.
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
      vast = 'cannot hold',
    }) do
      assert.raises(expected, packed.all, file:read('bad/' .. name))
    end
  end)
end)

describe('the rarer kinds that h5py wrote', function()
  local PATH = 'spec/fixtures/kinds.h5'
  local file = hdf5.open(PATH, 'r')
  local all = file:all()

  it('load exactly', function()
    assert.identical(torch.LongTensor({ 1, 3e9 }), all.big_endian)
    assert.identical(torch.BFloat16Tensor({ 1.5, 2 ^ -100, 2 ^ 100 }), all.bfloat16)
    assert.identical(torch.CharTensor({ -1, 1 }), all.enum)
    assert.identical({ 0.5, -math.huge }, all.long_double)
    assert.same({ 'a b', 'c' }, all.space_padded)
    assert.same({ 'a\0b', 'c ' }, all.zero_padded)
    assert.identical(torch.ones(2):cat(torch.zeros(998)), all.unwritten)
    assert.identical({ 1, 3e9 }, all.virtual)
  end)

  it('give a compound as a table of columns', function()
    assert.identical(torch.IntTensor({ 1, 2 }), all.records.id)
    assert.same({ 'ann', 'é' }, all.records.name)
    assert.identical(torch.FloatTensor({ { 1, 2 }, { 3, 4 } }), all.records.point.xy)
    assert.matches('opaque', all.records.blob.unreadable)
    assert.same({ 'é' }, file:read('records'):partial(2).name)
  end)

  it('give their attributes', function()
    local attributes = file:read('records'):attributes()
    assert.same({ 3, 'm', { 'a', 'b' } }, { attributes.count, attributes.unit, attributes.tags })
    assert.equal('9007199254740993LL', tostring(attributes.id:data()[0]))
    assert.same({ rate = 0.5 }, file:attributes())
  end)

  it('stand as a reason where they cannot be held, or lie in another file', function()
    for name, reason in pairs({
      lzf = "the filter 'lzf'",
      ragged = 'variable length',
      tenth = 'holds exactly',
      dangling = 'leads nowhere',
      link = 'external = true',
      stored_outside = 'external = true',
      virtual_outside = 'external = true',
      virtual_by_link = 'external = true',
    }) do
      assert.matches(reason, all[name].unreadable, 1, true)
      assert.raises(reason, file:read(name).all, file:read(name))
    end
    assert.raises('external = true', file:read('link/f4').all, file:read('link/f4'))
  end)

  it('lead to other files when that is asked for', function()
    local trusting = hdf5.open(PATH, 'r', { external = true })
    assert.identical(counted('Float'), trusting:read('link/f4'):all())
    assert.identical(counted('Float'), trusting:read('virtual_outside'):all())
  end)

  it('raise for a damaged heap of strings, on which libhdf5 would loop or crash', function()
    system.inFolder(function(folder)
      local bytes = system.read('spec/fixtures/h5py.h5')
      local at = bytes:find('GCOL')
      -- The size of the collection; the index and the size of its first object.
      for _, offset in ipairs({ 11, 16, 25 }) do
        system.write(
          folder .. '/a.h5',
          bytes:sub(1, at + offset - 1) .. '\127' .. bytes:sub(at + offset + 1)
        )
        local damaged = hdf5.open(folder .. '/a.h5', 'r')
        assert.raises('expected an intact file', damaged.all, damaged)
        damaged:close()
      end
    end)
  end)

  it("have torch-hdf5's methods", function()
    assert.equal(PATH, file:filename())
    assert.equal(
      'torch.BFloat16Tensor',
      file:read('/'):getChild('bfloat16'):getTensorFactory()():type()
    )
    file:read('enum'):close()
    assert.equal('bfloat16', file:names()[1])
  end)
end)

describe('an HDF5 file', function()
  it(
    'grows by any rows that are appended',
    property(function(draw)
      local x = draw:input(draw:kind(), draw:shape())
      local split = draw:integer(1, x:size(1))
      withNewFile(function(file, path)
        local options = draw:chance(0.5) and hdf5.DataSetOptions():setDeflate() or nil
        file:append('log', { x = x:narrow(1, 1, split) }, options)
        file:close()
        local again = hdf5.open(path)
        for row = split + 1, x:size(1) do
          again:append('log/x', x:narrow(1, row, 1))
        end
        assert.identical(x, again:all().log.x)
        again:close()
      end)
    end)
  )

  it('appends all of a table or none of it', function()
    withNewFile(function(file, path)
      file:append('/', { a = torch.ones(1), b = torch.ByteTensor({ 1 }) })
      file:write('fixed', torch.ones(1))
      local reader, before = hdf5.open(path, 'r'), system.read(path)
      assert.raises(
        'type holds',
        file.append,
        file,
        '/',
        { a = torch.ones(1), b = torch.Tensor({ 0.5 }) }
      )
      assert.raises('a tensor of N,', file.append, file, 'a', torch.ones(1, 2))
      assert.raises('that can grow', file.append, file, 'fixed', torch.ones(1))
      assert.equal(before, system.read(path))
      file:append('b', torch.Tensor({ 2 }))
      assert.identical({ 1 }, reader:all().a)
      assert.identical({ 1, 2 }, reader:all().b)
      reader:close()
    end)
  end)

  it('keeps strings and attributes', function()
    withNewFile(function(file)
      file:write('/', { name = 'é', classes = { 'cat', '' } })
      local values = { whole = 3, real = 0.1, text = '', list = { 'a' } }
      file:setAttribute('whole', 'replaced')
      for key, value in pairs(values) do
        file:setAttribute(key, value)
      end
      file:read('name'):setAttribute('mean', torch.eye(2))
      assert.same({ name = 'é', classes = { 'cat', '' } }, file:all())
      assert.same(values, file:attributes())
      assert.identical(torch.eye(2), file:read('name'):attributes().mean)
    end)
  end)

  it('keeps what it had when the disk fills up, and when the writer is killed', function()
    system.inFolder(function(folder)
      local code = [[
        local file = require('hdf5').open(%q)
        file:write('earlier', torch.ones(1))
        for _, options in ipairs({ hdf5.DataSetOptions(), hdf5.DataSetOptions():setDeflate() }) do
          print(pcall(file.write, file, 'noise', { torch.ones(1), torch.rand(1e5) }, options))
        end
        file:write('later', torch.ones(2))
        io.stdout:flush()
        os.execute('kill -9 $PPID')]]
      code = system.quote(code:format(folder .. '/a.h5'))
      local output =
        system.try(("trap '' XFSZ; ulimit -f 400; %s -l torch -e %s"):format(system.luajit, code))
      assert.equal(2, select(2, output:gsub('cannot write: File too large', '')))
      local file = hdf5.open(folder .. '/a.h5', 'r')
      assert.same({ 'earlier', 'later' }, file:names())
      assert.identical({ 1, 1 }, file:all().later)
      file:close()
    end)
  end)

  it('is not emptied by an open that is refused, and not held by a child process', function()
    withNewFile(function(file, path)
      file:write('x', torch.ones(1))
      local output = system.lua(("print(pcall(require('hdf5').open, %q, 'w'))"):format(path))
      assert.matches('in use', output)
      local child = assert(io.popen('cat', 'w'))
      file:close()
      assert.equal('1\n', system.lua(("print(require('hdf5').open(%q):all().x[1])"):format(path)))
      child:close()
    end)
  end)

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
