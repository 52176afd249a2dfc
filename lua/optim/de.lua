---Differential evolution.
local define = require('optim.define')
local extend = require('torch.extend')
local torch = require('torch')

---@param generator any
---@param count integer
---@param first integer
---@param second? integer
---@return integer
local function drawOther(generator, count, first, second)
  local drawn = torch.random(generator, 1, count)
  return (drawn == first or drawn == second) and drawOther(generator, count, first, second) or drawn
end

---@param run optim.Run
---@param generator any
---@param members torch.Tensor
---@param index integer
---@param best torch.Tensor
---@return torch.Tensor
local function breed(run, generator, members, index, best)
  local first = drawOther(generator, members:size(1), index)
  local second = drawOther(generator, members:size(1), index, first)
  local child, chosen = members[index]:clone(), torch.random(generator, 1, members:size(2))
  for i = 1, child:size(1) do
    -- Torch7 compares the member's number with the chosen coordinate, and results depend on it.
    if torch.uniform(generator, 0, 1) < run.crossoverRate or index == chosen then
      child[i] = best[i] + run.scaleFactor * (members[first][i] - members[second][i])
    end
  end
  return child
end

define(
  'de',
  'Differential evolution, for an objective that returns only a loss. `x` gives only the '
    .. 'size and type of a point. `scaleFactor`, `crossoverRate` and `maxFEs`, the number of '
    .. 'evaluations, are required. `popsize` is ten times the size of `x` by default. It draws '
    .. 'from a generator of its own, and returns the best point and a tensor of the losses.',
  'scaleFactor: number, crossoverRate: number, maxFEs: number, [popsize: number], '
    .. '[minRegion: number = -30], [maxRegion: number = 30]',
  function(run, x)
    local count, generator = run.popsize or (10 * x:nElement()), torch.Generator()
    extend.expect(count >= 3 and count <= run.maxFEs, run.name, 'popsize', '3 to maxFEs', count)
    torch.manualSeed(generator, 1)
    local members = x.new(count, x:nElement()):uniform(generator, run.minRegion, run.maxRegion)
    local losses, scores = {}, {}
    local function score(point)
      losses[#losses + 1] = run.objective(point)
      return losses[#losses]
    end
    for i = 1, count do
      scores[i] = score(members[i])
    end
    local worst, place = torch.DoubleTensor(scores):max(1)
    local best, least = members[place[1]]:clone(), worst[1]
    while #losses + 1 < run.maxFEs do
      local children, childScores = {}, {}
      for i = 1, math.min(count, run.maxFEs - #losses) do
        children[i] = breed(run, generator, members, i, best)
        childScores[i] = score(children[i])
      end
      for i, child in ipairs(children) do
        if childScores[i] <= scores[i] then
          members[i], scores[i] = child, childScores[i]
          if scores[i] < least then
            best, least = child, scores[i]
          end
        end
      end
    end
    return best, torch.Tensor(losses)
  end
)
