---The globals that a script has made.
local torch = require('torch')
local xlua = require('xlua.public')

local standing = {}
for name in pairs(_G) do
  standing[name] = true
end

---@return string[] names The globals made since xlua was loaded, other than packages.
local function newGlobals()
  local names = {}
  for name, value in pairs(_G) do
    local isOwn = not standing[name]
      and type(name) == 'string'
      and not rawequal(package.loaded[name], value)
    names[#names + 1] = isOwn and name or nil
  end
  table.sort(names)
  return names
end

---Prints the globals that have been made since xlua was loaded.
function xlua.who()
  for _, name in ipairs(newGlobals()) do
    print(('%s (%s)'):format(name, torch.type(rawget(_G, name))))
  end
end

---Removes a global, and collects garbage.
---@param name string
function xlua.clear(name)
  rawset(_G, name, nil)
  collectgarbage()
end

---Removes the globals that have been made since xlua was loaded.
function xlua.clearall()
  for _, name in ipairs(newGlobals()) do
    rawset(_G, name, nil)
  end
  collectgarbage()
end
