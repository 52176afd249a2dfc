---Checks of a module's gradients against differences. A matrix has a row for each element of the
---input or parameter, and a column for each element of the output.
local nn = require('nn.public')
local torch = require('torch')

---@param tensor torch.Tensor
---@param low? number
---@param high? number
---@return torch.Tensor tensor
local function scramble(tensor, low, high)
  low, high = low or -2, high or 2
  return tensor:copy(torch.rand(tensor:nElement()):mul(high - low):add(low))
end

---@param a torch.Tensor
---@param b torch.Tensor
---@return number
local function largestGap(a, b)
  return (a - b):abs():max()
end

---Calls `visit` with a gradient that is 1 at each element of the output in turn.
---@param module nn.Module
---@param input nn.Value
---@param visit fun(gradOutput: torch.Tensor, index: integer, count: integer)
local function eachOutput(module, input, visit)
  local gradient = module:forward(input):clone()
  local flat = gradient:view(-1)
  for i = 1, flat:size(1) do
    flat:zero()[i] = 1
    visit(gradient, i, flat:size(1))
  end
end

---@param module nn.Module
---@param input nn.Value
---@param gradOutput torch.Tensor
---@return nn.Value
local function backpropagate(module, input, gradOutput)
  module:zeroGradParameters()
  local gradInput = module:updateGradInput(input, gradOutput)
  module:accGradParameters(input, gradOutput, 1)
  return gradInput
end

---@param module nn.Module
---@param input nn.Value
---@param column fun(gradOutput: torch.Tensor): torch.Tensor
---@return torch.Tensor
local function columns(module, input, column)
  local matrix
  eachOutput(module, input, function(gradOutput, i, count)
    local values = column(gradOutput)
    matrix = matrix or torch.Tensor(values:nElement(), count)
    matrix:select(2, i):copy(values)
  end)
  return matrix
end

---@param module nn.Module
---@param input nn.Value
---@param varied torch.Tensor
---@param step? number
---@return torch.Tensor
local function differences(module, input, varied, step)
  step = step or 1e-6
  local values = varied:clone():view(-1)
  local matrix = torch.Tensor(values:size(1), module:forward(input):nElement())
  local below = torch.Tensor(matrix:size(2))
  for i = 1, values:size(1) do
    local held = values[i]
    for side, into in ipairs({ below, matrix[i] }) do
      values[i] = held + (2 * side - 3) * step
      varied:copy(values)
      into:copy(module:forward(input))
    end
    values[i] = held
    matrix[i]:csub(below):div(2 * step)
  end
  varied:copy(values)
  return matrix
end

---How far two ways of updating a parameter, alone and shared, are from the plain step.
---@param module nn.Module
---@param input nn.Value
---@param key string
---@param gradientKey string
---@return table<string, number>
local function testAllUpdate(module, input, key, gradientKey)
  local rate, reference = torch.uniform(0.1, 1), module:clone()
  local output = reference:forward(input)
  local gradOutput = output:clone():copy(torch.rand(output:nElement()))
  backpropagate(reference, input, gradOutput:clone())
  local gaps = {}
  for _, method in ipairs({ 'accGradParameters', 'accUpdateGradParameters' }) do
    for count, label in ipairs({ method, method .. ' [shared]' }) do
      local copies = { module:clone(), count == 2 and module:clone() or nil }
      for _, copy in ipairs(copies) do
        copy = copy ~= copies[1] and copy:share(copies[1], key) or copy
        copy:forward(input)
        copy:zeroGradParameters()
        copy:updateGradInput(input, gradOutput:clone())
        if method == 'accGradParameters' then
          copy:accGradParameters(input, gradOutput, 1)
        end
      end
      for _, copy in ipairs(copies) do
        if method == 'accGradParameters' then
          copy:updateParameters(rate)
        else
          copy:accUpdateGradParameters(input, gradOutput, rate)
        end
      end
      gaps[label] =
        torch.add(module[key], -rate * count, reference[gradientKey]):dist(copies[count][key])
    end
  end
  return gaps
end

