---Cuts each storage of a saved object down to the elements that the object's tensors use.
---
---A storage is written with its first tensor, so the others are found beforehand by a scan of the
---object. The scan runs no `write` method, and so may miss a tensor that one of them writes later.
---The crop is then `isSpoilt`, and knows enough to succeed when the object is written again.
local classes = require('torch.binding.classes')
local errors = require('torch.binding.errors')
local objects = require('torch.objects')
local placeholders = require('torch.file.placeholders')
local torch = require('torch.public')
local types = require('torch.binding.types')

---The elements that a tensor uses: runs of `run` elements, repeated along the `axes`.
---@class torch.Footprint
---@field first number
---@field last number
---@field run number
---@field axes { size: number, stride: number }[] Empty if there are no gaps.
---@field key string

---@class torch.StorageUse
---@field storage torch.Storage
---@field footprints table<string, torch.Footprint>
---@field isWhole? boolean
---@field piece? torch.Storage What is written in its place.
---@field first? number The position at which the piece starts.
---@field stretches? { first: number, last: number }[] The parts of the piece that have no gaps.

---@class torch.Crop
---@field uses table<number, torch.StorageUse> By the storage's address.
---@field scanned table<any, true>
---@field scansEverything boolean
---@field isSpoilt boolean
---@field isRepeated boolean
local Crop = {}
Crop.__index = Crop

---@param canRepeat boolean Whether the object can be written a second time.
---@return torch.Crop
function Crop.new(canRepeat)
  return setmetatable({
    uses = {},
    scanned = {},
    scansEverything = not canRepeat,
    isSpoilt = false,
    isRepeated = false,
  }, Crop)
end

local function byStride(a, b)
  return a.stride < b.stride
end

local function byStart(a, b)
  return a.first < b.first
end

