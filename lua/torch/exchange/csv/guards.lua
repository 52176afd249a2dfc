---A leading apostrophe tells a spreadsheet that a cell is text. It is written before text that would
---otherwise run as a formula or read as a number, and reading takes it off again.
local T = require('torch.extend').library('torch.csv')

local guards = {}

local APOSTROPHE, FORMULA = ("'"):byte(), "^'*[ ]*[=+@\t\r-]"

---Whether text would be read as a number or a missing value.
---@param text string
---@return boolean
function guards.isValue(text)
  return bit.band(T.th_csv_classify(text, #text), T.TH_CSV_NUMBER + T.TH_CSV_MISSING) ~= 0
end

---@param text string
---@return boolean
local function hidesValue(text)
  return guards.isValue(text:match("^'*(.*)"))
end

---A column that has a word in it is text anyway, so its numbers need no guard.
---@param texts string[]
---@return string[] cells
function guards.add(texts)
  local cells, areValues = {}, true
  for _, text in ipairs(texts) do
    areValues = areValues and hidesValue(text)
  end
  for i, text in ipairs(texts) do
    cells[i] = (areValues or text:find(FORMULA)) and "'" .. text or text
  end
  return cells
end

---@param cells string[] They are changed.
---@return string[] texts
function guards.remove(cells)
  local areValues = true
  for i = 1, #cells do
    if cells[i]:byte() ~= APOSTROPHE or not hidesValue(cells[i]) then
      areValues = false
      break
    end
  end
  for i = 1, #cells do
    if cells[i]:byte() == APOSTROPHE and (areValues or cells[i]:find(FORMULA)) then
      cells[i] = cells[i]:sub(2)
    end
  end
  return cells
end

return guards
