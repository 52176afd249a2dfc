---The strong Wolfe line search of Nocedal and Wright, and the interpolation that it uses.
local extend = require('torch.extend')
local optim = require('optim.public')
local torch = require('torch')

---@class optim.Trial
---@field step number
---@field loss number
---@field slope number
---@field gradient? torch.Tensor

---The minimum of the cubic through two trials, held between them.
---@param one optim.Trial
---@param other optim.Trial
---@return number
local function cubicMinimum(one, other)
  local near, far = one.step <= other.step and one or other, one.step <= other.step and other or one
  local bend = near.slope + far.slope - 3 * (near.loss - far.loss) / (near.step - far.step)
  local root = math.sqrt(bend ^ 2 - near.slope * far.slope)
  local step = far.step
    - (far.step - near.step) * (far.slope + root - bend) / (far.slope - near.slope + 2 * root)
  return step ~= step and (near.step + far.step) / 2
    or math.min(math.max(step, near.step), far.step)
end

---The polynomial with every trial's loss and slope, from its constant term up.
---@param trials optim.Trial[]
---@return number[]
local function interpolate(trials)
  local count = 2 * #trials
  local terms, values = torch.DoubleTensor(count, count), torch.DoubleTensor(count, 1)
  for i, trial in ipairs(trials) do
    values[i], values[#trials + i] = trial.loss, trial.slope
    for power = 0, count - 1 do
      terms[{ i, power + 1 }] = trial.step ^ power
      terms[{ #trials + i, power + 1 }] = power == 0 and 0 or power * trial.step ^ (power - 1)
    end
  end
  return torch.gels(values, terms):select(2, 1):totable()
end

---The real roots of a polynomial's derivative, as eigenvalues of its companion matrix.
---@param coefficients number[]
---@return number[]
local function criticalPoints(coefficients)
  local degree, points = #coefficients - 2, {}
  while degree > 0 and coefficients[degree + 2] == 0 do
    degree = degree - 1
  end
  if degree == 0 then
    return points
  end
  local companion = torch.DoubleTensor(degree, degree):zero()
  for power = 1, degree do
    companion[{ power, degree }] = -power
      * coefficients[power + 1]
      / ((degree + 1) * coefficients[degree + 2])
    if power > 1 then
      companion[{ power, power - 1 }] = 1
    end
  end
  local finite = companion:norm(math.huge) < math.huge
  for _, root in ipairs(finite and torch.eig(companion):totable() or {}) do
    points[#points + 1] = root[2] == 0 and root[1] or nil
  end
  return points
end

---@param trials optim.Trial[]
---@param low number
---@param high number
---@return number step, number loss
local function polynomialMinimum(trials, low, high)
  local solved, coefficients = pcall(interpolate, trials)
  local best, least = (low + high) / 2, math.huge
  if not solved then
    return best, least
  end
  local candidates = { low, high, unpack(criticalPoints(coefficients)) }
  for _, trial in ipairs(trials) do
    table.insert(candidates, 3, trial.step)
  end
  for _, step in ipairs(candidates) do
    local loss = 0
    for power = #coefficients, 1, -1 do
      loss = loss * step + coefficients[power]
    end
    if step >= low and step <= high and loss < least then
      best, least = step, loss
    end
  end
  return best, least
end

extend.document(
  'optim.polyinterp',
  'Fits a polynomial through `points`, whose rows hold a position, a value and a slope. It '
    .. 'returns the position of the minimum between `low` and `high`, and the value there.',
  'optim.polyinterp(points: Tensor, [low: number], [high: number])'
)

---@param points torch.Tensor
---@param low? number
---@param high? number
---@return number position, number? value
function optim.polyinterp(points, low, high)
  local holds = torch.isTensor(points) and points:dim() == 2 and points:size(2) == 3
  local trials = extend.expect(holds, 'optim.polyinterp', 'points', 'rows of 3', points):totable()
  for i, row in ipairs(trials) do
    trials[i] = { step = row[1], loss = row[2], slope = row[3] }
  end
  if #trials == 2 and not low and not high then
    return cubicMinimum(trials[1], trials[2])
  end
  return polynomialMinimum(
    trials,
    low or points:select(2, 1):min(),
    high or points:select(2, 1):max()
  )
end

---@class optim.Search
---@field try fun(step: number): optim.Trial
---@field decreases fun(trial: optim.Trial): boolean
---@field isFlat fun(trial: optim.Trial): boolean
---@field trialsLeft integer
---@field tolerance number

---Goes further until an acceptable step lies between two trials.
---@param search optim.Search
---@param start optim.Trial
---@param step number
---@return optim.Trial, optim.Trial? Only one, if that is acceptable itself.
local function bracket(search, start, step)
  local previous, trial = start, search.try(step)
  for extensions = 0, search.trialsLeft - 1 do
    if not search.decreases(trial) or (extensions > 1 and trial.loss >= previous.loss) then
      return previous, trial
    elseif search.isFlat(trial) then
      return trial
    elseif trial.slope >= 0 then
      return previous, trial
    end
    step = polynomialMinimum({ previous, trial }, step + 0.01 * (step - previous.step), 10 * step)
    previous, trial, search.trialsLeft = trial, search.try(step), search.trialsLeft - 1
  end
  return start, trial
end

---@param search optim.Search
---@param low optim.Trial
---@param high optim.Trial
---@return optim.Trial
local function zoom(search, low, high)
  local crowded = false
  for _ = 1, search.trialsLeft do
    if high.loss < low.loss then
      low, high = high, low
    end
    local near, far, step =
      math.min(low.step, high.step), math.max(low.step, high.step), cubicMinimum(low, high)
    local margin = 0.1 * (far - near)
    local isClose = math.min(far - step, step - near) < margin
    if isClose and (crowded or step >= far or step <= near) then
      step, isClose = far - step < step - near and far - margin or near + margin, false
    end
    crowded = isClose
    local trial = search.try(step)
    if not search.decreases(trial) or trial.loss >= low.loss then
      high = trial
    elseif search.isFlat(trial) then
      return trial
    else
      low, high = trial, trial.slope * (high.step - low.step) >= 0 and low or high
    end
    if math.abs((high.step - low.step) * trial.slope) < search.tolerance then
      break
    end
  end
  return high.loss < low.loss and high or low
end

extend.document(
  'optim.lswolfe',
  'A line search that meets the strong Wolfe conditions, for the `lineSearch` setting of '
    .. '`optim.lbfgs`. It moves `x`, and returns the loss, the gradient, `x`, the step and the '
    .. 'number of evaluations.',
  'optim.lswolfe(objective, x, step, direction, loss, gradient, slope, [options: {c1 = 1e-4, c2 = 0.9, maxIter = 20, tolX = 1e-9}])'
)

---@param objective function
---@param x torch.Tensor
---@param step number
---@param direction torch.Tensor
---@param loss number
---@param gradient torch.Tensor
---@param slope number
---@param options? table
---@return number loss, torch.Tensor gradient, torch.Tensor x, number step, integer evaluations
function optim.lswolfe(objective, x, step, direction, loss, gradient, slope, options)
  options = options or {}
  local origin, evaluations = x:clone(), 0
  local search = {
    trialsLeft = options.maxIter or 20,
    tolerance = options.tolX or 1e-9,
    try = function(length)
      local value, own = objective(x:copy(origin):add(length, direction))
      evaluations = evaluations + 1
      return { step = length, loss = value, slope = own:dot(direction), gradient = own:clone() }
    end,
    decreases = function(trial)
      return trial.loss <= loss + (options.c1 or 1e-4) * trial.step * slope
    end,
    isFlat = function(trial)
      return math.abs(trial.slope) <= -(options.c2 or 0.9) * slope
    end,
  }
  local found, other =
    bracket(search, { step = 0, loss = loss, slope = slope, gradient = gradient:clone() }, step)
  found = other and zoom(search, found, other) or found
  return found.loss,
    found.gradient,
    x:copy(origin):add(found.step, direction),
    found.step,
    evaluations
end
