---The safetensors format: a JSON header, and then the bytes of each named tensor.
local Transfer = require('torch.exchange.Transfer')
local arrays = require('torch.exchange.arrays')
local json = require('cjson').new()
local named = require('torch.exchange.named')
local text = require('torch.exchange.text')

local safetensors = { options = { map = 'boolean', metadata = 'table', dtype = 'string|table' } }

local METADATA, MAX_HEADER = '__metadata__', 1e8

json.decode_max_depth(16)

---@param transfer torch.Transfer
---@param metadata any
---@return table<string, string>
local function checkedMetadata(transfer, metadata)
  transfer:expect(type(metadata) == 'table', 'a table of metadata', metadata)
  for key, value in pairs(metadata) do
    for _, word in ipairs({ key, value }) do
      transfer:expect(
        type(word) == 'string' and text.isUtf8(word),
        'UTF-8 strings as metadata',
        word
      )
    end
  end
  return metadata
end

---@param transfer torch.Transfer
---@return table<string, any>
local function readHeader(transfer)
  local length = transfer:unsigned(8)
  transfer:expect(length <= MAX_HEADER, 'a safetensors header of at most 100 MB', length)
  local source = transfer:bytes(length)
  local ok, header = pcall(json.decode, source)
  if not (ok and source:find('^%s*{')) then
    transfer:fail('expected a JSON object as the header, got %s', ok and 'another value' or header)
  end
  return header
end

---@param transfer torch.Transfer
---@param name string
---@param fields any
---@return table
local function entryOf(transfer, name, fields)
  transfer:expect(type(fields) == 'table', 'the description of a tensor', fields)
  local dtype, range = arrays.dtypeWith('safetensors', fields.dtype), fields.data_offsets
  transfer:expect(type(fields.dtype) == 'string', 'a dtype', fields.dtype)
  local count = arrays.countOf(transfer, fields.shape)
  local isRange = type(range) == 'table'
    and type(range[1]) == 'number'
    and type(range[2]) == 'number'
  transfer:expect(isRange, 'two data_offsets', range)
  local spanned = range[2] - range[1]
  local bytes = dtype and count * dtype.size or math.min(math.max(0, math.floor(spanned)), 2 ^ 53)
  transfer:expect(spanned == bytes, ('data_offsets that span %.0f bytes'):format(bytes), spanned)
  return {
    name = name,
    dtype = dtype,
    code = fields.dtype,
    shape = fields.shape,
    first = range[1],
    last = range[2],
  }
end

---@param transfer torch.Transfer
---@return table<string, any> tensors, table<string, string> metadata
function safetensors.read(transfer)
  local header, place, entries = readHeader(transfer), transfer.place, {}
  local metadata =
    checkedMetadata(transfer, header[METADATA] ~= json.null and header[METADATA] or {})
  header[METADATA] = nil
  for name, fields in pairs(header) do
    transfer.place = ('%s: %s'):format(place, name)
    entries[#entries + 1] = entryOf(transfer, name, fields)
  end
  table.sort(entries, function(a, b)
    return a.first < b.first or (a.first == b.first and a.last < b.last)
  end)
  local tensors, offset = {}, 0
  transfer.isArchive = true
  for _, entry in ipairs(entries) do
    transfer.place = ('%s: %s'):format(place, entry.name)
    transfer:expect(entry.first == offset, ('data from offset %.0f'):format(offset), entry.first)
    if entry.dtype then
      tensors[entry.name] = arrays.read(transfer, entry.dtype, entry.shape)
    else
      transfer:skip(entry.last - entry.first)
      tensors[entry.name] = transfer:unreadable('a dtype of BOOL, integers or floats', entry.code)
    end
    offset = entry.last
  end
  transfer.place = place
  transfer:expectEnd()
  return tensors, metadata
end

---@param transfer torch.Transfer
---@param object any
function safetensors.write(transfer, object)
  local list, fields, offset, place = named(transfer, object), {}, 0, transfer.place
  -- With the widest first, every tensor is aligned and can be mapped.
  table.sort(list, function(a, b)
    return a.dtype.size > b.dtype.size or (a.dtype.size == b.dtype.size and a.name < b.name)
  end)
  local metadata = checkedMetadata(transfer, transfer.options.metadata or {})
  fields[1] = next(metadata) and ('"%s":%s'):format(METADATA, json.encode(metadata)) or nil
  for _, array in ipairs(list) do
    transfer:expect(array.name ~= METADATA, 'a name that the format does not reserve', METADATA)
    local last = offset + array.source:nElement() * array.dtype.size
    -- cjson would write no sizes as an object, and large offsets with an exponent.
    fields[#fields + 1] = ('%s:{"dtype":"%s","shape":[%s],"data_offsets":[%s]}'):format(
      json.encode(array.name),
      array.dtype.safetensors,
      arrays.joined(array.shape, ','),
      arrays.joined({ offset, last }, ',')
    )
    offset = last
  end
  local header = '{' .. table.concat(fields, ',') .. '}'
  header = header .. (' '):rep(-#header % 8)
  transfer:expect(#header <= MAX_HEADER, 'a header of at most 100 MB', #header)
  transfer:write(Transfer.packed(#header, 8) .. header)
  for _, array in ipairs(list) do
    transfer.place = ('%s: %s'):format(place, array.name)
    arrays.write(transfer, array)
  end
end

return safetensors
