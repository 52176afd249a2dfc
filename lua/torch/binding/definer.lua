local declare = require('torch.binding.declare')

---Gives a function that declares those of a package or class. As in plain Lua they take nil for a
---default, and each `run` gets the function's name before its arguments.
---@param holder table
---@param prefix string Such as "image." or "Threads:".
---@return fun(key: string, doc: string, ...: torch.Overload)
return function(holder, prefix)
  return function(key, doc, ...)
    local name, declaration = prefix .. key, { doc = doc, lenient = true, ... }
    for _, overload in ipairs({ ... }) do
      local run = overload.run --[[@as function]]
      overload.run = function(...)
        return run(name, ...)
      end
    end
    declare.into({ holder }, key, name, declaration)
  end
end
