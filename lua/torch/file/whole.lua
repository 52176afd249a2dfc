---Files that are read or written in one piece.
local C = require('torch.binding.library')
local elements = require('torch.tensor.elements')
local door = require('torch.binding.door')
local errors = require('torch.binding.errors')
local lists = require('torch.binding.lists')
local streams = require('torch.file.streams')
local types = require('torch.binding.types')

local whole = {}

---Makes one call on a file and closes it. The file is gone afterwards, whatever happens.
---@param name string The function to name in errors.
---@param file torch.File
---@param call function
---@param ... any
local function finishWith(name, file, call, ...)
  local ok, problem = pcall(door.call, name, call, file, ...)
  if not ok then
    C.th_file_discard(file)
    error(problem, 0)
  end
  door.call(name, C.th_file_close, file)
end

---@param name string
---@param path string
---@param limit number The most bytes to accept.
---@return torch.Tensor chars
function whole.read(name, path, limit)
  local file = streams.open(streams.DiskFile, C.th_file_open, path, 'r', name)
  local size, bytes = C.th_file_remaining(file), lists.newStorage(name, types.all.Char, 0)
  if size == 0 or size > limit then
    C.th_file_discard(file)
  else
    finishWith(name, file, C.th_file_read_text, bytes, false)
  end
  if math.max(size, #bytes) > limit then
    errors.raise(name, '%s: expected at most %.0f bytes, got more', path, limit)
  end
  return elements.vectorOver(name, bytes)
end

---Replaces a file only once the new one is complete.
---@param name string
---@param path string
---@param bytes string
function whole.write(name, path, bytes)
  finishWith(name, streams.replacing(name, path), C.th_file_write_text, bytes, #bytes)
end

return whole
