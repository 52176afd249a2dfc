---Tensors in pinned and in managed memory.
local C = require('torch.binding.library')
local G = require('cutorch.library')
local check = require('torch.check')
local cutorch = require('cutorch.public')
local declare = require('torch.binding.declare')
local define = require('cutorch.define')
local errors = require('torch.binding.errors')
local p = require('torch.binding.parameters')
local torch = require('torch')
local types = require('torch.binding.types')

declare.topic('Host memory')

local Float, Cuda = types.all.Float, require('cutorch.tensors').kin.Float
local managed = torch.pushudata(G.th_cuda_managed_allocator(), 'torch.Allocator')
cutorch.CudaHostAllocator = torch.pushudata(G.th_cuda_pinned_allocator(), 'torch.Allocator')

---@param name string
---@param x torch.Tensor
---@param element torch.ElementType
---@return torch.Tensor
local function aliased(name, x, element)
  local storage = element.storageHandle()
  check.that(x:storage(), name, 'x', 'a tensor in managed memory', x)
  errors.check(name, G.th_cuda_alias, storage, x:storage(), C.th_current_device(element.device))
  return element.tensorClass.new(storage, x:storageOffset(), x:size(), x:stride())
end

---@param key string
---@param doc string
---@param element torch.ElementType
---@param allocator userdata
---@param shown? torch.ElementType
local function defineMaker(key, doc, element, allocator, shown)
  local function make(rank, sizes)
    local made = element.tensorClass.new(element.storageClass.new(allocator))
    errors.check('cutorch.' .. key, C.th_resize, made, rank or 0, sizes, nil)
    return shown and aliased('cutorch.' .. key, made, shown) or made
  end
  define(key, doc, { run = make }, { p.sizes('sizes'), run = make })
end

local PINNED = 'A tensor of the CPU in pinned memory, which it keeps to when it is resized.'
defineMaker('createCudaHostTensor', PINNED, Float, cutorch.CudaHostAllocator)
for _, element in ipairs(types.all) do
  defineMaker(
    ('createCudaHost%sTensor'):format(element.name),
    PINNED,
    element,
    cutorch.CudaHostAllocator
  )
end

defineMaker('createFloatUVATensor', 'A FloatTensor in managed memory.', Float, managed)
defineMaker('createCudaUVATensor', 'A CudaTensor in managed memory.', Float, managed, Cuda)

for key, pair in pairs({ toCudaUVATensor = { Float, Cuda }, toFloatUVATensor = { Cuda, Float } }) do
  define(
    key,
    'Shows the same managed memory on the other side. Neither storage can then be resized.',
    {
      p.instance('x', pair[1].tensorClass),
      run = function(x)
        return aliased('cutorch.' .. key, x, pair[2])
      end,
    }
  )
end

define('isManaged', 'Whether a tensor is in managed memory.', {
  p.anyTensor('x'),
  run = function(x)
    return x:storage() ~= nil and G.th_cuda_is_managed(x:storage())
  end,
})
