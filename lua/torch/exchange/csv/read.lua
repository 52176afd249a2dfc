---The rows of a file, as a matrix or as columns. The parser surveys them, and then reads them.
local Source = require('torch.exchange.csv.Source')
local T = require('torch.extend').library('torch.csv')
local door = require('torch.binding.door')
local ffi = require('ffi')
local findLayout = require('torch.exchange.csv.layout')
local guards = require('torch.exchange.csv.guards')
local torch = require('torch.public')
local types = require('torch.binding.types')

---Each note is the offset of the first record with such a cell: see lua/native/csv/csv.h.
---@class torch.CsvColumn
---@field position integer
---@field name? string
---@field mark? string The decimal mark, if it is a column of numbers.
---@field [string] any

-- stylua: ignore
local NOTES = {
  filled = T.TH_CSV_FILLED, gap = T.TH_CSV_GAP, absent = T.TH_CSV_ABSENT, inexact = T.TH_CSV_INEXACT,
  ['not.'] = T.TH_CSV_NOT_POINT, ['not,'] = T.TH_CSV_NOT_COMMA, ['.'] = T.TH_CSV_POINT, [','] = T.TH_CSV_COMMA,
}

---@class torch.CsvReader
---@field source torch.CsvSource
---@field layout torch.CsvLayout
---@field options table<string, any>
---@field rows integer
local Reader = {}
Reader.__index = Reader

---@param offset integer
---@param column torch.CsvColumn
---@param format string Its one `%s` is the cell.
---@return any never
function Reader:failAt(offset, column, format)
  local cell = self.source:record(offset, self.layout.separator).cells[column.position]
  local given = not cell and 'the end of the line'
    or cell == '' and 'an empty cell'
    or types.describe(cell)
  return self.source:fail(offset, ', column %d: ' .. format, column.position, given)
end

