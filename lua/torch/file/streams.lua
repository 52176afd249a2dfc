---The file classes, and what Lua remembers about each open file.
local C = require('torch.binding.library')
local classes = require('torch.binding.classes')
local door = require('torch.binding.door')
local kinds = require('torch.binding.kinds')
local torch = require('torch.public')
local types = require('torch.binding.types')

---@class torch.File: userdata
---@field [string] any

---@class torch.FileState
---@field name string The path or command.
---@field mode 'r'|'w'|'rw'
---@field quiet boolean
---@field failed boolean
---@field failures integer
---@field referenced boolean
---@field safe? boolean Refuse stored code.
---@field trusted? boolean Whether to revive stored code, if the caller has said.
---@field isMisnamed? boolean Whether its name promises plain data.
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

kinds.File = { words = 'a file', test = '$c[$a]', constant = streams.states }

local ACCESS = { r = C.TH_READ, w = C.TH_WRITE, rw = C.TH_READ_WRITE }

---@param class torch.Class
---@param open fun(file: torch.File, source: any, access: integer): integer
---@param source string|torch.Storage
---@param mode 'r'|'w'|'rw'
---@param caller? string The function to name in an error. Without one, failure gives nil.
---@return torch.File
function streams.open(class, open, source, mode, caller)
  local file = types.handles[class].create()
  if caller then
    door.call(caller, open, file, source, ACCESS[mode])
  elseif not pcall(door.call, 'torch.File', open, file, source, ACCESS[mode]) then
    ---@diagnostic disable-next-line: return-type-mismatch
    return nil
  end
  streams.states[file] = {
    name = type(source) == 'string' and source or 'memory',
    storage = type(source) ~= 'string' and source or nil,
    mode = mode,
    quiet = false,
    failed = false,
    failures = 0,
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

---Marks the file after a fault of the medium.
---@param file torch.File
---@param status integer
---@return boolean isExcused Whether the file is quiet about it.
local function note(file, status)
  local state = streams.states[file]
  if status == C.TH_IO_ERROR then
    state.failed, state.failures = true, state.failures + 1
  end
  return status == C.TH_IO_ERROR and state.quiet
end

local function notingStatus(file, call, ...)
  local status = call(...)
  return status ~= 0 and note(file, status) and 0 or status
end

local function notingNumber(file, call, ...)
  local number = call(...)
  return number ~= number and note(file, C.th_lua_status()) and C.th_lua_partial() or number
end

---Calls the library on a file. A fault of the medium marks the file, and raises unless it is quiet.
---@param name string
---@param file torch.File
---@param call function
---@param ... any
---@return boolean succeeded
function streams.check(name, file, call, ...)
  local state = streams.states[file]
  local before = state.failures
  door.call(name, notingStatus, file, call, ...)
  return state.failures == before
end

---`streams.check` for a call that gives a number. After a failure, that is as far as it got.
---@param name string
---@param file torch.File
---@param call function
---@param ... any
---@return number
function streams.number(name, file, call, ...)
  return door.number(name, notingNumber, file, call, ...)
end

return streams
