---A trainer that takes one example at a time.
local nn = require('nn.public')
local torch = require('torch')

---A simple trainer, which takes a step of gradient descent for each sample.
---@class nn.StochasticGradient: nn.Layer
local StochasticGradient = torch.class('nn.StochasticGradient', nil, nn)

---@param module nn.Module
---@param criterion nn.Criterion
function StochasticGradient:__init(module, criterion)
  self.module, self.criterion = module, criterion
  self.learningRate, self.learningRateDecay, self.maxIteration = 0.01, 0, 25
  self.shuffleIndices, self.verbose = true, true
end

---@param trainer nn.StochasticGradient
---@param dataset any
---@param order torch.Tensor
---@param rate number
---@return number meanLoss
local function runEpoch(trainer, dataset, order, rate)
  local module, criterion, total = trainer.module, trainer.criterion, 0
  for turn = 1, order:size(1) do
    local example = dataset[trainer.shuffleIndices and order[turn] or turn]
    local input, target = example[1], example[2]
    total = total + criterion:forward(module:forward(input), target)
    module:updateGradInput(input, criterion:updateGradInput(module.output, target))
    module:accUpdateGradParameters(input, criterion.gradInput, rate)
    if trainer.hookExample then
      trainer:hookExample(example)
    end
  end
  return total / order:size(1)
end

---Trains on a data set that has `size()`, and whose entry `i` is `{ input, target }`.
---@param dataset any It has `size()`, and `{input, target}` at each position.
function StochasticGradient:train(dataset)
  local order, epoch = torch.randperm(dataset:size(), 'torch.LongTensor'), 0
  print('# StochasticGradient: training')
  repeat
    epoch = epoch + 1
    local rate = self.learningRate / (1 + (epoch > 1 and epoch or 0) * self.learningRateDecay)
    local loss = runEpoch(self, dataset, order, rate)
    if self.hookIteration then
      self:hookIteration(epoch, loss)
    end
    if self.verbose then
      print('# current error = ' .. loss)
    end
    local finished = self.maxIteration > 0 and epoch >= self.maxIteration
    if finished then
      print('# StochasticGradient: the last epoch is done')
      print('# training error = ' .. loss)
    end
  until finished
end
