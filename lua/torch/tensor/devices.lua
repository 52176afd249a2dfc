---Devices, for code that runs on either the CPU or a GPU.
local C = require('torch.binding.library')
local check = require('torch.check')
local classes = require('torch.binding.classes')
local declare = require('torch.binding.declare')
local door = require('torch.binding.door')
local errors = require('torch.binding.errors')
local ffi = require('ffi')
local kinds = require('torch.binding.kinds')
local steps = require('torch.tensor.steps')
local types = require('torch.binding.types')

declare.topic('Devices')

---What a package says about its devices.
---@class torch.DeviceKind
---@field count integer
---@field numbered fun(index: integer): ffi.cdata* The `th_device` of a number from 1 to `count`.
---@field nameFor? fun(base: string): string Such as "CudaLong" for "Long".
---@field isRemote? boolean Whether the host cannot read their memory.
---@field wait? fun(name: string, index?: integer) For queued work on one device, or on all.
---@field touches? fun(x: torch.Tensor): boolean Whether that work may be using a tensor of the CPU's.
---@field handOver? fun(name: string, index: integer, stream: integer) Makes a DLPack stream wait for it.
---@field kin? table<string, torch.ElementType> Filled in.

---@class torch.Place What stands behind a device.
---@field kind torch.DeviceKind
---@field pointer ffi.cdata*
---@field newTensor fun(like: torch.ElementType): torch.Tensor

---The package that `torch.device` loads for each kind of device.
local PROVIDERS = { cuda = 'cutorch' }

local devices = {
  ---@type table<string, torch.DeviceKind>
  kinds = {
    cpu = {
      count = 1,
      numbered = function()
        return C.th_cpu()
      end,
      kin = types.all,
    },
  },
}

---Registers a kind of device, and defines its tensors and storages.
---@param name string
---@param kind torch.DeviceKind
---@return torch.ElementType[]|table<string, torch.ElementType> kin
function devices.add(name, kind)
  kind.kin = types.defineKind(kind.numbered(1), assert(kind.nameFor), kind.isRemote or false)
  devices.kinds[name] = kind
  return kind.kin
end

local Device = classes.define('torch.Device', nil, {})
local byName = {}

---There is one object for each device, so `==` compares them.
---@param pointer ffi.cdata*
---@return table
local function objectOf(pointer)
  local name = ffi.string(C.th_device_name(pointer))
  if not byName[name] then
    local kind = devices.kinds[name:match('^%a+')]
    byName[name] =
      setmetatable({ type = name:match('^%a+'), index = tonumber(name:match('%d+')) }, Device)
    declare.devices[byName[name]] = {
      kind = kind,
      pointer = pointer,
      newTensor = function(like)
        local element = assert(kind.kin)[like.base]
        local storage, made = element.storageHandle(), element.newTensor()
        -- A tensor stays where its storage is, even an empty one.
        door.call('torch.device', C.th_storage_new, storage, element.id, pointer, 0, nil)
        door.call('torch.device', C.th_set_storage, made, storage, 1, 0, nil, nil)
        return made
      end,
    }
  end
  return byName[name]
end

function Device:__tostring__()
  return self.index and ('%s:%d'):format(self.type, self.index) or self.type
end

---@param name string
---@param index? integer
---@return table
local function named(name, index)
  local kindName, number = name:match('^(%a+):(%d+)$')
  kindName, index = kindName or name, index or tonumber(number)
  local provider = PROVIDERS[kindName]
  if provider and not devices.kinds[kindName] then
    local ok, problem = pcall(require, provider)
    if not ok then
      errors.raise('torch.device', 'cannot use a GPU: %s', tostring(problem):match('^[^\n]*'))
    end
  end
  local kind = devices.kinds[kindName]
  check.that(kind, 'torch.device', 'kind', "'cpu' or 'cuda'", name)
  if not index or kind.kin == types.all then
    return objectOf(C.th_current_device(kind.numbered(1)))
  end
  check.that(
    index >= 1 and index <= kind.count,
    'torch.device',
    'index',
    '1 to ' .. kind.count,
    index
  )
  return objectOf(kind.numbered(index))
end

declare.func('device', {
  doc = "Gives the device `'cpu'`, or `'cuda'` with the number of a GPU, by default the current one. The "
    .. 'latter loads cutorch. A device has the fields `type` and `index`. Functions that make a tensor '
    .. 'from sizes take one as their last argument.',
  { 'kind: string, [index: integer]', run = named },
})

---@param tensor torch.Tensor
---@return ffi.cdata*
local function pointerOf(tensor)
  local own = C.th_lua_tensor_device(tensor)
  return own ~= nil and own or C.th_current_device(types.of(tensor).device)
end

kinds.Device = { words = 'a device', test = '$c[$a]', constant = declare.devices }

declare.method('device', {
  doc = 'Gives the device that holds the elements. For a GPU tensor with no storage yet, that is the current GPU.',
  {
    'x: Tensor',
    query = true,
    run = function(tensor)
      return objectOf(pointerOf(tensor))
    end,
  },
})

---@param tensor torch.Tensor
---@param target table
---@return torch.Tensor
local function move(tensor, target)
  local place = declare.devices[target]
  if place.pointer == pointerOf(tensor) then
    return tensor
  end
  local moved = place.newTensor(types.of(tensor))
  return steps.copy('Tensor:to', steps.resizeAs('Tensor:to', moved, tensor), tensor)
end

declare.method('to', {
  doc = 'Gives the tensor itself if it is on that device, and otherwise a contiguous copy there.',
  { 'x: Tensor, device: Device', run = move },
  {
    'x: Tensor, kind: string',
    run = function(tensor, name)
      return move(tensor, named(name))
    end,
  },
})

---@param tensor torch.Tensor
---@return torch.Tensor
local function waitFor(tensor)
  for _, kind in pairs(devices.kinds) do
    if kind.wait and kind.kin == types.of(tensor).kin then
      kind.wait('Tensor:waitToRead', objectOf(pointerOf(tensor)).index)
    elseif kind.wait and assert(kind.touches)(tensor) then
      kind.wait('Tensor:waitToRead')
    end
  end
  return tensor
end

declare.method('waitToRead', {
  doc = 'Waits until a GPU has done the queued work that writes the elements of this tensor.',
  { 'x: Tensor', run = waitFor, query = true },
})
declare.method('waitToWrite', {
  doc = 'Waits until a GPU has done the queued work that reads or writes the elements of this tensor.',
  { 'x: Tensor', run = waitFor, query = true },
})

declare.func('waitAll', {
  doc = 'Waits for the queued work of every device.',
  {
    '',
    run = function()
      for _, kind in pairs(devices.kinds) do
        if kind.wait then
          kind.wait('torch.waitAll')
        end
      end
    end,
  },
})

return devices
