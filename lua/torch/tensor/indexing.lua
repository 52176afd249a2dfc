---Reading and assigning with `[]`.
local C = require('torch.binding.library')
local check = require('torch.check')
local classes = require('torch.binding.classes')
local elements = require('torch.tensor.elements')
local door = require('torch.binding.door')
local errors = require('torch.binding.errors')
local kinds = require('torch.binding.kinds')
local lists = require('torch.binding.lists')
local steps = require('torch.tensor.steps')
local types = require('torch.binding.types')

local NAME = 'Tensor[]'
local KEYS = 'a number, a table, a LongStorage, a ByteTensor or a LongTensor'
local Long = types.all.Long
local isMask, isIndex = kinds.Mask.constant, types.classesOf.Long
local peekAt, poke, pokeAt = C.th_lua_peek_at, C.th_lua_poke, C.th_lua_poke_at
local rankOf, sizeOf, selectSlice = C.th_tensor_rank, C.th_tensor_size, C.th_select
local type, metatableOf, fence = type, debug.getmetatable, door.fence

---@param view torch.Tensor
---@param source torch.Tensor
---@param dim integer
---@param key any
local function selectAt(view, source, dim, key)
  local position = elements.position(NAME, key)
  if position < 0 and -position <= sizeOf(source, dim) then
    position = position + sizeOf(source, dim) + 1
  end
  steps.select(NAME, view, source, dim, position)
end

---@param view torch.Tensor
---@param dim integer
---@param range table A first position, a last one and a step, as far as they are given.
local function narrowToRange(view, dim, range)
  if range[1] ~= nil or range[2] ~= nil then
    local first = elements.position(NAME, range[1] or 1)
    local last = elements.position(NAME, range[2] or range[3] and -1 or first)
    steps.slice(NAME, view, view, dim, first, last)
  end
  if range[3] ~= nil then
    check.that(range[4] == nil, NAME, 'range', 'a first, a last and a step at most', range[4])
    steps.unfold(NAME, view, view, dim, 1, elements.position(NAME, range[3]))
    steps.select(NAME, view, view, rankOf(view), 1)
  end
end

---@param x torch.Tensor
---@param key table
---@return torch.Tensor view, boolean isElement
local function viewByTable(x, key)
  local rank, dim = rankOf(x), 1
  if #key > rank then
    errors.raise(
      NAME,
      'index: expected at most %d positions for %s, got %d',
      rank,
      types.describe(x),
      #key
    )
  end
  local view = types.of(x).newTensor()
  steps.set(NAME, view, x)
  for i = 1, rank do
    local part = key[i]
    if part == nil or type(part) == 'table' then
      if part then
        narrowToRange(view, dim, part)
      end
      dim = dim + 1
    else
      selectAt(view, view, dim, part)
    end
  end
  return view, dim == 1 and rank > 0
end

---The part of `x` that a number, a table or a LongStorage names. Nothing for other keys.
---@param x torch.Tensor
---@param key any
---@return torch.Tensor? view, boolean? isElement
local function viewOf(x, key)
  if elements.toNumber(door.plain(key)) then
    local view = types.of(x).newTensor()
    selectAt(view, x, 1, key)
    return view, rankOf(x) == 1
  elseif type(key) == 'table' then
    return viewByTable(x, key)
  elseif types.ofStorage(key) == Long then
    local count, list = lists.fromStorage(key)
    check.that(count == rankOf(x), NAME, 'index', ('%d positions'):format(rankOf(x)), count)
    local positions = {}
    for i = 1, count do
      positions[i] = tonumber(list[i - 1])
    end
    return viewByTable(x, positions)
  end
  local class = metatableOf(key)
  check.that(type(key) ~= 'userdata' or isMask[class] or isIndex[class], NAME, 'index', KEYS, key)
end

---Tells a mask of elements from a mask of rows.
---@param x torch.Tensor
---@param key torch.Tensor A mask or indices.
---@return torch.Tensor? indices Those of the slices that it picks, or nil if it picks elements.
local function slicesOf(x, key)
  if not isMask[metatableOf(key)] then
    return key
  elseif key:nElement() == x:nElement() then
    return nil
  elseif rankOf(key) ~= 1 or sizeOf(key, 1) ~= sizeOf(x, 1) then
    errors.raise(
      NAME,
      'mask: expected one entry for each element or each row of %s, got %s; to broadcast a mask, '
        .. 'write x[mask:expandAs(x)], or use maskedSelect, maskedFill or maskedCopy',
      types.describe(x),
      types.describe(key)
    )
  end
  return key:nonzero():view(-1)
