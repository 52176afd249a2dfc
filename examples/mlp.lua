-- Trains a two-layer network on Fashion-MNIST, with tensors alone.
--
--   luajit examples/mlp.lua [FOLDER] [options]
local ffi = require('ffi')
local paths = require('paths')
local torch = require('torch')

local CLASSES = 10

local cmd = torch.CmdLine()
cmd:text('Trains a two-layer network on Fashion-MNIST.')
cmd:option(
  '-data',
  '/usr/share/datasets/fashion-mnist',
  'folder of the four idx files, gzipped or not'
)
cmd:option('-save', 'mlp.t7', 'where to save the weights')
cmd:option('-epochs', 8, 'passes over the training images')
cmd:option('-hidden', 256, 'units in the hidden layer')
cmd:option('-batch', 100, 'images in a step')
cmd:option('-rate', 0.1, 'first learning rate; it falls to zero')
cmd:option('-momentum', 0.9, 'share of the last step that is kept')
cmd:option('-seed', 1, 'seed of the random numbers')
if arg[1] and arg[1]:sub(1, 1) ~= '-' then
  table.insert(arg, 1, '-data')
end
local options = cmd:parse(arg)

---@param holds any
---@param format string
---@param ... any
local function insist(holds, format, ...)
  if not holds then
    io.stderr:write('mlp.lua: ', format:format(...), '\n')
    os.exit(1)
  end
end

-- zlib reads gzipped and plain files alike.
ffi.cdef([[
  void *gzopen(const char *path, const char *mode);
  int gzread(void *file, void *bytes, unsigned count);
  int gzclose(void *file);
]])
local zlib = ffi.load('libz.so.1')

---Finds a file by the words in its name, as they are spelt with dashes, dots or capitals.
---@param set string
---@param content string
---@return string
local function findFile(set, content)
  local names = paths.dir(options.data) or {}
  table.sort(names)
  for _, name in ipairs(names) do
    local path = paths.concat(options.data, name)
    if name:lower():find(('^%s.%s.idx'):format(set, content)) and paths.filep(path) then
      return path
    end
  end
  return insist(false, 'expected %s-%s-idx*-ubyte in %s', set, content, options.data) --[[@as string]]
end

---@param path string
---@param rank integer
---@return torch.Tensor bytes One row for each item.
local function readIdx(path, rank)
  local file = zlib.gzopen(path, 'rb')
  insist(file ~= nil, 'cannot open %s', path)
  local function read(count)
    insist(count > 0 and count < 2 ^ 31, '%s: expected 1 byte to 2 GB of data, got %g', path, count)
    local bytes = torch.ByteTensor(count)
    insist(zlib.gzread(file, bytes:data(), count) == count, '%s is cut short or damaged', path)
    return bytes
  end
  local header = read(4 + 4 * rank):view(-1, 4):double()
    * torch.DoubleTensor({ 2 ^ 24, 2 ^ 16, 2 ^ 8, 1 })
  insist(
    header[1] == 0x800 + rank,
    '%s: expected an idx file of bytes in %d dimensions',
    path,
    rank
  )
  local items = read(header:sub(2, -1):prod()):view(header[2], -1)
  -- Reading on to the end makes zlib compare the checksum.
  insist(
    zlib.gzread(file, ffi.new('char[1]'), 1) == 0,
    '%s is damaged, or longer than it says',
    path
  )
  insist(zlib.gzclose(file) == 0, '%s is cut short', path)
  return items
end

---@param set string
---@return { images: torch.Tensor, labels: torch.Tensor }
local function loadSet(set)
  local images = readIdx(findFile(set, 'images'), 3):float():div(255):add(-0.3)
  local labels = readIdx(findFile(set, 'labels'), 1):long():add(1)
  insist(images:size(1) == labels:size(1), 'expected one %s label for each image', set)
  insist(labels:max() <= CLASSES, 'expected %s labels from 0 to %d', set, CLASSES - 1)
  return { images = images, labels = labels }
end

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

torch.setdefaulttensortype('torch.FloatTensor')
torch.manualSeed(options.seed)
local training, test = loadSet('train'), loadSet('t10k')
insist(test.images:size(2) == training.images:size(2), 'expected images of one size in both sets')
print(
  ('%d training images and %d test images'):format(training.images:size(1), test.images:size(1))
)

torch.save(options.save, train(training))
print('saved the weights to ' .. options.save)

local _, guesses = forward(torch.load(options.save), test.images):max(2)
print(('test accuracy: %.2f%%'):format(100 * guesses:eq(test.labels):sum() / test.labels:size(1)))
