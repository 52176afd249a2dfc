-- Files that other people saved with Torch7. SOURCES.md beside them says where each is from.
local function load(name, mode)
  return torch.load(FIXTURES .. '/public/' .. name, mode)
end

local function digest(tensor)
  local values = tensor:double():contiguous():view(-1)
  return { torch.type(tensor), tensor:size():totable(), values:norm(), values[1], values[-1] }
end

-- The class of each layer in order, with a digest of its weight and bias.
local function outline(layer, rows)
  rows = rows or {}
  rows[#rows + 1] = {
    torch.type(layer),
    weight = layer.weight and digest(layer.weight),
    bias = layer.bias and digest(layer.bias),
  }
  for _, child in ipairs(layer.modules or {}) do
    outline(child, rows)
  end
  return rows
end

-- Stands in for classes of the nnx package, so that the file can be read.
local function declare(...)
  for _, name in ipairs({ ... }) do
    if not nn[name] then
      torch.class('nn.' .. name, 'nn.Module')
    end
  end
end

-- SpatialConvolutionMM had no stride or padding in 2014, and Torch7's last version cannot run it without them.
local function give_strides(net)
  for _, layer in ipairs(net:findModules('nn.SpatialConvolutionMM')) do
    layer.dW, layer.dH, layer.padW, layer.padH = 1, 1, 0, 0
  end
  return net
end

case('a double tensor', function()
  return load('doubletensor.t7')
end)

case('plain tables', function()
  return load('hello=123.t7'), load('list_table.t7'), load('map_table1.t7'), load('preproc.t7')
end)

case('a table that is its own key and value', function()
  local t = load('recursive_kv_table.t7')
  local key, value = next(t)
  return key == t, value == t, next(t, key) == nil
end)

case('data sets', function()
  local digits, hands = load('mnistsample.t7'), load('train.inputs')
  return digest(digits), digits[{ 3, 14, {}, 1 }], digest(hands), hands[100]
end)

case('an object loads once its class is defined', function()
  local refused = raises(load, 'custom_class.t7')
  torch.class('Blah')
  return refused, torch.type(load('custom_class.t7'))
end)

case('a class with its own read method and version 0', function()
  tds = {}
  local Hash = torch.class('tds.Hash')
  function Hash:read(file, version)
    self.version, self.entries = version, {}
    for _ = 1, file:readLong() do
      local key = file:readObject()
      self.entries[key] = file:readObject()
    end
  end
  local hash = load('tds_hash.t7')
  tds = nil
  return hash.version, hash.entries
end)

case('a graph with two inputs', function()
  require('nngraph')
  local net, input =
    load('gmodule_with_linear_identity.t7'), { data('Double', 1), data('Double', 2) }
  return #net.forwardnodes, net:forward(input), net:backward(input, data('Double', 2))
end)

case('a trained XOR network', function()
  require('nn')
  local net = load('xor_model.net')
  return outline(net),
    net:forward(torch.FloatTensor({ { 1, 1 }, { 1, -1 }, { -1, 1 }, { -1, -1 } }))
end)

case('convolution and pooling from 2013, with no padding fields or gradients', function()
  require('nn')
  local net = load('u1net.net')
  return outline(net), net:forward(data('Float', 3, 14, 16))
end)

case('an ascii face detector from 2014', function()
  require('nn')
  local net = load('face_2014_ascii.net', 'ascii')
  local layers = outline(net)
  return layers, give_strides(net):forward(data('Float', net:get(1):get(1).nInputPlane, 32, 32))
end)

case('a model saved with 32-bit longs', function()
  require('nn')
  declare('SpatialNormalization', 'SpatialPadding', 'SpatialClassifier')
  return outline(load('face.net.arm', 'b32'))
end)
