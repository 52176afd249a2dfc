---Making and drawing the parameters of a layer.
local buffers = require('nn.support.buffers')
local kernels = require('nn.support.kernels')
local torch = require('torch')

local parameters = {}

---Sets a field such as `weight`, and its `gradWeight`, to zeros.
---@param layer nn.Layer
---@param key string
---@param ... integer|torch.Storage
function parameters.create(layer, key, ...)
  layer[key], layer['grad' .. key:gsub('^.', string.upper)] = torch.zeros(...), torch.zeros(...)
end

---Draws the weight and then the bias, uniformly.
---@param layer nn.Layer
---@param deviation? number
---@param fanIn integer Sets the bound where there is no deviation.
---@return nn.Layer
function parameters.draw(layer, deviation, fanIn)
  local bound = deviation and deviation * math.sqrt(3) or 1 / math.sqrt(fanIn)
  for _, key in ipairs({ 'weight', 'bias' }) do
    if layer[key] then
      layer[key]:uniform(-bound, bound)
    end
  end
  return layer
end

---The method `noBias`.
---@param layer nn.Layer
---@return nn.Layer
function parameters.noBias(layer)
  layer.bias, layer.gradBias = nil, nil
  return layer
end

---Adds to the gradient of a bias that runs along `dim`, if there is one.
---@param layer nn.Layer
---@param scale? number
---@param gradOutput torch.Tensor
---@param dim integer
function parameters.addBiasGradient(layer, scale, gradOutput, dim)
  if layer.bias then
    local total = buffers.gradient(layer, 'gradBias', layer.bias)
    kernels.addSliceSums(layer, total, scale or 1, gradOutput, dim)
  end
end

---Calls `body` while some fields hold other values.
---@param layer table
---@param values table<string, any> By field. False stands for nil.
---@param body function
---@param ... any
---@return any
function parameters.swapped(layer, values, body, ...)
  local kept = {}
  for key, value in pairs(values) do
    kept[key], layer[key] = layer[key], value or nil
  end
  local ok, result = pcall(body, ...)
  for key in pairs(values) do
    layer[key] = kept[key]
  end
  return ok and result or (not ok and error(result, 0) or nil)
end

return parameters
