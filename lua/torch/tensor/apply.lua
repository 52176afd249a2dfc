---Calling a Lua function on each element.
---
---The function may resize or free anything, so elements are reached through private views and a
---checked call each, never through a pointer.
local C = require('torch.binding.library')
local declare = require('torch.binding.declare')
local elements = require('torch.tensor.elements')
local door = require('torch.binding.door')
local types = require('torch.binding.types')

declare.topic('Element-wise maths')

local number, get, put = door.number, C.th_tensor_get_flat, C.th_tensor_put_flat

---A private view of `input`, with as many elements as `target`, that writing `target` cannot change.
---@param name string
---@param input torch.Tensor
---@param target torch.Tensor
---@return torch.Tensor
local function readable(name, input, target)
  local view = types.of(input).newTensor()
  if C.th_tensor_count(input) ~= C.th_tensor_count(target) then
    door.call(name, C.th_resize_as, view, target)
    door.call(name, C.th_copy, view, input)
  else
    door.call(name, C.th_would_clobber(target, input) and C.th_clone or C.th_set, view, input)
  end
  return view
end

---Stands for a Long that no Lua number can hold. Uninitialised tensors are full of those, so the
---function may ignore it or give it back. Any other use is an error.
local UNHELD = newproxy(true)
for event in ('add sub mul div mod pow unm concat lt le tostring'):gmatch('%a+') do
  getmetatable(UNHELD)['__' .. event] = function()
    elements.refuseUnheld('Tensor:apply')
  end
end

---@param name string
---@param f function
---@param ... torch.Tensor The operands.
---@return function guarded `f` itself, unless some operand has elements that it must not see rounded.
local function guarded(name, f, ...)
  local masks, count, position = {}, #{ ... }, 0
  for i, operand in ipairs({ ... }) do
    masks[i] = elements.unheld(operand)
  end
  return next(masks) == nil and f
    or function(...)
      local arguments, isHidden = { ... }, false
      position = position + 1
      for i, mask in pairs(masks) do
        if mask[position] == 1 then
          arguments[i], isHidden = UNHELD, true
        end
      end
      local value = f(unpack(arguments, 1, count))
      if isHidden and (value == nil or value == UNHELD and count > 1) then
        elements.refuseUnheld(name)
      end
      if value ~= UNHELD then
        return value
      end
    end
end

---@param name string
---@param x torch.Tensor
---@param f function
---@param y? torch.Tensor
---@param z? torch.Tensor
---@return torch.Tensor
local function each(name, x, f, y, z)
  local target = types.of(x).newTensor()
  door.call(name, C.th_set, target, x)
  if types.of(x).isRemote then
    door.call(name, C.th_copy, target, each(name, elements.onHost(name, x), f, y, z))
    return x
  end
  y, z = y and elements.onHost(name, y), z and elements.onHost(name, z)
  local a = readable(name, x, target)
  local b, c = y and readable(name, y, target), z and readable(name, z, target)
  f = guarded(name, f, a, b, c)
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
        door.raiseLast(name)
      end
    end
  end
  return x
end

declare.method('apply', {
  doc = 'Replaces each element, in row-major order, by `f(element)` unless that is nil.',
  lenient = true,
  {
    'inout x: Tensor, f: function',
    run = function(x, f)
      return each('Tensor:apply', x, f)
    end,
  },
})

declare.method('map', {
  doc = 'Replaces each element of `x` by `f(element, other)`, where `other` is the matching element of `y`.',
  lenient = true,
  {
    'inout x: Tensor, y: AnyTensor, f: function',
    run = function(x, y, f)
      return each('Tensor:map', x, f, y)
    end,
  },
})

declare.method('map2', {
  doc = 'Replaces each element of `x` by `f(element, b, c)`, with the matching elements of `y` and `z`.',
  lenient = true,
  {
    'inout x: Tensor, y: AnyTensor, z: AnyTensor, f: function',
    run = function(x, y, z, f)
      return each('Tensor:map2', x, f, y, z)
    end,
  },
})
