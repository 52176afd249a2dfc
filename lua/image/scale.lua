---Changing a picture's size.
local define = require('image.define')
local extend = require('torch.extend')
local kernels = require('image.kernels')
local pictures = require('image.pictures')
local torch = require('torch')

extend.topic('Geometry')

---A band of this many rows stays in the cache on its way through. Of bytes, four times as many do.
local BAND = 64

---The kernel sums whole rows, so the pass across works on bands that are turned on their side.
---@param name string
---@param result torch.Tensor
---@param planes torch.Tensor
---@param mode string
local function stretch(name, result, planes, mode)
  local isBytes = pictures.isBytes(planes)
  local new = isBytes and torch.ByteTensor or pictures.workingType(planes).newTensor
  local bandHeight = isBytes and 4 * BAND or BAND
  local function resample(target, source)
    return kernels.resample(name, target, source, kernels.MODES[mode])
  end
  local width, across, down = planes:size(3), result:size(3), result:size(2)
  local lower, band, turned, stretched = new(), new(), new(), new()
  local isWorkingType = planes:type() == band:type()
  -- With fewer rows there is less to turn. Integers are rounded between the passes, which fixes their order.
  local losesRowsFirst = isWorkingType and not isBytes and down < planes:size(2)
  local height = losesRowsFirst and down or planes:size(2)
  local between = new():resize(height, across)
  for i = 1, planes:size(1) do
    local plane = planes[i]
    if losesRowsFirst then
      plane = resample(lower:resize(down, width), plane:contiguous())
    end
    for top = 1, height, bandHeight do
      local count = math.min(bandHeight, height - top + 1)
      local rows = plane:narrow(1, top, count)
      rows = isWorkingType and rows or band:resize(count, width):copy(rows)
      turned:resize(width, count):copy(rows:t())
      between:narrow(1, top, count):copy(resample(stretched:resize(across, count), turned):t())
    end
    resample(stretched:resize(down, across), between)
    result[i]:copy((isBytes or pictures.isReal(result)) and stretched or stretched:add(0.5):floor())
  end
end

---@param name string
---@param src torch.Tensor
---@param width number
---@param height number
---@param mode string
---@return torch.Tensor
local function scale(name, src, width, height, mode)
  local planes = pictures.planes(name, src)
  local fits = width >= 0 and height >= 0 and math.max(width, 1) * math.max(height, 1) <= 2 ^ 31
  extend.expect(fits, name, 'size', 'one of 0 to 2^31 pixels', ('%gx%g'):format(width, height))
  local result = src.new(planes:size(1), math.max(1, height), math.max(1, width))
  stretch(name, result, planes, mode)
  return src:dim() == 2 and result[1] or result
end

---@param name string
---@param size string|number
---@param width number
---@param height number
---@return number width, number height
local function sizeFrom(name, size, width, height)
  local longer, text = tonumber(size), tostring(size)
  local across, down = text:match('^(%d+)x(%d+)$')
  local over, under = text:match('^%*([%d.]+)/([%d.]+)$')
  local shorter, factor = tonumber(text:match('^%^([%d.]+)$')), tonumber(text:match('^%*([%d.]+)$'))
  if across then
    return tonumber(across) or 0, tonumber(down) or 0
  end
  over = longer or shorter or factor or tonumber(over)
  under = longer and math.max(width, height)
    or shorter and math.min(width, height)
    or factor and 1
    or tonumber(under)
  extend.expect(over and under, name, 'size', "a number, 'WxH', '^N', '*F' or '*N/D'", size)
  return width * over / under, height * over / under
end

---@param name string
---@param src torch.Tensor
---@param size string|number
---@param chosen string
---@return torch.Tensor
local function scaleBySize(name, src, size, chosen)
  local planes = pictures.planes(name, src)
  local width, height = sizeFrom(name, size, planes:size(3), planes:size(2))
  return scale(name, src, width, height, chosen)
end

define.func(
  'scale',
  "Resizes a picture. `size` is a number for the longer side, 'WxH', '^N' for the shorter side, or a factor "
    .. "'*F' or '*N/D'. Where it shrinks, the mode 'bilinear' averages the pixels that merge.",
  {
    'src: Tensor, width: number, height: number, '
      .. "[mode: 'bilinear'|'simple'|'bicubic' = 'bilinear']",
    run = scale,
  },
  {
    "src: Tensor, size: number, [mode: 'bilinear'|'simple'|'bicubic' = 'bilinear']",
    run = scaleBySize,
  },
  {
    "src: Tensor, size: string, [mode: 'bilinear'|'simple'|'bicubic' = 'bilinear']",
    run = scaleBySize,
  },
  {
    'dst: AnyTensor, src: AnyTensor, ' .. "[mode: 'bilinear'|'simple'|'bicubic' = 'bilinear']",
    run = function(name, dst, src, chosen)
      local planes = pictures.planes(name, dst, 'dst')
      extend.expect(
        planes:size(1) == pictures.planes(name, src):size(1),
        name,
        'dst',
        'the channels of src',
        dst
      )
      return pictures.deliver(dst, scale(name, src, planes:size(3), planes:size(2), chosen), dst)
    end,
  }
)
