---The classes of GPU tensors and storages. They have all the CPU's methods, and these.
local C = require('torch.binding.library')
local G = require('cutorch.library')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local devices = require('torch.tensor.devices')
local errors = require('torch.binding.errors')
local ffi = require('ffi')
local p = require('torch.binding.parameters')
local types = require('torch.binding.types')

declare.topic('Tensors')

local tensors = {}

tensors.kin = types.defineKind(G.th_cuda_device(1), function(base)
  return base == 'Float' and 'Cuda' or 'Cuda' .. base
end)

---@param device ffi.cdata*
---@return integer number 0 for the CPU, or none.
local function numberOf(device)
  return device ~= nil and tonumber(ffi.string(C.th_device_name(device)):match('%d+')) or 0
end

devices.kinds.cuda = {
  kin = tensors.kin,
  numbered = function(number)
    local device = G.th_cuda_device(number or G.th_cuda_chosen())
    check.that(device ~= nil, 'torch.device', 'index', '1 to ' .. G.th_cuda_count(), number)
    return device
  end,
  wait = function(device)
    errors.check('torch.waitAll', G.th_cuda_wait, numberOf(device))
  end,
  touches = function(x)
    local storage = x:storage()
    return storage ~= nil and (G.th_cuda_is_pinned(storage) or G.th_cuda_is_managed(storage))
  end,
}

local tensorClasses, storageClasses = {}, {}
for i, element in ipairs(tensors.kin) do
  tensorClasses[i], storageClasses[i] = element.tensorClass, element.storageClass
end

declare.into(tensorClasses, 'getDevice', 'Tensor:getDevice', {
  doc = "The number of a GPU tensor's device, or 0 while it has no storage.",
  lenient = true,
  {
    p.tensor('x'),
    run = function(x)
      return numberOf(C.th_lua_tensor_device(x))
    end,
  },
})

declare.into(storageClasses, 'getDevice', 'Storage:getDevice', {
  doc = "The number of a GPU storage's device.",
  lenient = true,
  {
    p.storage('s'),
    run = function(storage)
      return numberOf(C.th_lua_storage_device(storage))
    end,
  },
})

for _, base in ipairs({ 'Byte', 'Char' }) do
  local class, OnHost = tensors.kin[base].storageClass, types.all[base].storageClass.new
  ---@param text? string
  ---@return any
  function class:string(text)
    check.that(types.ofStorage(self), 'Storage:string', 's', 'a storage', self)
    if text == nil then
      return OnHost(#self):copy(self):string()
    end
    local bytes = OnHost():string(text)
    return self:resize(#bytes):copy(bytes)
  end
end

declare.method('copyAsync', {
  doc = '`copy` that need not wait for the GPU. Leave a pinned tensor alone until its stream is done.',
  lenient = true,
  { p.target(), p.anyTensor('source'), call = C.th_copy_async },
})

return tensors
