---Torch7's cudnn classes, as nn's layers under other names. Every convolution on a GPU uses cuDNN
---where it is installed, whichever class it has.
local nn = require('cunn')

local G = require('cutorch.library')
local extend = require('torch.extend')
local gpuFiles = require('nn.core.gpuFiles')
local torch = require('torch')

local cudnn = extend.package('cudnn')

-- Scripts compare this with 4000 or 5000 to see which layers there are.
cudnn.version = math.max(G.th_cuda_cudnn_version(), 5105)

-- Scripts assign to these fields, and the compiled half keeps them for all threads.
local SWITCHES =
  { benchmark = G.TH_CUDA_BENCHMARK, fastest = G.TH_CUDA_FASTEST, verbose = G.TH_CUDA_VERBOSE }
setmetatable(cudnn, {
  __index = function(_, key)
    return SWITCHES[key] and G.th_cuda_is_on(SWITCHES[key])
  end,
  __newindex = function(_, key, value)
    if SWITCHES[key] then
      G.th_cuda_turn(SWITCHES[key], not not value)
    else
      rawset(cudnn, key, value)
    end
  end,
})

---Accepted for older scripts. It has no effect, and returns the layer.
---@param self nn.Layer
---@return nn.Layer
local function unchanged(self)
  return self
end

for name, layer in pairs(gpuFiles.layers) do
  local class, parent = extend.class('cudnn.' .. name, 'nn.' .. layer.parent, cudnn)
  function class:read(file, version)
    parent.read(self, file, version)
    layer.adapt(self)
  end
  if name:find('Convolution') then
    -- Algorithms are chosen for all layers at once, by `cudnn.benchmark`.
    class.setMode, class.resetMode, class.fastest = unchanged, unchanged, unchanged
  end
end

function cudnn.ClippedReLU:__init(ceiling, inplace)
  nn.HardTanh.__init(self, 0, ceiling, inplace)
  self.ceiling = ceiling
end

for name, count in pairs({ SpatialConvolution = 8, SpatialDilatedConvolution = 10 }) do
  local class = torch.getmetatable('cudnn.' .. name) --[[@as table]]
  ---@param self nn.Layer
  function class.__init(self, ...)
    local arguments = { ... }
    local inputs, outputs, groups = arguments[1], arguments[2], arguments[count + 1] or 1
    local divides = groups == 1
      or type(groups) == 'number'
        and groups >= 1
        and (tonumber(inputs) or 0) % groups == 0
        and (tonumber(outputs) or 0) % groups == 0
    extend.expect(divides, self, 'groups', 'a divisor of both counts of planes', groups)
    nn[name].__init(self, unpack(arguments, 1, count))
    self.groups = groups
    if groups > 1 then
      local filters = self.weight:narrow(2, 1, inputs / groups)
      self.weight, self.gradWeight = filters:clone(), filters:clone():zero()
      self:reset()
    end
  end
end

---@param name string
---@param net nn.Module
---@param target table
---@param skip? fun(layer: nn.Module): any
---@return nn.Module net
local function convert(name, net, target, skip)
  extend.expect(target == cudnn or target == nn, name, 'target', 'cudnn or nn', target)
  for _, module in ipairs(net:listModules()) do
    local package, class = torch.type(module):match('^(%a+)%.(%w+)$')
    if
      gpuFiles.layers[class]
      and target[class]
      and package == (target == nn and 'cudnn' or 'nn')
      and not (skip and skip(module))
    then
      torch.setmetatable(module, (target == nn and 'nn.' or 'cudnn.') .. class)
    end
  end
  return net
end

extend.topic('cuDNN')

local define = extend.definer(cudnn, 'cudnn.')
define(
  'convert',
  "Changes each layer's class to the one of the same name in `target`, which is the package cudnn or "
    .. 'nn, and keeps its fields. A layer is left alone if `skip(layer)` is true.',
  { 'net: nn.Module, target: table, [skip: function]', run = convert }
)
define(
  'enable',
  'Chooses whether convolutions use cuDNN where it is installed. They do at first.',
  {
    '[on: flag = false]',
    run = function(_, on)
      G.th_cuda_turn(G.TH_CUDA_WITHOUT_CUDNN, not on)
    end,
  }
)

rawset(_G, 'cudnn', cudnn)
return cudnn
