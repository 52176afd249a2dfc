---Loading and saving.
local C = require('torch.binding.library')
local I = require('image.library')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local define = require('image.define').func
local errors = require('torch.binding.errors')
local ffi = require('ffi')
local image = require('image.public')
local p = require('torch.binding.parameters')
local pictures = require('image.pictures')
local pnm = require('image.pnm')
local torch = require('torch')
local types = require('torch.binding.types')
local whole = require('torch.file.whole')

declare.topic('Files')

local MAX_BYTES, PIECE = 2 ^ 31 - 1, 2 ^ 16

---@param file torch.Tensor Contiguous bytes.
---@param count? integer
---@return string
local function textOf(file, count)
  local length = math.min(count or math.huge, file:nElement())
  local text = length > 0 and ffi.string(file:data(), length) or ''
  return file:dim() > 0 and text or '' -- The tensor must outlast the copy.
end

---@param name string
---@param place string
---@param file torch.Tensor
---@param onlySizes boolean
---@return torch.Tensor planes, number largest The value of white.
local function decode(name, place, file, onlySizes)
  local head = textOf(file, 8)
  local codec = head:find('^\137PNG') and I.TH_PNG or head:find('^\255\216') and I.TH_JPEG
  if head:find('^P[2356][%s#]') then
    local planes, largest = pnm.decode(file:byte(), textOf(file), onlySizes)
    return planes or errors.raise(name, '%s: %s', place, largest), largest --[[@as number]]
  elseif not codec then
    local given = head == '' and 'an empty file'
      or 'a file that starts ' .. head:gsub('[^%w%p]', '.')
    errors.raise(name, '%s: expected PNG, JPEG, PPM or PGM, got %s', place, given)
  end
  local pixels = torch.ByteTensor()
  local status = I.th_image_decode(pixels, file, codec, onlySizes)
  if errors.retry(status, I.th_image_decode, pixels, file, codec, onlySizes) ~= 0 then
    errors.raise(name, '%s: %s', place, ffi.string(C.th_last_error()))
  elseif pixels:size(4) == 1 or onlySizes then
    return pixels:select(4, 1), 255
  end
  return pixels:select(4, 1):float():mul(256):add(pixels:select(4, 2):float()), 65535
end

---Each piece is divided while it is still in the cache.
---@param samples torch.Tensor
---@param reals torch.Tensor
---@param largest number
---@return torch.Tensor reals
local function toReals(samples, reals, largest)
  local from, to = samples:contiguous():view(-1), reals:resize(samples:size()):view(-1)
  for first = 1, from:size(1), PIECE do
    local count = math.min(PIECE, from:size(1) - first + 1)
    to:narrow(1, first, count):copy(from:narrow(1, first, count)):div(largest)
  end
  from:storage():resize(0) -- Given back at once, the same memory serves the next picture.
  return reals
end

local ELEMENTS = { byte = types.all.Byte, float = types.all.Float, double = types.all.Double }

---@param name string
---@param place string
---@param file torch.Tensor
---@param depth? number
---@param kind? string
---@return torch.Tensor
local function load(name, place, file, depth, kind)
  local element = not kind and types.default or ELEMENTS[kind] or types.named(kind)
  check.that(element, name, 'type', "'byte', 'float' or 'double'", kind)
  local x, largest = decode(name, place, file, false)
  local channels, isWhole = x:size(1), element.base == 'Byte'
  if (depth == 1 or depth == 3) and channels % 2 == 0 then
    x, channels = x:narrow(1, 1, channels - 1), channels - 1
  end
  if not isWhole then
    x =
      toReals(x, element.base == 'Double' and torch.DoubleTensor() or torch.FloatTensor(), largest)
  elseif largest ~= 255 then
    -- Of 16 bits, the high 8 are kept.
    x = largest == 65535 and x:float():div(256) or x:float():mul(255 / largest):round()
  end
  x = x:type(element.tensorClass.__typename)
  if depth == 1 and channels == 3 then
    return image.rgb2y(x)[1]
  end
  return depth == 3 and channels == 1 and x:repeatTensor(3, 1, 1) or x
end

local path, depth, kind =
  p.path('path'), p.optional(p.number('depth')), p.optional(p.string('type'))