end

---@param x torch.Tensor
---@param key any
---@return any value, boolean found
local function read(x, key)
  if not types.ofTensor(x) then
    return nil, false
  end
  local view, isElement = viewOf(x, key)
  if isElement then
    return steps.element(NAME, view), true
  elseif not view and types.ofTensor(key) then
    view = types.of(x).newTensor()
    local indices = slicesOf(x, key)
    if indices then
      steps.index(NAME, view, x, 1, indices)
    else
      steps.maskedSelect(NAME, view, x, key)
    end
  end
  return view, view ~= nil
end

---@param x torch.Tensor
---@param key any
---@param value any
---@return boolean taken
local function write(x, key, value)
  if not types.ofTensor(x) then
    return false
  end
  local view = viewOf(x, key)
  if not (view or types.ofTensor(key)) then
    return false
  end
  local number = elements.toNumber(value) or door.cells[value] and value
  check.that(number or types.ofTensor(value), NAME, 'value', 'a number or a tensor', value)
  local indices = not view and slicesOf(x, key)
  if view then
    steps[number and 'fill' or 'copy'](NAME, view, number or value)
  elseif not indices then
    steps[number and 'maskedFill' or 'maskedCopy'](NAME, x, key, number or value)
  elseif number or rawequal(indices, key) then
    steps[number and 'indexFill' or 'indexCopy'](NAME, x, 1, indices, number or value)
  elseif rankOf(indices) > 0 then
    local rows = steps.index(NAME, types.of(x).newTensor(), x, 1, indices)
    steps.indexCopy(NAME, x, 1, indices, steps.copy(NAME, rows, value))
  end
  return true
end

---Unpacks a key of one to four plain numbers.
---@param key table
---@return integer count Or -1 for any other key.
---@return number, number, number, number
local function plainPositions(key)
  local i, j, k, l = key[1], key[2], key[3], key[4]
  local count = l ~= nil and 4 or k ~= nil and 3 or j ~= nil and 2 or 1
  j, k, l = j == nil and 0 or j, k == nil and 0 or k, l == nil and 0 or l
  local plain = type(i) == 'number' and type(j) == 'number' and type(k) == 'number'
  if plain and type(l) == 'number' and key[5] == nil then
    return count, i, j, k, l
  end
  return -1, 0, 0, 0, 0
end

-- These two take the usual keys in one call to C, and leave the rest, and whatever is observed, to
-- the hooks above.
local generalIndex, generalNewindex = classes.metamethods.__index, classes.metamethods.__newindex

types.each(function(element)
  local class, newTensor = element.tensorClass, element.newTensor
  local peek = jit.status() and C.th_lua_peek or types.handles[class].peek
  class.__index__, class.__newindex__ = read, write

  function class.__index(x, key)
    local kind = type(key)
    if kind == 'string' then
      local method = class[key]
      if method ~= nil then
        return method
      end
    elseif
      type(x) == 'userdata'
      and metatableOf(x) == class
      and class.__index__ == read
      and not door.observer
    then
      if kind == 'number' then
        local value = peek(x, key)
        if value == value then
          return value
        elseif rankOf(x) > 1 and key >= 1 then
          local row = newTensor()
          if selectSlice(row, x, 1, key) == 0 then
            return row
          end
        end
      elseif kind == 'table' then
        local value = peekAt(x, plainPositions(key))
        if value == value then
          return value
        end
      end
    end
    return generalIndex(x, key)
  end

  function class.__newindex(x, key, value)
    local isOwn = type(x) == 'userdata' and metatableOf(x) == class and not door.observer
    if isOwn and type(value) == 'number' and class.__newindex__ == write then
      fence[0] = 0
      local kind = type(key)
      if kind == 'number' and poke(x, key, value) then
        return
      elseif kind == 'table' then
        local count, i, j, k, l = plainPositions(key)
        if pokeAt(x, count, i, j, k, l, value) then
          return
        end
      end
    end
    return generalNewindex(x, key, value)
  end
end)
