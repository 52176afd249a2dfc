---Works out how a table of numbers lies in delimited text.
local numbers = require('torch.exchange.csv.numbers')
local records = require('torch.exchange.csv.records')

---@class torch.CsvLayout
---@field separator string
---@field decimal string
---@field skipped integer The lines above the data.
---@field rows integer
---@field first integer The first column that has anything in it.
---@field last integer
---@field header? string[]

local layouts = {}

local SEPARATORS, SAMPLE_ROWS, SAMPLE_BYTES = { '\t', ';', '|', ',', ' ' }, 200, 2 ^ 20

---@param cells string[]
---@return integer numeric, integer words Cells that are numbers, and those that are not even missing ones.
local function census(cells)
  local numeric, words = 0, 0
  for _, cell in ipairs(cells) do
    if numbers.isNumber(cell) then
      numeric = numeric + 1
    elseif not numbers.isMissing(cell) then
      words = words + 1
    end
  end
  return numeric, words
end

---The one under which most rows are all numbers, and then most have a number among other cells.
---@param text string
---@param skipped integer
---@param preferred string? It wins a tie of the first kind.
---@return string
local function guessSeparator(text, skipped, preferred)
  local start = records.startAfter(text, skipped)
  local sample, best, bestScore =
    text:sub(start, text:find('\n', start + SAMPLE_BYTES, true)), ',', 0
  for _, separator in ipairs(SEPARATORS) do
    local nextRow, score = records.rows(sample, separator, 0), 0
    for _ = 1, SAMPLE_ROWS do
      local cells = nextRow() or {}
      local numeric, words = census(cells)
      local isSplit = separator == preferred or (#cells > 1 and separator ~= ' ')
      score = score
        + (numeric > 0 and (words == 0 and SAMPLE_ROWS or 0) + (isSplit and 1 or 0) or 0)
    end
    if score > bestScore then
      best, bestScore = separator, score
    end
  end
  return best
end

---@class torch.CsvRow
---@field cells string[]
---@field line integer
---@field filled integer
---@field isText boolean

---@param nextRow function
---@return torch.CsvRow[] above, torch.CsvRow? numeric The first row with no word in it.
local function readTop(nextRow)
  local above = {}
  for cells, line, filled in nextRow do
    local numeric, words = census(cells)
    local isText = numeric == 0 or cells[1]:find('^#%s') or cells[1] == '#'
    local row = { cells = cells, line = line, filled = filled, isText = isText }
    if words == 0 then
      return above, row
    elseif #above == SAMPLE_ROWS then
      break
    end
    above[#above + 1] = row
  end
  return above, nil
end

---Rows of text above the data are titles, but for a header that is as wide as the data.
---@param transfer torch.Transfer
---@param above torch.CsvRow[]
---@param width integer
---@return integer? header, integer firstData Positions in `above`.
local function findHeader(transfer, above, width)
  local header, firstData = nil, #above + 1
  for i, row in ipairs(above) do
    if row.isText and row.filled >= width then
      if header == i - 1 and width > 1 and above[header].line == row.line - 1 then
        if above[header].filled == row.filled and not row.cells[1]:find('^#') then
          transfer:fail(
            'lines %d and %d could each be the header: give the option skip, the lines above it',
            row.line - 1,
            row.line
          )
        end
      end
      header, firstData = i, #above + 1
    elseif not row.isText and (header or row.filled >= width) then
      -- It is data with a word in it, unless a header follows and so makes it a title.
      firstData = math.min(firstData, i)
      if header then
        break
      end
    end
  end
  return header, firstData
end

---@param transfer torch.Transfer
---@param text string
---@param layout torch.CsvLayout
local function findData(transfer, text, layout)
  local nextRow, wanted =
    records.rows(text, layout.separator, layout.skipped), transfer.options.header
  if wanted then
    layout.header = nextRow()
    local cells, line = nextRow()
    layout.skipped = cells and line - 1 or math.huge
    return
  elseif wanted == false then
    return
  end
  local above, numeric = readTop(nextRow)
  local model = numeric or above[#above]
  local header, firstData = findHeader(transfer, above, model and model.filled or 0)
  local start, title = above[firstData] or numeric, above[#above]
  if not numeric and not start and header and header < #above then
    start = above[header + 1]
  end
  layout.header = header and above[header].cells
  layout.skipped = start and start.line - 1 or math.huge
  local mayBeOneColumn = not transfer.options.separator
    and not transfer.options.decimal
    and layout.separator == ','
    and numeric
    and #numeric.cells == 2
  if mayBeOneColumn and title and #title.cells == 1 and title.line == layout.skipped then
    if not text:find('[.]%d') then
      transfer:fail(
        "line %d could be two columns, or one with a decimal comma: give the option separator, ',' or ';'",
        title.line + 1
      )
    end
  end
end

---Counts the rows and columns, and finds the decimal mark.
---@param transfer torch.Transfer
---@param text string
---@param layout torch.CsvLayout
function layouts.measure(transfer, text, layout)
  local decimal, width, doubt = transfer.options.decimal, layout.header and #layout.header, nil
  for cells, line, filled in records.rows(text, layout.separator, layout.skipped) do
    width = width or #cells
    if filled > width then
      transfer:fail('line %d: expected %d cells, got %d', line, width, filled)
    end
    layout.rows, layout.last = layout.rows + 1, math.max(layout.last, filled)
    for column = 1, filled do
      local cell = cells[column]
      layout.first = cell ~= '' and math.min(layout.first, column) or layout.first
      local mark = not decimal and numbers.markOf(cell)
      decimal = decimal or mark ~= 'either' and mark
      -- Where semicolons separate, 1.234 is as often a thousand as it is one.
      if mark == 'either' and not doubt and (cell:find(',') or layout.separator == ';') then
        doubt = ('line %d, column %d: %q'):format(line, column, cell)
      end
    end
  end
  if doubt and not decimal then
    transfer:fail(
      "%s could be in thousands or have a fraction: give the option decimal, '.' or ','",
      doubt
    )
  end
  layout.decimal = decimal or '.'
  for column, name in ipairs(layout.header or {}) do
    if name ~= '' then
      layout.first, layout.last = math.min(layout.first, column), math.max(layout.last, column)
    end
  end
end

---Finds the separator, the header and the first line of data.
---@param transfer torch.Transfer
---@param text string
---@return torch.CsvLayout
function layouts.find(transfer, text)
  local options = transfer.options
  -- Excel reads the separator from a first line such as sep=;
  local stated = text:match('^"?sep=(.)"?\n')
  local skipped = options.skip or stated and 1 or 0
  local separator = options.separator
    or stated
    or guessSeparator(text, skipped, options.format == 'tsv' and '\t' or nil)
  transfer:expect(separator:find('^[^%w"\n%z]$'), 'one sign as the separator', separator)
  transfer:expect(
    (options.decimal or '.'):find('^[.,]$'),
    "'.' or ',' as the decimal",
    options.decimal
  )
  transfer:expect(skipped >= 0 and skipped % 1 == 0, 'a count of lines to skip', skipped)
  local layout = {
    separator = separator,
    decimal = options.decimal or '.',
    skipped = skipped,
    rows = 0,
    first = 2 ^ 31,
    last = 0,
  }
  findData(transfer, text, layout)
  if separator == ' ' and layout.header and layout.header[1] == '#' then
    table.remove(layout.header, 1)
  end
  return layout
end

return layouts
