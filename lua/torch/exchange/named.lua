---Nested tables of tensors as the flat, named arrays of an archive.
local arrays = require('torch.exchange.arrays')
local text = require('torch.exchange.text')

local MAX_NESTING, MAX_ENTRIES = 100, 1e6

---@param transfer torch.Transfer
---@param object any
---@return torch.Array[] sorted By name. Keys are joined with dots.
return function(transfer, object)
  local found, taken, place, visited = {}, {}, transfer.place, 0

  local function add(name, value, depth)
    transfer.place, visited = ('%s: %s'):format(place, name), visited + 1
    transfer:expect(visited <= MAX_ENTRIES, 'at most a million entries', visited)
    if type(value) ~= 'table' then
      transfer:expect(text.isUtf8(name) and not name:find('%z'), 'a name in UTF-8', name)
      transfer:expect(not taken[name], 'a different name for each tensor', name)
      taken[name], found[#found + 1] = true, arrays.describe(transfer, value, name)
      return
    end
    transfer:expect(depth < MAX_NESTING, 'at most 100 levels of tables', depth + 1)
    for key, item in pairs(value) do
      transfer:expect(type(key) == 'string' or type(key) == 'number', 'a name as a key', key)
      add(depth == 0 and tostring(key) or name .. '.' .. key, item, depth + 1)
    end
  end

  -- A lone tensor gets the name that NumPy would give it.
  add(type(object) == 'table' and 'object' or 'arr_0', object, 0)
  transfer.place = place
  local dtypes = transfer.options.dtype
  for name in pairs(type(dtypes) == 'table' and dtypes or {}) do
    transfer:expect(taken[name], 'the names of tensors as the keys of dtype', name)
  end
  table.sort(found, function(a, b)
    return a.name < b.name
  end)
  return found
end
