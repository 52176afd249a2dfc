---The file classes, and what Lua remembers about each open file.
local C = require('torch.binding.library')
local classes = require('torch.binding.classes')
local errors = require('torch.binding.errors')
local p = require('torch.binding.parameters')
local torch = require('torch.public')
local types = require('torch.binding.types')

---@class torch.File: userdata
---@field [string] any

---@class torch.FileState
---@field name string The path or command.
---@field mode 'r'|'w'|'rw'
---@field quiet boolean
---@field failed boolean
---@field referenced boolean
---@field safe? boolean Refuse stored code.
---@field storage? torch.Storage Of a MemoryFile.
---@field reader? torch.Reader
---@field writer? torch.Writer

local streams = {
  ---@type table<torch.File, torch.FileState>
  states = setmetatable({}, { __mode = 'k' }),
}

streams.File = classes.define('torch.File', nil, torch)
streams.DiskFile = types.defineHandleClass('DiskFile', 'file', nil, streams.File)
streams.PipeFile = types.defineHandleClass('PipeFile', 'file', nil, streams.DiskFile)
streams.MemoryFile = types.defineHandleClass('MemoryFile', 'file', nil, streams.File)

---The parameter for a file of any class.
streams.parameter = { name = 'file', text = 'File', test = '$c[$a]', constant = streams.states }

local ACCESS = { r = C.TH_READ, w = C.TH_WRITE, rw = C.TH_READ_WRITE }

---@param class torch.Class
---@param open fun(file: torch.File, source: any, access: integer): integer
---@param source string|torch.Storage
---@param mode 'r'|'w'|'rw'
---@param caller? string The function to name in an error. Without one, failure gives nil.
---@return torch.File
function streams.open(class, open, source, mode, caller)
  local file = types.handles[class].create()
  if errors.retry(open(file, source, ACCESS[mode]), open, file, source, ACCESS[mode]) ~= 0 then
    return caller and errors.raiseLast(caller) --[[@as torch.File]]
  end
  streams.states[file] = {
    name = type(source) == 'string' and source or 'memory',
    storage = type(source) ~= 'string' and source or nil,
    mode = mode,
    quiet = false,
    failed = false,
    referenced = true,
  }
  return file
end

---A file that takes the place of `path` only if it is closed.
---@param caller string
---@param path string
---@return torch.File
function streams.replacing(caller, path)
  return streams.open(streams.DiskFile, function(file)
    return C.th_file_open_replacement(file, path)
  end, path, 'w', caller)
end

---Calls the library on a file. A fault of the medium marks the file, and raises unless it is quiet.
---@param name string
---@param file torch.File
---@param call function
---@param ... any
---@return boolean succeeded
function streams.check(name, file, call, ...)
  local status = call(...)
  if status ~= 0 then
    status = errors.retry(status, call, ...)
    local state = streams.states[file]
    state.failed = state.failed or status == C.TH_IO_ERROR
    if status ~= 0 and not (status == C.TH_IO_ERROR and state.quiet) then
      errors.raiseLast(name)
    end
  end
  return status == 0
end

---The same for a call that gives a number. After a failure, that is as far as it got.
---@param name string
---@param file torch.File
---@param call function
---@param ... any
---@return number
function streams.number(name, file, call, ...)
  local number = call(...)
  if number == number then
    return number
  end
  number = C.th_lua_partial()
  streams.check(name, file, C.th_lua_status)
  return number
end

streams.mode = p.choice('mode', 'r', 'w', 'rw')

return streams
