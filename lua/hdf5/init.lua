---Tensors in HDF5 files.
local H = require('hdf5.library')
local C = require('torch.binding.library')
local Place = require('hdf5.Place')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local definer = require('torch.binding.definer')
local errors = require('torch.binding.errors')
local ffi = require('ffi')
local p = require('torch.binding.parameters')
local paths = require('paths')
local reading = require('hdf5.reading')
local torch = require('torch')
local write = require('hdf5.writing')

---@class hdf5
---@field [string] any
local hdf5 = {}

---What each object stands for. A copy of one, as a worker gets, stands for nothing.
---@type table<table, hdf5.Place>
local places = setmetatable({}, { __mode = 'k' })

---@param kind string
---@return { class: torch.Class, define: function, self: torch.Parameter }
local function objectKind(kind)
  local class = torch.class('hdf5.' .. kind, nil, {})
  local self = { name = 'self', text = kind, test = '$c[$a]', constant = places }
  local define = definer(class, kind .. ':')
  define(
    'all',
    "A dataset's tensor or strings, or a table by name of all that a group or file holds.",
    {
      self,
      run = function(name, object)
        return reading.all(name, places[object])
      end,
    }
  )
  return { class = class, define = define, self = self }
end

declare.topic('Files, groups and datasets')

local File, Group, DataSet =
  objectKind('HDF5File'), objectKind('HDF5Group'), objectKind('HDF5DataSet')

---@param kind { class: torch.Class }
---@param place hdf5.Place
---@return table
local function objectFor(kind, place)
  local object = setmetatable({}, kind.class)
  places[object] = place
  return object
end

---@param file hdf5.OpenFile
---@return integer status
local function close(file)
  local handle = file.handle
  file.handle = nil
  return handle and H.th_h5_close(handle) or 0
end

definer(hdf5, 'hdf5.')(
  'open',
  "A file. 'a' keeps or creates it, 'w' empties or creates it, 'r' reads it and 'r+' also writes.",
  {
    p.path('path'),
    p.choice('mode', 'a', 'r', 'r+', 'w'),
    run = function(name, path, mode)
      local creates = mode == 'w' or (mode == 'a' and not paths.filep(path))
      local file = { path = path, isWritable = mode ~= 'r', finaliser = newproxy(true) }
      getmetatable(file.finaliser).__gc = function()
        close(file)
      end
      local handle = H.th_h5_open(path, creates, file.isWritable)
      if handle == nil then
        -- A file that was dropped may still have it open, and takes two cycles to go.
        collectgarbage()
        collectgarbage()
        handle = H.th_h5_open(path, creates, file.isWritable)
      end
      file.handle = handle ~= nil and handle
        or errors.raise(name, 'cannot open %s: %s', path, ffi.string(C.th_last_error()))
      return objectFor(File, Place.root(file))
    end,
  }
)

File.define('close', 'Closes it, and so its groups and datasets. The collector also does.', {
  File.self,
  run = function(name, object)
    if close(places[object].file) ~= 0 then
      places[object]:fail(name, '%s', ffi.string(C.th_last_error()))
    end
  end,
})

---@type table<table, hdf5.Options>
local optionsOf = setmetatable({}, { __mode = 'k' })
local options = { name = 'options', text = 'DataSetOptions', test = '$c[$a]', constant = optionsOf }

for _, kind in ipairs({ File, Group }) do
  kind.define('read', 'The dataset or group at a path.', {
    kind.self,
    p.path('path', '/'),
    run = function(name, object, path)
      local place = places[object]:child(path)
      local found = place:describe(name)
      if found == H.TH_H5_ABSENT then
        place:fail(name, 'expected a dataset or a group, got nothing of that name')
      end
      return objectFor(found == H.TH_H5_GROUP and Group or DataSet, place)
    end,
  })
  kind.define(
    'write',
    'Writes a tensor, or nested tables of them, under a name that is free. Missing groups are made.',
    {
      kind.self,
      p.path('path'),
      p.value('value'),
      p.optional(options),
      run = function(name, object, path, value, given)
        write(name, places[object]:child(path), value, optionsOf[given] or {})
      end,
    }
  )
end

DataSet.define('dataspaceSize', 'The sizes, as a list.', {
  DataSet.self,
  run = function(name, object)
    return (select(2, places[object]:describe(name)))
  end,
})

declare.describe(
  'HDF5DataSet:partial',
  'A slice, from a position or `{first, last}` for each dimension. It keeps the rank.',
  'HDF5DataSet:partial(range...)'
)

---@param ... number|number[]
---@return torch.Tensor
function DataSet.class:partial(...)
  local name = 'HDF5DataSet:partial'
  return reading.partial(
    name,
    places[check.that(places[self], name, 'self', 'a dataset', self)],
    ...
  )
end

declare.topic('Options')

declare.describe(
  'hdf5.DataSetOptions',
  'How datasets are stored; at first in one plain piece.',
  'hdf5.DataSetOptions()'
)
local Options = torch.class('hdf5.DataSetOptions', nil, hdf5)

function Options:__init()
  optionsOf[self] = {}
end

local onOptions = definer(Options, 'DataSetOptions:')

onOptions('setChunked', 'Stores them in blocks of at most these sizes. Returns self.', {
  options,
  p.sizes('sizes'),
  run = function(name, self, count, list)
    local chunk = {}
    for dim = 1, math.max(1, count) do
      local size = dim <= count and tonumber(list[dim - 1]) or nil
      chunk[dim] = check.that(size and size >= 1, name, 'sizes', 'positive ones', size)
    end
    optionsOf[self].chunk = chunk
    return self
  end,
})

onOptions(
  'setDeflate',
  'Compresses them, in blocks of whole rows unless others are chosen. Returns self.',
  {
    options,
    p.integer('level', 6),
    run = function(name, self, level)
      optionsOf[self].level = check.that(level >= 0 and level <= 9, name, 'level', '0 to 9', level)
      return self
    end,
  }
)

rawset(_G, 'hdf5', hdf5)

return hdf5
