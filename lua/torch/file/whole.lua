---Files that are read or written in one piece.
local C = require('torch.binding.library')
local elements = require('torch.tensor.elements')
local errors = require('torch.binding.errors')
local lists = require('torch.binding.lists')
local streams = require('torch.file.streams')
local types = require('torch.binding.types')

local whole = {}

---@param name string The function to name in errors.
---@param file torch.File
---@param status integer
local function finish(name, file, status)
  status = status == 0 and C.th_file_close(file) or status
  C.th_file_discard(file)
  if status ~= 0 then
    errors.raiseLast(name)
  end
end

---@param name string
---@param path string
---@param limit number The most bytes to accept.
---@return torch.Tensor chars
function whole.read(name, path, limit)
  local file = streams.open(streams.DiskFile, C.th_file_open, path, 'r', name)
  local size, bytes = C.th_file_remaining(file), lists.newStorage(name, types.all.Char, 0)
  finish(name, file, (size == 0 or size > limit) and 0 or C.th_file_read_text(file, bytes, false))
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
  local file = streams.replacing(name, path)
  finish(name, file, C.th_file_write_text(file, bytes, #bytes))
end

return whole
