local image = require('image')
local property = require('spec.support.property')
local system = require('spec.support.system')
local torch = require('torch')
local withTerminal = require('spec.support.terminal')

-- The plain rule for one line: ends aligned as it grows, and by area as it shrinks.
local function stretched(line, length)
  local result = {}
  for i = 0, length - 1 do
    local sum = 0
    for j = 0, #line - 1 do
      local share = math.min(j + 1, (i + 1) * #line / length) - math.max(j, i * #line / length)
      local weight = length > #line and 1 - math.abs(j - i * (#line - 1) / (length - 1))
        or share * length / #line
      sum = sum + math.max(0, weight) * line[j + 1]
    end
    result[i + 1] = sum
  end
  return result
end

local function stretchedAndTurned(x, length)
  local rows = x:totable()
  for i, row in ipairs(rows) do
    rows[i] = stretched(row, length)
  end
  return torch.Tensor(rows):t()
end

describe('image', function()
  it(
    'scales by its rule, for any sizes and strides',
    property(function(draw)
      local x = draw:input('Double', { 2, draw:integer(1, 150), draw:integer(1, 40) }, 0, 1)
      local width, height = draw:integer(1, 40), draw:integer(1, 40)
      assert.close(
        stretchedAndTurned(stretchedAndTurned(x[2], width), height),
        image.scale(x, width, height)[2],
        1e-4
      )
    end)
  )

  it(
    'keeps a flat picture flat, and one that it does not move as it was',
    property(function(draw)
      local x =
        draw:input(draw:pick({ 'Byte', 'Float', 'Double', 'Int' }), { 3, unpack(draw:shape(2)) })
      local flat = x:clone():fill(7)
      for _, mode in ipairs({ 'simple', 'bilinear', 'bicubic' }) do
        assert.close(x.new(3, 5, 9):fill(7), image.scale(flat, 9, 5, mode), 1e-5)
        assert.identical(x, image.scale(x, x:size(3), x:size(2), mode))
        assert.identical(x, image.warp(x, torch.zeros(2, x:size(2), x:size(3)), mode))
      end
      assert.identical(image.vflip(image.hflip(x)), image.rotate(x, math.pi))
      local copy = x:clone()
      assert.identical(image.translate(x, 1, -1), image.translate(copy, copy, 1, -1))
    end)
  )

  it(
    'comes back from each colour space',
    property(function(draw)
      local x = draw:tensor('Double', { 3, 4, 5 }, 0, 4):floor():div(3)
      for _, space in ipairs({ 'hsl', 'hsv', 'yuv', 'lab' }) do
        assert.close(x, image[space .. '2rgb'](image['rgb2' .. space](x)), 2e-3)
      end
    end)
  )

  it('reads the edge, or pads, at positions that are not finite', function()
    local field = torch.Tensor({ { { 0, 0, 0 } }, { { -1 / 0, 1 / 0, 0 / 0 } } })
    assert.identical(
      { { 1, 2, 0 } },
      image.warp(torch.Tensor({ { 1, 2 } }), field, 'lanczos', false)
    )
  end)

  it('draws text in cells, within the picture', function()
    local drawn =
      image.drawText(torch.ByteTensor(3, 16, 7):zero(), 'T-', 1, 0, { bg = { 0, 9, 0 } })
    assert.identical({ 0, 255, 255, 255, 255, 255, 0 }, drawn[1][1])
    assert.identical({ 0, 0, 255, 255, 255, 0, 0 }, drawn[1][12])
    assert.identical({ 0, 9, 9, 0, 9, 9, 9 }, drawn[2][2])
  end)

  it('displays in the terminal, in colour or else in characters', function()
    local code = 'image.display({ image = torch.Tensor({ { 0, 1 }, { 0, 1 } }), legend = "two" })'
    assert.equal('two\n @\n', system.lua('require("image") ' .. code))
    withTerminal(('NO_COLOR= %s -l image -e %s'):format(system.th, system.quote(code)), function(th)
      assert.matches('\27%[38;2;255;255;255m\27%[48;2;255;255;255m▀', th:await('ended'))
    end)
  end)
end)

describe('a picture of bytes', function()
  local function rounded(x)
    return x:clone():round():clamp(0, 255):byte()
  end

  it('gets the Float result, rounded and clamped, from each change of colour', function()
    local reals = image.lena():float()[{ {}, { 200, 260 }, { 1, 300 } }]
    for key in ('rgb2y rgb2yuv yuv2rgb rgb2hsv hsv2rgb rgb2hsl hsl2rgb rgb2nrgb'):gmatch('%S+') do
      assert.identical(rounded(image[key](reals) * 255), image[key](rounded(reals * 255)))
    end
  end)

  it('gets the same from kernels, palettes, minmax and drawing', function()
    local function bell(class)
      return image.laplacian({ amplitude = 1000, sigma = 0.2, tensor = class(5, 5) })
    end
    assert.identical(rounded(bell(torch.FloatTensor)), bell(torch.ByteTensor))
    assert.identical(
      rounded(image.y2jet(torch.range(1, 10)) * 255),
      image.y2jet(torch.range(1, 10):byte())
    )
    assert.identical({ 0, 1, 2 }, image.minmax(torch.ByteTensor({ 0, 16, 26 }), 10, 20))
    local drawn =
      image.drawRect(torch.ByteTensor(3, 1, 1), 0, 0, 1, 1, { color = { 300, -1, 0.6 } })
    assert.identical({ 255, 0, 1 }, drawn:view(3))
  end)
end)
