---The public names of the packages that are loaded.
local extend = require('torch.extend')
local show = require('trepl.show')
local torch = require('torch')

local names = {}

---@param holder table
---@param visit fun(key: string, value: any)
local function eachPublic(holder, visit)
  for _, key in ipairs(extend.sortedKeys(holder)) do
    if type(key) == 'string' and key:find('^%a') then
      visit(key, rawget(holder, key))
    end
  end
end

---@class trepl.Name
---@field name string Such as "nn.Linear" or "nn.Linear:reset".
---@field value any
---@field isPublic? boolean Set for a field of a package.
---@field class? table For a method.

---Functions, classes and other fields come before methods.
---@return trepl.Name[]
function names.all()
  local list, classes = {}, {}
  local function addFields(prefix, holder, mayNest)
    eachPublic(holder, function(key, value)
      list[#list + 1] = { name = prefix .. key, value = value, isPublic = true }
      local class = show.classOf(value) and getmetatable(value)
      if class and not classes[class] then
        classes[class], classes[#classes + 1] = true, class
      elseif mayNest and type(value) == 'table' and not getmetatable(value) and key:find('^%l') then
        addFields(prefix .. key .. '.', value, false)
      end
    end)
  end
  for _, package in ipairs(extend.packages) do
    local module = _G.package.loaded[package]
    addFields(package .. '.', type(module) == 'table' and module or {}, true)
  end
  for _, class in ipairs(classes) do
    eachPublic(class, function(key, value)
      local name = class.__typename .. ':' .. key
      list[#list + 1] = type(value) == 'function' and { name = name, value = value, class = class }
        or nil
    end)
  end
  return list
end

---@param value any
---@return string? name That of the class, for a constructor or an instance. All tensors have one.
function names.classOf(value)
  local name = show.classOf(value) or torch.typename(value)
  return name
    and (name:gsub('^torch%.%w+(Tensor)$', 'torch.%1'):gsub('^torch%.%w+(Storage)$', 'torch.%1'))
end

return names
