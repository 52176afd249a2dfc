---A `require` that also takes a path from the calling file.
local extend = require('torch.extend')
local paths = require('paths')

local plainRequire = require

---@param folder string
---@param name string
---@return string? path
local function find(folder, name)
  local base = paths.concat(folder, name)
  for _, path in ipairs({ base .. '.lua', base .. '/init.lua', base:match('^.*%.lua$') }) do
    if paths.filep(path) then
      return path
    end
  end
end

---@param path string
---@param name string
---@return any
local function loadOnce(path, name)
  if package.loaded[path] == nil then
    local chunk, problem = loadfile(path)
    local result = (chunk or error(problem, 0))(name)
    package.loaded[path] = result == nil or result
  end
  return package.loaded[path]
end

---@return string
local function callersFolder()
  local frame = debug.getinfo(3, 'Sf')
  -- A file that ends in a tail call has no frame left, but the one that is loading it knows its path.
  local script = frame and frame.func == loadOnce and select(2, debug.getlocal(3, 1))
    or frame and not extend.packageOf(frame.source) and frame.source:match('^@(.*)')
  return script and paths.dirname(script) or '.'
end

---@param name string
---@return boolean
local function isInstalled(name)
  return not name:find('^%.')
    and (
        package.loaded[name]
        or package.preload[name]
        or package.searchpath(name, package.path)
        or package.searchpath(name, package.cpath)
      )
      ~= nil
end

---@param name string
---@return any
return function(name)
  local path = type(name) == 'string' and not isInstalled(name) and find(callersFolder(), name)
  if path then
    return (loadOnce(path, name))
  end
  return plainRequire(name)
end
