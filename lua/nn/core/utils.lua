---nn.utils
local extend = require('torch.extend')
local nested = require('nn.support.nested')
local nn = require('nn.public')
local torch = require('torch')

local utils = {}
nn.utils = utils

---@param tensor torch.Tensor
---@param element torch.ElementType
---@param cache table
---@return torch.Tensor
local function convertTensor(tensor, element, cache)
  local storage, converted = tensor:storage(), element.newTensor()
  if storage and tensor:dim() > 0 then
    local key = torch.pointer(storage)
    if not cache[key] then
      -- The old storage is kept too, so that no other can come to have its address.
      cache[key], cache[-key] = element.storageClass.new(#storage):copy(storage), storage
    end
    converted:set(cache[key], tensor:storageOffset(), tensor:size(), tensor:stride())
  end
  return converted
end

---Converts every tensor, module and criterion in nested tables, in place. Storages that are shared
---stay so within one cache.
---@param value any
---@param name string
---@param cache? table
---@return any
function utils.recursiveType(value, name, cache)
  local element = extend.typeNamed(name)
  extend.expect(element, 'nn.utils.recursiveType', 'type', 'a tensor class', name)
  cache = cache or {}
  if extend.typeOf(value) and extend.typeOf(value) ~= element then
    cache[value] = cache[value] or convertTensor(value, element --[[@as any]], cache)
    return cache[value]
  elseif torch.isTypeOf(value, nn.Module) or torch.isTypeOf(value, nn.Criterion) then
    value:type(name, cache)
  elseif type(value) == 'table' and not torch.typename(value) and cache[value] ~= name then
    cache[value] = name
    for key, item in pairs(value) do
      value[key] = utils.recursiveType(item, name, cache)
    end
    cache[value] = nil
  end
  return value
end

---@param name string
---@param argument string
---@param value any
local function checkNested(name, argument, value)
  if type(value) ~= 'table' then
    return extend.expect(extend.typeOf(value), name, argument, 'tensors in nested tables', value)
  end
  for _, item in pairs(value) do
    checkNested(name, argument, item)
  end
end

---Gives a tensor, or tensors in nested tables, the structure and sizes of another.
---@param destination any
---@param source any
---@return any destination, any source
function utils.recursiveResizeAs(destination, source)
  checkNested('nn.utils.recursiveResizeAs', 'source', source)
  return nested.mirror(destination, source), source
end

---A tensor that is there already keeps its type.
---@param destination any
---@param source any
---@return any destination, any source
function utils.recursiveCopy(destination, source)
  if type(source) ~= 'table' then
    checkNested('nn.utils.recursiveCopy', 'source', source)
    return nested.copy(destination, source, extend.typeOf(destination)), source
  end
  destination = type(destination) == 'table' and destination or { destination }
  for key, item in pairs(source) do
    destination[key] = utils.recursiveCopy(destination[key], item)
  end
  return destination, source
end

---Adds a multiple of one tensor to another, or does so throughout nested tables.
---@param destination any
---@param factor any Or the source, if there is no factor.
---@param source? any
---@return any destination, any source
function utils.recursiveAdd(destination, factor, source)
  local name = 'nn.utils.recursiveAdd'
  if source == nil then
    factor, source = 1, factor
  end
  checkNested(name, 'source', source)
  if type(source) == 'table' and type(destination) ~= 'table' then
    destination = { destination }
  end
  return nested.add(name, destination, source, extend.check(name, 'factor: number', factor or 1)),
    source
end

---Fills a tensor, or every tensor in nested tables.
---@param destination any
---@param value number
---@return any destination
function utils.recursiveFill(destination, value)
  checkNested('nn.utils.recursiveFill', 'destination', destination)
  nested.any(destination, function(tensor)
    tensor:fill(value)
  end)
  return destination
end

---Takes ([view,] tensor [, dim]).
---@param ... any
---@return torch.Tensor view
function utils.addSingletonDimension(...)
  local name, view, tensor, dim = 'nn.utils.addSingletonDimension', ...
  if select('#', ...) < 3 and not extend.typeOf(tensor) then
    view, tensor, dim = nil, view, tensor
  end
  extend.expect(extend.typeOf(tensor), name, 'tensor', 'a tensor', tensor)
  return torch.unsqueeze(view or tensor.new(), tensor, dim or 1)
end

---Views a tensor with other sizes, copying it first if it is not contiguous.
---@param result? torch.Tensor
---@param tensor torch.Tensor
---@param ... integer|torch.Storage
---@return torch.Tensor result
function utils.contiguousView(result, tensor, ...)
  extend.expect(extend.typeOf(tensor), 'nn.utils.contiguousView', 'tensor', 'a tensor', tensor)
  return torch.view(result or tensor.new(), tensor:contiguous(), ...)
end

---Empties the named fields of an object, and returns the object.
---@generic T: table
---@param object T
---@param ... string|string[]
---@return T
function utils.clear(object, ...)
  extend.check('nn.utils.clear', 'object: table', object)
  local keys = type((...)) == 'table' and (...) or { ... }
  for _, key in
    ipairs(keys --[[@as string[] ]])
  do
    if extend.typeOf(object[key]) then
      object[key]:set()
    else
      object[key] = type(object[key]) == 'table' and {} or nil
    end
  end
  return object
end
