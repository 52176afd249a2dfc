local T = require('torch.extend').library('torch.csv')
local door = require('torch.binding.door')
local ffi = require('ffi')
local torch = require('torch.public')

---A line, or several if quotes hold line ends.
---@class torch.CsvRecord
---@field offset integer
---@field after integer The offset of the next record.
---@field cells string[]
---@field kinds ('number'|'missing'|'word')[]
---@field isQuoted boolean[]
---@field numbers integer How many cells are of that kind.
---@field words integer
---@field filled integer The cells that are not empty.
---@field first? integer The first of those.
---@field last? integer
---@field hasStrayQuote? boolean
---@field hasHash boolean It starts with a # that is not part of a value such as #N/A.
---@field comment? torch.CsvRecord The comment directly above it.
---@field followsGap? boolean A blank line or a row of empty cells is above it.

---The text of a file, and the parser's view of single records.
---@class torch.CsvSource
---@field transfer torch.Transfer
---@field text torch.Tensor
---@field length integer
---@field facts torch.Tensor
---@field bytes torch.Tensor
local Source =
  { COMMENT_OR_NOT = ' could be a comment or a row: give the option comments, true or false' }
Source.__index = Source

local MAX_BYTES = 2 ^ 30

---@param transfer torch.Transfer
---@return torch.CsvSource
function Source.new(transfer)
  local text, encoding = torch.CharTensor(), transfer.options.encoding or 'UTF-8'
  local caller = ('%s: %s'):format(transfer.name, transfer.place)
  door.call(caller, T.th_csv_decode, text, transfer.file, encoding, MAX_BYTES)
  transfer:close()
  local self = { transfer = transfer, text = text, length = text:size(1) - 1 }
  self.facts, self.bytes = torch.LongTensor(), torch.CharTensor()
  return setmetatable(self, Source)
end

---@param offset integer
---@param count integer
---@return string
function Source:peek(offset, count)
  return ffi.string(self.text:data() + offset, math.min(count, self.length - offset))
end

---@param lines number
---@return integer offset
function Source:after(lines)
  return door.number(self.transfer.name, T.th_csv_skip, self.text, math.min(lines, self.length))
end

---@param offset integer
---@return integer
function Source:lineAt(offset)
  return door.number(self.transfer.name, T.th_csv_line, self.text, offset)
end

---@param offset integer
---@param format string It follows the words "line N".
---@param ... any
---@return any never
function Source:fail(offset, format, ...)
  return self.transfer:fail('line %d' .. format, self:lineAt(offset), ...)
end

---@param offset integer
---@param separator string
---@return torch.CsvRecord
function Source:record(offset, separator)
  local name, facts = self.transfer.name, self.facts
  door.call(name, T.th_csv_record, facts, self.bytes, self.text, offset, separator:byte())
  local record = { offset = offset, after = facts[1], cells = {}, kinds = {}, isQuoted = {} }
  record.numbers, record.words, record.filled = 0, 0, 0
  local at = self.bytes:data()
  for i = 1, facts:size(1) / 2 - 1 do
    local class, length = facts[2 * i + 1], facts[2 * i + 2]
    local kind = bit.band(class, T.TH_CSV_NUMBER) ~= 0 and 'number'
      or bit.band(class, T.TH_CSV_MISSING) ~= 0 and 'missing'
      or 'word'
    record.cells[i], record.kinds[i], at = ffi.string(at, length), kind, at + length
    record.isQuoted[i] = bit.band(class, T.TH_CSV_QUOTED) ~= 0
    record.hasStrayQuote = record.hasStrayQuote or bit.band(class, T.TH_CSV_STRAY_QUOTE) ~= 0
    record.numbers = record.numbers + (kind == 'number' and 1 or 0)
    record.words = record.words + (kind == 'word' and 1 or 0)
    if length > 0 or record.isQuoted[i] then
      record.filled, record.first, record.last = record.filled + 1, record.first or i, i
    end
  end
  record.hasHash = facts[2] == 1
  return record
end

return Source
