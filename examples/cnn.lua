-- Trains a convolutional classifier on Fashion-MNIST, and saves a checkpoint after each epoch.
--
--   th examples/cnn.lua [options]
--   th examples/cnn.lua -resume        goes on from the checkpoint, as if it had never stopped
--   mpirun -n 2 th examples/cnn.lua    shares the work out, with the torch-distributed rock
local nn = require('nn')
local optim = require('optim')
local paths = require('paths')
local torch = require('torch')

local fashion = paths.dofile('fashion.lua')
-- It is an optional rock, which a single process does without.
local distributed = os.getenv('OMPI_COMM_WORLD_SIZE') and require('torch.distributed')
local rank, files = distributed and distributed.rank() or 1, distributed or torch

local cmd = torch.CmdLine()
cmd:text('Trains a convolutional classifier on Fashion-MNIST.')
cmd:option('-data', fashion.FOLDER, 'folder of the four idx files, gzipped or not')
cmd:option('-save', 'cnn.t7', 'the checkpoint')
cmd:option('-resume', false, "go on from the checkpoint, with the checkpoint's settings")
cmd:option('-stop', 0, 'stop after this epoch; 0 runs them all')
cmd:option('-epochs', 3, 'passes over the training images')
cmd:option('-planes', 16, 'planes of the first convolution')
cmd:option('-batch', 64, 'images in a step, on each rank')
cmd:option('-rate', 0.003, 'first learning rate; it falls to zero')
cmd:option('-device', 'cpu', 'cpu, or cuda for a GPU')
cmd:option('-seed', 1, 'seed of the random numbers')
local options = cmd:parse(arg)

---@param side integer
---@param planes integer
---@return nn.Module
local function newModel(side, planes)
  local model = nn.Sequential()
  for _, sizes in ipairs({ { 1, planes }, { planes, 2 * planes } }) do
    model:add(nn.SpatialConvolution(sizes[1], sizes[2], 3, 3, 1, 1, 1, 1):noBias())
    model:add(nn.SpatialBatchNormalization(sizes[2])):add(nn.ReLU(true))
    model:add(nn.SpatialMaxPooling(2, 2):ceil())
    side = math.ceil(side / 2)
  end
  model:get(1).gradInput = nil -- Nothing needs the images' gradient.
  model:add(nn.View(-1):setNumInputDims(3)):add(nn.Linear(2 * planes * side * side, 128))
  return model:add(nn.ReLU(true)):add(nn.Dropout(0.2)):add(nn.Linear(128, fashion.CLASSES))
end

---@param model nn.Module
---@param data table
---@return number percent
local function accuracy(model, data)
  local confusion, labels = optim.ConfusionMatrix(fashion.CLASSES), data.labels:split(500)
  model:evaluate()
  for i, images in ipairs(data.images:split(500)) do
    confusion:batchAdd(model:forward(images), labels[i])
  end
  confusion:updateValids()
  return 100 * confusion.totalValid
end

---@param line string
local function report(line)
  io.write(rank == 1 and line .. '\n' or '')
  io.flush()
end

local device, cutorch = paths.dofile('start.lua')(options)
local training, test = fashion.load(options.data, device)
local side = math.sqrt(training.images:size(2))
assert(side % 1 == 0, 'expected square images')
for _, set in ipairs({ training, test }) do
  set.images = set.images:view(-1, 1, side, side)
end

-- Everything that the next epoch depends on.
local run = options.resume and files.load(options.save)
  or { settings = options, epoch = 0, model = newModel(side, options.planes), adam = {} }
if run.generator then
  torch.setRNGState(run.generator)
  -- It may have been saved on another device.
  nn.utils.recursiveType({ run.model, run.adam }, torch.getdefaulttensortype())
end
if cutorch and run.gpuGenerator then
  cutorch.setRNGState(run.gpuGenerator)
end

local settings, model, criterion = run.settings, run.model, nn.CrossEntropyCriterion()
local parameters, gradients = model:getParameters()
if distributed then
  distributed.synchronizeParameters(model)
end
local weight = 1
local images, labels, timer = torch.Tensor(), training.labels.new(), torch.Timer()

---@return number loss, torch.Tensor gradients
local function objective()
  gradients:zero()
  local loss = criterion:forward(model:forward(images), labels)
  local backward = distributed and distributed.backward or model.backward
  backward(model, images, criterion:backward(model.output, labels), weight)
  return loss, gradients
end

for epoch = run.epoch + 1, math.min(settings.epochs, options.stop > 0 and options.stop or math.huge) do
  local order = torch.LongTensor():randperm(training.images:size(1))
  local batches, total = order:split(settings.batch * (distributed and distributed.size() or 1)), 0
  if distributed then
    distributed.broadcast(order)
    -- Each rank drops out other units, by a seed that the checkpoint determines.
    local seed = distributed.broadcast(torch.LongTensor({ torch.random() }))[1] + rank;
    (cutorch or torch).manualSeed(seed)
  end
  model:training()
  for step, picked in ipairs(batches) do
    if distributed then
      picked, weight = distributed.share(picked)
    end
    images:index(training.images, 1, picked)
    labels:index(training.labels, 1, picked)
    run.adam.learningRate = settings.rate
      * (1 - (epoch - 1 + (step - 1) / #batches) / settings.epochs)
    total = total + select(2, optim.adam(objective, parameters, run.adam))[1]
  end
  run.epoch, run.generator = epoch, torch.getRNGState()
  run.gpuGenerator = cutorch and cutorch.getRNGState()
  model:clearState()
  files.save(options.save, run)
  report(
    ('epoch %d of %d: loss %.4f, %.1f s'):format(
      epoch,
      settings.epochs,
      total / #batches,
      timer:time().real
    )
  )
end
if rank == 1 then
  report(('test accuracy: %.2f%%'):format(accuracy(model, test)))
end
