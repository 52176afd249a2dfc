---Datasets and attributes as Lua values, and groups as tables.
local extend = require('torch.extend')
local ffi = require('ffi')
local kernels = require('hdf5.kernels')
local torch = require('torch')

local reading = {}

---Room for a region of HDF5's 32 dimensions.
local REGION = ffi.new('int64_t[64]')

---The name of the element type for each kind of numbers.
local TYPES, C = {}, extend.library('torch')
for id = 0, C.TH_TYPE_COUNT - 1 do
  TYPES[id] = ffi.string(C.th_type_name(id))
end

---@param kind integer
---@return any? constructor
function reading.tensorClass(kind)
  return TYPES[kind] and torch[TYPES[kind] .. 'Tensor']
end

---@param caller string
---@param file ffi.cdata*
---@return string[]
local function takeStrings(caller, file)
  local lengths, list = torch.LongTensor(), {}
  local bytes = kernels.take(caller, torch.CharTensor(), lengths, file)
  local at = bytes:dim() > 0 and bytes:data()
  for i = 1, lengths:nElement() do
    local length = lengths[i]
    list[i], at = length > 0 and ffi.string(at, length) or '', at and at + length
  end
  bytes:free()
  return list
end

---Takes the present column, with its members if it is a compound.
---@param caller string
---@param file ffi.cdata*
---@param kind integer
---@param givesNumbers? boolean A number with no dimensions is a Lua number, unless that would round it.
---@return any
local function take(caller, file, kind, givesNumbers)
  local isScalar = kind >= kernels.SCALAR
  kind = kind % kernels.SCALAR
  if kind == kernels.RECORDS then
    local columns, member = {}, kernels.next(file)
    while member ~= kernels.END do
      local name = kernels.columnName(caller, file)
      name = name:dim() > 0 and name:storage():string():sub(1, name:size(1)) or ''
      columns[name], member = take(caller, file, member, givesNumbers), kernels.next(file)
    end
    return columns
  elseif not TYPES[kind] then
    local list = takeStrings(caller, file)
    return kind == kernels.UNREADABLE and { unreadable = list[1] } or isScalar and list[1] or list
  end
  local x = kernels.take(caller, reading.tensorClass(kind)(), nil, file)
  local isNumber = isScalar and givesNumbers and (TYPES[kind] ~= 'Long' or math.abs(x[1]) < 2 ^ 53)
  return isNumber and x[1] or x
end

---@param name string
---@param place hdf5.Place
---@param region? number[] The offset and the count for each dimension.
---@return any value, boolean isUnreadable
local function dataset(name, place, region)
  local count = region and #region or 0
  for i = 1, count do
    REGION[i - 1] = region and region[i]
  end
  place:call(name, kernels.read, count > 0 and REGION or nil, count / 2)
  local kind = kernels.next(place.file.handle)
  return take(place:caller(name), place.file.handle, kind), kind == kernels.UNREADABLE
end

---@param name string
---@param place hdf5.Place
---@param region? number[] The offset and the count for each dimension.
---@return any
function reading.dataset(name, place, region)
  local value, isUnreadable = dataset(name, place, region)
  return isUnreadable and place:fail(name, '%s', value.unreadable) or value
end

---@param name string
---@param place hdf5.Place
---@param ofAttributes? boolean
---@return string[] sorted
function reading.names(name, place, ofAttributes)
  place:call(name, kernels.list, ofAttributes or false)
  local names = take(place:caller(name), place.file.handle, kernels.next(place.file.handle))
  table.sort(names)
  return names
end

---@param name string
---@param place hdf5.Place
---@return table<string, any>
function reading.attributes(name, place)
  local attributes, file = {}, place:handle(name)
  for _, key in ipairs(reading.names(name, place, true)) do
    place:call(name, kernels.readAttribute, key)
    attributes[key] = take(place:caller(name), file, kernels.next(file), true)
  end
  return attributes
end

---@param name string
---@param place hdf5.Place
---@param groups table<string, table> Those that have been met, as links may lead back to one.
---@param depth integer
---@return any
local function everything(name, place, groups, depth)
  local kind, facts = place:describe(name)
  if kind ~= kernels.GROUP then
    return (dataset(name, place))
  end
  local identity = ('%.0f %.0f'):format(unpack(facts))
  if depth > place.MAX_NESTING then
    place:fail(name, 'expected at most %d levels of groups, got more', place.MAX_NESTING)
  elseif not groups[identity] then
    groups[identity] = {}
    for _, key in ipairs(reading.names(name, place)) do
      groups[identity][key] = everything(name, place:child(key), groups, depth + 1)
    end
  end
  return groups[identity]
end

---@param name string
---@param place hdf5.Place
---@return table
function reading.group(name, place)
  return everything(name, place, {}, 0)
end

---@param name string
---@param place hdf5.Place
---@return number[]
function reading.sizes(name, place)
  local kind, sizes = place:describe(name)
  if kind == kernels.UNREADABLE and not sizes[1] then
    reading.dataset(name, place) -- It raises the reason.
  end
  return sizes
end

---@param sizes number[]
---@param ranges table
---@param count integer
---@return number[]? region The offset and the count for each dimension.
---@return string? problem
local function regionOf(sizes, ranges, count)
  local region = {}
  if count ~= #sizes then
    return nil, ('ranges: expected %d, one for each dimension, got %d'):format(#sizes, count)
  end
  for dim = 1, count do
    local first, last = ranges[dim], ranges[dim]
    if type(first) == 'table' then
      first, last = first[1], first[2] or first[1]
    end
    local areNumbers = type(first) == 'number' and type(last) == 'number'
    if not (areNumbers and first >= 1 and first <= last and last < sizes[dim] + 1) then
      local expected = ('range %d: expected one within 1 to %.0f'):format(dim, sizes[dim])
      return nil, ('%s, got %s to %s'):format(expected, tostring(first), tostring(last))
    end
    region[2 * dim - 1], region[2 * dim] =
      math.floor(first) - 1, math.floor(last) - math.floor(first) + 1
  end
  return region
end

---A dataset only grows, so the sizes of the last call will do for any ranges that fit them.
---@param name string
---@param place hdf5.Place
---@param ... number|number[]
---@return any
function reading.partial(name, place, ...)
  local ranges, count = table.pack(...), select('#', ...)
  local region = place.sizes and regionOf(place.sizes, ranges, count)
  if not region then
    local problem
    place.sizes = reading.sizes(name, place)
    region, problem = regionOf(place.sizes, ranges, count)
    region = region or extend.raise(name, '%s', problem)
  end
  return reading.dataset(name, place, region)
end

return reading
