---A module from a function of tensors, whose backward pass is the function's gradient.
local Replay = require('nn.gradient.Replay')
local buffers = require('nn.support.buffers')
local extend = require('torch.extend')
local nested = require('nn.support.nested')
local nn = require('nn.public')
local protocol = require('nn.core.protocol')
local torch = require('torch')

extend.topic('Tools')

---@class nn.FunctionModule: nn.Module
local Module, Parent = extend.class('nn.functional.Module', 'nn.Module', {})

---@param value any
---@param list torch.Tensor[]
---@return torch.Tensor[] list With the tensors added in the order of their keys.
local function flatten(value, list)
  for _, key in ipairs(type(value) == 'table' and extend.sortedKeys(value) or {}) do
    flatten(value[key], list)
  end
  list[#list + 1] = torch.isTensor(value) and value or nil
  return list
end

---@param f function
---@param parameters table
function Module:__init(f, parameters)
  Parent.__init(self)
  self.f, self.weights = f, parameters
  protocol.shared[f] = tostring(f)
  self.gradWeights = nested.zeros(nil, parameters)
  local first = flatten(parameters, {})[1]
  self._type = first and first:type() or self._type
end

---@param input nn.Value
---@return nn.Value
function Module:updateOutput(input)
  local private = buffers.private(self)
  private.replay, private.gradients = Replay.mark(), nil
  self.output = nested.copy(self.output, self.f(self.weights, input))
  return self.output
end

---@param x torch.Tensor
---@return boolean
local function isDifferentiable(x)
  local base = extend.typeOf(x).base
  return base == 'Double' or base == 'Float'
end

---Runs the function again, traced, and notes the gradients of the input and the parameters.
---@param input nn.Value
---@param gradOutput nn.Value
---@return table<torch.Tensor, torch.Tensor> ofInput By tensor of the input.
function Module:differentiate(input, gradOutput)
  local private, variables, ofInput = buffers.private(self), {}, {}
  -- Each use of a tensor is a variable of its own, so tied parameters each get their part.
  local function traced(value, list)
    local at = 0
    return nested.map(value, function(x)
      at = at + (isDifferentiable(x) and 1 or 0)
      return isDifferentiable(x) and list[at] or x
    end)
  end
  for i, value in ipairs({ self.weights, input }) do
    variables[i] = {}
    nested.map(value, function(x)
      variables[i][#variables[i] + 1] = isDifferentiable(x) and x or nil
    end)
  end
  local found = (private.replay or Replay.mark()):run(function()
    return (
      torch.grad(function(lists)
        local total, given = 0, flatten(gradOutput, {})
        for i, output in
          ipairs(flatten(self.f(traced(self.weights, lists[1]), traced(input, lists[2])), {}))
        do
          total = total + torch.dot(output, extend.check(self, 'gradOutput: Tensor', given[i]))
        end
        return total
      end)(variables)
    )
  end)
  for _, gradient in ipairs(flatten(found, {})) do
    ofInput[gradient] = gradient
  end
  private.gradients = torch.keep(traced(self.weights, found[1]))
  return nested.map(traced(input, found[2]), function(x)
    return ofInput[x] or torch.zerosLike(x)
  end)
end

---@param input nn.Value
---@param gradOutput nn.Value
---@return nn.Value
function Module:updateGradInput(input, gradOutput)
  self.gradInput = self:differentiate(input, gradOutput)
  return self.gradInput
end

---@param input nn.Value
---@param gradOutput nn.Value
---@param scale? number
function Module:accGradParameters(input, gradOutput, scale)
  local private = buffers.private(self)
  if not private.gradients then
    self:differentiate(input, gradOutput)
  end
  local totals = flatten(self.gradWeights, {})
  for i, gradient in ipairs(flatten(private.gradients, {})) do
    if isDifferentiable(gradient) then
      totals[i]:add(scale or 1, gradient)
    end
  end
  private.gradients = nil
end

---@param input nn.Value
---@param gradOutput nn.Value
---@param rate number
function Module:accUpdateGradParameters(input, gradOutput, rate)
  self:sharedAccUpdateGradParameters(input, gradOutput, rate)
end

---@return torch.Tensor[]? parameters, torch.Tensor[]? gradients
function Module:parameters()
  local values = flatten(self.weights, {})
  if values[1] then
    return values, flatten(self.gradWeights, {})
  end
end

---@param file torch.File
---@param version integer
function Module:read(file, version)
  Parent.read(self, file, version)
  protocol.shared[self.f] = tostring(self.f)
end

extend.declare(nn, 'nn.fromFunction', {
  doc = 'A module whose output is `f(parameters, input)`, and which needs no backward pass of its own. '
    .. '`parameters` has tensors in nested tables. The module keeps them in its field `weights`, and '
    .. 'their gradients in `gradWeights`.',
  positional = true,
  {
    'f: function, [parameters: table|AnyTensor]',
    run = function(f, parameters)
      return Module.new(f, parameters or {})
    end,
  },
})
