---Errors that name the function and point at the caller's line.

local errors = {
  ---Class names by class.
  ---@type table<any, string>
  classNames = {},
}

---The chunk name of generated functions.
errors.GENERATED = '=[torch]'

---Our packages, by the start of their files' chunk names.
---@type table<string, string>
local packages = {}

---Makes errors pass over the lines of a package.
---@param name string
---@param source string The chunk name of any of its files.
function errors.addPackage(name, source)
  packages[source:match('^.*%f[%w]' .. name:match('^[%w_]*') .. '/') or source] = name
end
errors.addPackage('torch', debug.getinfo(1, 'S').source)

---@param source string A chunk name.
---@return string? package Which of ours it is in.
function errors.packageOf(source)
  for folder, name in pairs(packages) do
    if source:sub(1, #folder) == folder then
      return name
    end
  end
  return source == errors.GENERATED and 'torch' or nil
end
-- Finalisers reach this: see "compiled `pairs`" in docs/architecture.md.
jit.off(errors.packageOf)

---@param name any
---@return string
function errors.nameOf(name)
  return type(name) == 'string' and name or errors.classNames[debug.getmetatable(name)] or 'torch'
end

---@param name any The public function, such as "torch.add", or an object whose class is to be named.
---@param format string
---@param ... any
---@return any never So that it can stand for a missing value.
function errors.raise(name, format, ...)
  local level = 2
  local frame = debug.getinfo(level, 'S')
  while frame and (frame.what == 'C' or errors.packageOf(frame.source)) do
    level = level + 1
    frame = debug.getinfo(level, 'S')
  end
  error(errors.nameOf(name) .. ': ' .. format:format(...), frame and level or 0)
end

return errors
