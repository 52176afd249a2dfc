---Colour spaces.
local define = require('image.define')
local extend = require('torch.extend')
local pictures = require('image.pictures')
local torch = require('torch')

extend.topic('Colour')

---@alias image.Conversion fun(planes: torch.Tensor): torch.Tensor From three floating-point planes, which it may change.

---@param key string
---@param doc string
---@param convert image.Conversion
---@param kind? 'linear'|'scaled' A linear one is computed in double. One of neither kind refuses integers.
local function conversion(key, doc, convert, kind)
  define.func(key, doc, {
    '[out dst: Tensor], src: Tensor',
    run = function(name, dst, src)
      extend.expect(src:dim() == 3 and src:size(1) == 3, name, 'src', '3 x H x W', src)
      extend.expect(kind or pictures.isReal(src), name, 'src', 'a floating-point picture', src)
      local function converted(x)
        local base = kind == 'linear' and 'Double' or pictures.workingType(x).base
        return convert(extend.typeOf(x).kin[base].newTensor():resize(x:size()):copy(x))
      end
      -- Bytes give exactly the Float result, rounded.
      local isBytes = pictures.isBytes(src)
      local result = isBytes and converted(src:float():div(255)):float():mul(255) or converted(src)
      return pictures.deliver(dst, result, src)
    end,
  })
end

---@param matrix number[][]
---@return image.Conversion
local function mixing(matrix)
  return function(planes)
    return (planes.new(matrix) * planes:view(3, -1)):view(#matrix, planes:size(2), planes:size(3))
  end
end

---@param mask torch.Tensor
---@param chosen torch.Tensor
---@param otherwise torch.Tensor It is changed.
---@return torch.Tensor
local function where(mask, chosen, otherwise)
  return otherwise:maskedFill(mask, 0):add(chosen:clone():maskedFill(mask:eq(0), 0))
end

---@param ... torch.Tensor
---@return torch.Tensor
local function stacked(...)
  return torch.cat({ ... }, 1):view(select('#', ...), (...):size(1), -1)
end

local LUMA = { 0.299, 0.587, 0.114 }
conversion('rgb2y', 'Converts RGB to grey (luma), as 1 x H x W.', mixing({ LUMA }), 'linear')
conversion(
  'rgb2yuv',
  'Converts RGB to YUV.',
  mixing({ LUMA, { -0.14713, -0.28886, 0.436 }, { 0.615, -0.51499, -0.10001 } }),
  'linear'
)
conversion(
  'yuv2rgb',
  'Converts YUV to RGB.',
  mixing({ { 1, 0, 1.13983 }, { 1, -0.39465, -0.58060 }, { 1, 2.03211, 0 } }),
  'linear'
)

conversion('rgb2nrgb', 'Divides each channel by the sum of the three.', function(planes)
  return planes:cdiv(planes:sum(1):add(1e-6):expandAs(planes))
end, 'scaled')

---@param over torch.Tensor
---@param under torch.Tensor
---@return torch.Tensor quotient With 1 in place of a divisor of 0.
local function ratio(over, under)
  return torch.cdiv(over, under:clone():maskedFill(under:eq(0), 1))
end

---@param planes torch.Tensor
---@return torch.Tensor hue, torch.Tensor most, torch.Tensor least
local function hueOf(planes)
  local r, g, b = planes[1], planes[2], planes[3]
  local most, least = torch.cmax(r, g):cmax(b), torch.cmin(r, g):cmin(b)
  local span = most - least
  local hue = where(most:eq(g), ratio(b - r, span):add(2), ratio(r - g, span):add(4))
  return where(most:eq(r), ratio(g - b, span):add(6, g:lt(b):typeAs(g)), hue):div(6), most, least
end

conversion(
  'rgb2hsv',
  'Converts RGB to hue, saturation and value, each in the range of the picture.',
  function(planes)
    local hue, most, least = hueOf(planes)
    return stacked(hue, ratio(most - least, most), most)
  end,
  'scaled'
)

conversion(
  'rgb2hsl',
  'Converts RGB to hue, saturation and lightness, each in the range of the picture.',
  function(planes)
    local hue, most, least = hueOf(planes)
    local sum = most + least
    return stacked(
      hue,
      ratio(most - least, where(sum:gt(1), (2 - most):csub(least), sum:clone())),
      sum / 2
    )
  end,
  'scaled'
)

---@param hue torch.Tensor
---@param most torch.Tensor
---@param span torch.Tensor
---@return torch.Tensor planes
local function fromHue(hue, most, span)
  local channels = {}
  for i, start in ipairs({ 5, 3, 1 }) do
    local sector = (hue * 6):add(start):remainder(6)
    channels[i] = most - torch.cmin(sector, 4 - sector):clamp(0, 1):cmul(span)
  end
  return stacked(unpack(channels))
end

conversion('hsv2rgb', 'Converts hue, saturation and value to RGB.', function(planes)
  return fromHue(planes[1], planes[3], torch.cmul(planes[2], planes[3]))
end, 'scaled')

conversion('hsl2rgb', 'Converts hue, saturation and lightness to RGB.', function(planes)
  local half = torch.cmin(planes[3], 1 - planes[3]):cmul(planes[2])
  return fromHue(planes[1], planes[3] + half, half * 2)
end, 'scaled')

local WHITE, KNEE, SLOPE = { 0.950456, 1, 1.088754 }, 216 / 24389, 24389 / 27

-- stylua: ignore
local toXyz, fromXyz =
  mixing({ { 0.412453, 0.357580, 0.180423 }, { 0.212671, 0.715160, 0.072169 }, { 0.019334, 0.119193, 0.950227 } }),
  mixing({ { 3.2404542, -1.5371385, -0.4985314 }, { -0.9692660, 1.8760108, 0.0415560 }, { 0.0556434, -0.2040259, 1.0572252 } })

conversion('rgb2lab', 'Converts a floating-point picture from sRGB to CIELAB.', function(planes)
  local xyz = toXyz(where(planes:le(0.04045), planes / 12.92, (planes + 0.055):div(1.055):pow(2.4)))
  xyz:cdiv(xyz.new(WHITE):view(3, 1, 1):expandAs(xyz))
  local f = where(xyz:gt(KNEE), torch.pow(xyz, 1 / 3), (xyz * SLOPE):add(16):div(116))
  return stacked((f[2] * 116):csub(16), (f[1] - f[2]):mul(500), (f[2] - f[3]):mul(200))
end)

conversion('lab2rgb', 'Converts a floating-point picture from CIELAB to sRGB.', function(planes)
  local fy = (planes[1] + 16):div(116)
  local f = stacked(fy + planes[2] / 500, fy, fy - planes[3] / 200)
  local cube = torch.pow(f, 3)
  local xyz = where(cube:gt(KNEE), cube, (f * 116):csub(16):div(SLOPE))
  local linear = fromXyz(xyz:cmul(xyz.new(WHITE):view(3, 1, 1):expandAs(xyz)))
  return where(
    linear:le(0.0031308),
    linear * 12.92,
    torch.pow(linear, 1 / 2.4):mul(1.055):csub(0.055)
  )
end)
