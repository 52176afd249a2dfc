---File names, folders, and files beside the running script.
local native = require('paths.native')

local paths = { home = os.getenv('HOME') or '.' }

---@param name string The public function, which calls this one directly.
---@param path any
---@return string
local function checked(name, path)
  if type(path) == 'number' then
    return tostring(path)
  elseif type(path) ~= 'string' or path:find('%z') then
    local given = type(path) == 'string' and 'one with a zero byte' or type(path)
    error(('paths.%s: path: expected a string, got %s'):format(name, given), 3)
  end
  return path
end

---@param path string
---@return string folder With its last slash; empty if there is none.
---@return string name
local function split(path)
  local last = #path
  while last > 1 and path:byte(last) == 47 do
    last = last - 1
  end
  local trimmed = path:sub(1, last)
  local folder = trimmed:match('^.*/') or ''
  return folder, trimmed:sub(#folder + 1)
end

---The last part of a path.
---@param path string
---@param suffix? string An extension to drop, with or without its dot.
---@return string
function paths.basename(path, suffix)
  local _, name = split(checked('basename', path))
  local ending = suffix and '.' .. checked('basename', suffix):gsub('^%.', '')
  if ending and #ending > 1 and #name > #ending and name:sub(-#ending) == ending then
    return name:sub(1, -#ending - 1)
  end
  return name
end

---A path without its last part.
---@param path string
---@return string
function paths.dirname(path)
  local folder = split(checked('dirname', path))
  return folder == '' and '.' or folder:match('^.*[^/]') or '/'
end

---The extension of a file name, or nil.
---@param path string
---@return string? extension Without its dot.
function paths.extname(path)
  return select(2, split(checked('extname', path))):match('^.*%.(.*)$')
end

---The current folder.
---@return string
function paths.cwd()
  return (assert(native.resolve('.')))
end

---The absolute path that is reached by following each part from the one before.
---@param ... string
---@return string
function paths.concat(...)
  local parts = { ... }
  for i = 1, select('#', ...) do
    parts[i] = checked('concat', parts[i])
  end
  if not (parts[1] and parts[1]:find('^/')) then
    table.insert(parts, 1, paths.cwd())
  end
  local names = {}
  for _, part in ipairs(parts) do
    names = part:find('^/') and {} or names
    for name in part:gmatch('[^/]+') do
      if name == '..' then
        names[#names] = nil
      elseif name ~= '.' then
        names[#names + 1] = name
      end
    end
  end
  return '/' .. table.concat(names, '/')
end

---Whether a path leads to a regular file.
---@param path string
---@return boolean
function paths.filep(path)
  return native.kind(checked('filep', path)) == 'file'
end

---Whether a path leads to a folder.
---@param path string
---@return boolean
function paths.dirp(path)
  return native.kind(checked('dirp', path)) == 'directory'
end

---Lists every entry of a folder, or gives nil if it cannot be read.
---@param path string
---@return string[]? names With `.` and `..`; nil if the folder cannot be read.
function paths.dir(path)
  return (native.list(checked('dir', path)))
end

---Iterates over the entries of a folder, or those that a pattern or a function accepts.
---@param path string
---@param filter? string|fun(name: string): any A Lua pattern or a test.
---@return fun(): string?
function paths.files(path, filter)
  local names, at = native.list(checked('files', path)) or {}, 0
  return function()
    while names[at + 1] do
      at = at + 1
      local name = names[at]
      if
        not filter
        or (type(filter) == 'string' and name:find(filter))
        or (type(filter) ~= 'string' and filter(name))
      then
        return name
      end
    end
  end
end

---Iterates over the names of the files in a folder.
---@param path string
---@return fun(): string?
function paths.iterfiles(path)
  return paths.files(checked('iterfiles', path), function(name)
    return paths.filep(path .. '/' .. name)
  end)
end

---Iterates over the names of the folders in a folder.
---@param path string
---@return fun(): string?
function paths.iterdirs(path)
  return paths.files(checked('iterdirs', path), function(name)
    return name ~= '.' and name ~= '..' and paths.dirp(path .. '/' .. name)
  end)
end

---Makes a folder and its parents.
---@param path string
---@return boolean? made, string? problem
function paths.mkdir(path)
  local made, problem = nil, 'the path is empty'
  for after in (checked('mkdir', path) .. '/'):gmatch('[^/]()/') do
    local folder = tostring(path):sub(1, after - 1)
    made, problem = native.makeFolder(folder)
    if not made and not paths.dirp(folder) then
      return nil, problem
    end
  end
  if paths.dirp(path) then
    return true
  end
  return made, problem
end

---Removes an empty folder.
---@param path string
---@return boolean? removed, string? problem
function paths.rmdir(path)
  return native.removeFolder(checked('rmdir', path))
end

---Removes a file, or a folder and all in it. Links are removed, and not followed.
---@param path string
---@param confirmation 'yes'
---@return boolean? removed, string? problem
function paths.rmall(path, confirmation)
  local folder, name = split(checked('rmall', path))
  if confirmation ~= 'yes' then
    return nil, "paths.rmall: confirmation: expected 'yes'"
  end
  path = folder .. name
  if native.kind(path, true) ~= 'directory' then
    return os.remove(path)
  end
  for entry in paths.files(path) do
    if entry ~= '.' and entry ~= '..' then
      local removed, problem = paths.rmall(path .. '/' .. entry, 'yes')
      if not removed then
        return nil, problem
      end
    end
  end
  return native.removeFolder(path)
end

---A name for a temporary file, which no file has yet.
---@return string name An absolute name that no file has.
function paths.tmpname()
  local name = os.tmpname()
  os.remove(name)
  return name
end

---The file of the calling script, or a path from its folder.
---@param relative? string
---@param level? integer Whose file, counted as by `debug.getinfo`; the caller's unless given.
---@return string?
function paths.thisfile(relative, level)
  relative = relative and checked('thisfile', relative)
  local frame = debug.getinfo(level or 2, 'S')
  local script = frame and frame.source:match('^@(.*)')
  if not script then
    return relative
  end
  return relative and paths.concat(paths.dirname(script), relative) or paths.concat(script)
end

---Runs a file that is named from the folder of the calling script.
---@param relative string
---@param level? integer
---@return any ...
function paths.dofile(relative, level)
  local file = paths.thisfile(checked('dofile', relative), (level or 2) + 1)
  return dofile(file)
end

---The path of the first of these programs that is on the PATH, or nil.
---@param ... string
---@return string? path Of the first of these programs that is on the PATH.
function paths.findprogram(...)
  for _, name in ipairs({ ... }) do
    name = checked('findprogram', name)
    for folder in (os.getenv('PATH') or ''):gmatch('[^:]+') do
      local path = paths.concat(folder, name)
      if paths.filep(path) and native.isRunnable(path) then
        return path
      end
    end
  end
end

---The folder of the Lua interpreter.
---@return string? folder That of the running interpreter.
function paths.execdir()
  local program = native.resolve('/proc/self/exe')
  return program and paths.dirname(program)
end

---Whether the system is Windows.
---@return boolean
function paths.is_win()
  return jit.os == 'Windows'
end

---Whether the system is macOS.
---@return boolean
function paths.is_mac()
  return jit.os == 'OSX'
end

---The system's name, the host's and the machine's.
---@type fun(): string, string, string
---The names of the operating system, the host and the processor.
---@return string system, string host, string machine
function paths.uname()
  return native.uname()
end

---Loads a package, as Lua's `require` does.
---@param name string
---@return any
function paths.require(name)
  return require(name)
end

rawset(_G, 'paths', paths)

return paths
