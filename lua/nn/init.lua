---Neural networks. Each module below adds its classes to the one public table.
require('torch')
local extend = require('torch.extend')
local nn = require('nn.public')

require('nn.core.utils')
require('nn.core.Module')
require('nn.core.Container')
require('nn.core.Criterion')

require('nn.containers.Sequential')
require('nn.containers.branches')
require('nn.containers.decorators')
require('nn.containers.Convert')

require('nn.layers.linear')
require('nn.layers.weightNorm')
require('nn.layers.affine')
require('nn.layers.distances')
require('nn.layers.LookupTable')
require('nn.layers.sparse')
require('nn.layers.activations')
require('nn.layers.slopes')
require('nn.layers.softmax')
require('nn.layers.passing')
require('nn.layers.dropout')
require('nn.layers.normalisation')
require('nn.layers.localNormalisation')
require('nn.layers.views')
require('nn.layers.slices')
require('nn.layers.reductions')
require('nn.layers.tables')
require('nn.layers.tableMaths')
require('nn.layers.convolution')
require('nn.layers.sparseConvolution')
require('nn.layers.maxPooling')
require('nn.layers.sumPooling')
require('nn.layers.resampling')

require('nn.criteria.elementwise')
require('nn.criteria.classes')
require('nn.criteria.pairs')
require('nn.criteria.combined')

require('nn.tools.Jacobian')
require('nn.tools.hessian')
require('nn.tools.StochasticGradient')
require('nn.tools.summary')
require('nn.gradient.fromFunction')
require('nn.core.gpuFiles')

local children, freezing = require('nn.support.children'), require('nn.core.freezing')
for _, value in pairs(nn) do
  local class = getmetatable(value)
  if extend.isPackaged(class) then
    freezing.guard(class)
    children.trust(class)
  end
end

-- Torch7 had a file for each name, and scripts require them.
for name, value in pairs(nn) do
  package.loaded['nn.' .. name] = value
end

require('nn.THNN')

rawset(_G, 'nn', nn)

return nn
