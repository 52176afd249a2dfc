---torch's own modules as bytecode, for other Lua states. Parsing is most of the time that loading takes.
local bytecode = {}

---As strings, which cost the garbage collector less than the functions would.
---@type table<string, string>
local chunks = {}

---Keeps the chunk of each module that is loaded, until the function that it gives is called.
---@return fun() stop
function bytecode.record()
  local search = package.loaders[2]
  local function recording(name)
    local found = search(name)
    -- luarocks puts its own searcher first, and then this one also finds LuaJIT's modules in C.
    local isLua = type(found) == 'function' and debug.getinfo(found, 'S').what ~= 'C'
    chunks[name] = isLua and string.dump(found) or nil
    return found
  end
  package.loaders[2] = recording
  return function()
    package.loaders[2] = package.loaders[2] == recording and search or package.loaders[2]
  end
end

---@param name string
---@return string? code Nil for a module in C.
local function codeOf(name)
  local path = not chunks[name] and package.searchpath(name, package.path)
  local chunk = path and loadfile(path)
  return chunk and string.dump(chunk) or chunks[name]
end

---Gives the modules of torch that are loaded, and some others. Each is its name, a space, the length of
---its bytecode, a newline, and the bytecode.
---@param others string[]
---@return string
function bytecode.bundle(others)
  local names, parts = { unpack(others) }, {}
  for name in pairs(package.loaded) do
    local root = type(name) == 'string' and name:match('^[^.]*')
    names[#names + 1] = (root == 'torch' or root == 'paths') and name or nil
  end
  for _, name in ipairs(names) do
    local code = codeOf(name)
    parts[#parts + 1] = code and ('%s %d\n'):format(name, #code)
    parts[#parts + 1] = code
  end
  return table.concat(parts)
end

return bytecode
