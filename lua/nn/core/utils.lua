---nn.utils
local check = require('torch.check')
local classes = require('torch.binding.classes')
local nested = require('nn.support.nested')
local nn = require('nn.public')
local torch = require('torch')
local types = require('torch.binding.types')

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
  local element = types.named(name)
  check.that(element, 'nn.utils.recursiveType', 'type', 'a tensor class', name)
  cache = cache or {}
  if types.ofTensor(value) and types.of(value) ~= element then
    cache[value] = cache[value] or convertTensor(value, element --[[@as any]], cache)
    return cache[value]
  elseif torch.isTypeOf(value, nn.Module) or torch.isTypeOf(value, nn.Criterion) then
    value:type(name, cache)
  elseif type(value) == 'table' and not classes.nameOf(value) and cache[value] ~= name then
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
    return check.that(types.ofTensor(value), name, argument, 'tensors in nested tables', value)
  end
  for _, item in pairs(value) do
    checkNested(name, argument, item)
  end
end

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
    return nested.copy(destination, source, types.ofTensor(destination)), source
  end
  destination = type(destination) == 'table' and destination or { destination }
  for key, item in pairs(source) do
    destination[key] = utils.recursiveCopy(destination[key], item)
  end
  return destination, source
end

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
  return nested.add(name, destination, source, check.number(name, 'factor', factor or 1)), source
end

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
  if select('#', ...) < 3 and not types.ofTensor(tensor) then
    view, tensor, dim = nil, view, tensor
  end
  check.that(types.ofTensor(tensor), name, 'tensor', 'a tensor', tensor)
  return torch.unsqueeze(view or tensor.new(), tensor, dim or 1)
end

---@param result? torch.Tensor
---@param tensor torch.Tensor
---@param ... integer|torch.Storage
---@return torch.Tensor result
function utils.contiguousView(result, tensor, ...)
  check.that(types.ofTensor(tensor), 'nn.utils.contiguousView', 'tensor', 'a tensor', tensor)
  return torch.view(result or tensor.new(), tensor:contiguous(), ...)
end

---@generic T: table
---@param object T
---@param ... string|string[]
---@return T
function utils.clear(object, ...)
  check.table('nn.utils.clear', 'object', object)
  local keys = type((...)) == 'table' and (...) or { ... }
  for _, key in
    ipairs(keys --[[@as string[] ]])
  do
    if types.ofTensor(object[key]) then
      object[key]:set()
    else
      object[key] = type(object[key]) == 'table' and {} or nil
    end
  end
  return object
end
