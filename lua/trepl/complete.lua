---Completes globals, fields and methods. It indexes what is typed, and calls none of it.

---The keys of a value, of its class and of that one's parents.
---@param value any
---@return table<string, true>
local function keysOf(value)
  local found, holders, seen = {}, { value }, {}
  for _, holder in ipairs(holders) do
    local metatable = not seen[holder] and debug.getmetatable(holder)
    for key in next, type(holder) == 'table' and not seen[holder] and holder or {} do
      found[type(key) == 'string' and key or ''] = true
    end
    seen[holder] = true
    if metatable then
      local index = rawget(metatable, '__index')
      holders[#holders + 1] = type(index) == 'table' and index
        or rawget(metatable, '__typename') and metatable
        or nil
    end
  end
  return found
end

---@param word string Such as "torch.add" or "net.modules:".
---@return string[]
return function(word)
  local before, typed = word:match('^(.*%.%.)(.*)$')
  local path, stem = (typed or word):match('^(.-)([%w_]*)$')
  local value, matches = _G, {}
  for name in path:gmatch('([^.:]*)[.:]') do
    value = value[name]
  end
  for key in pairs(word ~= '' and value ~= nil and keysOf(value) or {}) do
    local isWanted = key:sub(1, #stem) == stem
      and key:find(stem == '' and '^%a[%w_]*$' or '^[%a_][%w_]*$')
      and (path:sub(-1) ~= ':' or type(value[key]) == 'function')
    matches[#matches + 1] = isWanted and (before or '') .. path .. key or nil
  end
  table.sort(matches)
  return matches
end