---@param x torch.Tensor One with elements.
---@return torch.Footprint
local function footprintOf(x)
  local axes, first, run = {}, x:storageOffset(), 1
  for dim = 1, x:dim() do
    local size, stride = x:size(dim), x:stride(dim)
    axes[#axes + 1] = size > 1 and stride > 0 and { size = size, stride = stride } or nil
  end
  table.sort(axes, byStride)
  while axes[1] and axes[1].stride <= run do
    local axis = table.remove(axes, 1)
    run = run + (axis.size - 1) * axis.stride
  end
  local last, key = first + run - 1, ('%.0f+%.0f'):format(first, run)
  for _, axis in ipairs(axes) do
    last = last + (axis.size - 1) * axis.stride
    key = ('%s %.0fx%.0f'):format(key, axis.size, axis.stride)
  end
  return { first = first, last = last, run = run, axes = axes, key = key }
end

---@param storage torch.Storage
---@param footprint torch.Footprint
---@param first number
---@return torch.Tensor
local function viewOf(storage, footprint, first)
  local sizes, strides = {}, {}
  for i = #footprint.axes, 1, -1 do
    sizes[#sizes + 1], strides[#strides + 1] = footprint.axes[i].size, footprint.axes[i].stride
  end
  if footprint.run > 1 or not sizes[1] then
    sizes[#sizes + 1], strides[#strides + 1] = footprint.run, 1
  end
  local x = types.of(storage).newTensor()
  return x:set(storage, first, torch.LongStorage(sizes), torch.LongStorage(strides))
end

---Decides on the piece, once every known footprint is in.
---@param use torch.StorageUse
local function cut(use)
  local storage, footprints, stretches, last = use.storage, {}, {}, 0
  for _, footprint in pairs(use.footprints) do
    footprints[#footprints + 1] = footprint.last <= #storage and footprint or nil
  end
  table.sort(footprints, byStart)
  for _, footprint in ipairs(footprints) do
    local before = stretches[#stretches]
    last = math.max(last, footprint.last)
    if not footprint.axes[1] and before and footprint.first <= before.last + 1 then
      before.last = math.max(before.last, footprint.last)
    elseif not footprint.axes[1] then
      stretches[#stretches + 1] = { first = footprint.first, last = footprint.last }
    end
  end
  local first = footprints[1].first
  local isSolid = stretches[1] and stretches[1].first == first and stretches[1].last == last
  use.first, use.stretches = first, stretches
  if use.isWhole or (isSolid and last - first + 1 == #storage) then
    use.isWhole, use.piece, use.first = true, storage, 1
  elseif isSolid then
    use.piece = storage.new(storage, first, last - first + 1)
  else
    use.piece = storage.new(last - first + 1):fill(0)
    for _, footprint in ipairs(footprints) do
      viewOf(use.piece, footprint, footprint.first - first + 1):copy(
        viewOf(storage, footprint, footprint.first)
      )
    end
  end
end

---@param use torch.StorageUse One that has been cut.
---@param footprint torch.Footprint
---@return boolean
local function holds(use, footprint)
  if use.isWhole or use.footprints[footprint.key] then
    return true
  end
  for _, stretch in ipairs(use.stretches) do
    if stretch.first <= footprint.first and footprint.last <= stretch.last then
      return true
    end
  end
  return false
end

---@param storage torch.Storage
---@return torch.StorageUse
function Crop:useOf(storage)
  local address = objects.address(storage) --[[@as number]]
  -- One that is new in the second pass is made afresh by a `write` method, so nothing is known of it.
  self.uses[address] = self.uses[address]
    or { storage = storage, footprints = {}, isWhole = self.isRepeated }
  return self.uses[address]
end

---@param x torch.Tensor One with elements.
---@return torch.StorageUse
function Crop:addTensor(x)
  local use, footprint = self:useOf(x:storage()), footprintOf(x)
  self.isSpoilt = self.isSpoilt or (use.piece ~= nil and not holds(use, footprint))
  use.footprints[footprint.key] = footprint
  return use
end

---@param storage torch.Storage
function Crop:addStorage(storage)
  local use = self:useOf(storage)
  self.isSpoilt = self.isSpoilt or (use.piece ~= nil and not use.isWhole)
  use.isWhole = true
end

---@param closure function
---@return boolean
local function isOurs(closure)
  return errors.packageOf(debug.getinfo(closure, 'S').source) ~= nil
end

---A script's own `write` method may leave fields out, so it is left to say what it writes.
---@param value table|function
---@return table
function Crop:contentsOf(value)
  if placeholders.stored[value] then
    return { placeholders.stored[value].upvalues }
  elseif type(value) == 'function' then
    local upvalues = {}
    for i = 1, isOurs(value) and 0 or debug.getinfo(value, 'u').nups do
      upvalues[i] = select(2, debug.getupvalue(value, i))
    end
    return upvalues
  end
  local class = classes.byName[classes.nameOf(value)]
  local write = class and (class.__write or class.write)
  return (self.scansEverything or type(write) ~= 'function' or isOurs(write)) and value or {}
end

---Finds the tensors and storages of a value that is about to be written.
---@param root any
function Crop:scan(root)
  local pending, scanned = {}, self.scanned
  local function visit(value)
    local kind = type(value)
    if (kind == 'table' or kind == 'function') and not scanned[value] then
      scanned[value], pending[#pending + 1] = true, value
    elseif types.ofTensor(value) and value:dim() > 0 then
      self:addTensor(value)
    elseif types.ofStorage(value) then
      self:addStorage(value)
    end
  end
  visit(root)
  while pending[1] do
    for key, value in next, self:contentsOf(table.remove(pending)) do
      visit(key)
      visit(value)
    end
  end
end

---What to write for a tensor, in place of its own storage and offset.
---@param x torch.Tensor
---@return torch.Storage? storage, number offset
function Crop:locate(x)
  if x:dim() == 0 then
    local storage = x:storage()
    return storage and #storage == 0 and storage or nil, 1
  end
  local use = self:addTensor(x)
  if self.isSpoilt then
    return nil, 1
  elseif not use.piece then
    cut(use)
  end
  return use.piece, x:storageOffset() - use.first + 1
end

---@param writer torch.Writer
---@param keepsSharing boolean Otherwise each tensor is cut by itself.
function Crop:attach(writer, keepsSharing)
  writer.crop = keepsSharing and self or nil
  function writer.locate(x)
    return (keepsSharing and self or Crop.new(false)):locate(x)
  end
end

---Prepares a spoilt crop for the second pass.
function Crop:restart()
  for _, use in pairs(self.uses) do
    use.piece = nil
  end
  self.isSpoilt, self.isRepeated = false, true
end

return Crop
