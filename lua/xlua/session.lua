---Optional packages, the globals that a script has made, and a copy of what it prints.
local errors = require('torch.binding.errors')
local torch = require('torch')
local xlua = require('xlua.public')

---@param try function
---@param catch fun(problem: any)
function xlua.trycatch(try, catch)
  local ok, problem = pcall(try)
  if not ok then
    catch(problem)
  end
end

---@param name string
---@return any package False, after a warning, if it cannot be loaded.
function xlua.require(name)
  local ok, result = pcall(require, name)
  if not ok then
    print(('warning: <%s> could not be loaded: %s'):format(name, tostring(result):match('[^\n]*')))
  end
  return ok and result
end

---@param name string
---@return boolean found, string? path
function xlua.installed(name)
  local path = package.searchpath(name, package.path) or package.searchpath(name, package.cpath)
  return path ~= nil, path
end

---From now on, `print` and `io.write` also write to a file.
---@param path string
---@param append? boolean
function xlua.log(path, append)
  local file, problem = io.open(path, append and 'a' or 'w')
  if not file then
    return errors.raise('xlua.log', 'cannot open %s', problem)
  end
  file:setvbuf('no')
  local plainPrint, plainWrite = print, io.write
  rawset(_G, 'print', function(...)
    for i = 1, select('#', ...) do
      file:write(i > 1 and '\t' or '', tostring((select(i, ...))))
    end
    file:write('\n')
    plainPrint(...)
  end)
  rawset(io, 'write', function(...)
    file:write(...)
    return plainWrite(...)
  end)
end

rawset(_G, 'xprint', xlua.print)
rawset(_G, 'xerror', xlua.error)
rawset(_G, 'xrequire', xlua.require)

local standing = { xlua = true }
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

function xlua.who()
  for _, name in ipairs(newGlobals()) do
    print(('%s (%s)'):format(name, torch.type(rawget(_G, name))))
  end
end

---@param name string
function xlua.clear(name)
  rawset(_G, name, nil)
  collectgarbage()
end

function xlua.clearall()
  for _, name in ipairs(newGlobals()) do
    rawset(_G, name, nil)
  end
  collectgarbage()
end
