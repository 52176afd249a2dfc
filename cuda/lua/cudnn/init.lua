---Torch7's cudnn classes, as nn's layers under other names. Every convolution on a GPU uses cuDNN
---where it is installed, whichever class it has.
local nn = require('cunn')

local G = require('cutorch.library')
local check = require('torch.check')
local expect = require('nn.support.expect')
local gpuFiles = require('nn.core.gpuFiles')
local torch = require('torch')

require('torch.binding.errors').addPackage('cudnn')

-- Scripts set these, and compare the version with 4000 or 5000 to see which layers there are.
local cudnn = {
  benchmark = false,
  fastest = false,
  verbose = false,
  version = math.max(G.th_cuda_cudnn_version(), 5105),
}

---@param self nn.Layer
---@return nn.Layer
local function unchanged(self)
  return self
end

for name, layer in pairs(gpuFiles.layers) do
  local class, parent = torch.class('cudnn.' .. name, 'nn.' .. layer.parent, cudnn)
  function class:read(file, version)
    parent.read(self, file, version)
    layer.adapt(self)
  end
  if name:find('Convolution') then
    -- They only chose algorithms.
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
    expect.that(divides, self, 'groups', groups, 'a divisor of both counts of planes')
    nn[name].__init(self, unpack(arguments, 1, count))
    self.groups = groups
    if groups > 1 then
      local filters = self.weight:narrow(2, 1, inputs / groups)
      self.weight, self.gradWeight = filters:clone(), filters:clone():zero()
      self:reset()
    end
  end
end

---Changes each layer's class to that of the same name in `target`, and keeps its fields.
---@param net nn.Module
---@param target table The package cudnn or nn.
---@param skip? fun(layer: nn.Module): any
---@return nn.Module net
function cudnn.convert(net, target, skip)
  check.that(type(net) == 'table' and net.listModules, 'cudnn.convert', 'net', 'a module', net)
  check.that(target == cudnn or target == nn, 'cudnn.convert', 'target', 'cudnn or nn', target)
  for _, module in ipairs(net:listModules()) do
    local package, name = torch.type(module):match('^(%a+)%.(%w+)$')
    local layer = gpuFiles.layers[name]
    if
      layer
      and target[name]
      and package == (target == nn and 'cudnn' or 'nn')
      and not (skip and skip(module))
    then
      torch.setmetatable(module, (target == nn and 'nn.' or 'cudnn.') .. name)
    end
  end
  return net
end

---Whether convolutions use cuDNN, where it is installed. They do at first.
---@param wanted boolean
function cudnn.enable(wanted)
  G.th_cuda_use_cudnn(not not wanted)
end

rawset(_G, 'cudnn', cudnn)
return cudnn
