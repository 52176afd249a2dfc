---Reading and assigning with `[]`.
local C = require('torch.binding.library')
local check = require('torch.check')
local classes = require('torch.binding.classes')
local elements = require('torch.tensor.elements')
local errors = require('torch.binding.errors')
local fence = require('torch.binding.fence')
local lists = require('torch.binding.lists')
local p = require('torch.binding.parameters')
local types = require('torch.binding.types')

local NAME = 'Tensor[]'
local KEYS = 'a number, a table, a LongStorage, a ByteTensor or a LongTensor'
local Long = types.all.Long
local isMask, isIndex = p.selector('mask', 'Byte').constant, types.classesOf.Long
local peekAt, poke, pokeAt = C.th_lua_peek_at, C.th_lua_poke, C.th_lua_poke_at
local rankOf, sizeOf, selectSlice = C.th_tensor_rank, C.th_tensor_size, C.th_select
local type, getmetatable = type, getmetatable

---@param view torch.Tensor
---@param source torch.Tensor
---@param dim integer
---@param key any
local function selectAt(view, source, dim, key)
  local position = elements.position(NAME, key)
  if position < 0 and -position <= sizeOf(source, dim) then
    position = position + sizeOf(source, dim) + 1
  end
  errors.check(NAME, selectSlice, view, source, dim, position)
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
  errors.check(NAME, C.th_set, view, x)
  for i = 1, rank do
    local part = key[i]
    if part == nil or type(part) == 'table' then
      if part and (part[1] ~= nil or part[2] ~= nil) then
        local first = elements.position(NAME, part[1] or 1)
        local last = elements.position(NAME, part[2] or first)
        errors.check(NAME, C.th_slice, view, view, dim, first, last)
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
  if elements.toNumber(key) then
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
  local class = getmetatable(key)
  check.that(type(key) ~= 'userdata' or isMask[class] or isIndex[class], NAME, 'index', KEYS, key)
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
    return errors.number(NAME, C.th_tensor_get_flat, view, 1), true
  elseif not view and types.ofTensor(key) then
    view = types.of(x).newTensor()
    if isMask[getmetatable(key)] then
      errors.check(NAME, C.th_masked_select, view, x, key)
    else
      errors.check(NAME, C.th_index, view, x, 1, key)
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
  local number = elements.toNumber(value)
  check.that(number or types.ofTensor(value), NAME, 'value', 'a number or a tensor', value)
  if view then
    errors.check(NAME, number and C.th_fill or C.th_copy, view, number or value)
  elseif isMask[getmetatable(key)] then
    errors.check(NAME, number and C.th_masked_fill or C.th_masked_copy, x, key, number or value)
  else
    errors.check(NAME, number and C.th_index_fill or C.th_index_copy, x, 1, key, number or value)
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

-- These two take the usual keys in one call to C, and leave the rest to the hooks above.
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
    elseif type(x) == 'userdata' and getmetatable(x) == class and class.__index__ == read then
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
    if fence then
      fence[0] = 0
    end
    local isOwn = type(x) == 'userdata' and getmetatable(x) == class
    if isOwn and type(value) == 'number' and class.__newindex__ == write then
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
