---Products in which one factor is Half or BFloat16, and the other and the result are Float.
local composing = require('torch.maths.composing')
local steps = require('torch.tensor.steps')
local types = require('torch.binding.types')

local mixing = {}

local NARROW = 'HalfTensor|BFloat16Tensor'

mixing.doc = ' Beside a Float factor, the other may be Half or BFloat16. The result is then Float.'

---@param overloads torch.Overload[] The last two parameters of each are the factors.
---@return torch.Overload[] overloads The same list, with two more for each, in which a factor is narrow.
function mixing.extend(overloads)
  for i = 1, #overloads do
    local overload = overloads[i]
    local start, left, right = overload[1]:match('^(.-)(%w+): Tensor, (%w+): Tensor$')
    for _, kinds in ipairs({ { NARROW, 'Tensor' }, { 'Tensor', NARROW } }) do
      local text = ('%s%s: %s, %s: %s'):format(start, left, kinds[1], right, kinds[2])
      overloads[#overloads + 1] = setmetatable({ text }, { __index = overload })
    end
  end
  return overloads
end

---@param x torch.Tensor
---@param y torch.Tensor
---@return torch.Tensor factor The one whose type the product has.
function mixing.wider(x, y)
  local base = types.of(x).base
  return (base == 'Half' or base == 'BFloat16') and y or x
end

---@param name string
---@param x torch.Tensor
---@param y torch.Tensor
---@return number
function mixing.dot(name, x, y)
  if types.of(x) ~= types.of(y) then
    x, y = composing.widened(name, x), composing.widened(name, y)
  end
  return steps.dot(name, x, y)
end

return mixing
