---Tensors in pinned and in managed memory.
local G = require('cutorch.library')
local cutorch = require('cutorch.public')
local extend = require('torch.extend')
local kin = require('cutorch.tensors')
local torch = require('torch')

extend.topic('Host memory')

local C = extend.library('torch')
local define, steps = extend.definer(cutorch, 'cutorch.'), {}
for key, overload in pairs({
  alias = { 'caller: any, out alias: AnyTensor, x: AnyTensor', call = G.th_cuda_alias },
  resize = {
    'caller: any, out x: Tensor, rank: integer, [sizes: any]',
    call = function(x, rank, sizes)
      return C.th_resize(x, rank, sizes, nil)
    end,
  },
}) do
  overload.view = true
  extend.internal(steps, key, 'cutorch.' .. key, overload)
end

local onCpu = assert(extend.typeNamed('torch.FloatTensor')).kin
local managed = torch.pushudata(G.th_cuda_managed_allocator(), 'torch.Allocator')
cutorch.CudaHostAllocator = torch.pushudata(G.th_cuda_pinned_allocator(), 'torch.Allocator')

---@param key string
---@param doc string
---@param element torch.ElementType
---@param allocator userdata
---@param shown? torch.ElementType
local function defineMaker(key, doc, element, allocator, shown)
  local function make(name, rank, sizes)
    local made = element.tensorClass.new(element.storageClass.new(allocator))
    steps.resize(name, made, rank or 0, sizes)
    return shown and steps.alias(name, shown.newTensor(), made) or made
  end
  define(key, doc, { '', run = make }, { 'sizes: LongStorage|integer...', run = make })
end

local PINNED = 'Makes a %sTensor in pinned memory, which `copyAsync` can copy to or from a GPU without '
  .. 'waiting. It stays pinned when it is resized.'
defineMaker('createCudaHostTensor', PINNED:format('Float'), onCpu.Float, cutorch.CudaHostAllocator)
for _, element in ipairs(onCpu) do
  local key = ('createCudaHost%sTensor'):format(element.name)
  defineMaker(key, PINNED:format(element.name), element, cutorch.CudaHostAllocator)
end

local MANAGED = 'Makes a %sTensor in managed memory, which both the CPU and GPUs can use.'
defineMaker('createFloatUVATensor', MANAGED:format('Float'), onCpu.Float, managed)
defineMaker('createCudaUVATensor', MANAGED:format('Cuda'), onCpu.Float, managed, kin.Float)

for _, row in ipairs({ { onCpu.Float, kin.Float }, { kin.Float, onCpu.Float } }) do
  local from, to = row[1], row[2]
  define(
    ('to%sUVATensor'):format(to.name),
    ('Gives a %sTensor that shares the managed memory of `x`. Neither can grow afterwards.'):format(
      to.name
    ),
    {
      ('x: %sTensor'):format(from.name),
      run = function(name, x)
        return steps.alias(name, to.newTensor(), x)
      end,
    }
  )
end

define('isManaged', 'Tells whether a tensor is in managed memory.', {
  'x: Tensor',
  query = true,
  run = function(_, x)
    return G.th_cuda_is_managed(x)
  end,
})
