-- Rows from a file such as broad.txt. The words that a row may use are mirrored in rows.py.
local nn = require('nn')
local optim = require('optim')
local torch = require('torch')

local function convolution(from, to, size, step)
  return nn.SpatialConvolution(from, to, size, size, step, step, (size - 1) / 2, (size - 1) / 2)
end

local function sequence(layers)
  local model = nn.Sequential()
  for _, layer in ipairs(layers) do
    model:add(layer)
  end
  return model
end

local layerWords = { conv = convolution, norm = nn.SpatialBatchNormalization }

function layerWords.deconv(from, to)
  return nn.SpatialFullConvolution(from, to, 4, 4, 2, 2, 1, 1)
end

function layerWords.relu()
  return nn.ReLU(true)
end

function layerWords.pool()
  return nn.SpatialMaxPooling(2, 2, 2, 2)
end

function layerWords.residual(planes)
  local body = sequence({
    convolution(planes, planes, 3, 1),
    layerWords.norm(planes),
    nn.ReLU(true),
    convolution(planes, planes, 3, 1),
    layerWords.norm(planes),
  })
  local both = nn.ConcatTable():add(body):add(nn.Identity())
  return sequence({ both, nn.CAddTable(true), nn.ReLU(true) })
end

local function addNetworkWords(words, initialise)
  local function network(layers, ...)
    local model = sequence(layers)
    torch.manualSeed(2)
    initialise(model:listModules())
    return model, words.f(...)
  end

  function words.infer(...)
    local model, input = network(...)
    model:evaluate()
    return function()
      return model:forward(input)
    end
  end

  function words.train(...)
    local model, input = network(...)
    local parameters, gradients = model:getParameters()
    local criterion, target = nn.MSECriterion(), nil
    local config = { learningRate = 1e-6, momentum = 0.9, dampening = 0 }
    local function evaluate()
      gradients:zero()
      local output = model:forward(input)
      target = target or output:clone():fill(0.1)
      local loss = criterion:forward(output, target)
      model:backward(input, criterion:backward(output, target))
      return loss, gradients
    end
    return function()
      return select(2, optim.sgd(evaluate, parameters, config))[1]
    end
  end
end

---@param file string
---@param words table The makers of inputs, to which the other words are added.
---@param initialise fun(layers: table) Gives layers the weights that the peers give them.
---@return table<string, fun(): function> rows
return function(file, words, initialise)
  for name, word in pairs(layerWords) do
    words[name] = word
  end
  addNetworkWords(words, initialise)
  setmetatable(words, {
    __index = function(_, name)
      return name == 'F' and require('nn.functional') or _G[name]
    end,
  })
  local rows = {}
  for line in io.lines(file) do
    local name, inputs, work = line:match('^([^#].-)%s+| (.-)%s*| (.-)%s+|')
    if name then
      local source = inputs == '' and 'return ' .. work
        or ('local x, y, z = %s; return function() return (%s) end'):format(inputs, work)
      rows[name] = setfenv(assert(loadstring(source, name)), words)
    end
  end
  return rows
end
