---The fast iterative shrinkage-thresholding algorithm of Beck and Teboulle, with backtracking.
local extend = require('torch.extend')
local optim = require('optim.public')
local torch = require('torch')

extend.document(
  'optim.FistaLS',
  'FISTA, which minimises the sum of a smooth and a non-smooth function, starting from '
    .. "zero. `smooth(x, 'dx')` returns a value and a gradient, `rough(x)` a value, and "
    .. '`shrink(x, L)` applies the proximal step in place. It returns `x` and a record of each '
    .. 'iteration.',
  'optim.FistaLS(smooth, rough, shrink, x, [params: {L = 0.1, Lstep = 1.5, doFistaUpdate, errthres = 1e-4, '
    .. 'maxiter = 50, maxline = 20, verbose}])'
)

---Raises `params.L` until the proximal step from `ahead` stays under the quadratic bound.
---@param smooth function
---@param shrink function
---@param ahead torch.Tensor
---@param params table
---@return torch.Tensor point, integer trials, number bound
local function backtrack(smooth, shrink, ahead, params)
  local loss, gradient = smooth(ahead, 'dx')
  gradient = gradient:clone()
  local trials = 0
  while true do
    local point = torch.add(ahead, -1 / params.L, gradient)
    shrink(point, params.L)
    local offset = point - ahead
    local bound = loss + gradient:dot(offset) + params.L / 2 * offset:dot(offset)
    trials = trials + 1
    if smooth(point) <= bound or trials >= (params.maxline or 20) then
      return point, trials, bound
    end
    params.L = params.L * (params.Lstep or 1.5)
  end
end

---@param smooth function
---@param rough function
---@param shrink function
---@param x torch.Tensor
---@param params? table
---@return torch.Tensor x, table[] history
function optim.FistaLS(smooth, rough, shrink, x, params)
  extend.expect(torch.isTensor(x), 'optim.FistaLS', 'x', 'a tensor', x)
  params = params or {}
  params.L = params.L or 0.1
  local ahead, previous, pace, history = x:zero(), x:clone(), 1, {}
  for iteration = 1, params.maxiter or 50 do
    local point, trials, bound = backtrack(smooth, shrink, ahead, params)
    local nextPace = params.doFistaUpdate and (1 + math.sqrt(1 + 4 * pace ^ 2)) / 2 or 1
    ahead:add(point, (pace - 1) / nextPace, point - previous)
    previous, pace = point, nextPace
    local record =
      { nline = trials, L = params.L, Fply = smooth(ahead), Gply = rough(ahead), Q = bound }
    record.F, history[iteration] = record.Fply + record.Gply, record
    if params.verbose then
      print(('<optim.FistaLS> iteration %d: F = %g, L = %g'):format(iteration, record.F, record.L))
    end
    if
      iteration > 1 and math.abs(record.F - history[iteration - 1].F) <= (params.errthres or 1e-4)
    then
      break
    end
  end
  return x, history
end
