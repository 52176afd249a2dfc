---Devices, for code that runs on either the CPU or a GPU.
local C = require('torch.binding.library')
local check = require('torch.check')
local classes = require('torch.binding.classes')
local declare = require('torch.binding.declare')
local errors = require('torch.binding.errors')
local ffi = require('ffi')
local lists = require('torch.binding.lists')
local p = require('torch.binding.parameters')
local types = require('torch.binding.types')

declare.topic('Devices')

---@class torch.DeviceKind
---@field kin table<string, torch.ElementType>
---@field numbered fun(index?: integer): ffi.cdata* The current one unless told. It raises for one that is not there.
---@field wait? fun(device?: ffi.cdata*) For queued work on one device, or on all.
---@field touches? fun(x: torch.Tensor): boolean Whether its work may be using a tensor of the CPU's.

---@class torch.Place What stands behind a device.
---@field kind torch.DeviceKind
---@field pointer ffi.cdata*
---@field newTensor fun(like: torch.ElementType): torch.Tensor

local devices = {
  ---@type table<string, torch.DeviceKind>
  kinds = {
    cpu = {
      kin = types.all,
      numbered = function()
        return C.th_cpu()
      end,
    },
  },
}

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
        local element = kind.kin[like.base]
        local storage, made = element.storageHandle(), element.newTensor()
        -- A tensor stays where its storage is, even an empty one.
        errors.check('torch.device', C.th_storage_new, storage, element.id, pointer, 0, nil)
        errors.check('torch.device', C.th_set_storage, made, storage, 1, 0, nil, nil)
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
  check.that(
    kindName == 'cpu' or kindName == 'cuda',
    'torch.device',
    'kind',
    "'cpu' or 'cuda'",
    name
  )
  if not devices.kinds[kindName] then
    local ok, problem = pcall(require, 'cutorch')
    if not ok then
      errors.raise('torch.device', 'cannot use a GPU: %s', tostring(problem):match('^[^\n]*'))
    end
  end
  return objectOf(devices.kinds[kindName].numbered(index))
end

declare.func('device', {
  doc = "`'cpu'`, or `'cuda'` with a number from 1, by default the current. It loads cutorch. The "
    .. 'result has the fields `type` and `index`. A function that makes a tensor from sizes takes one last.',
  { p.string('kind'), p.optional(p.integer('index')), run = named },
})

---@param tensor torch.Tensor
---@return ffi.cdata*
local function pointerOf(tensor)
  local own = C.th_lua_tensor_device(tensor)
  return own ~= nil and own or C.th_current_device(types.of(tensor).device)
end

local x = p.tensor('x')
local device = { name = 'device', text = 'Device', test = '$c[$a]', constant = declare.devices }

declare.method('device', {
  doc = 'Where the elements are. For a GPU tensor that has never had any, the current GPU.',
  {
    x,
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
  errors.check('Tensor:to', C.th_resize_as, moved, tensor)
  errors.check('Tensor:to', C.th_copy, moved, tensor)
  return moved
end

declare.method('to', {
  doc = 'The tensor itself if it is on the device, and otherwise a contiguous copy that is.',
  { x, device, run = move },
  {
    x,
    p.string('kind'),
    run = function(tensor, name)
      return move(tensor, named(name))
    end,
  },
})

local result, value = p.result(), p.number('value')

declare.func('empty', {
  doc = 'An uninitialised tensor.',
  {
    result,
    p.sizes('sizes'),
    call = function(made, rank, sizes)
      return C.th_resize(made, rank, sizes, nil)
    end,
  },
})

---@param made torch.Tensor
---@param sizes any
---@param filler number
---@return integer status
local function fill(made, sizes, filler)
  local rank, list = lists.fromArguments(unpack(type(sizes) == 'table' and sizes or { sizes }))
  check.that(rank, 'torch.full', 'sizes', 'a list of integers', sizes)
  return C.th_full(made, rank, list, filler)
end

declare.func('full', {
  doc = 'A tensor of one value.',
  { result, p.table('sizes'), value, call = fill },
  { result, p.storage('sizes', 'Long'), value, call = fill },
  { result, p.integer('size'), value, call = fill },
})

---@param name string
---@param like torch.Tensor
---@param target? table
---@param filler? number
---@return torch.Tensor
local function madeLike(name, like, target, filler)
  local made = declare.devices[target or objectOf(pointerOf(like))].newTensor(types.of(like))
  errors.check(name, C.th_resize_as, made, like)
  if filler then
    errors.check(name, C.th_fill, made, filler)
  end
  return made
end

for key, filler in pairs({ empty = false, zeros = 0, ones = 1 }) do
  declare.func(key .. 'Like', {
    doc = ('`torch.%s` with the sizes, element type and, unless told, device of `x`.'):format(key),
    {
      x,
      p.optional(device),
      run = function(like, target)
        return madeLike('torch.' .. key .. 'Like', like, target, filler or nil)
      end,
    },
  })
end

declare.func('fullLike', {
  doc = '`torch.full` with the sizes, element type and, unless told, device of `x`.',
  {
    x,
    value,
    p.optional(device),
    run = function(like, filler, target)
      return madeLike('torch.fullLike', like, target, filler)
    end,
  },
})

---@param tensor torch.Tensor
---@return torch.Tensor
local function waitFor(tensor)
  for _, kind in pairs(devices.kinds) do
    if kind.wait and kind.kin == types.of(tensor).kin then
      kind.wait(pointerOf(tensor))
    elseif kind.wait and kind.touches(tensor) then
      kind.wait()
    end
  end
  return tensor
end

declare.method(
  'waitToRead',
  { doc = 'Waits for queued work that writes the elements.', { x, run = waitFor } }
)
declare.method(
  'waitToWrite',
  { doc = 'Waits for queued work that reads or writes them.', { x, run = waitFor } }
)

declare.func('waitAll', {
  doc = 'Waits for the queued work of every device.',
  {
    run = function()
      for _, kind in pairs(devices.kinds) do
        if kind.wait then
          kind.wait()
        end
      end
    end,
  },
})

return devices
