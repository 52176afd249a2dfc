---Tensors in nested tables. A destination is reused where it has the source's structure and type.
local extend = require('torch.extend')

local nested = {}

---Gives `destination` the structure and sizes of `source`, and calls `visit` on each pair. Values
---that are neither tensors nor tables are left out.
---@param destination any
---@param source any
---@param visit? fun(destination: torch.Tensor, source: torch.Tensor)
---@param element? torch.ElementType The type of the results, where not that of the sources.
---@return any destination
function nested.mirror(destination, source, visit, element)
  local own = extend.typeOf(source)
  if own then
    local wanted = element or own
    destination = extend.typeOf(destination) == wanted and destination or wanted.newTensor()
    destination:resizeAs(source)
    if visit then
      visit(destination, source)
    end
    return destination
  elseif type(source) ~= 'table' then
    return nil
  end
  destination = type(destination) == 'table' and destination
    or { [next(source) or 1] = destination }
  for key in pairs(destination) do
    destination[key] = source[key] ~= nil and destination[key] or nil
  end
  for key, value in pairs(source) do
    destination[key] = nested.mirror(destination[key], value, visit, element)
  end
  return destination
end

---@param destination torch.Tensor
---@param source torch.Tensor
local function copy(destination, source)
  destination:copy(source)
end

---@param destination torch.Tensor
local function zero(destination)
  destination:zero()
end

---@param destination any
---@param source any
---@param element? torch.ElementType
---@return any destination
function nested.copy(destination, source, element)
  return nested.mirror(destination, source, copy, element)
end

---@param destination any
---@param source any
---@param element? torch.ElementType
---@return any destination
function nested.zeros(destination, source, element)
  return nested.mirror(destination, source, zero, element)
end

---Adds gradients. One that is missing or empty counts as zeros.
---@param name string For errors.
---@param total any
---@param source any
---@param factor? number
---@return any total
function nested.add(name, total, source, factor)
  if type(source) == 'table' and type(total) == 'table' then
    for key, value in pairs(source) do
      total[key] = nested.add(name, total[key], value, factor)
    end
  elseif type(source) == 'table' or extend.typeOf(source) and source:dim() > 0 then
    if total == nil or (extend.typeOf(total) and total:dim() == 0) then
      return nested.add(name, nested.zeros(total, source), source, factor)
    elseif
      extend.typeOf(total) ~= extend.typeOf(source) or total:nElement() ~= source:nElement()
    then
      local one, other = extend.describe(total), extend.describe(source)
      extend.raise(name, 'expected terms of one type and size, got %s and %s', one, other)
    end
    total:add(factor or 1, source)
  end
  return total
end

-- What a script passes to its own layers may be any table, even one that holds itself.
local DEEPEST = 8

---@param value any
---@param visit fun(tensor: torch.Tensor, extra: any)
---@param extra any
---@param depth integer
local function each(value, visit, extra, depth)
  if extend.typeOf(value) then
    visit(value, extra)
  elseif type(value) == 'table' and depth <= DEEPEST and not getmetatable(value) then
    for _, item in pairs(value) do
      each(item, visit, extra, depth + 1)
    end
  end
end

---Calls `visit(tensor, extra)` on each tensor.
---@param value any
---@param visit fun(tensor: torch.Tensor, extra: any)
---@param extra? any
function nested.each(value, visit, extra)
  each(value, visit, extra, 1)
end

---New tables of the same structure, with `exchange(tensor)` in place of each tensor.
---@param value any
---@param exchange fun(tensor: torch.Tensor): any
---@param depth? integer
---@return any
function nested.map(value, exchange, depth)
  depth = depth or 1
  if type(value) ~= 'table' or depth > DEEPEST or getmetatable(value) then
    return extend.typeOf(value) and exchange(value) or value
  end
  local mapped = {}
  for key, item in pairs(value) do
    mapped[key] = nested.map(item, exchange, depth + 1)
  end
  return mapped
end

---Whether `test` holds for any of the tensors.
---@param value any
---@param test fun(tensor: torch.Tensor): any
---@return boolean
function nested.any(value, test)
  if type(value) ~= 'table' then
    return extend.typeOf(value) ~= nil and not not test(value)
  end
  for _, item in pairs(value) do
    if nested.any(item, test) then
      return true
    end
  end
  return false
end

return nested
