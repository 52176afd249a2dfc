---Numbers as people write them in cells.
local numbers = {}

local MAX_LENGTH = 1100
local BASES =
  { [('x'):byte()] = true, [('X'):byte()] = true, [('b'):byte()] = true, [('B'):byte()] = true }

---A true minus, and thousands that are set apart by a space that does not break.
local TYPESET = {
  ['^\226\136\146'] = '-',
  ['(%d)\194?\160(%d%d%d)'] = '%1%2',
  ['(%d)\226\128\175(%d%d%d)'] = '%1%2',
}

---@param cell string
---@param decimal string The decimal mark. The other one may group thousands.
---@return number?
function numbers.parse(cell, decimal)
  local number = (decimal == '.' or not cell:find('.', 1, true)) and tonumber(cell)
  if number then
    -- Lua also reads 0x1F and 0b1.
    local second, third = cell:byte(2, 3)
    return not (BASES[second] or BASES[third]) and number or nil
  elseif #cell > MAX_LENGTH then
    return nil
  end
  for typeset, plain in pairs(cell:find('[\128-\255]') and TYPESET or {}) do
    local retyped, count = cell:gsub(typeset, plain)
    if count > 0 then
      return numbers.parse(retyped, decimal)
    end
  end
  local group = decimal == '.' and ',' or '%.'
  local whole, rest = cell:match(('^([+-]?[%%d%s]*)(.*)$'):format(group))
  if whole:find(group) then
    local head, tail = whole:match('^([+-]?[1-9]%d?%d?)(.*)$')
    if not head or tail:gsub(group .. '%d%d%d', '') ~= '' then
      return nil
    end
  end
  local isFraction = rest:find(decimal == '.' and '^%.%d[%deE+-]*$' or '^,%d[%deE+-]*$')
  return (rest == '' or isFraction) and tonumber(whole:gsub(group, '') .. rest:gsub(',', '.'))
    or nil
end

---@param cell string
---@return boolean
function numbers.isNumber(cell)
  return (numbers.parse(cell, '.') or numbers.parse(cell, ',')) ~= nil
end

---@param cell string
---@return '.'|','|'either'|nil mark The one under which a cell with a mark is a number.
function numbers.markOf(cell)
  if not cell:find('[.,]') then
    return nil
  end
  local byPoint, byComma = numbers.parse(cell, '.'), numbers.parse(cell, ',')
  return byPoint and byComma and 'either' or byPoint and '.' or byComma and ',' or nil
end

local MISSING = {}
for word in ('na n/a #n/a null none - ?'):gmatch('%S+') do
  MISSING[word] = true
end

---@param cell string
---@return boolean
function numbers.isMissing(cell)
  return cell == '' or MISSING[cell:lower()] == true
end

return numbers
