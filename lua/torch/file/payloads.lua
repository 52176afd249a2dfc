---How storages, tensors and generators are written to files and read from them.
local C = require('torch.binding.library')
local Reader = require('torch.file.Reader')
local Writer = require('torch.file.Writer')
local classes = require('torch.binding.classes')
local declare = require('torch.binding.declare')
local door = require('torch.binding.door')
local lists = require('torch.binding.lists')
local streams = require('torch.file.streams')
local torch = require('torch.public')
local types = require('torch.binding.types')

declare.topic('Files')

local WRITES, READS =
  'Writes the contents to a file, as they are laid out inside a `.t7` object.',
  'Replaces the contents with those that `write` wrote to a file.'
local Long = types.all.Long

---@param doc string
---@param self string
---@param run fun(object: any, file: torch.File)
---@return torch.Declaration
local function payload(doc, self, run)
  return { doc = doc, lenient = true, { self .. ', file: File', run = run } }
end

declare.storageMethod(
  'write',
  payload(WRITES, 's: Storage', function(storage, file)
    local element = types.of(storage)
    if element.isGpu then
      storage = lists.newStorage('Storage:write', types.all[element.base], #storage):copy(storage)
    end
    file:writeLong(C.th_storage_size(storage))
    streams.check('Storage:write', file, C.th_file_write_storage, file, storage)
  end)
)

declare.storageMethod(
  'read',
  payload(READS, 's: Storage', function(storage, file)
    -- A storage that has elements keeps them unless the whole payload can be read.
    local element = types.of(storage)
    local whole = C.th_storage_size(storage) == 0 and not element.isGpu and storage
      or lists.newStorage('Storage:read', types.all[element.base], 0)
    Reader.of(file):counted(file, whole, C.TH_LONG)
    storage:resize(C.th_storage_size(whole)):copy(whole)
  end)
)

declare.method(
  'write',
  payload(WRITES, 'x: Tensor', function(x, file)
    door.call('Tensor:write', C.th_check_storage, x)
    local storage, offset, locate = x:storage(), x:storageOffset(), Writer.of(file).locate
    if locate then
      storage, offset = locate(x)
    end
    file:writeInt(x:dim())
    file:writeLong(x:size())
    file:writeLong(x:stride())
    file:writeLong(offset)
    file:writeObject(storage)
  end)
)

declare.method(
  'read',
  payload(READS, 'x: Tensor', function(x, file)
    local reader = Reader.of(file)
    local rank = reader:number(file, C.TH_INT)
    reader:expect(rank >= 0 and rank <= C.TH_MAX_RANK, file, 'a number of dimensions', rank)
    local sizes, strides =
      lists.newStorage(reader.name, Long, 0), lists.newStorage(reader.name, Long, 0)
    door.call(reader.name, C.th_file_read_storage, file, sizes, rank)
    door.call(reader.name, C.th_file_read_storage, file, strides, rank)
    local offset, storage = reader:number(file, C.TH_LONG), Reader.readFrom(file)
    reader:expect(
      storage == nil or types.ofStorage(storage),
      file,
      'the storage of a tensor',
      storage
    )
    for dim = 1, #sizes do
      reader:expect(sizes[dim] >= 0, file, 'a size', sizes[dim])
      reader:expect(strides[dim] >= 0, file, 'a stride', strides[dim])
      rank = sizes[dim] == 0 and 0 or rank
    end
    offset = (rank == 0 and (offset < 1 or not storage)) and 1 or offset
    reader:expect(offset < 2 ^ 53, file, 'an offset', offset)
    local sizeList, strideList =
      select(2, lists.fromStorage(sizes)), select(2, lists.fromStorage(strides))
    door.call(reader.name, C.th_set_within, x, storage, offset, rank, sizeList, strideList)
  end)
)

local Generator = classes.byName['torch.Generator']
local generator = 'generator: Generator'

declare.into(
  { Generator },
  'Generator:write',
  payload(WRITES, generator, function(source, file)
    file:writeByte(torch.getRNGState(source):storage())
  end)
)

declare.into(
  { Generator },
  'Generator:read',
  payload(READS, generator, function(target, file)
    local state = lists.newStorage('Generator:read', types.all.Byte, 0)
    door.call(Reader.of(file).name, C.th_file_read_storage, file, state, C.TH_GENERATOR_STATE_BYTES)
    torch.setRNGState(target, torch.ByteTensor(state))
  end)
)
