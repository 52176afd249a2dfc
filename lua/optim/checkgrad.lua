---A check of an objective's gradient.
local extend = require('torch.extend')
local optim = require('optim.public')
local torch = require('torch')

extend.topic('Tools')
extend.document(
  'optim.checkgrad',
  'Compares the gradient `g` that an objective returns with an estimate `e` from central '
    .. 'differences. It returns the relative error `|g - e| / |g + e|`, then `g` and `e`.',
  'optim.checkgrad(objective: function, x: Tensor, [step: number = 1e-7])'
)

---@param objective function
---@param x torch.Tensor
---@param step? number
---@return number difference, torch.Tensor gradient, torch.Tensor estimate
function optim.checkgrad(objective, x, step)
  extend.expect(
    torch.isTensor(x) and x:isContiguous(),
    'optim.checkgrad',
    'x',
    'a contiguous tensor',
    x
  )
  step = step or 1e-7
  local gradient, flat = select(2, objective(x)):clone(), x:view(-1)
  local estimate = flat:clone()
  for i = 1, flat:size(1) do
    local held = flat[i]
    flat[i] = held + step
    local above = objective(x)
    flat[i] = held - step
    estimate[i], flat[i] = (above - objective(x)) / (2 * step), held
  end
  return (gradient - estimate):norm() / (gradient + estimate):norm(),
    gradient,
    estimate:viewAs(gradient)
end
