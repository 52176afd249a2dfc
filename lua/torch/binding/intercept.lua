local classes = require('torch.binding.classes')

---Calls `f(...)` while the methods with these names, in every class, go through
---`around(method, self, ...)`. That is how tools see layers, at no cost to other programs.
---@param keys string[]
---@param around fun(method: function, self: any, ...: any): ...
---@param f function
---@param ... any
---@return ...
return function(keys, around, f, ...)
  local replaced = {}
  for class in pairs(classes.names) do
    for _, key in ipairs(keys) do
      local method = rawget(class, key)
      if type(method) == 'function' then
        rawset(class, key, function(...)
          return around(method, ...)
        end)
        replaced[#replaced + 1] = { class, key, method, rawget(class, key) }
      end
    end
  end
  local results = table.pack(pcall(f, ...))
  for _, row in ipairs(replaced) do
    if rawget(row[1], row[2]) == row[4] then
      rawset(row[1], row[2], row[3])
    end
  end
  if not results[1] then
    error(results[2], 0)
  end
  return unpack(results, 2, results.n)
end
