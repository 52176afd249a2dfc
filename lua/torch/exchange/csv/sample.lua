---The first records of a file, and the separator that they suggest.
local sample = {}

---In the order of preference, where they fit equally well.
local SEPARATORS = { '\t', ';', '|', ',', ' ' }
local MAX_RECORDS, ENOUGH_RECORDS, ENOUGH_BYTES = 200, 40, 2 ^ 18

---@param source torch.CsvSource
---@param start integer
---@param separator string
---@param isComment fun(record: torch.CsvRecord): boolean For a record that starts with #.
---@return torch.CsvRecord[] records Those that have a filled cell, and are no comments.
function sample.read(source, start, separator, isComment)
  local records, offset, split, comment, gap = {}, start, 0, nil, false
  while offset < source.length and #records < MAX_RECORDS do
    local record = source:record(offset, separator)
    if record.hasHash and isComment(record) then
      comment = record
    elseif record.filled == 0 then
      gap = true
    else
      record.comment, record.followsGap, comment, gap = comment, gap, nil, false
      records[#records + 1], split = record, split + (#record.cells > 1 and 1 or 0)
    end
    offset = record.after
    if split >= ENOUGH_RECORDS or (split >= 5 and offset - start > ENOUGH_BYTES) then
      break
    end
  end
  return records
end

---The most common count of cells. Titles of one cell have no say, however many there are.
---@param records torch.CsvRecord[]
---@return integer
function sample.width(records)
  local counts, best = { 0 }, 1
  for _, record in ipairs(records) do
    local width = #record.cells
    counts[width] = width > 1 and (counts[width] or 0) + 1 or 0
    best = counts[width] >= counts[best] and width or best
  end
  return (counts[best] > 1 or counts[best] == 1 and #records[1].cells > 1) and best or 1
end

---Rows of the usual width count for a separator, and much more so if they hold only numbers.
---@param records torch.CsvRecord[]
---@param separator string
---@return number
local function scoreOf(records, separator)
  local width, regular, numeric, mixed = sample.width(records), 0, 0, 0
  for i = 1, width > 1 and math.min(#records, MAX_RECORDS) or 0 do
    local record = records[i]
    if #record.cells == width then
      regular = regular + (record.hasStrayQuote and 0.5 or 1)
      numeric = numeric + (record.words == 0 and record.numbers > 0 and 1 or 0)
      mixed = mixed + (record.numbers > 0 and 1 or 0)
    end
  end
  -- Blanks also lie between the words of one cell, and other signs may be in some cells' text.
  local last = records[#records]
  local isLikely = separator == ' ' and regular == #records and mixed > 0
    or separator ~= ' ' and last and (#last.cells == width or 2 * regular > #records)
  return numeric * MAX_RECORDS
    + ((isLikely or numeric > 0) and regular - (separator == ' ' and 0.75 or 0) or 0)
end

---@param source torch.CsvSource
---@param start integer
---@param preferred? string It is taken if it fits at all.
---@return string
function sample.separator(source, start, preferred)
  local head, best, bestScore = source:peek(start, ENOUGH_BYTES), preferred or ',', 0
  local function isComment()
    return source.transfer.options.comments ~= false
  end
  for _, separator in ipairs(SEPARATORS) do
    if head:find(separator, 1, true) then
      local score = scoreOf(sample.read(source, start, separator, isComment), separator)
      if score > 0 and separator == preferred then
        return separator
      elseif score > bestScore then
        best, bestScore = separator, score
      end
    end
  end
  return best
end

return sample
