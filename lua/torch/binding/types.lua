---The element types, and the classes whose instances are userdata.
local C = require('torch.binding.library')
local classes = require('torch.binding.classes')
local ffi = require('ffi')
local native = require('torch.native')
local scopes = require('torch.binding.scopes')
local torch = require('torch.public')

local metatableOf = debug.getmetatable

---@class torch.Tensor: userdata
---@field [any] any
---@class torch.Storage: userdata
---@field [any] any

---@class torch.Handles The functions that manage the userdata of one class.
---@field create fun(): any
---@field createMany fun(list: any[], count: integer)
---@field adopt fun(address: number, trusted: boolean): any
---@field peek fun(tensor: torch.Tensor, position: number): number
---@field retain function
---@field free function
---@field finalise function

---@class torch.ElementType
---@field name string Such as "Float" or "CudaLong".
---@field base string The name on the CPU.
---@field conversion string The method that converts to it.
---@field kin table<string, torch.ElementType> The types of its kind of device, by `base`.
---@field isGpu boolean Whether it follows CUDA's rules, even if the CPU does the work.
---@field isRemote boolean Whether the host cannot read its memory.
---@field id integer
---@field device ffi.cdata* Any of its kind.
---@field tensorClass torch.Class
---@field storageClass torch.Class
---@field newTensor fun(): torch.Tensor An empty one.
---@field newUnscoped fun(): torch.Tensor One that no scope will release.
---@field storageHandle fun(): torch.Storage One for a constructor of the library to fill.

local types = {
  ---The CPU's, in order and by name.
  ---@type torch.ElementType[]|table<string, torch.ElementType>
  all = {},
  ---By the class of their tensors.
  ---@type table<any, torch.ElementType>
  tensors = {},
  ---By the class of their storages.
  ---@type table<any, torch.ElementType>
  storages = {},
  ---For each name on the CPU, the tensor classes that have its elements on any device.
  ---@type table<string, table<any, true>>
  classesOf = {},
  ---By class.
  ---@type table<any, torch.Handles>
  handles = {},
}

---Defines the class torch.NAME, whose userdata hold objects of the library.
---@param name string
---@param kind 'tensor'|'storage'|'generator'|'file'|'allocator'
---@param id? integer The element type.
---@param parent? torch.Class
---@param device? ffi.cdata*
---@return torch.Class, torch.Handles
function types.defineHandleClass(name, kind, id, parent, device)
  local class = classes.define('torch.' .. name, parent, torch)
  local handles = native.bind(class, kind, id, device and tonumber(ffi.cast('intptr_t', device)))
  class.__gc = handles.finalise
  types.handles[class] = handles
  return class, handles
end

---A call to a C function ends a compiled trace, so empty tensors are made many at a time. Their list
---is weak, because the nursery cannot free a tensor that the collector has marked.
---@param handles torch.Handles
---@return fun(): torch.Tensor
local function tensorMaker(handles)
  local BATCH, isPressed, memory = 32, C.th_lua_is_pressed, native.memory
  local ready, left = setmetatable({}, { __mode = 'v' }), 0
  return function()
    if isPressed(memory) then
      return handles.create()
    elseif not ready[left] then
      handles.createMany(ready, BATCH)
      left = BATCH
    end
    local tensor = ready[left]
    ready[left], left = false, left - 1
    -- A collection or a finaliser may have taken it while the list was being filled.
    return tensor or handles.create()
  end
end

---@type torch.ElementType[], fun(element: torch.ElementType)[]
local defined, visitors = {}, {}

---Calls `visit` for every element type of every device, now and as they are defined.
---@param visit fun(element: torch.ElementType)
function types.each(visit)
  visitors[#visitors + 1] = visit
  for _, element in ipairs(defined) do
    visit(element)
  end
end

---Defines the tensors and storages of a kind of device.
---@param device ffi.cdata*
---@param nameFor fun(base: string): string
---@param isRemote boolean
---@return torch.ElementType[]|table<string, torch.ElementType>
function types.defineKind(device, nameFor, isRemote)
  local kin = {}
  for id = 0, C.TH_TYPE_COUNT - 1 do
    local base = ffi.string(C.th_type_name(id))
    local name = nameFor(base)
    local tensorClass, tensors =
      types.defineHandleClass(name .. 'Tensor', 'tensor', id, nil, device)
    local storageClass, storages =
      types.defineHandleClass(name .. 'Storage', 'storage', id, nil, device)
    local newUnscoped = jit.status() and tensorMaker(tensors) or tensors.create
    local element = {
      name = name,
      base = base,
      conversion = name:gsub('^%u+', string.lower),
      kin = kin,
      isGpu = device ~= C.th_cpu(),
      isRemote = isRemote,
      id = id,
      device = device,
      tensorClass = tensorClass,
      storageClass = storageClass,
      newUnscoped = newUnscoped,
      newTensor = function()
        local tensor = newUnscoped()
        return scopes.open > 0 and scopes.own(tensor) or tensor
      end,
      storageHandle = storages.create,
    }
    kin[id + 1], kin[base], defined[#defined + 1] = element, element, element
    types.tensors[tensorClass], types.storages[storageClass] = element, element
    types.classesOf[base] = types.classesOf[base] or {}
    types.classesOf[base][tensorClass] = true
  end
  for _, visit in ipairs(visitors) do
    for _, element in ipairs(kin) do
      visit(element)
    end
  end
  return kin
end

types.all = types.defineKind(C.th_cpu(), tostring, false)
types.allocatorClass = types.defineHandleClass('Allocator', 'allocator')
types.default = types.all.Double

---@param value any
---@return torch.ElementType?
function types.ofTensor(value)
  return type(value) == 'userdata' and types.tensors[metatableOf(value)] or nil
end

---@param value any
---@return torch.ElementType?
function types.ofStorage(value)
  return type(value) == 'userdata' and types.storages[metatableOf(value)] or nil
end

---The type of something that is known to be a tensor or a storage.
---@param value torch.Tensor|torch.Storage
---@return torch.ElementType
function types.of(value)
  local class = metatableOf(value)
  return types.tensors[class] or types.storages[class]
end

---@param name any Such as "torch.FloatTensor".
---@return torch.ElementType?
function types.named(name)
  return types.tensors[classes.byName[name]]
end

---A value in a few words, for messages.
---@param value any
---@return string
function types.describe(value)
  local element = types.ofTensor(value)
  if element then
    local sizes = {}
    for dim = 1, math.min(C.th_tensor_rank(value), 12) do
      sizes[dim] = ('%.0f'):format(C.th_tensor_size(value, dim))
    end
    return ('%sTensor %s'):format(element.name, sizes[1] and table.concat(sizes, 'x') or 'empty')
  elseif type(value) == 'string' then
    return #value <= 40 and ('%q'):format(value) or 'a long string'
  elseif type(value) == 'number' or type(value) == 'boolean' then
    return tostring(value)
  elseif rawequal(metatableOf(value), scopes.Released) then
    return 'a tensor that torch.scope has released'
  end
  return classes.nameOf(value) or type(value)
end

return types
