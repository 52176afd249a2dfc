---Datasets as tensors, and groups as tables.
local C = require('torch.binding.library')
local H = require('hdf5.library')
local check = require('torch.check')
local torch = require('torch')
local types = require('torch.binding.types')

local reading = {}

---@param name string
---@param place hdf5.Place
---@param kind integer
---@param sizes number[]
---@param offsets? torch.Tensor
---@return torch.Tensor
local function numbers(name, place, kind, sizes, offsets)
  local element = kind == H.TH_H5_UINT32 and types.all.Int or types.all[kind + 1]
  if not element then
    place:fail(
      name,
      'expected integers or floats, got %s',
      kind == H.TH_H5_STRINGS and 'strings' or 'another type'
    )
  elseif math.min(1, unpack(sizes)) <= 0 then
    return element.newTensor()
  end
  local ok, x = pcall(
    element.tensorClass.resize,
    element.newTensor(),
    torch.LongStorage(sizes[1] and sizes or { 1 })
  )
  if not ok then
    place:fail(
      name,
      'cannot hold %s elements: %s',
      table.concat(sizes, 'x'),
      x:match('resize: (.*)')
    )
  end
  if kind ~= H.TH_H5_UINT32 then
    place:check(name, H.th_h5_read, x, place:handle(name), place.path, offsets)
  elseif H.th_h5_read(x, place:handle(name), place.path, offsets) ~= 0 then
    return numbers(name, place, C.TH_LONG, sizes, offsets)
  end
  return x
end

---@param name string
---@param place hdf5.Place
---@param groups? table<string, table> Those that have been met, as links may lead back to one.
---@param depth? integer
---@return any
function reading.all(name, place, groups, depth)
  local kind, facts = place:describe(name)
  if kind == H.TH_H5_STRINGS then
    local texts = place:texts(name, H.th_h5_read_strings)
    return facts[1] and texts or texts[1]
  elseif kind ~= H.TH_H5_GROUP then
    return numbers(name, place, kind, facts)
  end
  groups, depth = groups or {}, depth or 0
  local identity = ('%.0f %.0f'):format(unpack(facts))
  if depth > place.MAX_NESTING then
    place:fail(name, 'expected at most %d levels of groups, got more', place.MAX_NESTING)
  elseif not groups[identity] then
    groups[identity] = {}
    for _, key in ipairs(place:texts(name, H.th_h5_list)) do
      groups[identity][key] = reading.all(name, place:child(key), groups, depth + 1)
    end
  end
  return groups[identity]
end

---@param name string
---@param place hdf5.Place
---@param ... number|number[]
---@return torch.Tensor
function reading.partial(name, place, ...)
  local kind, sizes = place:describe(name)
  local offsets, count = {}, select('#', ...)
  check.that(count == #sizes, name, 'ranges', ('%d, one for each dimension'):format(#sizes), count)
  for dim, size in ipairs(sizes) do
    local range = select(dim, ...)
    local first, last = range, range
    if type(range) == 'table' then
      first, last = range[1], range[2] or range[1]
    end
    local fits = type(first) == 'number'
      and type(last) == 'number'
      and first >= 1
      and first <= last
      and last < size + 1
    check.that(
      fits,
      name,
      'range ' .. dim,
      ('one within 1 to %.0f'):format(size),
      ('%s to %s'):format(tostring(first), tostring(last))
    )
    offsets[dim], sizes[dim] = math.floor(first) - 1, math.floor(last) - math.floor(first) + 1
  end
  return numbers(name, place, kind, sizes, offsets[1] and torch.LongTensor(offsets) or nil)
end

return reading
