---The keys of a table in an order that people expect.
local keys = {}

---@param a any
---@param b any
---@return boolean
local function precedes(a, b)
  if type(a) ~= type(b) then
    return type(a) == 'number' or (type(b) ~= 'number' and type(a) < type(b))
  elseif type(a) == 'number' or type(a) == 'string' then
    return a < b
  end
  return ('%p'):format(a) < ('%p'):format(b)
end

---Numbers come first.
---@param entries table
---@return any[]
function keys.sorted(entries)
  local list = {}
  for key in next, entries do
    list[#list + 1] = key
  end
  table.sort(list, precedes)
  return list
end

return keys
