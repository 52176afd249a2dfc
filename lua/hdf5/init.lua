---Tensors in HDF5 files.
local extend = require('torch.extend')
local hdf5 = extend.package('hdf5')
local Place = require('hdf5.Place')
local ffi = require('ffi')
local kernels = require('hdf5.kernels')
local paths = require('paths')
local reading = require('hdf5.reading')
local writing = require('hdf5.writing')

extend.topic('Files, groups and datasets')

---What each object stands for. A copy of one, as a worker gets, stands for nothing.
---@type table<table, hdf5.Place>
local places = setmetatable({}, { __mode = 'k' })

---@class hdf5.Kind
---@field name string
---@field class torch.Class

---@param name string
---@return hdf5.Kind
local function objectKind(name)
  local class = extend.class('hdf5.' .. name, nil, {})
  extend.kind(name, 'an ' .. name, function(value)
    return places[value] and rawequal(getmetatable(value), class)
  end)
  function class:__tostring__()
    return places[self] and places[self]:caller(name) or name
  end
  return { name = name, class = class }
end

local File, Group, DataSet =
  objectKind('HDF5File'), objectKind('HDF5Group'), objectKind('HDF5DataSet')

---Declares a method, whose `run` gets the function's name and the object's place.
---@param kinds hdf5.Kind[]
---@param key string
---@param parameters string Those after self.
---@param doc string
---@param run fun(name: string, place: hdf5.Place, ...: any): any
local function method(kinds, key, parameters, doc, run)
  for _, kind in ipairs(kinds) do
    extend.definer(kind.class, kind.name .. ':')(key, doc, {
      ('self: %s, %s'):format(kind.name, parameters),
      run = function(name, object, ...)
        return run(name, places[object], ...)
      end,
    })
  end
end

---@param kind hdf5.Kind
---@param place hdf5.Place
---@return table
local function objectFor(kind, place)
  local object = setmetatable({}, kind.class)
  places[object] = place
  return object
end

---@param name string
---@param place hdf5.Place
local function close(name, place)
  local handle = place.file.handle
  place.file.handle = nil
  if handle then
    kernels.close(place:caller(name), handle)
  end
end

---@param name string
---@param path string
---@param mode string
---@param options { external: boolean }
---@return table
local function open(name, path, mode, options)
  local file, made =
    { path = path, isWritable = mode ~= 'r', finaliser = newproxy(true) }, ffi.new('void *[1]')
  local root, creates = Place.root(file), mode == 'w' or (mode == 'a' and not paths.filep(path))
  getmetatable(file.finaliser).__gc = function()
    pcall(close, name, root)
  end
  local function attempt()
    kernels.open(
      name .. ': cannot open ' .. path,
      made,
      path,
      creates,
      file.isWritable,
      options.external
    )
  end
  if not pcall(attempt) and made[0] == nil then
    -- A file that was dropped may still have it open, and takes two cycles to go.
    collectgarbage()
    collectgarbage()
    attempt()
  end
  file.handle = made[0]
  return objectFor(File, root)
end

extend.definer(hdf5, 'hdf5.')(
  'open',
  "Opens a file. The mode 'a' keeps or creates it, 'w' empties or creates it, 'r' only reads it, and 'r+' "
    .. 'reads and writes one that exists. With `external`, links and datasets may lead to other files.',
  {
    "path: path, [mode: 'a'|'r'|'r+'|'w' = 'a'], [options: {[external: boolean = false]}]",
    run = open,
  }
)

local ALL, CONTAINERS = { File, Group, DataSet }, { File, Group }

method({ File }, 'close', '', 'Closes the file. The garbage collector also does.', close)
method(
  { Group, DataSet },
  'close',
  '',
  'Does nothing, because groups and datasets are closed with their file.',
  function() end
)

method(
  { File },
  'filename',
  '',
  'Returns the path by which the file was opened.',
  function(_, place)
    return place.file.path
  end
)

---@param name string
---@param parent hdf5.Place
---@param path string
---@return table
local function read(name, parent, path)
  local place = parent:child(path)
  local kind = place:describe(name)
  if kind == kernels.ABSENT then
    place:fail(name, 'expected a dataset or a group, got nothing of that name')
  end
  return objectFor(kind == kernels.GROUP and Group or DataSet, place)
end

method(
  CONTAINERS,
  'read',
  "[path: path = '/']",
  'Returns the dataset or the group at a path.',
  read
)
method({ Group }, 'getChild', 'name: path', 'Returns the dataset or the group of that name.', read)
method(
  { Group },
  'getOrCreateChild',
  'name: path',
  'Returns the group of that name, after making it if it does not exist.',
  function(name, place, path)
    if place:child(path):describe(name) == kernels.ABSENT then
      writing.write(name, place:child(path), {}, {}, false)
    end
    return read(name, place, path)
  end
)

method(
  CONTAINERS,
  'names',
  '',
  'Returns the sorted names of the datasets and groups in it.',
  reading.names
)
method(CONTAINERS, 'all', '', 'Reads all that it holds, as nested tables by name.', reading.group)
method(
  { DataSet },
  'all',
  '',
  'Reads the dataset as a tensor, a string, a list of strings, or a table of columns.',
  reading.dataset
)
method(
  { DataSet },
  'partial',
  '...',
  'Reads a block of the dataset, given a position or `{first, last}` for each dimension. It keeps every dimension.',
  reading.partial
)

method({ DataSet }, 'dataspaceSize', '', "Returns the dataset's sizes as a list.", reading.sizes)

method(
  { DataSet },
  'getTensorFactory',
  '',
  'Returns the constructor of the tensors that it is read as, such as `torch.FloatTensor`.',
  function(name, place)
    return reading.tensorClass((place:describe(name)))
      or place:fail(name, 'expected a dataset of numbers, got another kind')
  end
)

method(ALL, 'attributes', '', 'Reads all its attributes, as a table by name.', reading.attributes)
method(
  ALL,
  'setAttribute',
  'name: path, value: number|string|AnyTensor|table',
  'Adds or replaces an attribute: a number, a string, a list of strings, or a tensor of up to 64 KB.',
  writing.attribute
)

local options = require('hdf5.options')
hdf5.DataSetOptions = options.DataSetOptions
extend.topic('Files, groups and datasets')

for key, doc in pairs({
  write = 'Writes a tensor, a string, a list of strings or nested tables of them, under a name that is free. '
    .. 'Missing groups are made.',
  append = 'Adds rows to the end of a chunked dataset, and makes the dataset if there is none. A table adds '
    .. 'to each dataset that it names.',
}) do
  method(
    CONTAINERS,
    key,
    'path: path, value: any, [options: DataSetOptions]',
    doc,
    function(name, place, path, value, given)
      writing.write(name, place:child(path), value, options.of[given] or {}, key == 'append')
    end
  )
end

rawset(_G, 'hdf5', hdf5)

return hdf5