---@param variedIn fun(value: nn.Value): torch.Tensor The part of an input, or of its gradient, that counts.
---@return table
local function checker(variedIn)
  local checks = { testAllUpdate = testAllUpdate }

  function checks.forward(module, input, parameter, step)
    return differences(module, input, parameter or variedIn(input), step)
  end

  function checks.backward(module, input, parameter, gradient)
    return columns(module, input, function(gradOutput)
      local gradInput = backpropagate(module, input, gradOutput)
      return parameter and gradient or variedIn(gradInput)
    end)
  end

  function checks.forwardUpdate(module, input, parameter, step)
    return differences(module, input, parameter, step)
      :neg()
      :add(parameter:clone():view(-1, 1):typeAs(torch.Tensor()))
  end

  function checks.backwardUpdate(module, input, parameter)
    local all, kept = module:parameters() or {}, {}
    for i, value in ipairs(all) do
      kept[i] = value:clone()
    end
    return columns(module, input, function(gradOutput)
      module:updateGradInput(input, gradOutput)
      module:accUpdateGradParameters(input, gradOutput, 1)
      local moved = parameter:clone()
      for i, value in ipairs(all) do
        value:copy(kept[i])
      end
      return moved
    end)
  end

  function checks.testJacobian(module, input, low, high, step)
    scramble(variedIn(input), low, high)
    return largestGap(checks.forward(module, input, nil, step), checks.backward(module, input))
  end

  function checks.testJacobianParameters(module, input, parameter, gradient, low, high, step)
    scramble(variedIn(input), low, high)
    local exact = checks.backward(module, input, scramble(parameter, low, high), gradient)
    return largestGap(checks.forward(module, input, parameter, step), exact)
  end

  function checks.testJacobianUpdateParameters(module, input, parameter, low, high, step)
    scramble(variedIn(input), low, high)
    local exact = checks.backwardUpdate(module, input, scramble(parameter, low, high))
    return largestGap(checks.forwardUpdate(module, input, parameter, step), exact)
  end

  function checks.testIO(module, input, low, high)
    local output = module:forward(input):clone()
    local gradOutput = scramble(output:clone(), low, high)
    local gradInput = backpropagate(module, input, gradOutput:clone())
    gradInput = torch.isTensor(gradInput) and gradInput:dim() > 0 and gradInput:clone()
    assert(rawequal(module:clearState(), module), 'clearState did not return its module')
    local loaded = torch.deserialize(torch.serialize(module))
    local outputGap = largestGap(output, loaded:forward(input))
    local again = backpropagate(loaded, input, gradOutput)
    return outputGap, gradInput and largestGap(gradInput, again) or 0
  end

  return checks
end

local Jacobian = checker(function(value)
  return value
end)
nn.Jacobian = Jacobian

nn.SparseJacobian = checker(function(value)
  return (type(value) == 'table' and value[1] or value):select(2, 2)
end)

---@param module nn.Module
---@param input torch.Tensor
---@param key string
---@return torch.Tensor
function Jacobian.backwardDiagHessian(module, input, key)
  local ones = module:forward(input):clone():fill(1)
  for _, diagonal in ipairs(select(3, module:parameters()) or {}) do
    diagonal:zero()
  end
  module:updateDiagHessianInput(input, ones)
  module:accDiagHessianParameters(input, ones)
  return module[key]
end

---@param module nn.Module
---@param input torch.Tensor
---@param key string
---@return torch.Tensor
function Jacobian.linearModuleDiagHessian(module, input, key)
  local squares = columns(module, input, function(gradOutput)
    backpropagate(module, input, gradOutput)
    return module[key]
  end):pow(2)
  return module[key]:clone():copy(squares:sum(2))
end

---@param module nn.Module
---@param input torch.Tensor
---@param gradientKey string
---@param key string
---@param low? number
---@param high? number
---@return number
function Jacobian.testDiagHessian(module, input, gradientKey, key, low, high)
  scramble(input, low, high)
  module:initDiagHessianParameters()
  local propagated = Jacobian.backwardDiagHessian(module, input, key)
  return largestGap(propagated, Jacobian.linearModuleDiagHessian(module, input, gradientKey))
end

for _, part in ipairs({ 'Input', 'Weight', 'Bias' }) do
  Jacobian['testDiagHessian' .. part] = function(module, input, low, high)
    return Jacobian.testDiagHessian(module, input, 'grad' .. part, 'diagHessian' .. part, low, high)
  end
end
