---What is saved for a function. Ours hold C functions, so torch's count as built in and cannot be
---saved. One of another package, such as `optim.lswolfe` in a checkpoint, is saved by its name.
local classes = require('torch.binding.classes')
local errors = require('torch.binding.errors')

-- It has a chunk name of its own, and no upvalue but the three strings.
local forwarderTo = assert(loadstring(
  [[local package, class, key = ...
  return function(...)
    local holder = require(package)
    return (class and require('torch').getmetatable(class) or holder)[key](...)
  end]],
  '=(saved by name)'
))

---@param holder any
---@param wanted function
---@return any
local function keyOf(holder, wanted)
  for key, value in pairs(type(holder) == 'table' and holder or {}) do
    if value == wanted then
      return key
    end
  end
end

---@param closure function
---@return function?
return function(closure)
  local name = errors.packageOf(debug.getinfo(closure, 'S').source)
  if not name or name:match('^[^.]*') == 'torch' then
    return not name and closure or nil
  elseif keyOf(package.loaded[name], closure) then
    return forwarderTo(name, false, keyOf(package.loaded[name], closure))
  end
  for className, class in pairs(classes.byName) do
    if className:find('.', 1, true) and keyOf(class, closure) then
      return forwarderTo(name, className, keyOf(class, closure))
    end
  end
end
