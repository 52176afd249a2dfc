---The arithmetic operators of tensors. Each makes a new result.
local C = require('torch.binding.library')
local declare = require('torch.binding.declare')
local errors = require('torch.binding.errors')
local p = require('torch.binding.parameters')
local pointwise = require('torch.maths.pointwise')
local types = require('torch.binding.types')

declare.topic('Operators')

local overload = pointwise.overload
local fresh, x, y, value = p.fresh(), p.tensor('x'), p.tensor('y'), p.number('value')

declare.method('__add__', {
  doc = '`x + y`, with a number on either side or none.',
  overload('add', fresh, x, y),
  overload('add_number', fresh, x, value),
  overload('add_number', fresh, value, x),
})

declare.method('__sub__', {
  doc = '`x - y`, with a number on either side or none.',
  overload('subtract', fresh, x, y),
  overload('subtract_number', fresh, x, value),
  overload('subtract_from', fresh, value, x),
})

declare.method('__mul__', {
  doc = '`x * y`: by a number on either side, or the dot, matrix-vector or matrix product.',
  overload('multiply_number', fresh, x, value),
  overload('multiply_number', fresh, value, x),
  {
    x,
    y,
    run = function(left, right)
      local byVector = C.th_tensor_rank(right) == 1
      if byVector and C.th_tensor_rank(left) == 1 then
        return errors.number('Tensor:__mul__', C.th_dot, left, right)
      end
      local product = types.of(left).newTensor()
      local kind = byVector and C.TH_MATRIX_VECTOR or C.TH_MATRIX_MATRIX
      errors.check('Tensor:__mul__', C.th_multiply, kind, product, 0, nil, 1, left, right)
      return product
    end,
  },
})

declare.method('__div__', { doc = '`x / value`.', overload('divide_number', fresh, x, value) })
declare.method(
  '__mod__',
  { doc = '`x % value`, with the sign of `value`.', overload('remainder_number', fresh, x, value) }
)
declare.method('__unm__', { doc = '`-x`.', lenient = true, overload('neg', fresh, x) })
