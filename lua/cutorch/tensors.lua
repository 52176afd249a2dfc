---The classes of GPU tensors and storages. They have all the CPU's methods, and these.
local G = require('cutorch.library')
local cutorch = require('cutorch.public')
local extend = require('torch.extend')
local torch = require('torch')

extend.topic('Tensors')

local steps = {}
for key, overload in pairs({
  wait = { 'caller: any, device: integer', call = G.th_cuda_wait },
  handOver = { 'caller: any, device: integer, stream: integer', call = G.th_cuda_hand_over },
  isPinned = { 'x: Tensor', run = G.th_cuda_is_pinned, query = true },
}) do
  extend.internal(steps, key, 'cutorch.' .. key, overload)
end

local kin = extend.device('cuda', {
  count = G.th_cuda_count(),
  isRemote = G.th_cuda_is_remote(),
  numbered = G.th_cuda_device,
  nameFor = function(base)
    return base == 'Float' and 'Cuda' or 'Cuda' .. base
  end,
  wait = function(name, index)
    steps.wait(name, index or 0)
  end,
  touches = function(x)
    return steps.isPinned(x) or cutorch.isManaged(x)
  end,
  handOver = steps.handOver,
})

local tensorClasses, storageClasses = {}, {}
for i, element in ipairs(kin) do
  tensorClasses[i], storageClasses[i] = element.tensorClass, element.storageClass
end

extend.declare(tensorClasses, 'Tensor:getDevice', {
  doc = 'Gives the number of the GPU that a tensor is on, or 0 while it has no storage.',
  lenient = true,
  { 'x: Tensor', number = G.th_cuda_tensor_device, query = true },
})

extend.declare(storageClasses, 'Storage:getDevice', {
  doc = 'Gives the number of the GPU that a storage is on.',
  lenient = true,
  { 's: Storage', number = G.th_cuda_storage_device, query = true },
})

for base, OnHost in pairs({ Byte = torch.ByteStorage, Char = torch.CharStorage }) do
  local kind = kin[base].name .. 'Storage'
  extend.declare(kin[base].storageClass, 'Storage:string', {
    lenient = true,
    {
      's: ' .. kind,
      run = function(storage)
        return OnHost(#storage):copy(storage):string()
      end,
    },
    {
      's: ' .. kind .. ', text: string',
      run = function(storage, text)
        return storage:resize(#text):copy(OnHost():string(text))
      end,
    },
  })
end

extend.method('copyAsync', {
  doc = 'Copies like `copy`, but may return before the GPU is done. Leave a pinned tensor alone until '
    .. 'you have waited for the stream.',
  lenient = true,
  {
    'inout x: Tensor, source: AnyTensor',
    call = extend.library('torch').th_copy_async,
    gradient = {
      x = false,
      source = function(g)
        return g
      end,
    },
  },
})

return kin
