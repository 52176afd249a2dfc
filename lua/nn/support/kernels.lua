---The library's layers. Each function takes first the layer that an error should name.
local C = require('torch.binding.library')
local errors = require('torch.binding.errors')
local expect = require('nn.support.expect')
local types = require('torch.binding.types')

local kernels = {}

---@param layer nn.Layer
---@param call function
---@param ... any
local function run(layer, call, ...)
  local status = call(...)
  if status ~= 0 then
    errors.recover(expect.nameOf(layer), status, call, ...)
  end
end

---Fields are the user's to change, and C would take a string or a file for a tensor.
---@param layer nn.Layer
---@param value any
---@param argument string
---@return torch.Tensor
local function tensor(layer, value, argument)
  return expect.that(types.ofTensor(value), layer, argument, value, 'a tensor')
end

---@param layer nn.Layer
---@param value any
---@param argument string
---@return torch.Tensor?
local function optional(layer, value, argument)
  return value and tensor(layer, value, argument) or nil
end

local formulas = setmetatable({}, {
  __index = function(found, name)
    found[name] = C.th_formula_named(name)
    assert(found[name] ~= nil, name)
    return found[name]
  end,
})

---Evaluates a formula of lib/core. The caller has checked the tensors.
---@param layer nn.Layer
---@param formula string
---@param result torch.Tensor
---@param a torch.Tensor
---@param b? torch.Tensor
---@param c? torch.Tensor
---@param s? number
---@param t? number
---@return torch.Tensor result
function kernels.map(layer, formula, result, a, b, c, s, t)
  run(layer, C.th_pointwise, formulas[formula], result, a, b, c, s or 0, t or 0)
  return result
end

---Gives `result` the sizes of a tensor of any type.
---@param layer nn.Layer
---@param result torch.Tensor
---@param like torch.Tensor
---@return torch.Tensor result
function kernels.resize(layer, result, like)
  run(layer, C.th_resize_as, result, like)
  return result
end

---@param layer nn.Layer
---@param result torch.Tensor
---@param source torch.Tensor
---@return torch.Tensor result With the sizes and values of a tensor of any type.
function kernels.assign(layer, result, source)
  run(layer, C.th_copy, kernels.resize(layer, result, source), source)
  return result
end

---Points `view` at some slices. It makes no userdata, and so ends no trace.
---@param layer nn.Layer
---@param view torch.Tensor
---@param source torch.Tensor
---@param dim integer
---@param first integer
---@param size integer
---@return torch.Tensor view
function kernels.narrow(layer, view, source, dim, first, size)
  run(layer, C.th_narrow, view, source, dim, first, size)
  return view
end

---@param layer nn.Layer
---@param result torch.Tensor
---@param input torch.Tensor
---@return torch.Tensor result
function kernels.linear(layer, result, input)
  local weight, bias = tensor(layer, layer.weight, 'weight'), optional(layer, layer.bias, 'bias')
  run(layer, C.th_linear, result, input, weight, bias)
  return result
end

---@param layer nn.Layer
---@param result torch.Tensor
---@param gradOutput torch.Tensor
---@return torch.Tensor result
function kernels.linearInputGradient(layer, result, gradOutput)
  run(layer, C.th_linear_input_gradient, result, gradOutput, tensor(layer, layer.weight, 'weight'))
  return result
end

---@param layer nn.Layer
---@param total torch.Tensor
---@param scale number
---@param input any
---@param gradOutput any
function kernels.linearWeightGradient(layer, total, scale, input, gradOutput)
  input, gradOutput = tensor(layer, input, 'input'), tensor(layer, gradOutput, 'gradOutput')
  run(layer, C.th_linear_weight_gradient, total, scale, input, gradOutput)
end

---@param layer nn.Layer
---@param total torch.Tensor
---@param scale number
---@param source torch.Tensor
---@param dim integer
function kernels.addSliceSums(layer, total, scale, source, dim)
  run(layer, C.th_add_slice_sums, total, scale, source, dim)
end

---@param layer nn.Layer
---@param result torch.Tensor
---@param source torch.Tensor The input, or with a gradient the output.
---@param gradOutput torch.Tensor?
---@param dim integer
---@param logarithm boolean
---@return torch.Tensor result
function kernels.softmax(layer, result, source, gradOutput, dim, logarithm)
  if gradOutput then
    run(layer, C.th_softmax_gradient, result, source, gradOutput, dim, logarithm)
  else
    run(layer, C.th_softmax, result, source, dim, logarithm)
  end
  return result
