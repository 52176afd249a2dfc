---Reads rows of bare numbers without making a string of each, which is much quicker.
local ffi = require('ffi')
local records = require('torch.exchange.csv.records')
local torch = require('torch.public')

ffi.cdef('double th_libc_strtod(const char *text, const char **after) asm("strtod");')

local NEWLINE = ('\n'):byte()

---@param text string
---@param layout torch.CsvLayout
---@return torch.Tensor? values Nil unless every row is plain, and as wide as the first or the header.
return function(text, layout)
  local separator, start = layout.separator, records.startAfter(text, layout.skipped)
  if layout.decimal ~= '.' or not separator:find('[,\t]') then
    return nil
  end
  local width = layout.header and #layout.header
    or select(2, text:match('[^\n]*', start):gsub(separator, '')) + 1
  local rows, at, mark = 0, start, separator:byte()
  while at <= #text do
    rows, at = rows + 1, text:find('\n', at, true) + 1
  end
  -- Beyond these, strtod would take hexadecimal numbers, and pass over empty lines.
  if
    rows == 0
    or 2 * rows * width > #text
    or text:find('[^%d.eE+\n%-' .. separator .. ']', start)
  then
    return nil
  end
  local values, after = torch.DoubleTensor(rows, width), ffi.new('const char *[1]')
  local cells, next = values:data(), ffi.cast('const char *', text) + (start - 1)
  for i = 0, rows * width - 1 do
    if next[0] == mark or next[0] == NEWLINE then
      return nil
    end
    cells[i] = ffi.C.th_libc_strtod(next, after)
    if after[0][0] ~= ((i + 1) % width == 0 and NEWLINE or mark) then
      return nil
    end
    next = after[0] + 1
  end
  return #text > 0 and values or nil -- The text must outlast the pointers into it.
end
