---Accounts for the lines above the first row: each is a title, a comment or the header.
local T = require('torch.extend').library('torch.csv')
local guards = require('torch.exchange.csv.guards')
local header = require('torch.exchange.csv.header')
local marks = require('torch.exchange.csv.marks')
local sample = require('torch.exchange.csv.sample')

---@class torch.CsvLayout
---@field separator string
---@field comments integer What the parser makes of a line that starts with #.
---@field offset integer Where the rows start.
---@field width integer
---@field names? string[]

local TITLE_OR_NOT = ' could be a title, the header or a row: give the option skip, the count of lines above the table, '
  .. 'and header, true or false'

---Where there is text, a line such as `#ff0000,red` that is as wide as the table is no comment as yet.
---@param source torch.CsvSource
---@param start integer
---@param layout torch.CsvLayout
---@return torch.CsvRecord[]
local function readTop(source, start, layout)
  local function isSpaced(record)
    return source:peek(record.offset, 2):find('^#[ #\r\n]') ~= nil
  end
  local unspaced = {}
  local records = sample.read(source, start, layout.separator, function(record)
    unspaced[#unspaced + 1] = not isSpaced(record) and record.offset or nil
    return layout.comments ~= T.TH_CSV_ROW
  end)
  if not records[1] and unspaced[2] and source.transfer.options.comments == nil then
    source:fail(unspaced[1], source.COMMENT_OR_NOT)
  elseif layout.comments ~= T.TH_CSV_ASK or not unspaced[1] then
    return records
  end
  local width = sample.width(records)
  return sample.read(source, start, layout.separator, function(record)
    return #record.cells ~= width or isSpaced(record)
  end)
end

---Gives a test for whether a record has the shape of a title, and not of the table.
---@param records torch.CsvRecord[]
---@return fun(record: torch.CsvRecord): boolean
local function titleShape(records)
  local width, first, last = sample.width(records), math.huge, 0
  for _, record in ipairs(records) do
    if #record.cells == width and record.filled > 1 then
      first, last = math.min(first, record.first), math.max(last, record.last)
    end
  end
  return function(record)
    local isLone = record.filled == 1 and record.first <= first and first < last
    return isLone
      or (#record.cells ~= width and record.last ~= last and last > 0)
      or (width == 1 and record.last > 1)
  end
end

---Titles start with a word. They have another shape than the table, or else a gap lies between them
---and a header.
---@param records torch.CsvRecord[]
---@return integer count
local function countTitles(records)
  local isTitle, count = titleShape(records), 0
  local function isHeader(at)
    return header.isEvident(records[at], records[at + 1]) and not isTitle(records[at])
  end
  for i, record in ipairs(records) do
    local below = records[i + 1]
    if not below or record.kinds[record.first] ~= 'word' or isHeader(i) then
      break
    end
    local isNext, isApart = count == i - 1, below.followsGap and isHeader(i + 1)
    if isNext and (isTitle(record) or isApart and record.filled < below.filled) then
      count = i
    elseif isApart and header.isSecond(below, records[i + 2]) then
      return i
    end
  end
  return count
end

---A title that could be a header or a short row must be set off by a gap, or by a header below it.
---@param source torch.CsvSource
---@param records torch.CsvRecord[]
---@param count integer
---@return integer count
local function settleTitles(source, records, count)
  local title, record = records[count], records[count + 1]
  if not title or record.followsGap or header.isEvident(record, records[count + 2]) then
    return count
  end
  local isAboveWords = title.filled == 1 and record.words > 2 and record.numbers == 0
  if title.last > #record.cells and title.filled > 1 then
    return count - 1 -- It is a header, above rows that leave out their last cells.
  elseif #title.cells > 1 and not isAboveWords then
    source:fail(title.offset, TITLE_OR_NOT)
  end
  local options, both = source.transfer.options, table.concat(record.cells, ',')
  if
    not (options.separator or options.decimal)
    and both:find('^%-?%d+,%d+$')
    and source:peek(record.offset, #both) == both
  then
    source:fail(
      record.offset,
      " could be two columns, or one with a decimal comma: give the option separator, ',' or ';'"
    )
  end
  return count
end

---The comment above a row, if it has a name for each column, as numpy.savetxt writes a header.
---@param record torch.CsvRecord
---@param separator string
---@return string[]?
local function namesInComment(record, separator)
  local cells = record.comment and record.comment.numbers == 0 and record.comment.cells or {}
  if separator == ' ' and cells[1] == '#' then
    table.remove(cells, 1)
  end
  cells[1] = cells[1] and cells[1]:gsub('^#%s+', '')
  return #cells == #record.cells and cells or nil
end

---@param source torch.CsvSource
---@param records torch.CsvRecord[]
---@param at integer
---@param isCommented boolean Whether a comment has the names.
---@return boolean
local function isHeaderAt(source, records, at, isCommented)
  local options, record = source.transfer.options, records[at]
  if options.header ~= nil then
    return options.header and not (isCommented and record.words == 0)
  end
  local verdict = header.judge(records, at)
  if isCommented and verdict ~= 'header' then
    return false
  elseif
    verdict == 'mixed'
    and type(options.columns) == 'table'
    and type(options.columns[1]) == 'string'
  then
    return true
  elseif verdict == 'counting' or (verdict == 'mixed' and options.columns) then
    source:fail(
      record.offset,
      ' could be the header or a row: give the option header, true or false'
    )
  elseif verdict == 'header' and header.isSecond(records[at + 1], records[at + 2]) then
    source:fail(
      record.offset,
      ' and the next could each be the header: give the option skip, the count of lines above the header, '
        .. 'and header = true'
    )
  end
  return verdict == 'header'
end

---@param source torch.CsvSource
---@return torch.CsvLayout
return function(source)
  local transfer = source.transfer
  local options = transfer.options
  -- Excel reads the separator from a first line such as sep=;
  local stated = source:peek(0, 8):match('^sep=([%p\t ])[\r\n]')
  local skipped = options.skip or stated and 1 or 0
  transfer:expect(skipped >= 0 and skipped % 1 == 0, 'a count of lines to skip', skipped)
  local start = source:after(skipped)
  local layout = {
    separator = marks(transfer)
      or stated
      or sample.separator(source, start, options.format == 'tsv' and '\t' or nil),
    comments = options.comments == false and T.TH_CSV_ROW
      or options.comments == nil and options.columns and T.TH_CSV_ASK
      or T.TH_CSV_COMMENT,
    offset = start,
    width = 0,
  }
  local records = readTop(source, start, layout)
  local titles = options.header == nil and settleTitles(source, records, countTitles(records)) or 0
  local first = records[titles + 1]
  if not first then
    return layout
  end
  local commented = options.header ~= false and namesInComment(first, layout.separator) or nil
  local hasHeader = isHeaderAt(source, records, titles + 1, commented ~= nil)
  layout.names, layout.width = hasHeader and first.cells or commented, #first.cells
  layout.offset = hasHeader and first.after or titles > 0 and first.offset or start
  for i, name in ipairs(layout.names or {}) do
    layout.names[i] = guards.remove({ name })[1]
  end
  return layout
end
