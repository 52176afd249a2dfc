---NumPy's format for one array.
local Transfer = require('torch.exchange.Transfer')
local arrays = require('torch.exchange.arrays')
local text = require('torch.exchange.text')
local types = require('torch.binding.types')

local npy = { options = { map = 'boolean', dtype = 'string' } }

local MAGIC, MAX_HEADER, ALIGNMENT = '\147NUMPY', 65535, 64

---The header is a Python dictionary, from which three values are picked. Nothing is evaluated.
---@param transfer torch.Transfer
---@param header string
---@return string descr, string code, boolean bigEndian, boolean columnMajor, number[] shape
local function parseHeader(transfer, header)
  local function valueOf(key, pattern)
    return header:match(('[\'"]%s[\'"]%%s*:%%s*%s'):format(key, pattern))
  end
  local descr = valueOf('descr', '[\'"]([^\'"]*)') or valueOf('descr', '%[') and 'a structure'
  local order, code = transfer:expect(descr, 'a dtype'):match('^([<>|=]?)(.*)')
  local fortran = valueOf('fortran_order', '(%a+)')
  transfer:expect(fortran == 'True' or fortran == 'False', 'fortran_order True or False', fortran)
  local shape = {}
  for word in transfer:expect(valueOf('shape', '%(([^()]*)%)'), 'a shape'):gmatch('[^,%s]+') do
    -- Python 2 wrote its long integers with an L.
    shape[#shape + 1] = tonumber(transfer:expect(word:match('^(%d+)L?$'), 'a size', word))
  end
  return descr, code, order == '>', fortran == 'True', shape
end

---Strings have a fixed width, and zeros pad them.
---@param transfer torch.Transfer
---@param code string Such as S5 for bytes, or U5 for characters of four bytes.
---@param shape number[]
---@param bigEndian boolean
---@return any strings A flat list, or one string if there are no dimensions.
local function readStrings(transfer, code, shape, bigEndian)
  local encoding = code:find('U') and (bigEndian and 'UCS-4BE' or 'UCS-4LE')
  local size, list = tonumber(code:sub(2)) * (encoding and 4 or 1), {}
  for i = 1, arrays.countOf(transfer, shape) do
    local bytes = transfer:bytes(size)
    local decoded = encoding and text.decode(bytes, encoding)
    if encoding and not decoded then
      return transfer:unreadable('strings of Unicode', 'other characters')
    end
    list[i] = (decoded or bytes):match('^.*%Z') or ''
  end
  return shape[1] and list or list[1]
end

---@param transfer torch.Transfer
---@return any
function npy.read(transfer)
  local magic = transfer:bytes(#MAGIC)
  transfer:expect(magic == MAGIC, 'a .npy file', magic:find('^PK') and 'npz' or magic)
  local version = transfer:bytes(2):byte()
  transfer:expect(version >= 1 and version <= 3, 'a version from 1 to 3', version)
  local length = transfer:unsigned(version == 1 and 2 or 4)
  transfer:expect(length <= MAX_HEADER, 'a header of at most 65535 bytes', length)
  local descr, code, bigEndian, columnMajor, shape = parseHeader(transfer, transfer:bytes(length))
  local dtype, isRowMajor =
    arrays.dtypeWith('npy', code == '?' and 'b1' or code), not columnMajor or #shape < 2
  if code:find('^[SU][1-9]%d?%d?%d?%d?%d?%d?$') and isRowMajor then
    return readStrings(transfer, code, shape, bigEndian)
  elseif not dtype then
    local expected = 'a dtype of bool, integers, floats of up to 64 bits or strings'
    return transfer:unreadable(expected, types.describe(descr))
  elseif isRowMajor then
    return arrays.read(transfer, dtype, shape, bigEndian)
  end
  local reversed, dims = {}, {}
  for i = 1, #shape do
    reversed[i], dims[i] = shape[#shape + 1 - i], #shape + 1 - i
  end
  local x = arrays.read(transfer, dtype, reversed, bigEndian)
  if type(x) == 'table' then
    return x
  end
  x = x:dim() > 0 and x:permute(unpack(dims)) or x
  -- Scripts take a loaded tensor to be contiguous, unless they asked for no copy.
  return transfer.options.map and x or x:contiguous()
end

---@param array torch.Array
---@return string
function npy.header(array)
  local fields = ("{'descr': '%s%s', 'fortran_order': False, 'shape': (%s%s), }"):format(
    array.dtype.size == 1 and '|' or '<',
    array.dtype.npy,
    arrays.joined(array.shape, ', '),
    #array.shape == 1 and ',' or ''
  )
  fields = fields .. (' '):rep(-(#MAGIC + 4 + #fields + 1) % ALIGNMENT) .. '\n'
  return MAGIC .. '\1\0' .. Transfer.packed(#fields, 2) .. fields
end

---@param transfer torch.Transfer
---@param object any
function npy.write(transfer, object)
  local array = arrays.describe(transfer, object)
  transfer:write(npy.header(array))
  arrays.write(transfer, array)
end

return npy
