-- Models saved by Torch7 load, print, run and go on training. The files are in fixtures/models.
local function load_model(name, format)
  require('nngraph')
  return torch.load(FIXTURES .. '/models/' .. name, format)
end

local function copy(value)
  if torch.isTensor(value) then
    return value:clone()
  end
  local result = {}
  for i, item in ipairs(value) do
    result[i] = copy(item)
  end
  return result
end

-- A LongTensor of whole numbers in 1..limit.
local function picks(limit, ...)
  return drawn('Double', function(u)
    return 1 + math.floor(limit * u)
  end, ...):long()
end

local function cell_input(kind)
  return { data(kind, 2, 3), data(kind, 2, 2), data(kind, 2, 2) }
end

-- A row is { file, kind it was saved in, input }.
for _, row in ipairs({
  -- Flattened parameters, batch normalisation and dropout; cleared and set to evaluate.
  {
    'convnet.t7',
    'Float',
    function(kind)
      return data(kind, 2, 1, 4, 4)
    end,
  },
  -- Saved in the middle of training, with every buffer still in it.
  {
    'residual.t7',
    'Double',
    function(kind)
      return data(kind, 2, 2, 4, 4)
    end,
  },
  { 'lstm_cell.t7', 'Double', cell_input },
  -- Two towers that share weights and gradients.
  {
    'siamese.t7',
    'Double',
    function(kind)
      return { data(kind, 2, 3), data(kind, 2, 3) }
    end,
  },
  {
    'mlp_ascii.t7',
    'Double',
    function(kind)
      return data(kind, 3, 3)
    end,
    format = 'ascii',
  },
  -- gradWeight and gradBias were removed to save space.
  {
    'generator.t7',
    'Float',
    function(kind)
      return data(kind, 2, 3, 1, 1)
    end,
    forward_only = true,
  },
  -- Version 1 objects: running_std, `padding`, 2D convolution weights, no ceil_mode, adjW, min_val or _type.
  {
    'old_fields.t7',
    'Double',
    function(kind)
      return data(kind, 2, 1, 4, 4)
    end,
  },
  -- A graph without `modules` and `nInputs`.
  { 'old_graph.t7', 'Double', cell_input },
}) do
  local name, kind, input = unpack(row)

  case(name .. ': forward', function()
    local model = load_model(name, row.format)
    return model:forward(input(kind)), tostring(model), model.train, (model:parameters())
  end)

  case(name .. ': converted to the other precision', function()
    local other = kind == 'Float' and 'Double' or 'Float'
    return load_model(name, row.format):type('torch.' .. other .. 'Tensor'):forward(input(other))
  end, 1e-4)

  case(name .. ': saved again', function()
    return torch.deserialize(torch.serialize(load_model(name, row.format))):forward(input(kind))
  end)

  if not row.forward_only then
    case(name .. ': a step of training', function()
      local model, x = load_model(name, row.format), input(kind)
      local weights, gradients = model:getParameters()
      model:training()
      gradients:zero()
      local gradInput = copy(model:backward(x, copy(model:forward(x))))
      weights:add(-0.1, gradients)
      return gradInput, gradients, model:forward(x)
    end)
  end
end

case('siamese.t7: the towers still share', function()
  local towers = load_model('siamese.t7'):get(1)
  towers:get(1):get(1).weight:fill(2)
  return towers:get(2):get(1).weight, towers:getParameters():nElement()
end)

case('convnet.t7: the parameters are still one storage', function()
  local weights, offsets = load_model('convnet.t7'):parameters(), {}
  for i, weight in ipairs(weights) do
    offsets[i] = weight:storageOffset()
  end
  return offsets, torch.pointer(weights[1]:storage()) == torch.pointer(weights[#weights]:storage())
end)

case('old_fields.t7: running_std becomes running_var', function()
  local layer = load_model('old_fields.t7'):get(2)
  return layer.running_var, layer.running_std == nil
end)

case('lstm_cell.t7: nodes are found by name', function()
  local found = {}
  for i, node in ipairs(load_model('lstm_cell.t7').forwardnodes) do
    local name = node.data.annotations.name
    if name then
      found[name] = { i, node.data.module.bias }
    end
  end
  return found
end)

case('checkpoint.t7: training resumes', function()
  local optim, saved = require('optim'), load_model('checkpoint.t7')
  local model, criterion = saved.model, saved.criterion
  local weights, gradients = model:getParameters()
  local input, target = picks(6, 3, 4), picks(2, 3)
  local _, losses = optim.adam(function()
    gradients:zero()
    local loss = criterion:forward(model:forward(input), target)
    model:backward(input, criterion:backward(model.output, target))
    return loss, gradients
  end, weights, saved.state)
  return losses, weights, saved.state.t, saved.epoch, saved.vocab
end)
