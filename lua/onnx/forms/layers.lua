---Layers that are several operations here, but one ONNX operator. A form that gives nothing leaves
---the layer to be traced like any other.
local windows = require('onnx.forms.windows')

---@type table<string, fun(graph: onnx.Graph, layer: nn.Layer, input: onnx.Value): onnx.Value?>
local layers = {}

-- Runtimes take only batches of pictures, and an odd size.
layers['nn.SpatialCrossMapLRN'] = function(graph, layer, input)
  local attributes = { size = layer.size, alpha = layer.alpha, beta = layer.beta, bias = layer.k }
  return layer.size % 2 == 1 and #input.sizes == 4 and graph.LRN(input, attributes) or nil
end

layers['nn.SpatialAveragePooling'] = function(graph, layer, input)
  local pads = { layer.padH or 0, layer.padW or 0, layer.padH or 0, layer.padW or 0 }
  -- Runtimes disagree on the divisor of a window that reaches past the padding.
  if layer.ceil_mode or not layer.divide then
    return nil
  end
  return windows.batched(graph, input, 2, function(batch)
    return graph.AveragePool(batch, {
      kernel_shape = { layer.kH, layer.kW },
      strides = { layer.dH, layer.dW },
      pads = pads,
      count_include_pad = layer.count_include_pad == false and 0 or 1,
    })
  end)
end

layers['nn.SpatialZeroPadding'] = function(graph, layer, input)
  local rank = #input.sizes
  local margins =
    { [rank - 1] = { layer.pad_t, layer.pad_b }, [rank] = { layer.pad_l, layer.pad_r } }
  return windows.pad(graph, input, 'constant', margins)
end

return layers
