---A matrix or a table of columns as text that reads back the same.
local elements = require('torch.tensor.elements')
local guards = require('torch.exchange.csv.guards')
local header = require('torch.exchange.csv.header')
local keys = require('torch.tools.keys')
local marks = require('torch.exchange.csv.marks')
local text = require('torch.exchange.text')
local torch = require('torch.public')
local types = require('torch.binding.types')

---Enough digits to tell the values of each type apart.
local DIGITS = { BFloat16 = '%.4g', Half = '%.5g', Float = '%.9g' }
local BATCH_CELLS = 2 ^ 14

---@class torch.CsvWriter
---@field transfer torch.Transfer
---@field separator string
---@field decimal? string
local Writer = {}
Writer.__index = Writer

---@param cell string
---@return string
local function quoted(cell)
  return '"' .. cell:gsub('"', '""') .. '"'
end

---@param value number
---@param base string
---@return string
function Writer:number(value, base)
  local cell = (DIGITS[base] or '%.15g'):format(value)
  cell = (DIGITS[base] or tonumber(cell) == value) and cell or ('%.17g'):format(value)
  if self.decimal == ',' then
    cell = cell:gsub('%.', ',')
  elseif self.separator == ';' and not self.decimal and cell:find('^%-?[1-9]%d?%d?%.%d%d%d$') then
    cell = cell .. '0' -- Beside semicolons, 1.234 could be a thousand.
  end
  return cell:find(self.separator, 1, true) and quoted(cell) or cell
end

---Quotes go around all that a reader could take for a separator, a comment, padding or a number.
---@param cell string
---@return string
function Writer:text(cell)
  local isPlain = not cell:find('[,;|"#= %c]') and not cell:find(self.separator, 1, true)
  return isPlain and not guards.isValue(cell) and not cell:find('^\239\187\191') and cell
    or quoted(cell)
end

---@param list any[]
---@param what string
---@return string[]
function Writer:checkedStrings(list, what)
  for _, item in ipairs(list) do
    self.transfer:expect(type(item) == 'string', 'strings as ' .. what, item)
  end
  local whole = table.concat(list, '\n')
  self.transfer:expect(
    text.isUtf8(whole) and not whole:find('%z'),
    'UTF-8 with no zero byte as ' .. what,
    whole
  )
  return list
end

---@param x torch.Tensor
---@return torch.Tensor
function Writer:checkedNumbers(x)
  x = elements.onHost(self.transfer.name, x)
  local isExact = types.of(x).base ~= 'Long' or x:double():long():equal(x)
  self.transfer:expect(isExact, 'Longs that a double holds (larger ids can be saved as strings)', x)
  return x
end

---Quotes mark a name that is a number, if a row below has numbers without quotes.
---@param names string[]
---@param hasNumbers boolean
---@return string line
function Writer:header(names, hasNumbers)
  local cells, isKnown = {}, false
  for i, name in ipairs(self:checkedStrings(names, 'names')) do
    local isPlain = name == '' or (hasNumbers and name:find('^%d[%d.]*$') and tonumber(name))
    cells[i], isKnown =
      self:text(isPlain and name or guards.add({ name })[1]), isKnown or name ~= ''
  end
  cells[1] = isKnown and cells[1] or cells[1] and "'"
  return table.concat(cells, self.separator) .. '\n'
end

---@class torch.CsvTable
---@field names? string[]
---@field rows integer
---@field width integer
---@field hasNumbers boolean
---@field cell fun(row: integer, column: integer): string

---@param object torch.Tensor
---@return torch.CsvTable
function Writer:ofMatrix(object)
  local x, names = self:checkedNumbers(object), self.transfer.options.names
  local base, rows = types.of(x).base, x:dim() > 0 and x:size(1) or 0
  local width, flat =
    x:dim() == 2 and x:size(2) or x:dim(), rows > 0 and x:contiguous():view(-1) or x
  self.transfer:expect(
    not names or rows == 0 or #names == width,
    'a name for each column',
    names and #names
  )
  local function cell(row, column)
    return self:number(flat[(row - 1) * width + column], base)
  end
  return { names = names, rows = rows, width = width, hasNumbers = rows > 0, cell = cell }
end

---@param object table
---@return string[]
function Writer:namesOf(object)
  local transfer, all = self.transfer, keys.sorted(object)
  local names, seen = self:checkedStrings(transfer.options.names or all, 'the names of columns'), {}
  for _, name in ipairs(names) do
    seen[name] = transfer:expect(object[name] and not seen[name], 'each column once in names', name)
  end
  for _, name in ipairs(all) do
    transfer:expect(seen[name], 'every column in names, and not one left out', name)
  end
  return names
end

---@param object table
---@return torch.CsvTable
function Writer:ofColumns(object)
  local transfer, names, columns, bases, rows = self.transfer, self:namesOf(object), {}, {}, nil
  local place = transfer.place
  for i, name in ipairs(names) do
    local column = object[name]
    transfer.place = ('%s: %s'):format(place, name)
    column = type(column) == 'table' and type(column[1]) == 'number' and torch.DoubleTensor(column)
      or column
    local isVector = types.ofTensor(column) and column:dim() <= 1
    local isList = type(column) == 'table' and #keys.sorted(column) == #column
    transfer:expect(isVector or isList, 'a vector or a list as a column', column)
    local length = isVector and column:nElement() or #column
    rows = rows or length
    transfer:expect(length == rows, ('%d rows like the first column'):format(rows), length)
    columns[i] = isVector and self:checkedNumbers(column)
      or guards.add(self:checkedStrings(column, 'cells'))
    bases[i] = isVector and types.of(column).base or nil
  end
  transfer.place = place
  local function cell(row, i)
    return bases[i] and self:number(columns[i][row], bases[i]) or self:text(columns[i][row])
  end
  local hasNumbers = next(bases) ~= nil and rows > 0
  return { names = names, rows = rows or 0, width = #names, hasNumbers = hasNumbers, cell = cell }
end

---@param content torch.CsvTable
function Writer:write(content)
  local hasHeader = content.names and self.transfer.options.header ~= false
  local lines, cells = { hasHeader and self:header(content.names, content.hasNumbers) or nil }, {}
  for row = 1, content.rows do
    for column = 1, content.width do
      cells[column] = content.cell(row, column)
    end
    if row == 1 and not hasHeader and header.isCounting(cells) then
      cells[1] = '0e0' -- Otherwise the row would be taken for the header that pandas writes.
    end
    lines[#lines + 1] = table.concat(cells, self.separator) .. '\n'
    if #lines * content.width >= BATCH_CELLS then
      self.transfer:write(table.concat(lines))
      lines = {}
    end
  end
  self.transfer:write(table.concat(lines))
end

---@param transfer torch.Transfer
---@param object any
return function(transfer, object)
  local options, separator, decimal = transfer.options, marks(transfer)
  separator = separator or options.format == 'tsv' and '\t' or decimal == ',' and ';' or ','
  local self =
    setmetatable({ transfer = transfer, separator = separator, decimal = decimal }, Writer)
  local isMatrix = types.ofTensor(object) and object:dim() <= 2
  local isTable = type(object) == 'table' and not torch.typename(object)
  local expected =
    "a vector, a matrix or a table of columns (for a .t7 file, give the format 'binary')"
  transfer:expect(isMatrix or isTable, expected, object)
  transfer:expect(
    (options.encoding or 'UTF-8'):upper() == 'UTF-8',
    'UTF-8 as the encoding to save in',
    options.encoding
  )
  local content = isMatrix and self:ofMatrix(object) or self:ofColumns(object)
  transfer:compressing(function()
    self:write(content)
  end)
end
