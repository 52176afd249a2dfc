---Values on their way to another Lua state: the `.t7` format, with packages and shared storages only named.
local extend = require('torch.extend')
local torch = require('torch')

local messages = {}

local NAME = 'threads'

local internal = {}
extend.internal(internal, 'share', NAME, {
  'storage: AnyStorage',
  call = function(storage)
    extend.library('torch').th_storage_share(storage)
    return 0
  end,
})

---@param module table
---@return boolean
local function holdsCFunctions(module)
  for _, value in next, module do
    if type(value) == 'function' and debug.getinfo(value, 'S').what == 'C' then
      return true
    end
  end
  return false
end

---Every state loads its own copy of the packages that have registered with torch, and of those that
---could not be sent because they are written in C, such as `string` and `ffi`.
---@return fun(value: table): string?
local function packageNamer()
  local registered, loaded = {}, {}
  for _, name in ipairs(extend.packages) do
    registered[package.loaded[name] or false] = name
  end
  for name, module in pairs(package.loaded) do
    loaded[module] = name
  end
  return function(value)
    return registered[value] or loaded[value] and holdsCFunctions(value) and loaded[value] or nil
  end
end

-- Compiling its loops would add a fifth to the time that a worker takes to start.
jit.off(packageNamer)

---The value, then the class and address of each shared storage, and last where that list starts.
---They are retained only once nothing can fail, and taken over before anything can.
---@param value any
---@param shares boolean
---@return torch.Storage message, torch.Tensor[] shared
function messages.save(value, shares)
  local storages, tensors, references, packageNameOf = {}, {}, {}, packageNamer()
  local function refer(object)
    if type(object) == 'table' then
      local name = packageNameOf(object)
      return name and 'package ' .. name
    elseif shares and type(object) == 'userdata' and references[object] == nil then
      local list = torch.isStorage(object) and storages or torch.isTensor(object) and tensors or {}
      list[#list + 1] = object
      references[object] = list == storages and 'storage ' .. #storages
    end
    return references[object] or nil
  end
  local file = torch.MemoryFile('w'):binary()
  -- The list of tensors is complete by the time that it is written.
  local ok, problem = pcall(extend.writeReferring, NAME, file, { value, tensors }, refer)
  local message, listed = file:storage(), file:position()
  for _, storage in ipairs(ok and storages or {}) do
    file:writeString(('%s %.0f\n'):format(torch.typename(storage), torch.pointer(storage)))
  end
  file:writeString('\n')
  file:writeDouble(listed)
  file:close()
  if not ok then
    error(problem, 0)
  end
  for _, storage in ipairs(storages) do
    internal.share(storage)
    storage:retain()
  end
  return message, tensors
end

---@param message torch.Storage
---@return any value, torch.Tensor[] tensors In the order of those that were shared.
function messages.load(message)
  local isMessage = torch.type(message) == 'torch.CharStorage' and #message > 9
  extend.expect(isMessage, NAME, 'message', 'a CharStorage from `save`', message)
  local file, storages = torch.MemoryFile(message, 'r'):binary(), {}
  for class, address in
    file:seek(file:seek(#message - 8):readDouble()):readString('*a'):gmatch('(torch%.%w+) (%d+)\n')
  do
    storages[#storages + 1] = torch.pushudata(tonumber(address), class)
  end
  local ok, result = pcall(extend.readReferring, NAME, file:seek(1), function(reference)
    local kind, key = reference:match('^(%l+) (.*)$')
    return kind == 'storage' and storages[tonumber(key)] or require(key)
  end)
  file:close()
  if not ok then
    error(result, 0)
  end
  return result[1], result[2]
end

---@param shares boolean
---@return { save: (fun(value: any): torch.Storage), load: fun(message: torch.Storage): any }
function messages.module(shares)
  return {
    save = function(value)
      return (messages.save(value, shares))
    end,
    load = function(message)
      return (messages.load(message))
    end,
  }
end

return messages
