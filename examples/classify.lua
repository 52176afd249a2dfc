-- Trains a classifier on a folder that has a subfolder of pictures for each class: see the tutorial.
local gnuplot, image, loader = require('gnuplot'), require('image'), require('loader')
local nn, optim, paths = require('nn'), require('optim'), require('paths')
local sys, torch, xlua = require('sys'), require('torch'), require('xlua')
local SIDE, BATCH, RATE, PATIENCE = 32, 32, 0.002, 5
local cmd, predict = torch.CmdLine(), require('pl.tablex').find(arg, '-predict')
cmd:argument('folder', 'the pictures; the results for a folder NAME go into ./NAME-run')
cmd:option('-from', '', 'freeze the body of this saved model, and train a new head')
cmd:option('-epochs', 20, 'the most passes over the training pictures')
cmd:option('-predict', false, 'name the class of each picture file that follows')
local options = cmd:parse({ [0] = arg[0], unpack(arg, 1, predict or #arg) })
local out = paths.basename(paths.concat(options.folder)) .. '-run/'
torch.setdefaulttensortype('torch.FloatTensor')
torch.manualSeed(1)
local function read(path, augments) -- Augmenting shifts and mirrors the picture at random.
  local x = image.scale(image.load(path, { channels = 3 }), SIDE, SIDE)
  x = augments and image.translate(x, torch.random(-2, 2), torch.random(-2, 2)) or x
  return augments and torch.uniform() < 0.5 and image.hflip(x) or x
end
if predict then
  local model = torch.load(out .. 'model.t7')
  for i = predict + 1, #arg do
    local chance, class = model:forward(read(arg[i]):unsqueeze(1))[1]:softmax(1):max(1)
    print(('%s: %s (%.0f%%)'):format(arg[i], model.classes[class[1]], 100 * chance[1]))
  end
  return
end

local files, labels, classes = image.folder(options.folder)
local all = torch.range(1, #files) -- Every fifth picture is held out for validation.
local training, validation = all[(all % 5):ne(1)], all[(all % 5):eq(1)]
local function batches(set, epoch, start)
  local plan = { size = set:size(1), batchSize = BATCH, shuffle = true, threads = 2, seed = epoch }
  function plan.load(i)
    return read(files[set[i]], set == training), labels[set[i]]
  end
  plan.start = start
  return loader.batches(plan)
end
local function newModel()
  local net, width = nn.Sequential(), 64 * (SIDE / 8) ^ 2
  for _, planes in ipairs({ { 3, 16 }, { 16, 32 }, { 32, 64 } }) do
    net:add(nn.SpatialConvolution(planes[1], planes[2], 3, 3, 1, 1, 1, 1):noBias())
    net:add(nn.SpatialBatchNormalization(planes[2])):add(nn.ReLU()):add(nn.SpatialMaxPooling(2, 2))
  end
  net:add(nn.View(-1):setNumInputDims(3)):get(1).gradInput = nil -- Pictures need no gradient.
  if options.from ~= '' then -- The saved model, without its last layer, is the body instead.
    net = torch.load(options.from):float():freeze()
    width = table.remove(net.modules).weight:size(2)
  end
  return net:add(nn.Linear(width, #classes))
end

local job = ('%d pictures of %s from %s'):format(#files, table.concat(classes, ', '), options.from)
local run = paths.filep(out .. 'checkpoint.t7') and torch.load(out .. 'checkpoint.t7')
  or { job = job, model = newModel(), adam = {}, losses = {}, step = 0, sum = 0, best = 1 }
assert(run.job == job, out .. ' holds a run with other pictures or another -from. Move it away.')
assert(paths.mkdir(out))
local model, criterion, losses = run.model, nn.CrossEntropyCriterion(), run.losses
local parameters, gradients = model:getParameters()
local steps = math.ceil(training:size(1) / BATCH) -- In one epoch.
local rateAt = optim.schedule.cosine({ rate = RATE, steps = options.epochs * steps })
gnuplot.pngfigure(out .. 'loss.png') -- It is written when the program ends.
while #losses < math.min(options.epochs, run.best + PATIENCE) and not sys.interrupted() do
  local epoch, done = #losses + 1, #losses * steps
  model:training()
  for x, y in batches(training, epoch, run.step - done + 1) do
    run.step, run.adam.learningRate = run.step + 1, rateAt(run.step + 1)
    optim.adam(function()
      model:zeroGradParameters()
      run.sum = run.sum + criterion:forward(model:forward(x), y)
      model:backward(x, criterion:backward(model.output, y))
      return criterion.output, gradients
    end, parameters, run.adam)
    xlua.progress(run.step - done, steps)
    if sys.interrupted() then
      break
    end
  end
  if run.step == done + steps then
    local loss, confusion = 0, optim.ConfusionMatrix(classes)
    model:evaluate()
    for x, y in batches(validation, epoch) do
      loss = loss + criterion:forward(model:forward(x), y) * x:size(1) / validation:size(1)
      confusion:batchAdd(model.output, y)
    end
    losses[epoch], run.sum = { run.sum / steps, loss }, 0
    print(('epoch %d: training loss %.4f, validation %.4f'):format(epoch, unpack(losses[epoch])))
    if loss <= losses[run.best][2] then
      run.best, run.confusion, model.classes = epoch, confusion, classes
      torch.save(out .. 'model.t7', model:clearState())
    end
    local curves = torch.Tensor(losses):t()
    gnuplot.plot({ 'training', curves[1] }, { 'validation', curves[2] })
  end
  model:clearState()
  torch.save(out .. 'checkpoint.t7', run)
end
print(sys.interrupted() and '\nSaved. The same command resumes.' or run.confusion)
