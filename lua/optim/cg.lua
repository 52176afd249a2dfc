---Conjugate gradients after Polak and Ribiere, with Rasmussen's line search.
local define = require('optim.define')

---@class optim.Line A search along one direction, at whose `step` the parameters are.
---@field run optim.Run
---@field direction torch.Tensor
---@field step number
---@field loss number
---@field slope number
---@field gradient torch.Tensor
---@field trialsLeft number
---@field evaluations integer
---@field near { offset: number, loss: number, slope: number } The good point before, from here.
local Line = {}
Line.__index = Line

---@param distance number
function Line:move(distance)
  self.run.x:add(distance, self.direction)
  self.loss, self.gradient = self.run:evaluate()
  self.step, self.slope = self.step + distance, self.gradient:dot(self.direction)
  self.near.offset = self.near.offset - distance
  self.trialsLeft, self.evaluations = self.trialsLeft - 1, self.evaluations + 1
end

---@param value number
---@return boolean
local function isFinite(value)
  return math.abs(value) < math.huge
end

---The coefficients of the cubic between here and the near point.
---@return number, number, number
function Line:cubic()
  local near = self.near
  local a = 6 * (self.loss - near.loss) / near.offset + 3 * (self.slope + near.slope)
  local b = 3 * (near.loss - self.loss) - near.offset * (near.slope + 2 * self.slope)
  return a, b, math.sqrt(b * b - a * self.slope * near.offset ^ 2)
end

---@param startLoss number
---@return number
function Line:retreat(startLoss)
  local near, margin = self.near, self.run.int
  local a, b, root = self:cubic()
  local distance = (root - b) / a
  if self.loss > startLoss then
    distance = near.offset
      - 0.5 * near.slope * near.offset ^ 2 / (near.slope * near.offset + self.loss - near.loss)
  end
  distance = isFinite(distance) and distance or near.offset / 2
  return math.max(math.min(distance, margin * near.offset), (1 - margin) * near.offset)
end

---@param limit? number A step that is known to be too long.
---@return number
function Line:advance(limit)
  local margin, gap, room = self.run.int, -self.near.offset, limit and limit - self.step
  local _, b, root = self:cubic()
  local distance, longest = -self.slope * gap ^ 2 / (b + root), self.step * (self.run.ext - 1)
  if not isFinite(distance) or distance < 0 or distance > (room or longest) then
    return room and room / 2 or longest
  elseif distance < margin * gap then
    return margin * gap
  end
  return math.max(distance, room and room * (1 - margin) or 0)
end

---@param step number The first to try.
---@return boolean found
function Line:search(step)
  local run, startLoss, startSlope, limit = self.run, self.loss, self.slope, nil
  local function isBad()
    return self.loss > startLoss + self.step * run.rho * startSlope
      or self.slope > -run.sig * startSlope
  end
  self.step, self.trialsLeft, self.near = 0, 1, { offset = 0, loss = startLoss, slope = startSlope }
  self:move(step)
  self.trialsLeft = math.min(run.maxIter, run.maxEval - self.evaluations)
  while true do
    while isBad() and self.trialsLeft > 0 do
      limit = self.step
      self:move(self:retreat(startLoss))
    end
    if isBad() or self.slope > run.sig * startSlope or self.trialsLeft <= 0 then
      return not isBad() and self.slope > run.sig * startSlope
    end
    local distance = self:advance(limit)
    self.near = { offset = 0, loss = self.loss, slope = self.slope }
    self:move(distance)
  end
end

define(
  'cg',
  'Nonlinear conjugate gradients. One call makes up to `maxEval` evaluations, which is '
    .. '`1.25 * maxIter` by default, and one line search may use `maxIter` of them. It returns '
    .. '`x`, a list of the losses, and the number of evaluations.',
  '[rho: number = 0.01], [sig: number = 0.5], [int: number = 0.1], [ext: number = 3], '
    .. '[maxIter: number = 20], [maxEval: number], [ratio: number = 100]',
  function(run, x)
    run.maxEval = run.maxEval or (1.25 * run.maxIter)
    local loss, gradient = run:evaluate()
    local earlier, origin, losses = gradient:clone(), x:clone(), { loss }
    local line =
      setmetatable({ run = run, direction = -gradient, loss = loss, evaluations = 1 }, Line)
    line.slope = -gradient:dot(gradient)
    local step = 1 / (1 - line.slope)
    while line.evaluations < run.maxEval do
      local slope = line.slope
      if not line:search(step) then
        x:copy(origin)
        break
      end
      gradient, losses[#losses + 1] = line.gradient, line.loss
      local square = gradient:dot(gradient)
      line.direction:mul((square - earlier:dot(gradient)) / earlier:dot(earlier)):csub(gradient)
      line.slope = gradient:dot(line.direction)
      if line.slope > 0 then
        line.direction, line.slope = line.direction:neg(gradient), -square
      end
      step = line.step * math.min(run.ratio, slope / (line.slope - 1e-320))
      earlier:copy(gradient)
      origin:copy(x)
    end
    return x, losses, line.evaluations
  end
)
