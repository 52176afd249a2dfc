---Tensors and strings as datasets or attributes, and tables as groups.
local extend = require('torch.extend')
local kernels = require('hdf5.kernels')
local torch = require('torch')

---@class hdf5.Options
---@field chunk? number[]
---@field level? integer

local writing = {}

local MAX_RANK, MAX_OBJECTS = 32, 1e6
---Each append writes its last chunk again, so a dataset that append creates has smaller ones.
local CHUNK_ELEMENTS, APPENDED_CHUNK_ELEMENTS = 2 ^ 17, 2 ^ 13

---Makes all the changes of `change`, or none of them.
---@param name string
---@param place hdf5.Place
---@param change function
local function atomically(name, place, change)
  local file, caller = place:handle(name), place:caller(name)
  if not place.file.isWritable then
    place:fail(name, "expected a file that is open for writing, got the mode 'r'")
  end
  local ok, problem = pcall(function()
    change()
    kernels.commit(caller, file)
  end)
  if not ok then
    kernels.rollBack(caller, file)
    error(problem, 0)
  end
end

---@param value any
---@return boolean
local function isListOfStrings(value)
  local count = 0
  for _, item in pairs(type(value) == 'table' and value or {}) do
    count = count + 1
    if type(item) ~= 'string' or value[count] == nil then
      return false
    end
  end
  return count > 0
end

---@param name string
---@param place hdf5.Place
---@param value torch.Tensor|string|string[]|number
---@return torch.Tensor source, boolean asStrings, boolean isScalar
local function packed(name, place, value)
  if type(value) == 'number' then
    local isWhole = value % 1 == 0 and math.abs(value) <= 2 ^ 53
    return (isWhole and torch.LongTensor or torch.DoubleTensor)({ value }), false, true
  elseif type(value) == 'userdata' then
    if value:dim() > MAX_RANK then
      place:fail(name, 'expected at most %d dimensions, got %d', MAX_RANK, value:dim())
    end
    return value:type(('torch.%sTensor'):format(extend.typeOf(value).base)):contiguous(),
      false,
      false
  end
  local list = type(value) == 'table' and value or { value }
  if table.concat(list):find('%z') then
    place:fail(name, 'expected strings with no zero byte, got one that has')
  end
  local bytes = torch.CharStorage():string(table.concat(list, '\0') .. '\0')
  return torch.CharTensor(bytes), true, list ~= value
end

---A chunk may have more rows than the dataset has so far, since rows can be appended.
---@param name string
---@param place hdf5.Place
---@param x torch.Tensor
---@param given? number[]
---@param room number The elements in a chunk that is chosen here.
---@return torch.Tensor chunk
local function chunkOf(name, place, x, given, room)
  local sizes = extend.sizesOf(x)
  if given and #given ~= #sizes then
    place:fail(name, "expected the chunk's %d dimensions, got %d", #given, #sizes)
  end
  for dim = #sizes, 1, -1 do
    local most = dim == 1
      and (given or room <= APPENDED_CHUNK_ELEMENTS)
      and math.max(sizes[1], room)
    sizes[dim] = math.min(most or sizes[dim], given and given[dim] or room)
    room = math.max(1, math.floor(room / sizes[dim]))
  end
  return torch.LongTensor(sizes)
end

---@param name string
---@param place hdf5.Place
---@param value any
---@param options hdf5.Options
---@param room? number Given if the dataset must be able to grow.
local function create(name, place, value, options, room)
  local x, asStrings, isScalar = packed(name, place, value)
  local isChunked = not asStrings and x:dim() > 0 and (room or options.chunk or options.level)
  local chunk = isChunked and chunkOf(name, place, x, options.chunk, room or CHUNK_ELEMENTS) or nil
  place:call(name, kernels.write, x, asStrings, isScalar, chunk, options.level or -1)
end

---Visits each dataset and group of nested tables, parents first and in the order of their names.
---@param name string
---@param place hdf5.Place
---@param value any
---@param visit fun(place: hdf5.Place, value: any, isGroup: boolean)
local function walk(name, place, value, visit)
  local count = 0
  local function enter(here, item, depth)
    local isGroup = type(item) == 'table' and not isListOfStrings(item)
    count = count + 1
    if not (torch.isTensor(item) or type(item) == 'table' or type(item) == 'string') then
      here:fail(
        name,
        'expected a tensor, strings or a table of them, got %s',
        extend.describe(item)
      )
    elseif depth > here.MAX_NESTING or count > MAX_OBJECTS then
      here:fail(
        name,
        'expected at most %d levels and a million objects, got more',
        here.MAX_NESTING
      )
    end
    visit(here, item, isGroup)
    for _, key in ipairs(isGroup and extend.sortedKeys(item) or {}) do
      if not (type(key) == 'number' or type(key) == 'string' and key:find('^%Z+$')) then
        here:fail(name, 'expected names as keys, got %s', extend.describe(key))
      end
      enter(here:child(key), item[key], depth + 1)
    end
  end
  enter(place, value, 0)
end

---@param name string
---@param place hdf5.Place
---@param rows any
---@param sizes number[] The dataset's.
local function append(name, place, rows, sizes)
  local given = torch.isTensor(rows) and extend.sizesOf(rows)
  if given and not given[1] then
    return
  elseif
    not (given and #given == #sizes and table.concat(given, 'x', 2) == table.concat(sizes, 'x', 2))
  then
    local shape = table.concat({ 'N', unpack(sizes, 2) }, 'x')
    place:fail(name, 'expected a tensor of %s, got %s', shape, extend.describe(rows))
  end
  place:call(name, kernels.append, (packed(name, place, rows)))
end

---@param name string
---@param place hdf5.Place
---@param value any
---@param options hdf5.Options
---@param appends boolean
function writing.write(name, place, value, options, appends)
  local function store(here, item, isGroup)
    local kind, sizes = here:describe(name)
    if kind == kernels.ABSENT and isGroup then
      here:call(name, kernels.makeGroup)
    elseif
      kind == kernels.ABSENT and not (appends and torch.isTensor(item) and item:dim() == 0)
    then
      create(name, here, item, options, appends and APPENDED_CHUNK_ELEMENTS or nil)
    elseif appends and not isGroup and kind <= kernels.ABSENT then
      append(name, here, item, sizes)
    elseif not (isGroup and kind == kernels.GROUP) then
      local expected = appends and 'a dataset of numbers or a name that is free'
        or 'a name that is free'
      here:fail(name, 'expected %s, got one in use', expected)
    end
  end
  atomically(name, place, function()
    walk(name, place, value, store)
  end)
end

---@param name string
---@param place hdf5.Place
---@param key string
---@param value any
function writing.attribute(name, place, key, value)
  local fits = type(value) ~= 'table' or isListOfStrings(value)
  extend.expect(fits, name, 'value', 'a list of strings, if it is a table', value)
  atomically(name, place, function()
    place:call(name, kernels.writeAttribute, key, packed(name, place, value))
  end)
end

return writing
