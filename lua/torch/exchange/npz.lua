---NumPy's zip archive of named arrays.
local C = require('torch.binding.library')
local Transfer = require('torch.exchange.Transfer')
local Z = require('torch.exchange.archives')
local arrays = require('torch.exchange.arrays')
local door = require('torch.binding.door')
local ffi = require('ffi')
local format = require('torch.file.format')
local named = require('torch.exchange.named')
local npy = require('torch.exchange.npy')
local streams = require('torch.file.streams')

local npz = { options = { compress = 'boolean', dtype = 'string|table' } }

---@param transfer torch.Transfer
---@param writing boolean
---@param use fun(entries: torch.Transfer): any
---@return any
local function withArchive(transfer, writing, use)
  local archive = streams.open(streams.DiskFile, function(file)
    return Z.th_zip_open(file, transfer.file, writing)
  end, transfer.place, 'r', transfer.name)
  local entries = Transfer.new(transfer.name, archive:binary(), transfer.options)
  local ok, result = pcall(function()
    local used = use(entries)
    entries:close()
    return used
  end)
  C.th_file_discard(archive)
  return format.rethrow(ok, result)
end

---@param transfer torch.Transfer
---@return table<string, any>
function npz.read(transfer)
  -- libzip would take that for an empty archive.
  transfer:expect(C.th_file_remaining(transfer.file) ~= 0, 'a zip archive', '')
  return withArchive(transfer, false, function(entries)
    local tensors = {}
    entries.isArchive = true
    for position = 1, Z.th_zip_count(entries.file) do
      local entry = ffi.string(Z.th_zip_name(entries.file, position))
      local name = entry:gsub('%.npy$', '')
      entries.place = ('%s: %s'):format(transfer.place, entry)
      -- Folders, and what macOS adds to an archive that it makes.
      if not entry:find('/$') and not entry:find('^__MACOSX/') then
        entries:expect(not tensors[name], 'a different name for each array', name)
        door.call(transfer.name, Z.th_zip_enter, entries.file, position)
        tensors[name] = name ~= entry and npy.read(entries)
          or entries:unreadable('a .npy file', 'another')
        if type(tensors[name]) ~= 'table' or not tensors[name].unreadable then
          entries:expectEnd()
        end
      end
    end
    return tensors
  end)
end

---@param transfer torch.Transfer
---@param object any
function npz.write(transfer, object)
  local compress = transfer.options.compress or false
  withArchive(transfer, true, function(entries)
    local kept = {}
    for i, array in ipairs(named(transfer, object)) do
      entries.place = ('%s: %s'):format(transfer.place, array.name)
      entries:expect(#array.name < 65000, 'a name of under 65000 bytes', #array.name)
      local name, header, x = array.name .. '.npy', npy.header(array), arrays.pack(entries, array)
      door.call(transfer.name, Z.th_zip_add, entries.file, name, header, #header, x, compress)
      kept[i] = { header, x }
    end
    return kept
  end)
end

return npz
