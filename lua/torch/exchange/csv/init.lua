---Tables of numbers as CSV or TSV.
local C = require('torch.binding.library')
local elements = require('torch.tensor.elements')
local errors = require('torch.binding.errors')
local layouts = require('torch.exchange.csv.layout')
local numbers = require('torch.exchange.csv.numbers')
local readPlain = require('torch.exchange.csv.plain')
local records = require('torch.exchange.csv.records')
local text = require('torch.exchange.text')
local torch = require('torch.public')
local types = require('torch.binding.types')

local csv = {
  mayBeGzipped = true,
  options = {
    separator = 'string',
    decimal = 'string',
    header = 'boolean',
    skip = 'number',
    missing = 'number',
    names = 'table',
  },
}

local MAX_BYTES = 2 ^ 30

---@param transfer torch.Transfer
---@return string utf8 With a plain newline after every line.
local function readText(transfer)
  local stored = transfer:some(types.all.Char, MAX_BYTES + 1)
  transfer:close()
  if #stored > MAX_BYTES then
    transfer:fail('expected at most 1 GB of text, got more')
  end
  local bytes = stored:string()
  stored:resize(0)
  if bytes:find('^\255\254') or bytes:find('^\254\255') then
    bytes = text.decode(bytes, 'UTF-16')
      or transfer:fail('expected whole UTF-16, got a damaged file')
  end
  if bytes:find('\0', 1, true) then
    transfer:fail('expected text in UTF-8, or UTF-16 with its byte-order mark, got a zero byte')
  end
  bytes = bytes:find('^\239\187\191') and bytes:sub(4) or bytes
  bytes = bytes:find('\r', 1, true) and bytes:gsub('\r\r?\n', '\n'):gsub('\r', '\n') or bytes
  return bytes:sub(-1) == '\n' and bytes or bytes .. '\n'
end

---@param transfer torch.Transfer
---@param cell string?
---@param line integer
---@param column integer
---@param isFirst boolean
---@return number
local function missingValue(transfer, cell, line, column, isFirst)
  local isMissing = cell and numbers.isMissing(cell)
  if not (isMissing and transfer.options.missing) then
    transfer:fail(
      'line %d, column %d: expected a number, got %s%s',
      line,
      column,
      not cell and 'the end of the line' or cell == '' and 'an empty cell' or types.describe(cell),
      isMissing and ' (the option missing gives it a value)'
        or cell and isFirst and ' (if that line is the header, give the option header = true)'
        or ''
    )
  end
  return transfer.options.missing
end

---@param transfer torch.Transfer
---@param source string
---@param layout torch.CsvLayout
---@return torch.Tensor
local function readCells(transfer, source, layout)
  local values = torch.DoubleTensor()
  local width, row, filled = layout.last - layout.first + 1, 0, 0
  for cells, line in records.rows(source, layout.separator, layout.skipped) do
    row = row + 1
    -- A row that is cut short is found before its cells take memory.
    if row * width > values:nElement() then
      values:resize(math.min(layout.rows, 2 * row), width)
    end
    for column = layout.first, layout.last do
      filled = filled + 1
      local cell = cells[column]
      local value = cell and numbers.parse(cell, layout.decimal)
        or missingValue(transfer, cell, line, column, row == 1 and not layout.header)
      errors.check(transfer.name, C.th_tensor_put_flat, values, filled, value)
    end
  end
  return values
end

---@param transfer torch.Transfer
---@return torch.Tensor values, string[]? names
function csv.read(transfer)
  local source = readText(transfer)
  local layout, names = layouts.find(transfer, source), nil
  local values = readPlain(source, layout)
  if values then
    layout.first, layout.last = 1, values:size(2)
  else
    layouts.measure(transfer, source, layout)
  end
  for column = layout.first, layout.header and layout.last or 0 do
    names = names or {}
    names[#names + 1] = layout.header[column]:gsub('^#%s+', '')
  end
  return values or readCells(transfer, source, layout), names
end

local DIGITS = { Half = '%.5g', Float = '%.9g' }

---@param value number
---@param base string
---@return string shortest One that reads back as the same element.
local function spelled(value, base)
  local brief = (DIGITS[base] or '%.15g'):format(value)
  return (DIGITS[base] or tonumber(brief) == value) and brief or ('%.17g'):format(value)
end

---@param transfer torch.Transfer
---@param object any
function csv.write(transfer, object)
  local element = types.ofTensor(object)
  transfer:expect(element and object:dim() <= 2, 'a vector or a matrix', object)
  local x, base, names =
    elements.onHost(transfer.name, object), types.of(object).base, transfer.options.names
  local separator = transfer.options.separator or transfer.options.format == 'tsv' and '\t' or ','
  x = x:dim() == 1 and x:unsqueeze(2) or x
  transfer:expect(base ~= 'Long' or x:double():long():equal(x), 'Longs that a double holds', object)
  if names then
    transfer:expect(x:dim() == 0 or #names == x:size(2), 'a name for each column', #names)
    local cells = {}
    for i, name in ipairs(names) do
      transfer:expect(type(name) == 'string', 'strings as names', name)
      cells[i] = name:find('[^%w_]') and '"' .. name:gsub('"', '""') .. '"' or name
    end
    transfer:write(table.concat(cells, separator) .. '\n')
  end
  for row = 1, x:dim() > 0 and x:size(1) or 0 do
    local cells = x[row]:totable()
    for i, value in ipairs(cells) do
      cells[i] = spelled(value, base)
    end
    transfer:write(table.concat(cells, separator) .. '\n')
  end
end

return csv
