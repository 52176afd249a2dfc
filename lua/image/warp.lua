---Reading each pixel from another position. Positions are in single precision, as Torch7's were.
local define = require('image.define')
local extend = require('torch.extend')
local kernels = require('image.kernels')
local pictures = require('image.pictures')
local torch = require('torch')

local MARGINS = { clamp = math.huge, pad = 0 }

---@param name string
---@param result torch.Tensor
---@param source torch.Tensor
---@param y torch.Tensor
---@param x torch.Tensor
---@param mode string
---@param margin number How far outside a position still reads the edge.
---@param pad number
---@return torch.Tensor
local function sample(name, result, source, y, x, mode, margin, pad)
  local planes = pictures.planes(name, source):double():contiguous()
  local positions = torch.FloatTensor(2, y:size(1), y:size(2))
  positions[1], positions[2] = y:float(), x:float()
  local values = kernels.sample(name, planes, positions, kernels.MODES[mode], margin, pad)
  return pictures.deliver(result, values, source)
end

---@param height number
---@param width number
---@return torch.Tensor y, torch.Tensor x Each pixel's own position.
local function grid(height, width)
  return torch.FloatTensor():range(0, height - 1):view(-1, 1):expand(height, width),
    torch.FloatTensor():range(0, width - 1):view(1, -1):expand(height, width)
end

---@param name string
---@param source torch.Tensor
---@param matrix number[][]
---@return torch.Tensor y, torch.Tensor x
local function aboutCentre(name, source, matrix)
  local planes = pictures.planes(name, source)
  local middleY, middleX = (planes:size(2) - 1) / 2, (planes:size(3) - 1) / 2
  local y, x = grid(planes:size(2), planes:size(3))
  local v, u = y - middleY, x - middleX
  return (v * matrix[1][1]):add(u * matrix[1][2]):add(middleY),
    (v * matrix[2][1]):add(u * matrix[2][2]):add(middleX)
end

define.func('rotate', 'Turns a picture anticlockwise about its centre, and fills with 0.', {
  '[out dst: Tensor], src: Tensor, radians: number, ' .. "[mode: 'simple'|'bilinear' = 'simple']",
  run = function(name, result, source, radians, mode)
    local angle = torch.FloatTensor({ radians })[1]
    local cos, sin = math.cos(angle), math.sin(angle)
    local y, x = aboutCentre(name, source, { { cos, sin }, { -sin, cos } })
    return sample(name, result, source, y, x, mode, 0.5 - 1e-9, 0)
  end,
})

define.func(
  'warp',
  "Takes each pixel from the position (y, x) that a field of 2 x H x W gives. With `offset`, the field is added to the pixel's own position.",
  {
    '[out dst: Tensor], src: Tensor, field: AnyTensor, '
      .. "[mode: 'bilinear'|'simple'|'bicubic'|'lanczos' = 'bilinear'], "
      .. "[offset: boolean = true], [outside: 'clamp'|'pad' = 'clamp'], [pad: number = 0]",
    run = function(name, result, source, field, chosen, isOffset, border, pad)
      extend.expect(field:dim() == 3 and field:size(1) == 2, name, 'field', '2 x H x W', field)
      local y, x = field[1]:float(), field[2]:float()
      if isOffset then
        local ownY, ownX = grid(y:size(1), y:size(2))
        y, x = y + ownY, x + ownX
      end
      return sample(name, result, source, y, x, chosen, MARGINS[border], pad)
    end,
  }
)

define.func(
  'affinetransform',
  'Takes the pixel (y, x) from the position `c + matrix * ((y, x) - c) - translation`, where `c` is the centre.',
  {
    '[out dst: Tensor], src: Tensor, matrix: AnyTensor, '
      .. "[mode: 'bilinear'|'simple'|'bicubic'|'lanczos' = 'bilinear'], "
      .. "[translation: AnyTensor], [outside: 'clamp'|'pad' = 'clamp'], [pad: number = 0]",
    run = function(name, result, source, matrix, chosen, translation, border, pad)
      extend.expect(
        matrix:dim() == 2 and matrix:size(1) == 2 and matrix:size(2) == 2,
        name,
        'matrix',
        '2x2',
        matrix
      )
      extend.expect(
        not translation or translation:nElement() == 2,
        name,
        'translation',
        'y and x',
        translation
      )
      local shift = translation and translation:reshape(2):totable() or { 0, 0 }
      local y, x = aboutCentre(name, source, matrix:totable())
      return sample(
        name,
        result,
        source,
        y:csub(shift[1]),
        x:csub(shift[2]),
        chosen,
        MARGINS[border],
        pad
      )
    end,
  }
)

for key, doc in pairs({
  polar = "Converts to polar coordinates: rows are angles, and columns are radii up to the nearer edge, or with 'full' up to the corners.",
  logpolar = 'Converts to log-polar coordinates: rows are angles, and columns are radii that grow by a constant factor.',
}) do
  define.func(key, doc, {
    "[out dst: Tensor], src: Tensor, [mode: 'simple'|'bilinear' = 'simple'], "
      .. "[reach: 'valid'|'full' = 'valid']",
    run = function(name, result, source, chosen, reach)
      local height, width = unpack(pictures.planes(name, source):size():totable(), 2)
      local side = math.max(height, width)
      local most = (
        reach == 'full' and math.sqrt(height ^ 2 + width ^ 2) or math.min(height, width)
      ) / 2
      local row, column = grid(side, side)
      local angle = row:double():mul(2 * math.pi):div(side):float():double()
      local radius = key == 'polar' and (column * most):div(side)
        or (column * (math.log(most) / side)):exp()
      local y = torch.cos(angle):cmul(radius:double()):add(height / 2)
      local x = torch.sin(angle):cmul(radius:double()):neg():add(width / 2)
      if chosen == 'bilinear' then
        y, x = y:float(), x:float()
      end
      -- Where a neighbour is missing, the pixel before is read.
      local isCut =
        y:ge(chosen == 'simple' and -math.huge or height - 1):cmax(x:ge(width - 1)):typeAs(y)
      y, x = y - (y - torch.floor(y)):cmul(isCut), x - (x - torch.floor(x)):cmul(isCut)
      return sample(name, result, source, y, x, chosen, 0, 0)
    end,
  })
end
