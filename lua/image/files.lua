---Loading and saving.
local define = require('image.define').func
local extend = require('torch.extend')
local ffi = require('ffi')
local image = require('image.public')
local kernels = require('image.kernels')
local pictures = require('image.pictures')
local pnm = require('image.pnm')
local torch = require('torch')

extend.topic('Files')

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
  local codec = head:find('^\137PNG') and kernels.CODECS.png
    or head:find('^\255\216') and kernels.CODECS.jpg
  if head:find('^P[2356][%s#]') then
    local planes, largest = pnm.decode(file:byte(), textOf(file), onlySizes)
    return planes or extend.raise(name, '%s: %s', place, largest), largest --[[@as number]]
  elseif not codec then
    local given = head == '' and 'an empty file'
      or 'a file that starts ' .. head:gsub('[^%w%p]', '.')
    extend.raise(name, '%s: expected PNG, JPEG, PPM or PGM, got %s', place, given)
  end
  local pixels = kernels.decode(name .. ': ' .. place, file, codec, onlySizes)
  if pixels:size(4) == 1 or onlySizes then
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
  return reals
end

local TYPE_NAMES =
  { byte = 'torch.ByteTensor', float = 'torch.FloatTensor', double = 'torch.DoubleTensor' }

---@param name string
---@param place string
---@param file torch.Tensor
---@param depth? number
---@param kind? string
---@return torch.Tensor
local function load(name, place, file, depth, kind)
  local element = extend.typeNamed(TYPE_NAMES[kind] or kind or torch.getdefaulttensortype())
  extend.expect(element, name, 'type', "'byte', 'float' or 'double'", kind)
  ---@cast element -?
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

local OPTIONS = 'options: {[channels: count], [type: string]}'

---@param name string
---@param place string
---@param file torch.Tensor
---@param options { channels?: integer, type?: string }
---@return torch.Tensor planes
local function loadPlanes(name, place, file, options)
  local channels = options.channels
  extend.expect(
    not channels or channels == 1 or channels == 3,
    name,
    'channels',
    '1 or 3',
    channels
  )
  return pictures.planes(name, load(name, place, file, channels, options.type))
end

for _, suffix in ipairs({ '', 'PNG', 'JPG', 'PPM' }) do
  define(
    'load' .. suffix,
    suffix ~= '' and 'Loads a picture in any format, as `image.load` does.'
      or "Loads a PNG, JPEG, PPM or PGM file as channels x height x width. The type is 'byte', 'float' or "
        .. "'double', by default that of `torch.Tensor`. Asking for 3 channels repeats grey and drops alpha, and "
        .. 'asking for 1 turns colour into grey. With a `depth` of 1, a colour file gives only height x width; '
        .. 'the table of options always gives three dimensions.',
    {
      'path: path, ' .. OPTIONS,
      run = function(name, source, options)
        return loadPlanes(name, source, extend.readFile(name, source, MAX_BYTES), options)
      end,
    },
    {
      'path: path, [depth: number], [type: string]',
      run = function(name, source, ...)
        return load(name, source, extend.readFile(name, source, MAX_BYTES), ...)
      end,
    }
  )
  define(
    suffix == '' and 'getSize' or ('get%ssize'):format(suffix),
    suffix == '' and "Returns a file's channels, height and width in a LongTensor."
      or "Returns a file's channels, height and width.",
    {
      'path: path',
      run = function(name, source)
        local sizes =
          decode(name, source, extend.readFile(name, source, MAX_BYTES), true):size():totable()
        if suffix == '' then
          return torch.LongTensor(sizes)
        end
        return unpack(sizes)
      end,
    }
  )
end

for _, suffix in ipairs({ '', 'PNG', 'JPG' }) do
  define(
    'decompress' .. suffix,
    "Loads a picture from a file's bytes, with the choices of `image.load`.",
    {
      'bytes: ByteTensor, ' .. OPTIONS,
      run = function(name, bytes, options)
        return loadPlanes(name, 'bytes', bytes:clone(), options)
      end,
    },
    {
      'bytes: ByteTensor, [depth: number], [type: string]',
      run = function(name, bytes, ...)
        return load(name, 'bytes', bytes:clone(), ...)
      end,
    }
  )
end

local FORMATS = {
  png = { codec = kernels.CODECS.png, channels = '1, 2, 3 or 4' },
  jpg = { codec = kernels.CODECS.jpg, channels = '1 or 3' },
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
  extend.expect(fits, name, 'picture', format.channels .. ' channels', picture)
  extend.expect(
    planes[1]:nElement() <= kernels.MAX_PIXELS,
    name,
    'picture',
    'at most 2^28 pixels',
    picture
  )
  extend.expect(quality >= 0 and quality <= 100, name, 'quality', '0 to 100', quality)
  if not pictures.isBytes(planes) then
    planes = pictures
      .workingType(planes)
      .newTensor()
      :resize(planes:size())
      :copy(planes)
      :clamp(0, 1)
      :mul(255)
  end
  local pixels = planes:byte():permute(2, 3, 1):contiguous()
  if not format.codec then
    return pixels, pnm.header(pixels)
  end
  return kernels.encode(name, pixels, format.codec, quality), ''
end

for _, suffix in ipairs({ '', 'PNG', 'JPG', 'PPM', 'PGM' }) do
  define(
    'save' .. suffix,
    suffix ~= '' and ('Saves a picture as %s, whatever the extension.'):format(suffix)
      or 'Saves a picture as png, jpg, ppm or pgm, by the extension. Floating-point values are clamped to 0 to 1, '
        .. 'multiplied by 255 and rounded down. The quality applies to JPEG.',
    {
      'path: path, picture: AnyTensor, [quality: integer = 75]',
      run = function(name, target, ...)
        local format = FORMATS[(suffix ~= '' and suffix or target:match('%.(%a+)$') or ''):lower()]
        extend.expect(
          format,
          name,
          'path',
          'one that ends in .png, .jpg, .jpeg, .ppm or .pgm',
          target
        )
        local bytes, header = encode(name, format, ...)
        extend.writeFile(name, target, header .. textOf(bytes))
      end,
    }
  )
end

for _, suffix in ipairs({ 'PNG', 'JPG' }) do
  define('compress' .. suffix, ('Returns the bytes of a %s file as a ByteTensor.'):format(suffix), {
    'picture: AnyTensor, [quality: integer = 75]',
    run = function(name, ...)
      return (encode(name, FORMATS[suffix:lower()], ...))
    end,
  })
end

define('is_supported', 'Tells whether `image.save` knows an extension.', {
  'extension: string',
  run = function(_, extension)
    return FORMATS[extension:lower():gsub('^%.', '')] ~= nil
  end,
})
