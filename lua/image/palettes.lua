---Tables of colours, and pictures that are made from nothing.
local define = require('image.define').func
local extend = require('torch.extend')
local image = require('image.public')
local pictures = require('image.pictures')
local torch = require('torch')

---@param name string
---@param count number
---@return torch.Tensor positions From 1.
local function rows(name, count)
  extend.expect(count >= 1 and count <= 2 ^ 24, name, 'count', '1 to 2^24', count)
  return torch.DoubleTensor():range(1, count)
end

---@param x torch.Tensor
---@return torch.Tensor
local function asDefault(x)
  return torch.Tensor(x:size()):copy(x)
end

---@param name string
---@param count number
---@return torch.Tensor
local function jet(name, count)
  local q = rows(name, count):mul(4 / count)
  return torch.cat({ q - 3, q - 2, q - 1 }, 2):abs():neg():add(1.5):clamp(0, 1)
end

define('jetColormap', 'Returns colours from blue through green to red, as a matrix of count x 3.', {
  'count: integer',
  run = function(name, count)
    return asDefault(jet(name, count))
  end,
})

define(
  'y2jet',
  'Shows whole levels from 1 up in the colours of `jetColormap`. Levels in bytes give a picture of bytes.',
  {
    '[dst: AnyTensor], levels: AnyTensor',
    run = function(name, dst, levels)
      local planes =
        pictures.planes(name, levels:dim() == 1 and levels:unsqueeze(1) or levels, 'levels'):long()
      extend.expect(
        planes:size(1) == 1 and planes:min() >= 1,
        name,
        'levels',
        'one plane, from 1 up',
        levels
      )
      local colours = jet(name, planes:max()):t():index(2, planes:reshape(planes:nElement()))
      dst = dst or pictures.isBytes(levels) and levels.new() or torch.Tensor()
      colours = colours:reshape(3, planes:size(2), planes:size(3))
      return pictures.deliver(dst, pictures.isBytes(dst) and colours:mul(255) or colours, colours)
    end,
  }
)

define('colormap', 'Returns colours that are easy to tell apart, as a matrix of count x 3.', {
  'count: integer',
  run = function(name, count)
    local i = rows(name, count):csub(1)
    local hsl = torch.cat(
      { (i * 39):remainder(360):div(360), (i / 9):remainder(0.7):add(0.3), i * 0 + 0.5 },
      1
    )
    return asDefault(image.hsl2rgb(hsl:view(3, count, 1)):view(3, count):t())
  end,
})

---Like a picture from a file, it has only the levels that bytes can hold.
---@param x torch.Tensor
---@return torch.Tensor
local function quantised(x)
  return asDefault((x * 255):round():div(255))
end

---Rings over a wheel of hues.
---@param height number
---@param width number
---@return torch.Tensor
local function testCard(height, width)
  local y = torch.DoubleTensor():linspace(-1, 1, height):view(1, -1, 1):expand(1, height, width)
  local x = torch.DoubleTensor():linspace(-1, 1, width):view(1, 1, -1):expand(1, height, width)
  local square = torch.cmul(x, x):addcmul(y, y)
  local hue, value =
    torch.atan2(y, x):div(2 * math.pi):add(0.5), (square * 40):cos():mul(0.3):add(0.65)
  return image.hsv2rgb(torch.cat({ hue, torch.sqrt(square):clamp(0, 1), value }, 1))
end

define('lena', 'Returns a colour test pattern of 3 x 512 x 512.', {
  '',
  run = function()
    return quantised(testCard(512, 512))
  end,
})

define('fabio', 'Returns a grey test pattern of 257 x 271.', {
  '',
  run = function()
    return quantised(image.rgb2y(testCard(257, 271))[1])
  end,
})
