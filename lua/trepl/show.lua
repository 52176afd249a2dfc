---Values as text for people.
local colorize = require('trepl.colorize')
local extend = require('torch.extend')
local torch = require('torch')

local show = { levels = 5 }

local COLOURS = {
  number = 'cyan',
  boolean = 'blue',
  string = 'green',
  ['nil'] = 'Black',
  ['function'] = 'magenta',
}
local EDGE_ENTRIES = 10

---@param value any
---@return string? sizes Such as "2x3", for a tensor or a storage.
function show.shape(value)
  if torch.isTensor(value) then
    return value:dim() > 0 and table.concat(value:size():totable(), 'x') or 'empty'
  end
  return torch.isStorage(value) and tostring(#value) or nil
end

---@param value any
---@return boolean
local function isPlainTable(value)
  local metatable = debug.getmetatable(value)
  return type(value) == 'table' and not (metatable and rawget(metatable, '__tostring'))
end

---@param value any
---@return string? name If the value is a class's constructor.
function show.classOf(value)
  local class = type(value) == 'table' and getmetatable(value)
  return type(class) == 'table'
      and rawequal(rawget(class, '__constructor'), value)
      and class.__typename
    or nil
end

---@param value any
---@return string
local function brief(value)
  local shape = show.shape(value)
  if shape then
    local text = torch.type(value):gsub('^torch%.', '')
      .. (shape == 'empty' and ' - ' or ' - size: ')
    return colorize.red(text .. shape)
  end
  local text = type(value) == 'string' and '"' .. value .. '"' or tostring(value)
  return COLOURS[type(value)] and colorize[COLOURS[type(value)]](text) or text
end

---@class trepl.Listing
---@field [integer] string
---@field open table<table, true> The tables that are being listed.
---@field threshold number

---@param listing trepl.Listing
---@param entries table
---@param indent string
---@param level integer
local function addEntries(listing, entries, indent, level)
  local sorted = extend.sortedKeys(entries)
  listing.open[entries], listing[#listing + 1] = true, indent .. '{'
  for i, key in ipairs(sorted) do
    local value = rawget(entries, key)
    local label = ('%s  %s : '):format(indent, show.shape(key) and brief(key) or tostring(key))
    if #sorted > listing.threshold and i > EDGE_ENTRIES and i <= #sorted - EDGE_ENTRIES then
      local gap = ('%s  ... %d more'):format(indent, #sorted - 2 * EDGE_ENTRIES)
      listing[#listing + 1] = i == EDGE_ENTRIES + 1 and gap or nil
    elseif not isPlainTable(value) then
      listing[#listing + 1] = label .. brief(value):gsub('\n', '\n    ' .. indent)
    elseif next(value) == nil or listing.open[value] or level >= show.levels then
      listing[#listing + 1] = label .. (next(value) == nil and '{}' or '{...}')
    else
      listing[#listing + 1] = label
      addEntries(listing, value, indent .. '    ', level + 1)
    end
  end
  listing.open[entries], listing[#listing + 1] = nil, indent .. '}'
end

---Lists a table, with tensors summarised. Anything else is as `tostring` has it.
---@param value any
---@return string
function show.text(value)
  if torch.isTypeOf(value, 'nn.gModule') then
    return value:describeNodes()
  elseif not isPlainTable(value) then
    return tostring(value)
  elseif show.classOf(value) then
    return 'the class ' .. show.classOf(value)
  elseif next(value) == nil then
    return '{}'
  end
  local listing = { open = {}, threshold = torch.setprintoptions({}).threshold }
  addEntries(listing, value, '', 1)
  return table.concat(listing, '\n')
end

local plainPrint = print

---@param ... any
function show.print(...)
  local texts = { ... }
  for i = 1, select('#', ...) do
    texts[i] = show.text(texts[i])
  end
  plainPrint(table.concat(texts, '\t'))
end

return show
