-- Beside those of the conformance cases, the fixtures were written by spec/peers/write_files.py.
local image = require('image')
local paths = require('paths')
local property = require('spec.support.property')
local system = require('spec.support.system')
local torch = require('torch')

local FOLDER = 'spec/fixtures/images/'

local function ramps()
  local x, y =
    torch.range(0, 15):view(1, 1, 16):repeatTensor(1, 8, 1),
    torch.range(0, 7):view(1, 8, 1):repeatTensor(1, 1, 16)
  return torch.cat({ x * 16, y * 32, 255 - x * 16 }, 1) / 255
end

describe('a picture file', function()
  it('loads progressive, in inks, or under a wrong extension', function()
    assert.close(ramps(), image.load(FOLDER .. 'progressive.jpg'), 0.03)
    assert.close(ramps(), image.load(FOLDER .. 'cmyk.jpg'), 0.03)
    assert.close(ramps(), image.load(FOLDER .. 'really_png.JPG'))
  end)

  it('loads at any depth, and with a palette that has alpha', function()
    assert.identical({ 0, 1, 0 }, image.load(FOLDER .. 'one_bit.png')[{ 1, 1, { 1, 3 } }])
    assert.close({ 1 / 65535, 0x1234 / 65535, 1 }, image.load(FOLDER .. 'rgb16.png'):view(3))
    assert.identical({ 0, 0x12, 255 }, image.load(FOLDER .. 'rgb16.png', 3, 'byte'):view(3))
    assert.identical(
      { { 1, 0 }, { 0, 0 }, { 0, 1 }, { 0, 1 } },
      image.load(FOLDER .. 'palette_alpha.png')[{ {}, 1, { 1, 2 } }]
    )
    assert.identical(
      { 3, 8, 16 },
      torch.Tensor(image.load(FOLDER .. 'palette_alpha.png', 3):size():totable())
    )
    assert.identical(
      image.load(FOLDER .. 'grey_alpha.png')[1],
      image.load(FOLDER .. 'grey_alpha.png', 3)[3]
    )
  end)

  it('loads as PGM with comments, any white and any line ending', function()
    for _, text in ipairs({
      'P2\r\n# by hand\r\n2 1\r\n4\r\n1 # one\r\n4',
      'P5 2 1 4\r\n\1\4',
      'P5\n2 1\n1024\n\1\0\4\0',
    }) do
      assert.identical({ { { 0.25, 1 } } }, image.decompress(torch.fromString(text)))
    end
  end)

  it('that is cut short anywhere is an error', function()
    for _, name in ipairs({ 'interlaced.png', 'colour.jpg', 'progressive.jpg', 'rgb.ppm' }) do
      local bytes = system.read(FOLDER .. name)
      for length = 0, #bytes - 1 do
        assert.raises(
          'image.decompress: bytes: expected',
          image.decompress,
          torch.fromString(bytes:sub(1, length))
        )
      end
    end
  end)

  it('that claims absurd sizes is refused by name', function()
    assert.raises('absurd.png: expected at most 2^28 pixels', image.load, FOLDER .. 'absurd.png')
    assert.raises('hollow.png: expected data for 16000x16000', image.load, FOLDER .. 'hollow.png')
    local jpeg = system.read(FOLDER .. 'colour.jpg'):gsub('(\255\192...)....', '%1\62\0\62\0')
    assert.raises('expected data for 15872x15872', image.decompress, torch.fromString(jpeg))
    assert.raises('cut short', image.decompress, torch.fromString('P6 16000 16000 255 '))
  end)

  it(
    'gives back any bytes, under any name',
    property(function(draw)
      local channels = draw:integer(1, 4)
      local x = draw:input('Byte', { channels, unpack(draw:shape(2)) }, 0, 255)
      system.inFolder(function(folder)
        for _, extension in ipairs({ 'PNG', ({ 'pgm', nil, 'ppm' })[channels] }) do
          local path = folder .. "/it's `a` $b." .. extension
          image.save(path, x)
          assert.identical(x, image.load(path, nil, 'byte'))
          assert.same(x:size():totable(), image.getSize(path):totable())
        end
      end)
    end)
  )

  it('is smaller as a coarser JPEG', function()
    local fine, coarse = image.compressJPG(ramps(), 95), image.compressJPG(ramps(), 10)
    assert.close(ramps(), image.decompressJPG(fine), 0.1)
    assert.is_true(fine:nElement() > coarse:nElement())
    local noise = torch.rand(1, 200, 200)
    assert.close(noise, image.decompress(image.compressJPG(noise, 100)), 0.02)
  end)

  it('is kept when a save fails', function()
    system.inFolder(function(folder)
      system.write(folder .. '/a.jpg', 'old')
      assert.raises('expected 1 or 3 channels', image.save, folder .. '/a.jpg', torch.ones(4, 2, 2))
      assert.raises('Maximum supported', image.save, folder .. '/a.jpg', torch.ones(1, 70000))
      assert.equal('old', system.read(folder .. '/a.jpg'))
      assert.equal(3, #paths.dir(folder))
    end)
  end)
end)

describe('loading with options', function()
  it('always gives three dimensions', function()
    for _, channels in ipairs({ 1, 3, 4 }) do
      local file = image.compressPNG(torch.ByteTensor(channels, 2, 5):fill(7))
      for _, wanted in ipairs({ 1, 3 }) do
        assert.identical(
          torch.ByteTensor(wanted, 2, 5):fill(7),
          image.decompress(file, { channels = wanted, type = 'byte' })
        )
      end
    end
    assert.raises(
      'channels: expected 1 or 3',
      image.load,
      'spec/fixtures/images/rgb16.png',
      { channels = 2 }
    )
  end)
end)

describe('a PNG file', function()
  it('can be wider than a million pixels', function()
    local x = torch.ByteTensor(1, 1, 1000001):fill(3)
    assert.is_true(x:equal(image.decompress(image.compressPNG(x), 1, 'byte')))
  end)
end)

describe('image.folder', function()
  it('lists the pictures of each class in order', function()
    system.inFolder(function(folder)
      assert.raises('expected subfolders', image.folder, folder)
      system.run(
        ('cd %s && mkdir -p dog/more cat eel .git && touch top.png .git/a.png '):format(folder)
          .. 'dog/b.JPG dog/more/a.png cat/z.png cat/._z.png cat/notes.txt'
      )
      local files, labels, classes = image.folder(folder .. '/')
      assert.same(
        { folder .. '/cat/z.png', folder .. '/dog/b.JPG', folder .. '/dog/more/a.png' },
        files
      )
      assert.identical(torch.LongTensor({ 1, 2, 2 }), labels)
      assert.same({ 'cat', 'dog', 'eel' }, classes)
    end)
  end)
end)
