---Tensors over other code's memory, and ours lent to it.
local C = require('torch.binding.library')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local door = require('torch.binding.door')
local ffi = require('ffi')
local lists = require('torch.binding.lists')
local native = require('torch.native')
local torch = require('torch.public')
local types = require('torch.binding.types')

declare.topic('FFI')

local tickets = 0

---Has `borrow(x, ..., memory, ticket)` fill an empty tensor, and calls `release` once its memory is unused.
---@param name string
---@param x torch.Tensor
---@param release function
---@param borrow fun(x: torch.Tensor, memory: userdata, ticket: integer): integer
---@return torch.Tensor
local function borrowing(name, x, release, borrow)
  tickets = tickets % (2 ^ 31 - 1) + 1
  local ticket = tickets
  native.borrowed[ticket] = release
  local status = door.retry(borrow(x, native.memory, ticket), borrow, x, native.memory, ticket)
  if x:dim() == 0 then
    native.borrowed[ticket] = nil
    if status ~= 0 then
      door.raiseLast(name)
    end
    release()
  end
  return x
end

-- stylua: ignore
local TYPES_BY_C_NAME = {
  ['unsigned char'] = 'Byte', bool = 'Byte', char = 'Char', ['signed char'] = 'Char', short = 'Short',
  int = 'Int', int64_t = 'Long', float = 'Float', double = 'Double',
}

---@param array ffi.cdata*
---@param rank integer?
---@param sizes ffi.cdata*?
---@return torch.Tensor
local function fromFFI(array, rank, sizes)
  local name, spelling = 'torch.fromFFI', tostring(ffi.typeof(array))
  local base, shape = spelling:match('^ctype<([%w_ ]-) ?([*[][][%d?]*)>$')
  local element = types.all[TYPES_BY_C_NAME[base]]
  -- A ctype has the spelling of its instances.
  local isInstance = element and tostring(array) ~= spelling
  check.that(
    isInstance,
    name,
    'array',
    'a writable array of numbers, or a pointer to one',
    spelling
  )
  local room = shape == '*' and math.huge or ffi.sizeof(array) / C.th_type_size(element.id)
  if not rank then
    check.that(shape ~= '*', name, 'sizes', 'some, for a pointer', nil)
    local own, known = {}, 1
    for size in shape:gmatch('%[(.-)%]') do
      own[#own + 1], known = tonumber(size) or 0, known * (tonumber(size) or 1)
    end
    own[1] = shape:find('?', 1, true) and room / math.max(known, 1) or own[1]
    rank, sizes = #own, lists.toArray(own, #own)
  end
  local count = rank > 0 and 1 or 0
  for dim = 0, rank - 1 do
    count = count * tonumber((sizes --[[@as any]])[dim])
  end
  check.that(count <= room, name, 'sizes', ('at most %.0f elements'):format(room), count)
  local function holdArray()
    return array
  end
  return borrowing(name, element.newTensor(), holdArray, function(x, memory, ticket)
    return count == 0 and 0 or C.th_lua_borrow(x, array, rank, sizes, nil, memory, ticket)
  end)
end

declare.func('fromFFI', {
  doc = 'A tensor over an FFI array or pointer, of its element type, with no copy. It keeps that '
    .. 'cdata alive, and cannot grow. An array gives its own sizes by default.',
  { 'array: cdata', run = fromFFI },
  { 'array: cdata, sizes: LongStorage|integer...', run = fromFFI },
})

---@param bytes string
---@param typeName string
---@param rank integer?
---@param sizes ffi.cdata*?
---@return torch.Tensor
local function fromString(bytes, typeName, rank, sizes)
  local name, element = 'torch.fromString', types.named(typeName) --[[@as torch.ElementType]]
  check.that(element and not element.isGpu, name, 'type', "a CPU tensor's class name", typeName)
  local size = C.th_type_size(element.id)
  check.that(#bytes % size == 0, name, 'bytes', ('a multiple of %d bytes'):format(size), #bytes)
  local x = element.newTensor():resize(#bytes / size)
  ffi.copy(C.th_tensor_data(x), bytes, #bytes)
  if rank then
    door.call(name, C.th_view, x, x, rank, sizes)
  end
  return x
end

local BYTES = "bytes: string, [type: string = 'torch.ByteTensor']"

declare.func('fromString', {
  doc = "A tensor whose elements are a copy of a string's bytes. One of the sizes may be -1.",
  { BYTES, run = fromString },
  { BYTES .. ', sizes: LongStorage|integer...', run = fromString },
})

declare.both('toDLPack', {
  doc = 'Gives a `void *` to a new `DLManagedTensor`, or `DLManagedTensorVersioned`, that shares the '
    .. "memory of `x`. Until its deleter is called, the storage lives and cannot be resized. For a GPU's "
    .. 'tensor, `stream` is the handle of the CUDA stream that will use it, which is made to wait for '
    .. 'our queued work. As in DLPack, 1 is the default stream and -1 is none.',
  {
    'x: Tensor, [versioned: boolean = false], [stream: integer = 1]',
    run = function(x, isVersioned, stream)
      local name, gpu = 'torch.toDLPack', types.of(x).isRemote and x:device()
      if gpu then
        assert(declare.devices[gpu].kind.handOver)(name, gpu.index, stream)
      end
      local address =
        door.number(name, C.th_lua_dlpack_export, x, isVersioned, gpu and gpu.index or 0)
      return ffi.cast('void *', ffi.cast('intptr_t', address))
    end,
  },
})

---@type table<ffi.cdata*, true>
local taken = setmetatable({}, { __mode = 'k' })

---A deleter may be a Lua callback, which a compiled call cannot reach.
local function delete(managed, isVersioned)
  C.th_lua_dlpack_delete(managed, isVersioned)
end
jit.off(delete)

---@param managed ffi.cdata*
---@param isVersioned boolean
---@return torch.Tensor
local function fromDLPack(managed, isVersioned)
  local name = 'torch.fromDLPack'
  local spelling = tostring(managed)
  local isAddress = spelling:find('^cdata<.*%*>: 0x') or spelling:find('^cdata<struct .*>: 0x')
  check.that(isAddress, name, 'managed', 'a pointer to a DLPack tensor', spelling)
  check.that(not taken[managed], name, 'managed', 'one that has not been taken over', spelling)
  local element = types.all[door.number(name, C.th_lua_dlpack_type, managed, isVersioned) + 1]
  local index = C.th_lua_dlpack_gpu(managed, isVersioned)
  local gpu = index > 0 and declare.devices[torch.device('cuda', index)]
  check.that(not gpu or gpu.kind.isRemote, name, 'managed', "the CPU's memory", "a GPU's")
  local function release()
    -- Its owner may reuse the memory at once, and knows nothing of our queued work.
    if gpu then
      pcall(assert(gpu.kind.wait), name, index)
    end
    delete(managed, isVersioned)
  end
  local x = borrowing(
    name,
    gpu and gpu.newTensor(element) or element.newTensor(),
    release,
    function(result, memory, ticket)
      return C.th_lua_dlpack_borrow(result, managed, isVersioned, memory, ticket)
    end
  )
  taken[managed] = true
  return x
end

declare.func('fromDLPack', {
  doc = 'Makes a tensor from a `DLManagedTensor`, or a `DLManagedTensorVersioned`, with no copy. It calls '
    .. 'the deleter once the storage is collected. After an error, the structure still belongs to the '
    .. "caller. A GPU's memory gives a CUDA tensor: see `cutorch.getStreamHandle`.",
  { 'managed: cdata, [versioned: boolean = false]', run = fromDLPack },
})
