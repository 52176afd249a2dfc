---Splits delimited text into rows of cells.
local QUOTE, NEWLINE = ('"\n'):byte(1, 2)

local records = {}

---@param text string
---@param lines number
---@return integer position That of the first character after so many lines.
function records.startAfter(text, lines)
  local start = 1
  for _ = 1, math.min(lines, #text) do
    start = (text:find('\n', start, true) or #text) + 1
  end
  return start
end

---@param text string
---@param opening integer
---@return string? content, integer after
local function quotedAt(text, opening)
  local closing = text:find('"', opening + 1, true)
  while closing and text:byte(closing + 1) == QUOTE do
    closing = text:find('"', closing + 2, true)
  end
  return closing and text:sub(opening + 1, closing - 1):gsub('""', '"') or nil, (closing or 0) + 1
end

---@param cell string
---@return string
local function trimmed(cell)
  if cell == '' or (cell:byte() > 32 and cell:byte(-1) > 32) then
    return cell
  end
  local first = cell:find('%S')
  return first and cell:match('^.*%S', first) or ''
end

---Iterates over the rows that have any content. A quote that never closes is an ordinary character.
---@param text string Every line of it ends in a plain newline.
---@param separator string One character. A space stands for any run of blanks.
---@param skipped integer The lines to pass over.
---@return fun(): string[]?, integer, integer next Trimmed cells, their line, and the last that is not empty.
function records.rows(text, separator, skipped)
  local at, line = records.startAfter(text, skipped), skipped
  local isBlank = separator == ' '
  local content = isBlank and '[^ \t]' or '[^ ]'

  -- Plain searches are compiled, and patterns are not. Each result serves until it is passed.
  local nextSeparator, nextNewline = 0, 0
  local function endOfCell(from)
    if isBlank then
      return text:find('[ \t\n]', from)
    end
    nextSeparator = nextSeparator < from and (text:find(separator, from, true) or #text)
      or nextSeparator
    nextNewline = nextNewline < from and text:find('\n', from, true) or nextNewline
    return math.min(nextSeparator, nextNewline)
  end

  local function readRow()
    local cells, filled = {}, 0
    repeat
      at = text:byte(at) <= 32 and text:find(content, at) or at
      local quoted, after = nil, at
      if text:byte(at) == QUOTE then
        quoted, after = quotedAt(text, at)
        line = line + select(2, (quoted or ''):gsub('\n', ''))
      end
      after = quoted and after or at
      local stop = endOfCell(after)
      local cell = trimmed(quoted and quoted .. text:sub(after, stop - 1) or text:sub(at, stop - 1))
      cells[#cells + 1], at = cell, stop + 1
      filled = cell ~= '' and #cells or filled
    until text:byte(stop) == NEWLINE
    return cells, filled
  end

  return function()
    while at <= #text do
      line = line + 1
      local first, cells, filled = line, readRow()
      if filled > 0 then
        return cells, first, filled
      end
    end
    return nil, line, 0
  end
end

return records
