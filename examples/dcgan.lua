-- Trains a small DCGAN on a folder of pictures, and saves a grid of what it makes.
--
--   th examples/dcgan.lua [options]
local image = require('image')
local nn = require('nn')
local optim = require('optim')
local paths = require('paths')
local threads = require('threads')
local torch = require('torch')

local cmd = torch.CmdLine()
cmd:text('Trains a small DCGAN on a folder of pictures.')
cmd:option(
  '-data',
  '',
  'folder of pictures; by default Fashion-MNIST, which is written to fashion-png'
)
cmd:option('-channels', 1, '1 for grey, or 3 for colour')
cmd:option('-save', 'samples.png', 'the grid of samples')
cmd:option('-steps', 2000, 'batches to train on')
cmd:option('-batch', 64, 'pictures in a step')
cmd:option('-planes', 16, 'planes beside the picture')
cmd:option('-workers', 2, 'threads that load pictures')
cmd:option('-device', 'cpu', 'cpu, or cuda for a GPU')
cmd:option('-seed', 1, 'seed of the random numbers')
local options = cmd:parse(arg)

local SIDE, NOISE, FASHION_PICTURES = 32, 64, 10000

---@param folder string
---@return string folder
local function writeFashion(folder)
  local all = torch.load(paths.dofile('fashion.lua').FOLDER .. '/train-images-idx3-ubyte.gz')
  assert(paths.mkdir(folder))
  for i = 1, FASHION_PICTURES do
    local path = ('%s/%05d.png'):format(folder, i)
    if not paths.filep(path) then
      image.save(path, all[i])
    end
  end
  return folder
end

---@param folder string
---@param found string[]
---@return string[] found With the pictures in the folder and below it.
local function listPictures(folder, found)
  for _, name in ipairs(assert(paths.dir(folder), 'cannot read the folder ' .. folder)) do
    local path, isHidden = folder .. '/' .. name, name:find('^%.')
    if not isHidden and paths.dirp(path) then
      listPictures(path, found)
    elseif not isHidden and image.is_supported(paths.extname(name) or '') then
      found[#found + 1] = path
    end
  end
  return found
end

---Runs in a worker. Each picture is scaled, cropped at random, and perhaps mirrored.
---@param files string[]
---@param seed integer
---@return torch.Tensor batch From -1 to 1.
local function loadBatch(files, seed)
  torch.manualSeed(seed)
  local batch = torch.FloatTensor(#files, options.channels, SIDE, SIDE)
  for i, path in ipairs(files) do
    local x = image.scale(image.load(path, options.channels, 'float'), '^' .. SIDE + 2)
    local left, top =
      torch.random(0, x:size(x:dim()) - SIDE), torch.random(0, x:size(x:dim() - 1) - SIDE)
    x = image.crop(x, left, top, left + SIDE, top + SIDE)
    batch[i]:copy(torch.uniform() < 0.5 and image.hflip(x) or x)
  end
  return batch:mul(2):add(-1)
end

---@return nn.Module generator, nn.Module critic
local function newNetworks()
  local generator, critic, planes = nn.Sequential(), nn.Sequential(), options.planes
  generator:add(nn.Linear(NOISE, 4 * planes * 16)):add(nn.View(-1, 4 * planes, 4, 4))
  local widths = { options.channels, planes, 2 * planes, 4 * planes }
  for i = 1, 3 do
    generator:add(nn.SpatialBatchNormalization(widths[5 - i])):add(nn.ReLU(true))
    generator:add(nn.SpatialFullConvolution(widths[5 - i], widths[4 - i], 4, 4, 2, 2, 1, 1))
    critic:add(nn.SpatialConvolution(widths[i], widths[i + 1], 4, 4, 2, 2, 1, 1))
    critic
      :add(i > 1 and nn.SpatialBatchNormalization(widths[i + 1]) or nn.Identity())
      :add(nn.LeakyReLU(0.2, true))
  end
  return generator:add(nn.Tanh()),
    critic:add(nn.View(-1, 4 * planes * 16)):add(nn.Linear(4 * planes * 16, 1)):add(nn.Sigmoid())
end

paths.dofile('start.lua')(options)
local pictures =
  listPictures(options.data ~= '' and options.data or writeFashion('fashion-png'), {})
assert(pictures[1], 'expected PNG, JPEG, PPM or PGM files in ' .. options.data)
table.sort(pictures)

threads.serialization('threads.sharedserialize')
local pool, loaded, asked = threads.Threads(options.workers), {}, 0

---Batches are taken in the order they were asked for, so the workers' timing changes nothing.
---@param step integer
---@return torch.Tensor
local function batchFor(step)
  while asked < math.min(options.steps, step + options.workers) do
    local files, number = {}, asked + 1
    for i = 1, options.batch do
      files[i] = pictures[torch.random(#pictures)]
    end
    asked = number
    pool:addjob(loadBatch, function(batch)
      loaded[number] = batch
    end, files, torch.random())
  end
  while not loaded[step] do
    pool:dojob()
  end
  local batch = loaded[step]
  loaded[step] = nil
  return batch:typeAs(torch.Tensor())
end

local generator, critic = newNetworks()
local criterion, noise, labels =
  nn.BCECriterion(), torch.Tensor(options.batch, NOISE), torch.Tensor(options.batch, 1)

---@param batch torch.Tensor
---@param label number
---@return number loss, torch.Tensor gradient That of the critic's output.
local function judge(batch, label)
  local loss = criterion:forward(critic:forward(batch), labels:fill(label))
  return loss, criterion:backward(critic.output, labels)
end

---@param network nn.Module
---@return fun(findGradients: fun(): number): number update
local function learner(network)
  local parameters, gradients = network:getParameters()
  local adam = { learningRate = 0.0005, beta1 = 0.5 }
  return function(findGradients)
    return select(
      2,
      optim.adam(function()
        gradients:zero()
        return findGradients(), gradients
      end, parameters, adam)
    )[1]
  end
end

local updateCritic, updateGenerator, timer = learner(critic), learner(generator), torch.Timer()
local shown = torch.randn(64, NOISE)
for step = 1, options.steps do
  local real, fake = batchFor(step), generator:forward(noise:normal())
  local criticLoss = updateCritic(function()
    local total = 0
    for i, batch in ipairs({ real, fake }) do
      local loss, gradient = judge(batch, i == 1 and 0.9 or 0)
      critic:backward(batch, gradient)
      total = total + loss
    end
    return total
  end)
  local generatorLoss = updateGenerator(function()
    local loss, gradient = judge(fake, 1)
    generator:backward(noise, critic:updateGradInput(fake, gradient))
    return loss
  end)
  if step % 250 == 0 or step == options.steps then
    image.save(
      options.save,
      image.toDisplayTensor({ input = generator:forward(shown), nrow = 8, padding = 2 })
    )
    print(
      ('step %d: critic %.3f, generator %.3f, %.0f s'):format(
        step,
        criticLoss,
        generatorLoss,
        timer:time().real
      )
    )
  end
end
pool:terminate()
