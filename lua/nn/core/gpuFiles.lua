---Models that were saved on a GPU, for a process that has neither cudnn nor cunn.
local extend = require('torch.extend')
local nn = require('nn.public')
local torch = require('torch')

local gpuFiles = {
  ---For each class of cudnn, nn's, and what gives a loaded layer the fields that it did without.
  ---@type table<string, { parent: string, adapt: fun(layer: nn.Layer) }>
  layers = {},
}

---Without that package, a cudnn layer becomes nn's.
---@param name string
---@param target? string
---@param adapt? fun(layer: nn.Layer)
local function substitute(name, target, adapt)
  local class = torch.getmetatable('nn.' .. (target or name))
  gpuFiles.layers[name] = { parent = target or name, adapt = adapt or function() end }
  extend.substitutes['cudnn.' .. name] = function()
    return {
      __factory = class.__factory,
      read = function(layer, file, version)
        class.read(layer, file, version)
        gpuFiles.layers[name].adapt(layer)
      end,
    }
  end
end

for name in
  ([[BatchNormalization SpatialBatchNormalization VolumetricBatchNormalization SpatialConvolution
  SpatialFullConvolution SpatialDilatedConvolution TemporalConvolution VolumetricConvolution
  VolumetricFullConvolution VolumetricDilatedConvolution SpatialMaxPooling VolumetricMaxPooling
  VolumetricAveragePooling SpatialCrossMapLRN ReLU Tanh Sigmoid SoftMax LogSoftMax SpatialSoftMax
  SpatialLogSoftMax]]):gmatch('%a+')
do
  substitute(name)
end

substitute('SpatialAveragePooling', nil, function(layer)
  -- A layer that never ran has no mode, and may not say that it divides.
  layer.divide = layer.divide ~= false
  if layer.mode then
    layer.count_include_pad = not tostring(layer.mode):find('EXCLUDE')
  end
end)

substitute('ClippedReLU', 'HardTanh', function(layer)
  layer.min_val, layer.max_val = 0, layer.ceiling
end)

substitute('SpatialCrossEntropyCriterion', 'CrossEntropyCriterion')

---Scripts unwrap a model by this class name, so it is kept. It is defined only when a file needs
---it, and outside `nn`, so that it is in the way of nobody's own.
---@return torch.Class
extend.substitutes['nn.DataParallelTable'] = function()
  ---@class nn.DataParallelTableWithoutGpus: nn.Container
  local Wrapper, Container = torch.class('nn.DataParallelTable', 'nn.Container', {})
  nn.Decorator.decorate(Wrapper)
  Wrapper.__version = 3

  function Wrapper:read(file, version)
    if version >= 2 then
      file:readObject() -- The devices, which the fields repeat.
    end
    Container.read(self, file, version)
    self.modules, self.impl, self.flattenedParams = { self.modules[1] }, nil, {}
  end

  function Wrapper:write(file)
    file:writeObject(self.gpuAssignments or { 1 })
    Container.write(self, file)
  end

  ---There is one replica, so nothing is out of step.
  function Wrapper.syncParameters() end

  return Wrapper
end

-- The wrapper's way of running its replicas, which is read and dropped.
for _, name in ipairs({ 'Basic', 'Threads' }) do
  extend.substitutes['nn.DataParallelTable.' .. name] = function()
    return {
      __factory = function()
        return {}
      end,
    }
  end
end

return gpuFiles
