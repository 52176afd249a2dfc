---The diagonal of the Gauss-Newton Hessian, by a second backward pass. `enable` adds the methods.
local buffers = require('nn.support.buffers')
local expect = require('nn.support.expect')
local nn = require('nn.public')
local parameters = require('nn.support.parameters')
local torch = require('torch')

local hessian = {}
nn.hessian = hessian

---The input's part: its gradient with squared weights.
---@param module nn.Module
---@param input torch.Tensor
---@param curvature torch.Tensor
---@param weightKeys string[]
---@param squareKeys string[] The fields that hold the squares.
---@return torch.Tensor
function hessian.updateDiagHessianInput(module, input, curvature, weightKeys, squareKeys)
  local fields =
    { gradInput = buffers.like(module, 'diagHessianInput', expect.tensor(module, input)) }
  for i, key in ipairs(weightKeys) do
    fields[key] = buffers.like(module, squareKeys[i], module[key]):pow(module[key], 2)
  end
  parameters.swapped(module, fields, module.updateGradInput, module, input, curvature)
  return module.diagHessianInput
end

---The same for an element-wise module: its slope, twice.
---@param module nn.Module
---@param input torch.Tensor
---@param curvature torch.Tensor
---@return torch.Tensor
function hessian.updateDiagHessianInputPointWise(module, input, curvature)
  local once = hessian.updateDiagHessianInput(module, input, curvature, {}, {})
  return hessian.updateDiagHessianInput(module, input, once, {}, {})
end

---The parameters' part: their gradients with a squared input.
---@param module nn.Module
---@param input torch.Tensor
---@param curvature torch.Tensor
---@param gradientKeys string[]
---@param hessianKeys string[]
function hessian.accDiagHessianParameters(module, input, curvature, gradientKeys, hessianKeys)
  local fields = {}
  for i, key in ipairs(gradientKeys) do
    fields[key] = module[key] and buffers.gradient(module, hessianKeys[i], module[key])
  end
  local squares = buffers.scratch(module, expect.tensor(module, input)).squares:pow(input, 2)
  parameters.swapped(module, fields, module.accGradParameters, module, squares, curvature, 1)
end

---Makes a module's buffers for the diagonal of the Hessian.
---@param module nn.Module
---@param gradientKeys string[]
---@param hessianKeys string[]
function hessian.initDiagHessianParameters(module, gradientKeys, hessianKeys)
  module.diagHessianInput = module.diagHessianInput or module.output.new()
  for i, key in ipairs(gradientKeys) do
    module[hessianKeys[i]] = module[key] and buffers.gradient(module, hessianKeys[i], module[key])
  end
end

local GRADIENTS, HESSIANS = { 'gradWeight', 'gradBias' }, { 'diagHessianWeight', 'diagHessianBias' }

local function addToModules()
  for _, base in ipairs({ nn.Module, nn.Criterion }) do
    function base.updateDiagHessianInput(self)
      expect.fail(self, 'has no diagonal Hessian')
    end
  end

  function nn.Module.accDiagHessianParameters() end

  function nn.Module:initDiagHessianParameters()
    hessian.initDiagHessianParameters(self, GRADIENTS, HESSIANS)
  end

  for name in
    (
      'Linear SpatialConvolution SpatialConvolutionMM SpatialConvolutionLocal SpatialConvolutionMap '
      .. 'SpatialFullConvolution SpatialFullConvolutionMap'
    ):gmatch('%a+')
  do
    nn[name].updateDiagHessianInput = function(self, input, curvature)
      return hessian.updateDiagHessianInput(self, input, curvature, { 'weight' }, { 'weightSq' })
    end
    nn[name].accDiagHessianParameters = function(self, input, curvature)
      hessian.accDiagHessianParameters(self, input, curvature, GRADIENTS, HESSIANS)
    end
  end

  for _, class in ipairs({ nn.Tanh, nn.Square, nn.Sqrt }) do
    class.updateDiagHessianInput = hessian.updateDiagHessianInputPointWise
  end

  function nn.TanhShrink:updateDiagHessianInput(input, curvature)
    self.tanh:updateOutput(input)
    local result = buffers.like(self, 'diagHessianInput', input)
    return result:add(curvature, self.tanh:updateDiagHessianInput(input, curvature))
  end

  function nn.Reshape:updateDiagHessianInput(input, curvature)
    return hessian.updateDiagHessianInput(self, input, curvature, {}, {})
  end
end

local function addToSequential()
  function nn.Sequential:initDiagHessianParameters()
    for _, module in ipairs(self.modules) do
      module:initDiagHessianParameters()
    end
  end

  for _, method in ipairs({ 'updateDiagHessianInput', 'accDiagHessianParameters' }) do
    nn.Sequential[method] = function(self, input, curvature)
      for i = #self.modules, 1, -1 do
        local module = self.modules[i]
        self:rethrowErrors(
          module,
          i,
          method,
          i > 1 and self.modules[i - 1].output or input,
          curvature
        )
        curvature = module.diagHessianInput
      end
      self.diagHessianInput = curvature
      return curvature
    end
  end
end

local function addToCriteria()
  function nn.MSECriterion:updateDiagHessianInput(input)
    local result = buffers.result(self, 'diagHessianInput', input):resizeAs(input)
    return result:fill(2 / (self.sizeAverage and input:nElement() or 1))
  end

  function nn.L1Cost:updateDiagHessianInput(input)
    return torch.ne(buffers.result(self, 'diagHessianInput', input), input, 0)
  end
end

---Gives `parameters` and `getParameters` a third result.
local function addDiagonals()
  for _, class in ipairs({ nn.Module, nn.Container }) do
    local plain = class.parameters
    function class:parameters()
      local values, gradients = plain(self)
      if not values then
        return
      end
      local diagonals = {}
      for _, module in ipairs(self:listModules()) do
        for _, key in ipairs(HESSIANS) do
          diagonals[#diagonals + 1] = module[key]
        end
      end
      return values, gradients, diagonals
    end
  end

  local plain = nn.Module.getParameters
  function nn.Module:getParameters()
    local flat, gradients = plain(self)
    local diagonals = select(3, self:parameters())
    if diagonals and diagonals[1] then
      return flat, gradients, nn.Module.flatten(diagonals)
    end
    return flat, gradients
  end
end

local enabled = false

---Adds the methods that estimate the diagonal of the Hessian to modules and criteria.
function hessian.enable()
  if not enabled then
    enabled = true
    addToModules()
    addToSequential()
    addToCriteria()
    addDiagonals()
  end
end
