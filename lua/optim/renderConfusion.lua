---A confusion matrix as a picture.
local extend = require('torch.extend')
local torch = require('torch')

local NAME = 'ConfusionMatrix:render'

local SIGNATURE = extend.parse(
  "[order: 'score'|'occurrence'|'class' = 'score'], [display: flag], [block: count = 25], "
    .. '[legendWidth: count = 200]'
)

-- The pixels of a letter, its gap included.
local LETTER_WIDTH, LETTER_HEIGHT = 6, 8

---@param matrix optim.ConfusionMatrix
---@param order string
---@return torch.Tensor classes, torch.Tensor totals
local function ranked(matrix, order)
  local counts = matrix.mat:double()
  local totals = counts:sum(2):view(-1)
  local keys = order == 'score' and torch.cdiv(counts:diag(), torch.cmax(totals, 1))
    or order == 'occurrence' and totals
    or totals:clone():zero()
  return select(2, torch.neg(keys):sort()), totals
end

---@param picture torch.Tensor
---@param text string Cut to the box.
---@param box integer[] Its left and top, from 1, and its width and height.
---@param bright boolean
---@param centred? boolean
local function write(picture, text, box, bright, centred)
  local left, top, width, height = unpack(box)
  if height >= LETTER_HEIGHT and #text * LETTER_WIDTH <= (centred and width or math.huge) then
    local x = centred and math.floor((width - #text * LETTER_WIDTH) / 2) + 1 or 4
    local area, level = picture:narrow(2, top, height):narrow(3, left, width), bright and 255 or 0
    local y = math.floor((height - LETTER_HEIGHT) / 2) + 1
    local options = { color = { level, level, level }, inplace = true, wrap = false }
    require('image').drawText(area, text, x, y, options)
  end
end

---Draws the confusion matrix as a picture.
---@param matrix optim.ConfusionMatrix
---@param ... any
---@return torch.Tensor picture Float, 3 x height x width.
return function(matrix, ...)
  local order, display, block, legendWidth = unpack(extend.bind(NAME, SIGNATURE, { ... }), 1, 4)
  local classes, totals = ranked(matrix, order)
  local count = classes:size(1)
  local counts = matrix.mat:double():index(1, classes):index(2, classes)
  local shares = torch.cdiv(counts, totals:index(1, classes):cmax(1):view(-1, 1)):float()
  local side = count * block
  local picture = torch.FloatTensor(3, side + block, side + legendWidth):zero()
  local cells = picture:narrow(2, 1, side):narrow(3, 1, side)
  cells:copy(shares:view(1, count, 1, count, 1):expand(3, count, block, count, block))
  for row = 1, count do
    local top, class = (row - 1) * block + 1, classes[row]
    for column, value in ipairs(counts[row]:totable()) do
      if value > 0 then
        local box = { (column - 1) * block + 1, top, block, block }
        write(picture, ('%d'):format(value), box, shares[row][column] < 0.5, true)
      end
    end
    local legend = ('%d %s: %.1f%% of %d'):format(
      class,
      tostring(matrix.classes[class] or ''),
      100 * shares[row][row],
      totals[class]
    )
    write(picture, legend, { side + 1, top, legendWidth, block }, true)
    write(picture, tostring(class), { top, side + 1, block, block }, true, true)
  end
  if display then
    require('image').display(picture)
  end
  return picture
end
