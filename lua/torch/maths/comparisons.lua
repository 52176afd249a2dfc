---Element-wise comparisons.
local declare = require('torch.binding.declare')

declare.topic('Element-wise maths')

for name, sign in pairs({ lt = '<', le = '<=', gt = '>', ge = '>=', eq = '==', ne = '~=' }) do
  local byNumber = name .. '_number'
  declare.both(name, {
    doc = ('A mask that is 1 where `x %s y`, and 0 elsewhere.'):format(sign),
    { '[out result: ByteTensor], x: Tensor, y: number', formula = byNumber, gradient = false },
    { 'out result: Tensor, x: Tensor, y: number', formula = byNumber, gradient = false },
    { '[out result: ByteTensor], x: Tensor, y: Tensor', formula = name, gradient = false },
    { 'out result: Tensor, x: Tensor, y: Tensor', formula = name, gradient = false },
  })
end