end

---@param layer nn.Layer
---@param totals torch.Tensor
---@param scores torch.Tensor
---@param labels any
---@param ignored integer
function kernels.classLoss(layer, totals, scores, labels, ignored)
  local weights = optional(layer, layer.weights, 'weights')
  run(layer, C.th_class_loss, totals, scores, tensor(layer, labels, 'target'), weights, ignored)
end

---@param layer nn.Layer
---@param result torch.Tensor
---@param scores torch.Tensor
---@param labels any
---@param ignored integer
---@return torch.Tensor result
function kernels.classLossGradient(layer, result, scores, labels, ignored)
  local weights, average = optional(layer, layer.weights, 'weights'), not not layer.sizeAverage
  labels = tensor(layer, labels, 'target')
  run(layer, C.th_class_loss_gradient, result, scores, labels, weights, ignored, average)
  return result
end

---@param layer nn.Layer
---@param result torch.Tensor
---@param mean any
---@param variance any
---@param input torch.Tensor
---@param measure boolean
function kernels.normalise(layer, result, mean, variance, input, measure)
  local weight, bias = optional(layer, layer.weight, 'weight'), optional(layer, layer.bias, 'bias')
  mean, variance = tensor(layer, mean, 'running_mean'), tensor(layer, variance, 'running_var')
  run(layer, C.th_normalise, result, mean, variance, input, weight, bias, layer.eps, measure)
end

---@param layer nn.Layer
---@param result torch.Tensor?
---@param sums torch.Tensor
---@param input torch.Tensor
---@param gradOutput torch.Tensor
---@param mean any
---@param factor any
---@param measured boolean
function kernels.normaliseGradient(layer, result, sums, input, gradOutput, mean, factor, measured)
  local weight = optional(layer, layer.weight, 'weight')
  mean, factor = tensor(layer, mean, 'save_mean'), tensor(layer, factor, 'save_std')
  run(
    layer,
    C.th_normalise_gradient,
    result,
    sums,
    input,
    gradOutput,
    weight,
    mean,
    factor,
    measured
  )
end

---@param layer nn.Layer
---@param result torch.Tensor
---@param source any
---@param weight any
---@param bias any
---@param windows nn.Windows
---@param transposed boolean
---@return torch.Tensor result
function kernels.convolve(layer, result, source, weight, bias, windows, transposed)
  local call = transposed and C.th_convolution_transposed or C.th_convolution
  source, weight = tensor(layer, source, 'gradOutput'), tensor(layer, weight, 'weight')
  bias = optional(layer, bias, 'bias')
  run(layer, call, result, source, weight, bias, windows.groups, windows.axes, windows.fields)
  return result
end

---@param layer nn.Layer
---@param total torch.Tensor
---@param scale number
---@param input any
---@param gradOutput any
---@param windows nn.Windows
function kernels.convolutionWeightGradient(layer, total, scale, input, gradOutput, windows)
  input, gradOutput = tensor(layer, input, 'input'), tensor(layer, gradOutput, 'gradOutput')
  local call = C.th_convolution_weight_gradient
  run(layer, call, total, scale, input, gradOutput, windows.groups, windows.axes, windows.fields)
end

---@param layer nn.Layer
---@param values torch.Tensor
---@param indices torch.Tensor
---@param input torch.Tensor
---@param windows nn.Windows
---@param offsets? torch.Tensor
---@return torch.Tensor values
function kernels.maxPool(layer, values, indices, input, windows, offsets)
  run(layer, C.th_max_pool, values, indices, input, offsets, windows.axes, windows.fields)
  return values
end

---@param layer nn.Layer
---@param result torch.Tensor
---@param source torch.Tensor
---@param indices torch.Tensor
---@param windows nn.Windows
---@return torch.Tensor result
function kernels.unpool(layer, result, source, indices, windows)
  run(layer, C.th_unpool, result, source, indices, windows.axes, windows.fields)
  return result
end

---@param layer nn.Layer
---@param result torch.Tensor
---@param source torch.Tensor
---@param dim integer
---@param resampling integer
---@param window ffi.cdata*
---@param transposed boolean
---@return torch.Tensor result
function kernels.resample(layer, result, source, dim, resampling, window, transposed)
  run(layer, C.th_resample, result, source, dim, resampling, window, transposed)
  return result
end

return kernels
