---Limited-memory BFGS.
local define = require('optim.define')

---Keeps the last step and the change of gradient that it made, if they show a positive curvature.
---@param run optim.Run
---@param gradient torch.Tensor
local function remember(run, gradient)
  local state = run.state
  local change, step = state.g_old:csub(gradient, state.g_old), state.d:mul(state.t)
  local curvature = change:dot(step)
  if curvature > 1e-10 then
    for key, latest in pairs({ old_dirs = step, old_stps = change }) do
      local list = state[key]
      local oldest = #list >= run.nCorrection and table.remove(list, 1)
      list[#list + 1] = oldest and oldest:copy(latest) or latest:clone()
    end
    state.Hdiag = curvature / change:dot(change)
  end
end

---The two-loop recursion.
---@param state table
---@param gradient torch.Tensor
---@return torch.Tensor
local function direct(state, gradient)
  local steps, changes, direction = state.old_dirs, state.old_stps, state.d:neg(gradient)
  local curvatures, shares = {}, {}
  for i = #steps, 1, -1 do
    curvatures[i] = changes[i]:dot(steps[i])
    shares[i] = steps[i]:dot(direction) / curvatures[i]
    direction:add(-shares[i], changes[i])
  end
  direction:mul(state.Hdiag)
  for i = 1, #steps do
    direction:add(shares[i] - changes[i]:dot(direction) / curvatures[i], steps[i])
  end
  return direction
end

---@param run optim.Run
---@param iteration integer
---@param evaluations integer
---@param loss number
---@param gradient torch.Tensor
---@return string?
local function reasonToStop(run, iteration, evaluations, loss, gradient)
  local state = run.state
  return iteration == run.maxIter and 'reached max number of iterations'
    or evaluations >= (run.maxEval or (1.25 * run.maxIter)) and 'max nb of function evals'
    or gradient:norm(1) <= run.tolFun and 'optimality condition below tolFun'
    or math.abs(state.t) * state.d:norm(1) <= run.tolX and 'step size below tolX'
    or math.abs(loss - state.f_old) < run.tolX and 'function value changing less than tolX'
    or nil
end

define(
  'lbfgs',
  'L-BFGS, a quasi-Newton method for smooth objectives without noise. One call runs up to '
    .. '`maxIter` iterations and `maxEval` evaluations, which is `1.25 * maxIter` by default. '
    .. '`lineSearch` can be `optim.lswolfe`. It returns `x`, a list of all the losses, and the '
    .. 'number of evaluations. Its state is `nIter`, `funcEval`, `d`, `t`, `old_dirs`, '
    .. '`old_stps`, `Hdiag`, `g_old` and `f_old`.',
  '[maxIter: number = 20], [maxEval: number], [tolFun: number = 1e-5], '
    .. '[tolX: number = 1e-9], [nCorrection: number = 100], [learningRate: number = 1], '
    .. '[lineSearch: function], [lineSearchOptions: table], [verbose: flag]',
  function(run, x, state)
    local loss, gradient = run:evaluate()
    local losses, evaluations, reason = { loss }, 1, nil
    state.nIter, state.funcEval = state.nIter or 0, (state.funcEval or 0) + 1
    if gradient:norm(1) <= run.tolFun then
      return x, losses
    end
    for iteration = 1, run.maxIter do
      state.nIter = state.nIter + 1
      if state.nIter == 1 then
        state.d, state.g_old, state.old_dirs, state.old_stps, state.Hdiag =
          gradient:clone(), gradient:clone(), {}, {}, 1
      else
        remember(run, gradient)
      end
      local slope = gradient:dot(direct(state, gradient))
      state.g_old:copy(gradient)
      state.f_old = loss
      state.t = run.learningRate * (state.nIter == 1 and math.min(1, 1 / gradient:norm(1)) or 1)
      if slope > -run.tolX then
        state.t = 0
        break
      end
      local used, _ = 0, nil
      if run.lineSearch then
        loss, gradient, _, state.t, used = run.lineSearch(
          run.objective,
          x,
          state.t,
          state.d,
          loss,
          gradient,
          slope,
          run.lineSearchOptions
        )
      elseif x:add(state.t, state.d) and iteration < run.maxIter then
        used, loss, gradient = 1, run:evaluate()
      end
      losses[#losses + 1] = used > 0 and loss or nil
      evaluations, state.funcEval = evaluations + used, state.funcEval + used
      reason = reasonToStop(run, iteration, evaluations, loss, gradient)
      if reason then
        break
      end
    end
    if run.verbose and reason then
      print('<optim.lbfgs> ' .. reason)
    end
    return x, losses, evaluations
  end
)