---@return torch.CsvColumn[] columns Without those at the sides that have neither a name nor a cell.
function Reader:survey()
  local source, layout, notes = self.source, self.layout, torch.LongTensor()
  local separator, width = layout.separator:byte(), layout.width
  door.call(
    source.transfer.name,
    T.th_csv_survey,
    notes,
    source.text,
    layout.offset,
    separator,
    layout.comments,
    width
  )
  local rows, outcome, offset = unpack(notes[width + 1]:totable())
  if outcome == T.TH_CSV_TOO_WIDE then
    local count = source:record(offset, layout.separator).last
    local advice = 'check its quotes, or give the options separator and skip'
    source:fail(offset, ': expected %d cells, got %d; %s', width, count, advice)
  elseif outcome == T.TH_CSV_OPEN_QUOTE then
    source:fail(offset, ': expected a quote at the end of a quoted cell, got none')
  elseif outcome == T.TH_CSV_MAYBE_COMMENT then
    source:fail(offset, source.COMMENT_OR_NOT)
  end
  self.rows = rows
  local columns, last, noted = {}, 0, notes:view(-1)
  for position = 1, width do
    local column = { position = position, name = layout.names and layout.names[position] }
    for key, index in pairs(NOTES) do
      local note = noted[(position - 1) * T.TH_CSV_NOTES + index + 1]
      column[key] = note >= 0 and note or nil
    end
    local isUsed = column.filled or (column.name or '') ~= ''
    columns[#columns + 1] = (isUsed or columns[1]) and column or nil
    last = isUsed and #columns or last
  end
  for i = #columns, last + 1, -1 do
    columns[i] = nil
  end
  return columns
end

---A column with no name is called by its position, and a name that comes again gets .1, .2 and so on.
---@param columns torch.CsvColumn[]
local function nameEach(columns)
  local repeats = {}
  for i, column in ipairs(columns) do
    local name = (column.name or '') ~= '' and column.name or tostring(i)
    column.name = name
    while repeats[column.name] do
      repeats[name] = repeats[name] + 1
      column.name = ('%s.%d'):format(name, repeats[name])
    end
    repeats[column.name] = 0
  end
end

---@param columns torch.CsvColumn[]
---@param wanted (string|integer)[]
---@return torch.CsvColumn[]
function Reader:choose(columns, wanted)
  local byKey, names, chosen = {}, {}, {}
  for i, column in ipairs(columns) do
    byKey[i], byKey[column.name], names[i] = column, column, column.name
  end
  self.source.transfer:expect(wanted[1], 'a list of names as the option columns', wanted)
  for i, key in ipairs(wanted) do
    local expected = not byKey[key]
      and 'each of the columns once, out of ' .. table.concat(names, ', '):sub(1, 300)
    chosen[i], byKey[key] = self.source.transfer:expect(byKey[key], expected or '', key), nil
    byKey[chosen[i].name] = nil
  end
  return chosen
end

---The one mark under which a column is all numbers, if there is just one.
---@param column torch.CsvColumn
---@return string?
local function provenMark(column)
  return column['not,'] and not column['not.'] and '.'
    or column['not.'] and not column['not,'] and ','
    or nil
end

---A column such as 1.234 and 5.678 takes the decimal mark that other columns prove.
---@param all torch.CsvColumn[]
---@param chosen torch.CsvColumn[]
function Reader:findMarks(all, chosen)
  local given, separator, proven = self.options.decimal, self.layout.separator, {}
  for _, column in ipairs(all) do
    proven[provenMark(column) or ''] = true
  end
  for _, column in ipairs(chosen) do
    local mark = given or provenMark(column)
    if not mark and not column['not.'] and (column['.'] or column[',']) then
      local isPoint = not proven[','] and (proven['.'] or not (column[','] or separator == ';'))
      local isComma = proven[','] and not proven['.'] and not (separator == ',' and column['.'])
      mark = isPoint and '.'
        or isComma and ','
        or self:failAt(
          column[','] or column['.'],
          column,
          "%s could be in thousands or have a fraction: give the option decimal, '.' or ','"
        )
    end
    mark = mark or '.'
    column.word = column['not' .. mark]
    column.word = not given and column.word and math.max(column['not.'], column['not,'])
      or column.word
    column.mark = not (column.word or column.inexact) and mark or nil
  end
end

local AS_TEXT = 'the option columns = true reads it as text'
local FILLS = 'the option missing gives it a value'

---Raises for the first cell that cannot be read as it was asked for.
---@param columns torch.CsvColumn[]
function Reader:refuseFaults(columns)
  local isMatrix, fills, first = self.options.columns ~= true, self.options.missing, { math.huge }
  local function note(offset, column, message)
    first = offset and offset < first[1] and { offset, column, message } or first
  end
  for _, column in ipairs(columns) do
    if isMatrix then
      local isTop = not self.layout.names
        and column.word
        and self.source:lineAt(column.word) == self.source:lineAt(self.layout.offset)
      local advice = isTop and 'if that line is the header, give the option header = true'
        or AS_TEXT
      note(column.word, column, 'expected a number, got %s; ' .. advice)
      note(
        column.inexact,
        column,
        'expected a whole number that a double holds, got %s; ' .. AS_TEXT
      )
      note(not fills and column.gap, column, 'expected a number, got %s; ' .. FILLS)
    end
    note(not fills and column.absent, column, 'expected a number, got %s; ' .. FILLS)
  end
  if first[2] then
    self:failAt(unpack(first))
  end
end

---@param columns torch.CsvColumn[]
---@param byColumn boolean Whether the elements of a column lie together.
---@return torch.Tensor numbers, torch.Tensor lengths, torch.Tensor words
function Reader:fill(columns, byColumn)
  local source, layout, counts = self.source, self.layout, { [true] = 0, [false] = 0 }
  local plan, words = torch.LongTensor(layout.width, 2):zero(), torch.CharTensor()
  for _, column in ipairs(columns) do
    local isNumeric = column.mark ~= nil
    counts[isNumeric] = counts[isNumeric] + 1
    plan[{ column.position, 1 }] = isNumeric and column.mark:byte() or 0
    plan[{ column.position, 2 }], column.index = counts[isNumeric], counts[isNumeric]
  end
  local lengths = torch.IntTensor(self.rows, counts[false])
  local numbers = byColumn and counts[true] > 0 and torch.DoubleTensor(counts[true], self.rows):t()
    or torch.DoubleTensor(self.rows, counts[true])
  -- stylua: ignore
  door.call(source.transfer.name, T.th_csv_fill, numbers, lengths, words, source.text, layout.offset,
    layout.separator:byte(), layout.comments, plan, self.options.missing or (0 / 0))
  source.text:free()
  return numbers, lengths, words
end

---@param lengths torch.Tensor
---@param words torch.Tensor
---@return string[][] lists One for each column of `lengths`.
local function toStrings(lengths, words)
  local lists, rows, count = {}, lengths:size(1), lengths:size(2)
  for i = 1, count do
    lists[i] = require('table.new')(rows, 0)
  end
  local length, bytes, at = lengths:data(), words:data(), 0
  for cell = 0, rows * count - 1 do
    lists[cell % count + 1][math.floor(cell / count) + 1] = ffi.string(bytes + at, length[cell])
    at = at + length[cell]
  end
  lengths:free()
  words:free()
  return lists
end

---@param columns torch.CsvColumn[]
---@return table<string, torch.Tensor|string[]>
function Reader:table(columns)
  local result = {}
  local numbers, lengths, words = self:fill(columns, true)
  local lists = lengths:dim() > 0 and toStrings(lengths, words) or {}
  for _, column in ipairs(columns) do
    local view = column.mark and numbers:select(2, column.index)
    result[column.name] = view and view:clone() or guards.remove(lists[column.index])
    if view then
      view:free()
    end
  end
  numbers:free()
  return result
end

---@param transfer torch.Transfer
---@return torch.Tensor|table values, string[]? names
return function(transfer)
  local source, wanted = Source.new(transfer), transfer.options.columns
  local self = setmetatable(
    { source = source, layout = findLayout(source), options = transfer.options },
    Reader
  )
  local all, names, empty = self:survey(), {}, {}
  if wanted then
    nameEach(all)
  end
  local columns = type(wanted) == 'table' and self:choose(all, wanted) or all
  self:findMarks(all, columns)
  self:refuseFaults(columns)
  local hasCells = self.rows > 0 and columns[1]
  for i, column in ipairs(columns) do
    names[i] = column.name
    empty[column.name or i] = not hasCells and torch.DoubleTensor() or nil
  end
  if wanted == true then
    return hasCells and self:table(columns) or empty, names
  end
  return hasCells and self:fill(columns, false) or torch.DoubleTensor(), names[1] and names or nil
end
