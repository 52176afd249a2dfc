---Tensors in nested tables. A destination is reused where it has the source's structure and type.
local C = require('torch.binding.library')
local errors = require('torch.binding.errors')
local types = require('torch.binding.types')

local nested = {}

---Gives `destination` the structure and sizes of `source`, and calls `visit` on each pair. Values
---that are neither tensors nor tables are left out.
---@param destination any
---@param source any
---@param visit? fun(destination: torch.Tensor, source: torch.Tensor)
---@param element? torch.ElementType The type of the results, where not that of the sources.
---@return any destination
function nested.mirror(destination, source, visit, element)
  if types.ofTensor(source) then
    local wanted = element or types.of(source)
    destination = types.ofTensor(destination) == wanted and destination or wanted.newTensor()
    errors.check('nn', C.th_resize_as, destination, source)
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
  elseif type(source) == 'table' or types.ofTensor(source) and source:dim() > 0 then
    if total == nil or (types.ofTensor(total) and total:dim() == 0) then
      return nested.add(name, nested.zeros(total, source), source, factor)
    elseif
      types.ofTensor(total) ~= types.ofTensor(source) or total:nElement() ~= source:nElement()
    then
      local one, other = types.describe(total), types.describe(source)
      errors.raise(name, 'expected terms of one type and size, got %s and %s', one, other)
    end
    total:add(factor or 1, source)
  end
  return total
end

---Whether `test` holds for any of the tensors.
---@param value any
---@param test fun(tensor: torch.Tensor): any
---@return boolean
function nested.any(value, test)
  if type(value) ~= 'table' then
    return types.ofTensor(value) ~= nil and not not test(value)
  end
  for _, item in pairs(value) do
    if nested.any(item, test) then
      return true
    end
  end
  return false
end

return nested
