---The format of MNIST: a type, sizes and elements, all big-endian.
local C = require('torch.binding.library')
local Transfer = require('torch.exchange.Transfer')
local arrays = require('torch.exchange.arrays')

local idx = { options = {}, mayBeGzipped = true }

---@param transfer torch.Transfer
---@return torch.Tensor
function idx.read(transfer)
  local magic, shape = transfer:bytes(4), {}
  local dtype = magic:find('^%z%z') and arrays.dtypeWith('idx', magic:byte(3))
  transfer:expect(dtype, 'an idx file', magic)
  for dim = 1, magic:byte(4) do
    shape[dim] = transfer:unsigned(4, true)
  end
  local x = arrays.read(transfer, dtype --[[@as torch.Dtype]], shape, true)
  transfer:expectEnd()
  return x
end

---@param transfer torch.Transfer
---@param object any
function idx.write(transfer, object)
  local array = arrays.describe(transfer, object)
  transfer:expect(array.dtype.idx, 'a tensor other than Long or Half', object)
  transfer:compressing(function()
    transfer:write(string.char(0, 0, array.dtype.idx, #array.shape))
    for _, size in ipairs(array.shape) do
      transfer:expect(size < 2 ^ 32, 'sizes below 2^32', size)
      transfer:write(Transfer.packed(size, 4):reverse())
    end
    C.th_file_set_option(transfer.file, C.TH_SWAP_BYTES, true)
    arrays.write(transfer, array)
  end)
end

return idx
