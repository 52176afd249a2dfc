---Tables as text, and what xlua adds to Lua's own `string` and `table`.
local extend = require('torch.extend')
local sys = require('sys')
local torch = require('torch')
local xlua = require('xlua.public')

---@param value any
---@param separator string
---@param open table The tables that are being written.
---@return string
local function source(value, separator, open)
  if type(value) ~= 'table' or open[value] or torch.typename(value) then
    return type(value) == 'string' and ('%q'):format(value) or tostring(value)
  end
  local listed, named = {}, {}
  open[value] = true
  for i, item in ipairs(value) do
    listed[i] = source(item, separator, open)
  end
  for key, item in pairs(value) do
    local name = type(key) == 'string' and key:match('^[%a_][%w_]*$')
      or ('[%s]'):format(source(key, separator, open))
    named[#named + 1] = not listed[key] and name .. '=' .. source(item, separator, open) or nil
  end
  open[value] = nil
  table.sort(named)
  return '{' .. table.concat(table.move(named, 1, #named, #listed + 1, listed), separator) .. '}'
end

---Formats a table as Lua source.
---@param value table
---@param newlines? boolean
---@return string
function xlua.table2string(value, newlines)
  return source(value, newlines and ',\n' or ',', {})
end

---Prints tables one level deep.
---@param ... any
function xlua.print(...)
  for i = 1, select('#', ...) do
    local value = select(i, ...)
    if type(value) == 'table' and not torch.typename(value) then
      for key, item in pairs(value) do
        print(
          ('[%s] = %s'):format(
            tostring(key),
            torch.isTensor(item) and torch.type(item) or tostring(item)
          )
        )
      end
    else
      print(value)
    end
  end
end

rawset(string, 'split', sys.split)

---The value of a Lua expression, which it runs.
rawset(string, 'tosymbol', function(text)
  return assert(loadstring('return ' .. extend.check('string.tosymbol', 'text: string', text)))()
end)

---The list without a stretch, and that stretch.
rawset(table, 'splice', function(list, first, length)
  first, length = first or 1, length or 1
  local rest, removed = {}, {}
  for i, item in ipairs(extend.check('table.splice', 'list: table', list)) do
    table.insert(i >= first and i < first + length and removed or rest, item)
  end
  return rest, removed
end)

---The list without duplicates, as `hash` sees them. `merge` combines two.
rawset(table, 'prune', function(list, hash, merge)
  local kept, places = {}, {}
  for _, item in ipairs(extend.check('table.prune', 'list: table', list)) do
    local key = hash and hash(item) or item
    local place = places[key] or #kept + 1
    kept[place], places[key] =
      places[key] and merge and merge(kept[place], item) or kept[place] or item, place
  end
  return kept
end)
