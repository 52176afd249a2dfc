---The globals that the user has made.
local extend = require('torch.extend')
local show = require('trepl.show')
local torch = require('torch')

local variables = {}

local standing = {}

---Leaves the present globals out of the list.
function variables.ignorePresent()
  for name, value in next, _G do
    standing[name] = value
  end
end

---@param root any
---@return number bytes Of the storages that it reaches, each counted once.
local function memoryOf(root)
  local bytes, pending, seen = 0, { root }, { [_G] = true }
  while #pending > 0 do
    local value = table.remove(pending)
    local storage = torch.isTensor(value) and value:storage() or torch.isStorage(value) and value
    local identity = storage and torch.pointer(storage) or type(value) == 'table' and value
    if identity and not seen[identity] then
      seen[identity], bytes = true, bytes + (storage and #storage * storage:elementSize() or 0)
      for _, item in next, storage and {} or value do
        pending[#pending + 1] = item
      end
    end
  end
  return bytes + (type(root) == 'string' and #root or 0)
end

---@param bytes number
---@return string
local function memoryText(bytes)
  local unit, units = 1, { 'B', 'KB', 'MB', 'GB', 'TB' }
  while bytes >= 1024 and units[unit + 1] do
    bytes, unit = bytes / 1024, unit + 1
  end
  return bytes == 0 and '' or (unit == 1 and '%d %s' or '%.1f %s'):format(bytes, units[unit])
end

---@param value any
---@return string
local function sizeText(value)
  if type(value) == 'table' and not torch.typename(value) then
    return #extend.sortedKeys(value) .. ' entries'
  end
  return show.shape(value)
    or (type(value) == 'number' or type(value) == 'boolean') and '= ' .. tostring(value)
    or ''
end

---@param name any
---@param value any
---@return boolean
local function isUsers(name, value)
  return type(name) == 'string'
    and name ~= '_'
    and not rawequal(standing[name], value)
    and not rawequal(package.loaded[name] or package.loaded['pl.' .. name], value)
end

---Prints each one's type, shape and memory.
function variables.who()
  local rows, widths = { { 'name', 'type', 'shape', 'memory' } }, { 4, 4, 5 }
  for _, name in ipairs(extend.sortedKeys(_G)) do
    local value = rawget(_G, name)
    if isUsers(name, value) then
      rows[#rows + 1] = { name, torch.type(value), sizeText(value), memoryText(memoryOf(value)) }
      for column, width in ipairs(widths) do
        widths[column] = math.max(width, #rows[#rows][column])
      end
    end
  end
  for _, row in ipairs(rows) do
    for column, width in ipairs(widths) do
      row[column] = row[column] .. (' '):rep(width - #row[column])
    end
    print((table.concat(row, '  '):gsub(' +$', '')))
  end
end

---Reports each new global, and each read of one that is not set.
---@param isFatal boolean
function variables.monitor(isFatal)
  local metatable = getmetatable(_G) or getmetatable(setmetatable(_G, {}))
  local lazy = metatable.__index
  local function report(event, name)
    local frame = debug.getinfo(3, 'Sl')
    local message = ('%s:%d: %s the global %s'):format(
      frame.short_src,
      frame.currentline,
      event,
      tostring(name)
    )
    return isFatal and error(message, 0) or io.stderr:write(message, '\n')
  end
  function metatable.__newindex(_, name, value)
    report('made', name)
    rawset(_G, name, value)
  end
  function metatable.__index(_, name)
    local value = lazy and lazy(_G, name)
    if value == nil then
      report('found nothing in', name)
    end
    return value
  end
end

return variables
