---Tensors as datasets, and tables as groups.
local C = require('torch.binding.library')
local H = require('hdf5.library')
local elements = require('torch.tensor.elements')
local errors = require('torch.binding.errors')
local keys = require('torch.tools.keys')
local lists = require('torch.binding.lists')
local torch = require('torch')
local types = require('torch.binding.types')

---@class hdf5.Options
---@field chunk? number[]
---@field level? integer

local MAX_RANK, MAX_OBJECTS, CHUNK_ELEMENTS = 32, 1e6, 2 ^ 17

---@param x torch.Tensor
---@param options hdf5.Options
---@return torch.Tensor? chunk
local function chunkOf(x, options)
  if x:dim() == 0 or not (options.chunk or options.level) then
    return nil
  end
  local sizes, room = lists.sizesOf(x), CHUNK_ELEMENTS
  for dim = #sizes, 1, -1 do
    sizes[dim] = math.min(sizes[dim], options.chunk and options.chunk[dim] or room)
    room = math.max(1, math.floor(room / sizes[dim]))
  end
  return torch.LongTensor(sizes)
end

---@class hdf5.Plan
---@field steps { place: hdf5.Place, tensor: torch.Tensor? }[]
---@field kinds table<string, integer> What each planned path will be.
---@field name string
---@field options hdf5.Options

---@param plan hdf5.Plan
---@param place hdf5.Place
---@param value any
---@param depth integer
local function add(plan, place, value, depth)
  local name, isTensor = plan.name, torch.isTensor(value)
  local kind, chunk = plan.kinds[place.path] or place:describe(name), plan.options.chunk
  if not (isTensor or type(value) == 'table') then
    place:fail(name, 'expected a tensor or a table of them, got %s', types.describe(value))
  elseif kind ~= H.TH_H5_ABSENT and (isTensor or kind ~= H.TH_H5_GROUP) then
    place:fail(name, 'expected a name that is free, got one in use')
  elseif depth > place.MAX_NESTING or #plan.steps >= MAX_OBJECTS then
    place:fail(
      name,
      'expected at most %d levels and a million objects, got more',
      place.MAX_NESTING
    )
  elseif
    isTensor and (value:dim() > MAX_RANK or (chunk and value:dim() > 0 and #chunk ~= value:dim()))
  then
    place:fail(
      name,
      'expected %s dimensions, got %d',
      chunk and "the chunk's " .. #chunk or 'at most 32',
      value:dim()
    )
  end
  plan.kinds[place.path] = isTensor and H.TH_H5_OTHER or H.TH_H5_GROUP
  plan.steps[#plan.steps + 1] = { place = place, tensor = isTensor and value or nil }
  if isTensor then
    return errors.check(name, C.th_check_storage, value)
  end
  for _, key in ipairs(keys.sorted(value)) do
    if not (type(key) == 'number' or type(key) == 'string' and key:find('^%Z+$')) then
      place:fail(name, 'expected names as keys, got %s', types.describe(key))
    end
    add(plan, place:child(key), value[key], depth + 1)
  end
end

---Nothing is written unless all of it has been checked.
---@param name string
---@param place hdf5.Place
---@param value any
---@param options hdf5.Options
return function(name, place, value, options)
  local plan, handle =
    { name = name, steps = {}, kinds = {}, options = options }, place:handle(name)
  if not place.file.isWritable then
    place:fail(name, "expected a file that is open for writing, got the mode 'r'")
  end
  add(plan, place, value, 0)
  for _, step in ipairs(plan.steps) do
    if step.tensor then
      local x = elements.onHost(name, step.tensor):contiguous()
      step.place:check(
        name,
        H.th_h5_write,
        handle,
        step.place.path,
        x,
        chunkOf(x, options),
        options.level or -1
      )
    elseif step.place:describe(name) == H.TH_H5_ABSENT then
      step.place:check(name, H.th_h5_make_group, handle, step.place.path)
    end
  end
  place:check(name, H.th_h5_flush, handle)
end
