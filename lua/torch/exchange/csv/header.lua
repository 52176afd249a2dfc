---Whether the first record of a table is its header or a row.
local header = {}

---How many words of one record have a number below them.
---@param record torch.CsvRecord
---@param below? torch.CsvRecord
---@return integer
local function wordsAboveNumbers(record, below)
  local count = 0
  for i, kind in ipairs(record.kinds) do
    count = count + (kind == 'word' and below and below.kinds[i] == 'number' and 1 or 0)
  end
  return count
end

---Whether a record can only be a header: it has no number, and numbers are below its words.
---@param record? torch.CsvRecord
---@param below? torch.CsvRecord
---@return boolean
function header.isEvident(record, below)
  return record ~= nil and record.numbers == 0 and wordsAboveNumbers(record, below) > 0
end

---Whether the record below the header looks like another header, such as a line of units.
---@param record? torch.CsvRecord
---@param below? torch.CsvRecord
---@return boolean
function header.isSecond(record, below)
  if not (record and below and header.isEvident(record, below)) then
    return false
  end
  for i, kind in ipairs(below.kinds) do
    if kind == 'number' and below.isQuoted[i] and record.kinds[i] == 'word' then
      return false
    end
  end
  return wordsAboveNumbers(record, below) >= math.min(2, record.words)
end

---How many numbers are in quotes that they do not need.
---@param record torch.CsvRecord
---@return integer
local function quotedNumbers(record)
  local count = 0
  for i, kind in ipairs(record.kinds) do
    local isPlain = kind == 'number' and record.cells[i]:find('^[%w.+-]+$')
    count = count + (isPlain and record.isQuoted[i] and 1 or 0)
  end
  return count
end

---@param record torch.CsvRecord
---@return boolean
local function hasBareNumber(record)
  for i, kind in ipairs(record.kinds) do
    if kind == 'number' and not record.isQuoted[i] then
      return true
    end
  end
  return false
end

---Whether it is 0, 1, 2 and so on, as pandas names columns that have no names.
---@param cells string[]
---@return boolean
function header.isCounting(cells)
  local first = cells[1] == '' and 2 or 1
  for i = first, #cells do
    if cells[i] ~= tostring(i - first) then
      return false
    end
  end
  return #cells >= 2
end

---Whether its numbers are three or more evenly spaced years.
---@param record torch.CsvRecord
---@return boolean
local function hasYears(record)
  local years = {}
  for i, kind in ipairs(record.kinds) do
    years[#years + 1] = kind == 'number' and (tonumber(record.cells[i]:match('^[12]%d%d%d$')) or 0)
      or nil
  end
  for i, year in ipairs(years) do
    if year < 1700 or year > 2200 or (i > 2 and year - years[i - 1] ~= years[2] - years[1]) then
      return false
    end
  end
  return #years >= 3 and years[1] ~= years[2]
end

---Whether a word of the first record comes again further down its column, as a label does.
---@param records torch.CsvRecord[]
---@param at integer
---@return boolean
local function recurs(records, at)
  for i, kind in ipairs(records[at].kinds) do
    for below = at + 1, kind == 'word' and #records or 0 do
      if records[below].cells[i] == records[at].cells[i] then
        return true
      end
    end
  end
  return false
end

---@param records torch.CsvRecord[]
---@param at integer
---@return boolean
local function holdsOnlyIntegers(records, at)
  for i = at, #records do
    if table.concat(records[i].cells):find('[^%d-]') then
      return false
    end
  end
  return true
end

---@param records torch.CsvRecord[]
---@param at integer The first that is no title.
---@return 'header'|'row'|'mixed'|'counting' verdict The last two could be either.
function header.judge(records, at)
  local record, below = records[at], records[at + 1]
  local isQuotedApart = below and hasBareNumber(below)
  if record.numbers == 0 then
    return record.words > 0 and 'header' or 'row'
  elseif isQuotedApart and quotedNumbers(record) == record.numbers then
    return 'header'
  elseif header.isCounting(record.cells) then
    return (record.cells[1] == '' or not holdsOnlyIntegers(records, at)) and 'header' or 'counting'
  elseif record.words == 0 or recurs(records, at) then
    return 'row'
  end
  return hasYears(record) and 'header' or 'mixed'
end

return header
