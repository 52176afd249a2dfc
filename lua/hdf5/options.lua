---The class hdf5.DataSetOptions.
local extend = require('torch.extend')

local options = {
  ---@type table<table, hdf5.Options>
  of = setmetatable({}, { __mode = 'k' }),
}

extend.topic('Options')
extend.kind('DataSetOptions', 'a DataSetOptions', function(value)
  return options.of[value]
end)
extend.document(
  'hdf5.DataSetOptions',
  'Makes options for `write` and `append`. At first they ask for one uncompressed piece.',
  'hdf5.DataSetOptions()'
)

local Options = extend.class('hdf5.DataSetOptions', nil, options)

function Options:__init()
  options.of[self] = {}
end

local define = extend.definer(Options, 'DataSetOptions:')

define(
  'setChunked',
  'Stores datasets in blocks of at most these sizes, so that they can grow. Returns self.',
  {
    'self: DataSetOptions, sizes: LongStorage|integer...',
    run = function(name, self, count, list)
      local chunk = {}
      for dim = 1, math.max(1, count) do
        local size = dim <= count and tonumber(list[dim - 1]) or nil
        chunk[dim] = extend.expect(size and size >= 1, name, 'sizes', 'positive ones', size)
      end
      options.of[self].chunk = chunk
      return self
    end,
  }
)

define(
  'setDeflate',
  'Compresses datasets with gzip, in blocks of whole rows unless `setChunked` chooses others. Returns self.',
  {
    'self: DataSetOptions, [level: integer = 6]',
    run = function(name, self, level)
      options.of[self].level =
        extend.expect(level >= 0 and level <= 9, name, 'level', '0 to 9', level)
      return self
    end,
  }
)

define(
  'close',
  'Does nothing, because options hold no resources.',
  { 'self: DataSetOptions', run = function() end }
)

return options