for _, suffix in ipairs({ '', 'PNG', 'JPG', 'PPM' }) do
  define(
    'load' .. suffix,
    suffix ~= '' and 'The same as `load`.'
      or "A picture of C x H x W, in the format that the file's first bytes show. The type is 'byte', 'float' or "
        .. "'double', by default that of `torch.Tensor`. A depth of 3 repeats grey and drops alpha, and 1 turns colour into H x W.",
    {
      path,
      depth,
      kind,
      run = function(name, source, ...)
        return load(name, source, whole.read(name, source, MAX_BYTES), ...)
      end,
    }
  )
  define(
    suffix == '' and 'getSize' or ('get%ssize'):format(suffix),
    suffix == '' and 'A LongTensor of C, H and W.' or 'C, H and W.',
    {
      path,
      run = function(name, source)
        local sizes =
          decode(name, source, whole.read(name, source, MAX_BYTES), true):size():totable()
        if suffix == '' then
          return torch.LongTensor(sizes)
        end
        return unpack(sizes)
      end,
    }
  )
end

for _, suffix in ipairs({ '', 'PNG', 'JPG' }) do
  define('decompress' .. suffix, "`load` from a file's bytes.", {
    p.instance('bytes', types.all.Byte.tensorClass),
    depth,
    kind,
    run = function(name, bytes, ...)
      errors.check(name, C.th_check_storage, bytes)
      return load(name, 'bytes', bytes:contiguous(), ...)
    end,
  })
end

local FORMATS = {
  png = { codec = I.TH_PNG, channels = '1, 2, 3 or 4' },
  jpg = { codec = I.TH_JPEG, channels = '1 or 3' },
  ppm = { channels = '3' },
  pgm = { channels = '1' },
}
FORMATS.jpeg = FORMATS.jpg

---@param name string
---@param format table
---@param picture torch.Tensor
---@param quality integer
---@return torch.Tensor bytes, string header
local function encode(name, format, picture, quality)
  local planes = pictures.planes(name, picture, 'picture')
  local fits = format.channels:find(('%%f[%%d]%d%%f[%%D]'):format(planes:size(1)))
  check.that(fits, name, 'picture', format.channels .. ' channels', picture)
  check.that(
    planes[1]:nElement() <= I.TH_MAX_PIXELS,
    name,
    'picture',
    'at most 2^28 pixels',
    picture
  )
  check.that(quality >= 0 and quality <= 100, name, 'quality', '0 to 100', quality)
  if not pictures.isBytes(planes) then
    planes = pictures
      .workingType(planes)
      .newTensor()
      :resize(planes:size())
      :copy(planes)
      :clamp(0, 1)
      :mul(255)
  end
  local pixels, file = planes:byte():permute(2, 3, 1):contiguous(), torch.ByteTensor()
  if not format.codec then
    return pixels, pnm.header(pixels)
  end
  errors.check(name, I.th_image_encode, file, pixels, format.codec, quality)
  return file, ''
end

local picture, quality = p.anyTensor('picture'), p.integer('quality', 75)

for _, suffix in ipairs({ '', 'PNG', 'JPG', 'PPM', 'PGM' }) do
  define(
    'save' .. suffix,
    suffix ~= '' and '`save` in that format, under any name.'
      or 'Writes png, jpg, ppm or pgm, by the extension. Reals are clamped to 0 to 1, multiplied by 255 and cut. '
        .. "The quality is JPEG's.",
    {
      path,
      picture,
      quality,
      run = function(name, target, ...)
        local format = FORMATS[(suffix ~= '' and suffix or target:match('%.(%a+)$') or ''):lower()]
        check.that(format, name, 'path', 'one that ends in .png, .jpg, .jpeg, .ppm or .pgm', target)
        local bytes, header = encode(name, format, ...)
        whole.write(name, target, header .. textOf(bytes))
      end,
    }
  )
end

for _, suffix in ipairs({ 'PNG', 'JPG' }) do
  define('compress' .. suffix, '`save` into a ByteTensor.', {
    picture,
    quality,
    run = function(name, ...)
      return (encode(name, FORMATS[suffix:lower()], ...))
    end,
  })
end

define('is_supported', 'Whether `save` knows that extension.', {
  p.string('extension'),
  run = function(_, extension)
    return FORMATS[extension:lower():gsub('^%.', '')] ~= nil
  end,
})
