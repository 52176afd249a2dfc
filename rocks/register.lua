-- luajit register.lua ROCK_FOLDER PROGRAM_FOLDER
--
-- The torch rock runs this once it is installed, for two things that a rockspec cannot say. It
-- writes luarocks' records itself, because luarocks holds a lock on the tree meanwhile.
local rock, programs = arg[1], arg[2]
local rocks, version = rock:match('^(.*)/torch/([^/]+)/*$')

---@param path string
---@return string?
local function read(path)
  local file = io.open(path)
  local text = file and file:read('*a')
  return file and file:close() and text
end

---@param path string
---@param text string
---@param mode? 'a'
local function write(path, text, mode)
  os.execute(("mkdir -p '%s'"):format((path:match('^(.*)/'):gsub("'", [['\'']]))))
  local file = assert(io.open(path, mode or 'w'))
  assert(file:write(text))
  assert(file:close())
end

---@param path string
---@return table
local function fieldsOf(path)
  local fields = {}
  assert(loadfile(path, 't', fields))()
  return fields
end

---CMake searches no folder that luarocks fills. So its file is copied into the tree, and is listed
---among the rock's commands by a relative path, so that `luarocks remove` deletes it.
local function publishCMakePackage()
  local packages = programs .. '/../share/cmake/'
  local folder = version == 'scm-1' and 'torch' or 'torch-' .. version
  local text = assert(read(rock .. '/share/cmake/torch/TorchConfig.cmake'))
  os.remove(packages .. 'torch/TorchConfig.cmake') -- It would be found first.
  write(packages .. folder .. '/TorchConfig.cmake', text)
  write(rock .. '/share/cmake/' .. folder .. '/TorchConfig.cmake', text) -- For `luarocks pack`.
  local entry = 'rock_manifest.bin["../share/cmake/%s/TorchConfig.cmake"] = ""\n'
  write(rock .. '/rock_manifest', entry:format(folder), 'a')
end

local ROCKSPEC = [[
package = 'NAME'
version = 'scm-1'
source = { url = '.' }
description = { summary = 'A name for a part of the torch rock' }
build = { type = 'none', copy_directories = {} }
]]

local ENTRY = [[
repository['NAME'] = { ['scm-1'] = { { arch = 'installed', commands = {}, dependencies = {}, modules = {} } } }
dependencies['NAME'] = { ['scm-1'] = {} }
]]

---Other rocks depend on `nn` or `image` by name, and a rock cannot provide a second name. So each of
---the packages gets an empty rock, unless the tree has a rock of that name.
local function addNames()
  local installed = fieldsOf(rocks .. '/manifest').repository
  for name, files in pairs(fieldsOf(rock .. '/rock_manifest').rock_manifest.lua) do
    if type(files) == 'table' and files['init.lua'] and not installed[name] then
      local folder = ('%s/%s/scm-1/'):format(rocks, name)
      write(folder .. name .. '-scm-1.rockspec', (ROCKSPEC:gsub('NAME', name)))
      write(folder .. 'rock_manifest', 'rock_manifest = {}\n')
      write(rocks .. '/manifest', (ENTRY:gsub('NAME', name)), 'a')
    end
  end
end

publishCMakePackage()
addNames()
