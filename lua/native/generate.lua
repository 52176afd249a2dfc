-- luajit generate.lua SHIMS.c HEADER.lua PUBLIC.h...
--
-- The FFI passes a userdata as the address of its payload, which here is a pointer to the object.
-- For each public function this writes a C shim that follows that pointer, and its FFI declaration.
-- A function that writes a number through its first argument returns it instead, and tensors that
-- are still empty are put on the device of the others: see access.h.

local HANDLES =
  { th_tensor = true, th_storage = true, th_generator = true, th_file = true, th_allocator = true }
local PLAIN = { bool = true, char = true, double = true, int = true, int64_t = true, void = true }

---@param path string
---@return string
local function readWithoutComments(path)
  local file = assert(io.open(path))
  local text = file:read('*a')
  file:close()
  return (text:gsub('/%*.-%*/', ''):gsub('\n#[^\n]*', ''):gsub('%s+', ' '))
end

---@param declared string A C type, such as "const th_tensor *".
---@return string shown What the FFI sees: our enums as ints, and our pointers as `void *`.
---@return boolean isHandle
local function translate(declared)
  local base, stars = declared:gsub('const ', ''):gsub('struct ', ''):match('^([%w_]+) ?(%**)')
  if PLAIN[base] then
    return declared, false
  end
  return stars == '' and 'int ' or 'void *', stars == '*' and HANDLES[base] ~= nil
end

-- These make their result on the current device, wherever the source is.
local ON_CURRENT_DEVICE = { th_clone = true, th_resize_as = true }

local shims = { '/* Made by generate.lua. */\n#include "access.h"' }
local declarations, structures = {}, {}

---@param result string
---@param name string
---@param list string
local function addFunction(result, name, list)
  local tensors, storage = {}, 'NULL'
  local parameters, arguments, givesNumber = {}, {}, list:find('^double %*') ~= nil
  for declared, parameter in (list .. ','):gmatch(' ?([^,]-[ *])([%w_]+),') do
    local shown, isHandle = translate(declared)
    if givesNumber and #arguments == 0 then
      arguments[1] = '&number'
    else
      parameters[#parameters + 1] = shown .. parameter
      local followed = ('%s ? *(void **)%s : NULL'):format(parameter, parameter)
      arguments[#arguments + 1] = isHandle and followed or parameter
      tensors[#tensors + 1] = isHandle and declared:find('th_tensor') and followed or nil
      storage = isHandle and declared:find('th_storage') and followed or storage
    end
  end
  -- A 64-bit integer would come back boxed.
  local shown = (givesNumber or result == 'int64_t ') and 'double ' or translate(result)
  local signature = ('(%s)'):format(#parameters > 0 and table.concat(parameters, ', ') or 'void')
  local shim = shown .. 'shim_' .. name .. signature
  local call = ('%s(%s)'):format(name, table.concat(arguments, ', '))
  local placing = ''
  if result == 'th_status ' and name ~= 'th_lua_status' then
    call = ('lua_settle(%s)'):format(call)
    placing = tensors[1]
        and ('lua_place((th_tensor *[]){%s}, %d, %s, %s); '):format(
          table.concat(tensors, ', '),
          #tensors,
          storage,
          tostring(not ON_CURRENT_DEVICE[name])
        )
      or ''
  end
  local body = givesNumber and 'double number = 0; return lua_number(%s, &number);'
    or shown == 'void ' and '%s;'
    or ('return (%s)%%s;'):format(shown)
  body = placing .. body:format(call)
  shims[#shims + 1] = ('TH_API %s;\n%s { %s }'):format(shim, shim, body)
  declarations[#declarations + 1] = ('%s%s%s asm("shim_%s");'):format(shown, name, signature, name)
end

for i = 3, #arg do
  shims[#shims + 1] = ('#include "%s"'):format(arg[i])
  local text = readWithoutComments(arg[i])
  text = text:gsub('TH_EACH_TYPE%b()', function()
    local constants = {}
    for constant in
      readWithoutComments(arg[i]:gsub('[^/]*$', 'types.def', 1)):gmatch('X%(with, ([%w_]+,)')
    do
      constants[#constants + 1] = constant
    end
    return table.concat(constants, ' ')
  end)
  for body in text:gmatch('enum [%w_]* ?(%b{})') do
    declarations[#declarations + 1] = ('enum %s;'):format(body)
  end
  for name, body in text:gmatch('struct (th_%l+) (%b{});') do
    structures[#structures + 1] = ('%s = %q,'):format(name, body)
  end
  for result, name, list in text:gmatch('TH_[%u_]*API ([%w_ ]-[ *])([%w_]+)%((.-)%)') do
    addFunction(result, name, list)
  end
end

---@param path string
---@param text string
local function write(path, text)
  local file = assert(io.open(path, 'w'))
  assert(file:write(text, '\n'))
  assert(file:close())
end

write(arg[1], table.concat(shims, '\n'))
write(
  arg[2],
  ('-- Made by generate.lua.\nreturn {\nfunctions = [[\n%s\n]],\n%s\n}'):format(
    table.concat(declarations, '\n'),
    table.concat(structures, '\n')
  )
)
