---Moving whole pixels.
local define = require('image.define')
local extend = require('torch.extend')
local image = require('image.public')
local pictures = require('image.pictures')
local torch = require('torch')

---@param name string
---@param result torch.Tensor
---@param source torch.Tensor
---@param x number
---@param y number
---@param width number
---@param height number
---@return torch.Tensor
local function crop(name, result, source, x, y, width, height)
  local planes = pictures.planes(name, source)
  local left, top, across, down =
    math.floor(x), math.floor(y), math.floor(width + 1e-9), math.floor(height + 1e-9)
  if
    not (
      left >= 0
      and top >= 0
      and across >= 1
      and down >= 1
      and left + across <= planes:size(3)
      and top + down <= planes:size(2)
    )
  then
    local expected = ('one within %dx%d'):format(planes:size(3), planes:size(2))
    extend.expect(false, name, 'region', expected, ('%gx%g at %g, %g'):format(width, height, x, y))
  end
  local region = planes:narrow(2, top + 1, down):narrow(3, left + 1, across)
  if result:dim() == 0 then
    return pictures.deliver(result, region, source)
  elseif pictures.planes(name, result, 'dst'):isSameSizeAs(region) then
    return result:copy(region)
  end
  return image.scale(result, region)
end

local CORNERS = { c = { 0.5, 0.5 }, tl = { 0, 0 }, tr = { 1, 0 }, bl = { 0, 1 }, br = { 1, 1 } }

define.func(
  'crop',
  'Cuts out a region: from (`x1`, `y1`) up to but not including (`x2`, `y2`), or of a given size at the centre or a corner. If `dst` has another size, the region is scaled to it.',
  {
    '[out dst: Tensor], src: Tensor, x1: number, y1: number, x2: number, y2: number',
    run = function(name, result, source, x1, y1, x2, y2)
      return crop(name, result, source, x1, y1, x2 - x1, y2 - y1)
    end,
  },
  {
    "[out dst: Tensor], src: Tensor, place: 'c'|'tl'|'tr'|'bl'|'br', width: integer, "
      .. 'height: integer',
    run = function(name, result, source, place, width, height)
      local planes, corner = pictures.planes(name, source), CORNERS[place]
      local x, y = corner[1] * (planes:size(3) - width), corner[2] * (planes:size(2) - height)
      return crop(name, result, source, x, y, width, height)
    end,
  },
  {
    'out dst: Tensor, src: Tensor, x1: number, y1: number',
    run = function(name, result, source, x, y)
      local planes = pictures.planes(name, result, 'dst')
      return crop(name, result, source, x, y, planes:size(3), planes:size(2))
    end,
  }
)

define.func('translate', 'Moves a picture right and down, and fills with 0.', {
  '[out dst: Tensor], src: Tensor, x: integer, y: integer',
  run = function(name, result, source, x, y)
    local from = pictures.planes(name, source)
    local moved = from.new(from:size()):zero()
    if math.abs(y) < from:size(2) and math.abs(x) < from:size(3) then
      local to = moved
      for dim, shift in pairs({ [2] = y, [3] = x }) do
        local length = moved:size(dim) - math.abs(shift)
        from, to =
          from:narrow(dim, 1 + math.max(0, -shift), length),
          to:narrow(dim, 1 + math.max(0, shift), length)
      end
      to:copy(from)
    end
    return pictures.deliver(result, moved, source)
  end,
})

---@param name string
---@param result torch.Tensor
---@param source torch.Tensor
---@param dim integer
---@return torch.Tensor
local function flip(name, result, source, dim)
  extend.expect(
    dim >= 1 and dim <= source:dim(),
    name,
    'dim',
    ('1 to %d'):format(source:dim()),
    dim
  )
  return result:index(source, dim, torch.LongTensor():range(source:size(dim), 1, -1))
end

define.func(
  'flip',
  'Reverses the order of the elements along a dimension.',
  { '[out dst: Tensor], src: Tensor, dim: integer', run = flip }
)

for key, entry in pairs({
  hflip = { 0, 'Swaps left and right.' },
  vflip = { 1, 'Swaps top and bottom.' },
}) do
  define.func(key, entry[2], {
    '[out dst: Tensor], src: Tensor',
    run = function(name, result, source)
      pictures.planes(name, source)
      return flip(name, result, source, source:dim() - entry[1])
    end,
  })
end
