---Which of other tools' formats a file is in. Their code is loaded at first use.
local paths = require('paths')

local formats = {}

---The module of each.
local MODULES =
  { npy = 'npy', npz = 'npz', safetensors = 'safetensors', csv = 'csv', tsv = 'csv', idx = 'idx' }

---@class torch.Format
---@field options table<string, string> The Lua types of its own options.
---@field mayBeGzipped? boolean
---@field read fun(transfer: torch.Transfer): any, any
---@field write fun(transfer: torch.Transfer, object: any)

---@param name string?
---@return torch.Format?
function formats.named(name)
  return MODULES[name] and require('torch.exchange.' .. MODULES[name])
end

local SAVED_BY_NAME = { npy = true, npz = true, safetensors = true }

---@param path string
---@return string?
function formats.forSaving(path)
  local extension = path:lower():match('%.(%a+)$')
  return SAVED_BY_NAME[extension] and extension
    or path:lower():gsub('%.gz$', ''):match('%.([ct]sv)$')
end

---A `.t7` file may have any name. It starts with a small tag, as only a tiny safetensors file does.
---@param path string
---@return boolean
local function holdsTorchObject(path)
  local file = paths.filep(path) and io.open(path, 'rb')
  local head = file and file:read(9) or ''
  if file then
    file:close()
  end
  return head:find('^[%z\1-\8]%z%z%z') ~= nil and not head:find('^[\2-\8]%z%z%z%z%z%z%z{')
end

---@param path string
---@return string?
function formats.forLoading(path)
  local name = paths.basename(path):lower():gsub('%.gz$', '')
  local format = formats.forSaving(path)
    or (name:find('[.-]idx%d*$') or name:find('[.-]idx%d+[.-]%a+$')) and 'idx'
  return format and not holdsTorchObject(path) and format or nil
end

return formats
