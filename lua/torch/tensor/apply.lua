---Calling a Lua function on each element.
---
---The function may resize or free anything, so elements are reached through private views and a
---checked call each, never through a pointer.
local C = require('torch.binding.library')
local declare = require('torch.binding.declare')
local elements = require('torch.tensor.elements')
local errors = require('torch.binding.errors')
local p = require('torch.binding.parameters')
local types = require('torch.binding.types')

declare.topic('Element-wise maths')

local number, get, put = errors.number, C.th_tensor_get_flat, C.th_tensor_put_flat

---A private view of `input`, with as many elements as `target`, that writing `target` cannot change.
---@param name string
---@param input torch.Tensor
---@param target torch.Tensor
---@return torch.Tensor
local function readable(name, input, target)
  local view = types.of(input).newTensor()
  if C.th_tensor_count(input) ~= C.th_tensor_count(target) then
    errors.check(name, C.th_resize_as, view, target)
    errors.check(name, C.th_copy, view, input)
  else
    errors.check(name, C.th_would_clobber(target, input) and C.th_clone or C.th_set, view, input)
  end
  return view
end

---@param name string
---@param x torch.Tensor
---@param f function
---@param y? torch.Tensor
---@param z? torch.Tensor
---@return torch.Tensor
local function each(name, x, f, y, z)
  local target = types.of(x).newTensor()
  errors.check(name, C.th_set, target, x)
  if types.of(x).isRemote then
    errors.check(name, C.th_copy, target, each(name, elements.onHost(name, x), f, y, z))
    return x
  end
  y, z = y and elements.onHost(name, y), z and elements.onHost(name, z)
  local a = readable(name, x, target)
  local b, c = y and readable(name, y, target), z and readable(name, z, target)
  for i = 1, C.th_tensor_count(target) do
    local value
    if b and c then
      value = f(number(name, get, a, i), number(name, get, b, i), number(name, get, c, i))
    elseif b then
      value = f(number(name, get, a, i), number(name, get, b, i))
    else
      value = f(number(name, get, a, i))
    end
    if value ~= nil then
      value = type(value) == 'number' and value or elements.number(name, "f's result", value)
      if put(target, i, value) ~= 0 then
        errors.raiseLast(name)
      end
    end
  end
  return x
end

local self, callback = p.tensor('x'), p.callback('f')

declare.method('apply', {
  doc = 'Replaces each element, in row-major order, by `f(element)` unless that is nil.',
  lenient = true,
  {
    self,
    callback,
    run = function(x, f)
      return each('Tensor:apply', x, f)
    end,
  },
})

declare.method('map', {
  doc = '`apply` with the matching element of `y` as a second argument.',
  lenient = true,
  {
    self,
    p.anyTensor('y'),
    callback,
    run = function(x, y, f)
      return each('Tensor:map', x, f, y)
    end,
  },
})

declare.method('map2', {
  doc = '`apply` with the matching elements of `y` and `z` as further arguments.',
  lenient = true,
  {
    self,
    p.anyTensor('y'),
    p.anyTensor('z'),
    callback,
    run = function(x, y, z, f)
      return each('Tensor:map2', x, f, y, z)
    end,
  },
})
