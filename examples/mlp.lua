-- Trains a two-layer network on Fashion-MNIST, with tensors alone.
--
--   th examples/mlp.lua [FOLDER] [options]
local paths = require('paths')
local torch = require('torch')

local fashion = paths.dofile('fashion.lua')
local CLASSES = fashion.CLASSES

local cmd = torch.CmdLine()
cmd:text('Trains a two-layer network on Fashion-MNIST.')
cmd:option('-data', fashion.FOLDER, 'folder of the four idx files, gzipped or not')
cmd:option('-save', 'mlp.t7', 'where to save the weights')
cmd:option('-epochs', 8, 'passes over the training images')
cmd:option('-hidden', 256, 'units in the hidden layer')
cmd:option('-batch', 100, 'images in a step')
cmd:option('-rate', 0.1, 'first learning rate; it falls to zero')
cmd:option('-momentum', 0.9, 'share of the last step that is kept')
cmd:option('-device', 'cpu', 'cpu, or cuda for a GPU')
cmd:option('-seed', 1, 'seed of the random numbers')
if arg[1] and arg[1]:sub(1, 1) ~= '-' then
  table.insert(arg, 1, '-data')
end
local options = cmd:parse(arg)

---@alias Layer { weight: torch.Tensor, bias: torch.Tensor }

---@param inputs integer
---@param outputs integer
---@return Layer
local function newLayer(inputs, outputs)
  return {
    weight = torch.randn(inputs, outputs) / math.sqrt(inputs),
    bias = torch.zeros(1, outputs),
  }
end

---@param net Layer[]
---@param images torch.Tensor
---@return torch.Tensor scores, torch.Tensor hidden
local function forward(net, images)
  local hidden = torch.addmm(net[1].bias, images, net[1].weight):cmax(0)
  return torch.addmm(net[2].bias, hidden, net[2].weight), hidden
end

---Turns scores into the gradient of the mean cross-entropy.
---@param scores torch.Tensor
---@param labels torch.Tensor
---@return number loss
local function toGradient(scores, labels)
  scores:csub((scores:max(2))):exp()
  scores:cdiv(scores:sum(2))
  local chances = scores:gather(2, labels)
  scores:scatter(2, labels, chances - 1):div(scores:size(1))
  return -chances:log():mean()
end

---One step of gradient descent with momentum on one layer.
---@param layer Layer
---@param velocity Layer
---@param input torch.Tensor
---@param gradient torch.Tensor
---@param rate number
local function descend(layer, velocity, input, gradient, rate)
  layer.weight:add(-rate, velocity.weight:addmm(options.momentum, 1, input:t(), gradient))
  layer.bias:add(-rate, velocity.bias:mul(options.momentum):add(gradient:sum(1)))
end

---@param data { images: torch.Tensor, labels: torch.Tensor }
---@return Layer[]
local function train(data)
  local count = data.images:size(1)
  local net = { newLayer(data.images:size(2), options.hidden), newLayer(options.hidden, CLASSES) }
  local velocities = {}
  for i, layer in ipairs(net) do
    velocities[i] = { weight = layer.weight * 0, bias = layer.bias * 0 }
  end
  local images, timer = torch.Tensor(), torch.Timer()
  for epoch = 1, options.epochs do
    local batches, total = torch.LongTensor():randperm(count):split(options.batch), 0
    for step, picked in ipairs(batches) do
      local rate = options.rate * (1 - (epoch - 1 + step / #batches) / options.epochs)
      local scores, hidden = forward(net, images:index(data.images, 1, picked))
      total = total + toGradient(scores, data.labels:index(1, picked))
      local hiddenGradient = (scores * net[2].weight:t()):maskedFill(hidden:eq(0), 0)
      descend(net[2], velocities[2], hidden, scores, rate)
      descend(net[1], velocities[1], images, hiddenGradient, rate)
    end
    local report = 'epoch %d of %d: loss %.4f, %.1f s\n'
    io.write(report:format(epoch, options.epochs, total / #batches, timer:time().real))
    io.flush()
  end
  return net
end

local device = paths.dofile('start.lua')(options)
local training, test = fashion.load(options.data, device)
print(
  ('%d training images and %d test images'):format(training.images:size(1), test.images:size(1))
)

torch.save(options.save, train(training))
print('saved the weights to ' .. options.save)

local _, guesses = forward(torch.load(options.save), test.images):max(2)
print(('test accuracy: %.2f%%'):format(100 * guesses:eq(test.labels):sum() / test.labels:size(1)))
