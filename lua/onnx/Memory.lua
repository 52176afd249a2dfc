---The graph's value of each storage. A view reads and writes that value by its offset and strides
---alone, so views and in-place steps need no ONNX forms of their own.
local extend = require('torch.extend')
local shapes = require('onnx.shapes')
local torch = require('torch')

local C, queries = extend.library('torch'), {}
extend.internal(
  queries,
  'serial',
  'onnx.export',
  { 'x: Tensor', run = C.th_tensor_serial, query = true }
)

---A contiguous run of a storage.
---@class onnx.Block
---@field offset integer
---@field sizes integer[]
---@field value? onnx.Value Nil until something traced is written to it.
---@field tensor? torch.Tensor For a parameter.
---@field name? string
---@field owner? torch.Tensor The tensor that gave it its sizes.

---@class onnx.Memory
---@field graph onnx.Graph
---@field blocks table<number, onnx.Block> By the storage's serial number.
---@field parameters table<number, onnx.Block[]>
---@field constants table<number, onnx.Value[]> Those that are views of a storage.
---@field backups table<torch.Tensor, torch.Tensor> The parameters that the model has overwritten.
local Memory = {}
Memory.__index = Memory
Memory.serial = queries.serial

---@param graph onnx.Graph
---@param parameters table<torch.Tensor, string>
---@return onnx.Memory
function Memory.new(graph, parameters)
  local self = { graph = graph, blocks = {}, parameters = {}, constants = {}, backups = {} }
  for x, name in pairs(parameters) do
    local list = self.parameters[queries.serial(x)] or {}
    list[#list + 1] =
      { offset = x:storageOffset() - 1, sizes = extend.sizesOf(x), tensor = x, name = name }
    self.parameters[queries.serial(x)] = list
  end
  for _, list in pairs(self.parameters) do
    table.sort(list, function(one, other)
      return #one.name < #other.name or #one.name == #other.name and one.name < other.name
    end)
  end
  return setmetatable(self, Memory)
end

---@param x torch.Tensor
---@return boolean
function Memory:isTraced(x)
  local block = self.blocks[queries.serial(x)]
  return block ~= nil and block.value ~= nil
end

---A dimension of a view that moves through memory.
---@class onnx.Run
---@field size integer
---@field stride integer

---@param x torch.Tensor
---@param merges boolean Neighbours that are contiguous become one.
---@return onnx.Run[]
local function runsOf(x, merges)
  local runs = {}
  for dim = 1, x:dim() do
    local size, stride, last = x:size(dim), x:stride(dim), runs[#runs]
    if size > 1 and stride > 0 and merges and last and last.stride == size * stride then
      last.size, last.stride = last.size * size, stride
    elseif size > 1 and stride > 0 then
      runs[#runs + 1] = { size = size, stride = stride }
    end
  end
  return runs
end

---The sizes into which some strides cut a block.
---@param runs onnx.Run[]
---@param count integer
---@return integer[]? extents
local function extentsFor(runs, count)
  local strides, extents = { 1 }, {}
  for _, run in ipairs(runs) do
    strides[#strides + 1] = run.stride
  end
  table.sort(strides)
  for i = #strides, 1, -1 do
    if count % strides[i] ~= 0 then
      return nil
    end
    extents[#extents + 1], count = count > strides[i] and count / strides[i] or nil, strides[i]
  end
  return extents
end

---A view as a slice of each dimension of `extents`, and then a permutation.
---@class onnx.Cut
---@field extents integer[]
---@field [integer] { start: integer, length: integer, step: integer }
---@field order integer[] The dimensions in the view's order.

---@param runs onnx.Run[]
---@param offset integer
---@param extents? integer[]
---@return onnx.Cut?
local function cutOf(runs, offset, extents)
  if not extents then
    return nil
  end
  local cut, stride, owners = { extents = extents, order = {} }, shapes.count(extents), {}
  local found = 0
  for dim, extent in ipairs(extents) do
    local outer = stride
    stride = stride / extent
    cut[dim] = { start = math.floor(offset / stride), length = 1, step = 1 }
    offset = offset % stride
    for i, run in ipairs(runs) do
      if
        run.stride >= stride
        and run.stride < outer
        and run.stride % stride == 0
        and not owners[dim]
      then
        cut[dim].length, cut[dim].step, owners[dim], found =
          run.size, run.stride / stride, i, found + 1
      end
    end
    if cut[dim].start < 0 or cut[dim].start + (cut[dim].length - 1) * cut[dim].step >= extent then
      return nil
    end
  end
  -- Dimensions of length 1 stay where they are.
  local byRun, taken = {}, 0
  for dim, i in pairs(owners) do
    byRun[i] = dim
  end
  for dim = 1, #extents do
    taken = taken + (owners[dim] and 1 or 0)
    cut.order[dim] = owners[dim] and byRun[taken] or dim
  end
  return found == #runs and cut or nil
end

---@param x torch.Tensor
---@param block onnx.Block
---@return onnx.Cut?
local function cutIn(x, block)
  local offset, count = x:storageOffset() - 1 - block.offset, shapes.count(block.sizes)
  local runs, merged = runsOf(x, false), runsOf(x, true)
  if offset == 0 and #merged == 1 and merged[1].size == count and merged[1].stride == 1 then
    return cutOf(merged, 0, { count })
  end
  return cutOf(runs, offset, block.sizes)
    or cutOf(runs, offset, extentsFor(runs, count))
    or cutOf(merged, offset, extentsFor(merged, count))
end

---@param x torch.Tensor
---@param block onnx.Block
---@return boolean
local function liesIn(x, block)
  local first = x:storageOffset() - 1 - block.offset
  local last = first
  for _, run in ipairs(runsOf(x, false)) do
    last = last + (run.size - 1) * run.stride
  end
  return first >= 0 and last < shapes.count(block.sizes)
end

---@param x torch.Tensor
---@param block onnx.Block
---@return torch.Tensor positions Of each element in the block, from 0.
local function positionsIn(x, block)
  local all = torch.LongTensor():range(0, shapes.count(block.sizes) - 1)
  return torch
    .LongTensor(all:storage(), x:storageOffset() - block.offset, x:size(), x:stride())
    :clone()
end

---@param x torch.Tensor
---@param block onnx.Block
---@param value onnx.Value The block's.
---@return onnx.Value
function Memory:view(x, block, value)
  local graph, cut, sizes = self.graph, cutIn(x, block), extend.sizesOf(x)
  if not liesIn(x, block) then
    error('it reads elements that it has not written', 0)
  elseif not cut then
    local flat = shapes.reshape(graph, value, { shapes.count(block.sizes) })
    return shapes.sized(graph.Gather(flat, graph:constant(positionsIn(x, block))), sizes)
  end
  local own = {}
  for dim, size in ipairs(sizes) do
    own[dim] = x:stride(dim) == 0 and 1 or size
  end
  if #cut ~= 1 or cut[1].length < cut.extents[1] then
    value = shapes.reshape(graph, value, cut.extents)
    for dim, part in ipairs(cut) do
      value = shapes.slice(graph, value, dim, part.start, part.length, part.step)
    end
    value = shapes.permute(graph, value, cut.order)
  end
  return shapes.expand(graph, shapes.reshape(graph, value, own), sizes)
end

---A tensor that nothing traced has reached. Where it repeats along a dimension it is expanded, so
---that a buffer of zeros or a repeated bias does not depend on the size of the batch.
---@param x torch.Tensor
---@return onnx.Value
function Memory:constant(x)
  local serial, graph, compact = queries.serial(x), self.graph, x.new(x)
  for _, block in ipairs(self.parameters[serial] or {}) do
    if liesIn(x, block) then
      return self:view(x, block, graph:constant(assert(block.tensor), block.name))
    end
  end
  for dim = 1, x:dim() do
    local first = compact:narrow(dim, 1, 1)
    local repeats = x:size(dim) > 1
      and first:equal(compact:narrow(dim, 2, 1))
      and first:expandAs(compact):equal(compact)
    compact = repeats and first or compact
  end
  local value = graph:constant(torch.keep(compact))
  self.constants[serial] = self.constants[serial] or {}
  table.insert(self.constants[serial], value)
  return shapes.expand(graph, value, extend.sizesOf(x))
end

---@param x torch.Tensor
---@return onnx.Value
function Memory:read(x)
  local block = self.blocks[queries.serial(x)]
  return block and block.value and self:view(x, block, block.value) or self:constant(x)
end

---Call this before any operation writes to a tensor.
---@param x torch.Tensor
function Memory:prepareToWrite(x)
  local serial = queries.serial(x)
  -- Later values may be views of these constants.
  for _, value in ipairs(self.constants[serial] and self.graph.values or {}) do
    if value.tensor and queries.serial(value.tensor) == serial then
      value.tensor = torch.keep(value.tensor:clone())
    end
  end
  self.constants[serial] = nil
  for i = #(self.parameters[serial] or {}), 1, -1 do
    local block = self.parameters[serial][i]
    if x:dim() > 0 and liesIn(x, block) then
      self.backups[block.tensor] = torch.keep(block.tensor:clone())
      table.remove(self.parameters[serial], i)
    end
  end
end

---Notes the shape that a buffer has been given, whose parts may be written next.
---@param x torch.Tensor
function Memory:resized(x)
  if x:dim() == 0 or not x:isContiguous() then
    return
  end
  local serial, sizes, offset = queries.serial(x), extend.sizesOf(x), x:storageOffset() - 1
  local old = self.blocks[serial] or {}
  local isSame = old.value and old.offset == offset and shapes.count(old.sizes) == x:nElement()
  if not old.value then
    self.blocks[serial] = { offset = offset, sizes = sizes }
  elseif isSame then
    old.sizes, old.value = sizes, shapes.reshape(self.graph, old.value, sizes)
  elseif
    not liesIn(x, old)
    or old.offset == offset
      and x:storage():size() == shapes.count(old.sizes) + offset
      and old.owner == x
  then
    self.blocks[serial] = {
      offset = offset,
      sizes = sizes,
      value = shapes.unwritten(self.graph, old.value.type, sizes),
    }
  end
  self.blocks[serial].owner = self.blocks[serial].owner or x
end

---@param whole onnx.Value
---@param part onnx.Value
---@param cut onnx.Cut
---@param dim integer
---@return onnx.Value whole With `part` in its place along `dim` and the later dimensions.
function Memory:insert(whole, part, cut, dim)
  local graph, range = self.graph, cut[dim]
  if not range or shapes.equal(whole.sizes, part.sizes) then
    return part
  end
  local stop, pieces = range.start + range.length, {}
  pieces[1] = range.start > 0 and shapes.slice(graph, whole, dim, 0, range.start) or nil
  pieces[#pieces + 1] =
    self:insert(shapes.slice(graph, whole, dim, range.start, range.length), part, cut, dim + 1)
  pieces[#pieces + 1] = stop < cut.extents[dim]
      and shapes.slice(graph, whole, dim, stop, cut.extents[dim] - stop)
    or nil
  return shapes.concat(graph, pieces, dim)
end

---@param x torch.Tensor
---@param value onnx.Value With the sizes of `x`.
function Memory:write(x, value)
  local graph, serial = self.graph, queries.serial(x)
  local block, storage = self.blocks[serial], x:storage()
  if
    x:isContiguous()
    and (
      x:nElement() == #storage
      or block
        and block.offset == x:storageOffset() - 1
        and x:nElement() >= shapes.count(block.sizes)
    )
  then
    self.blocks[serial] = {
      offset = x:storageOffset() - 1,
      sizes = value.sizes,
      value = value,
      owner = block and block.owner or x,
    }
    return
  elseif not (block and liesIn(x, block)) then
    if block and block.value then
      error('it writes beside the elements of a traced tensor', 0)
    end
    block = { offset = 0, sizes = { #storage } }
    self.blocks[serial] = block
  end
  -- The operation has run, but what it wrote is about to be replaced.
  local old = block.value
    or self:constant(x.new(storage, block.offset + 1, torch.LongStorage(block.sizes)):clone())
  local cut, isPlain = cutIn(x, block), true
  local lengths, back = {}, {}
  for dim, range in ipairs(cut or {}) do
    isPlain = isPlain and (range.step == 1 or range.length == 1)
    ---@cast cut -?
    lengths[dim], back[cut.order[dim]] = cut[cut.order[dim]].length, dim
  end
  if cut and isPlain and shapes.count(lengths) == x:nElement() then
    local part = shapes.permute(graph, shapes.reshape(graph, value, lengths), back)
    block.value = self:insert(shapes.reshape(graph, old, cut.extents), part, cut, 1)
  else
    local count, positions =
      shapes.count(block.sizes), graph:constant(positionsIn(x, block):view(-1))
    local flat = graph.ScatterElements(
      shapes.reshape(graph, old, { count }),
      positions,
      shapes.reshape(graph, value, { x:nElement() })
    )
    block.value = shapes.sized(flat, { count })
  end
end

---Call this before an operation writes something traced to a part of an untraced buffer.
---@param x torch.Tensor
function Memory:noteBackground(x)
  local block = x:dim() > 0 and self.blocks[queries.serial(x)]
  if
    block
    and not block.value
    and liesIn(x, block)
    and x:nElement() < shapes.count(block.sizes)
  then
    block.value =
      self:constant(x.new(x:storage(), block.offset + 1, torch.LongStorage(block.sizes)))
  end
end

function Memory:restoreParameters()
  for parameter, backup in pairs(self.backups) do
    parameter:copy(backup)
  end
end

return Memory
