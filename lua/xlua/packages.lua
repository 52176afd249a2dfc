---Packages that a script can do without.
local xlua = require('xlua.public')

---Calls `try`, and then `catch` with the error if it raised one.
---@param try function
---@param catch fun(problem: any)
function xlua.trycatch(try, catch)
  local ok, problem = pcall(try)
  if not ok then
    catch(problem)
  end
end

---Requires a package. If that fails, it prints a warning and returns false.
---@param name string
---@return any package
function xlua.require(name)
  local ok, result = pcall(require, name)
  if not ok then
    print(('warning: <%s> could not be loaded: %s'):format(name, tostring(result):match('[^\n]*')))
  end
  return ok and result
end

---Tells whether a package can be found, and where.
---@param name string
---@return boolean found, string? path
function xlua.installed(name)
  local path = package.searchpath(name, package.path) or package.searchpath(name, package.cpath)
  return path ~= nil, path
end
