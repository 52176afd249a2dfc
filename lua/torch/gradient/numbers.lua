---Traced numbers. Each keeps its value in a DoubleTensor of one element, its cell, so arithmetic on it
---is an operation on tensors like any other. They are FFI values, because only those can be compared
---with plain numbers.
local C = require('torch.binding.library')
local door = require('torch.binding.door')
local errors = require('torch.binding.errors')
local ffi = require('ffi')
local lists = require('torch.binding.lists')
local torch = require('torch.public')
local types = require('torch.binding.types')

local numbers = {}

local cells, plain, Double = door.cells, door.plain, types.all.Double
local ONE, events = lists.toArray({ 1 }, 1), {}
local Traced

---@param value number|ffi.cdata*
---@return torch.Tensor
function numbers.cellOf(value)
  local cell = cells[value]
  if not cell then
    cell = Double.newUnscoped()
    door.recover('torch.grad', C.th_full(cell, 1, ONE, value), C.th_full, cell, 1, ONE, value)
  end
  return cell
end

---@param value any
---@return boolean
function numbers.isTraced(value)
  return cells[value] ~= nil
end

---@param cell torch.Tensor
---@return ffi.cdata*
function numbers.over(cell)
  Traced = Traced or ffi.metatype('struct { char unused; }', events)
  local traced = Traced()
  cells[traced] = cell
  return traced
end

---Applies a function of tensors to one or two numbers.
---@param name string
---@param a any
---@param b? any
---@return ffi.cdata*
function numbers.apply(name, a, b)
  local cellOf = numbers.cellOf
  return numbers.over(torch[name](Double.newUnscoped(), cellOf(a), b and cellOf(b)))
end

-- stylua: ignore
for event, row in pairs({
  __add = { 'add', function(a, b) return a + b end },
  __sub = { 'csub', function(a, b) return a - b end },
  __mul = { 'cmul', function(a, b) return a * b end },
  __div = { 'cdiv', function(a, b) return a / b end },
  __mod = { 'cremainder', function(a, b) return a % b end },
  __pow = { 'cpow', function(a, b) return a ^ b end },
}) do
  events[event] = function(a, b)
    if type(b) == 'userdata' or type(b) == 'table' then
      return (debug.getmetatable(b) or {})[event](a, b)
    end
    local left, right = cells[a] and a or tonumber(a), cells[b] and b or tonumber(b)
    if not (left and right) then
      errors.raise('torch.grad', 'expected a number beside a traced one, got %s', types.describe(left and b or a))
    end
    -- One that has outlived its call to torch.grad is just a number.
    return door.observer and numbers.apply(row[1], left, right) or row[2](plain(left), plain(right))
  end
end

-- stylua: ignore start
function events.__unm(a) return door.observer and numbers.apply('neg', a) or -plain(a) end
function events.__eq(a, b) return type(a) ~= 'nil' and type(b) ~= 'nil' and rawequal(plain(a), plain(b)) end
function events.__lt(a, b) return plain(a) < plain(b) end
function events.__le(a, b) return plain(a) <= plain(b) end
function events.__concat(a, b) return tostring(a) .. tostring(b) end
function events.__tostring(a) return tostring(door.under(false, plain, a)) end
-- stylua: ignore end

return numbers
