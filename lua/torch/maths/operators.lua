---The arithmetic operators of tensors. Each makes a new result.
local C = require('torch.binding.library')
local declare = require('torch.binding.declare')
local mixing = require('torch.maths.mixing')
local overload = require('torch.maths.arithmetic').overload
local steps = require('torch.tensor.steps')
local types = require('torch.binding.types')

declare.topic('Operators')

local TENSORS = 'new result: Tensor, x: Tensor, fixed scale: number = 1, y: Tensor'
local PAIR = 'new result: Tensor, x: Tensor, y: Tensor'
local NUMBER_LAST = 'new result: Tensor, x: Tensor, value: number'
local NUMBER_FIRST = 'new result: Tensor, value: number, x: Tensor'

declare.method('__add__', {
  doc = '`x + y` adds element by element. Either side may be a number.',
  overload(TENSORS, 'add'),
  overload(NUMBER_LAST, 'add_number'),
  overload(NUMBER_FIRST, 'add_number'),
})

declare.method('__sub__', {
  doc = '`x - y` subtracts element by element. Either side may be a number.',
  overload(TENSORS, 'subtract'),
  overload(NUMBER_LAST, 'subtract_number'),
  overload(NUMBER_FIRST, 'subtract_from'),
})

declare.method('__mul__', {
  doc = '`x * y` of two tensors is the dot, matrix-vector or matrix product. With a number on either '
    .. 'side it scales each element.'
    .. mixing.doc,
  overload(NUMBER_LAST, 'multiply_number'),
  overload(NUMBER_FIRST, 'multiply_number'),
  unpack(mixing.extend({
    {
      'x: Tensor, y: Tensor',
      run = function(x, y)
        local byVector = C.th_tensor_rank(y) == 1
        if byVector and C.th_tensor_rank(x) == 1 then
          return mixing.dot('Tensor:__mul__', x, y)
        end
        local result = types.of(mixing.wider(x, y)).newTensor()
        return steps[byVector and 'mv' or 'mm']('Tensor:__mul__', result, x, y)
      end,
    },
  })),
})

declare.method('__div__', {
  doc = '`x / y` divides element by element. Either side may be a number.',
  overload(NUMBER_LAST, 'divide_number'),
  overload(PAIR, 'divide'),
  overload(NUMBER_FIRST, 'number_divide'),
})
declare.method('__pow__', {
  doc = '`x ^ y` raises element by element. Either side may be a number.',
  overload('new result: Tensor, x: Tensor, exponent: number', 'power_number'),
  overload(PAIR, 'power'),
  overload('new result: Tensor, base: number, x: Tensor', 'number_power'),
})
declare.method('__mod__', {
  doc = '`x % value` is the remainder of each element, with the sign of `value`.',
  overload(NUMBER_LAST, 'remainder_number'),
})
declare.method('__unm__', {
  doc = '`-x` negates each element.',
  lenient = true,
  overload('new result: Tensor, x: Tensor', 'neg'),
})
