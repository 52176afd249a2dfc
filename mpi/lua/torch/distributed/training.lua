---What makes a training script data-parallel.
local distributed = require('torch.distributed.public')
local extend = require('torch.extend')
local gradients = require('torch.distributed.gradients')
local torch = require('torch')

local define = extend.definer(distributed, 'distributed.')

extend.topic('Training')

extend.kind('Model', 'an nn.Module', function(value)
  return torch.isTypeOf(value, 'nn.Module')
end)

define(
  'synchronizeParameters',
  "Gives every rank the first one's parameters and running statistics. Returns the model.",
  {
    'model: Model',
    run = function(_, network)
      for _, x in ipairs(network:parameters() or {}) do
        distributed.broadcast(x)
      end
      for _, module in ipairs(network:listModules()) do
        for _, x in ipairs({ module.running_mean, module.running_var }) do
          distributed.broadcast(x)
        end
      end
      return network
    end,
  }
)

---@param name string
---@param count number
---@param data any
---@return number first, number length, number weight
local function shareOf(name, count, data)
  extend.expect(count > 0, name, 'data', 'some', data)
  local rank, size = distributed.rank(), distributed.size()
  local before, last = math.floor(count * (rank - 1) / size), math.floor(count * rank / size)
  return before + 1, math.max(1, last - before), (last - before) * size / count
end

define(
  'share',
  "Gives this rank's slice of a tensor or a list, and its weight, which is 1 if the slices are equal. If there are "
    .. 'fewer items than ranks, a rank may get one item with the weight 0.',
  {
    'data: AnyTensor, [dim: integer = 1]',
    run = function(name, data, dim)
      local first, length, weight = shareOf(name, data:dim() > 0 and data:size(dim) or 0, data)
      return data:narrow(dim, first, length), weight
    end,
  },
  {
    'data: table',
    run = function(name, data)
      local slice, first, length, weight = {}, shareOf(name, #data, data)
      for i = 1, length do
        slice[i] = data[first + i - 1]
      end
      return slice, weight
    end,
  }
)

define(
  'backward',
  "Calls `model:backward`, and gives every rank the mean of the gradients. Each layer's are averaged while the "
    .. 'earlier layers are still computing. For unequal shares, give the weight from `share` as `scale`.',
  {
    'model: Model, input: any, gradOutput: any, [scale: number = 1]',
    run = function(name, network, input, gradOutput, scale)
      return gradients.average(name, network, function()
        return network:backward(input, gradOutput, scale)
      end)
    end,
  }
)

define(
  'averageGradients',
  'Gives every rank the mean of the gradients, after backward passes that have already run.',
  { 'model: Model', run = gradients.average }
)

---Runs `step` on the first rank, and gives every rank its bytes or its error.
---@param name string
---@param step fun(): string
---@return string
local function fromFirst(name, step)
  local ok, text = pcall(distributed.rank() == 1 and step or tostring, '')
  local facts = distributed.broadcast(torch.LongTensor({ ok and 1 or 0, #tostring(text) }))
  local bytes = torch.CharStorage():string(tostring(text)):resize(facts[2])
  distributed.broadcast(torch.CharTensor(bytes))
  return facts[1] == 1 and bytes:string() or extend.raise(name, 'rank 1: %s', bytes:string()) --[[@as string]]
end

define('save', 'Calls `torch.save` on the first rank, while the others wait for it.', {
  'path: path, [object: any]',
  run = function(name, path, object)
    fromFirst(name, function()
      return torch.save(path, object) or ''
    end)
  end,
})

define('load', "Gives every rank what `torch.load` reads from the first rank's file.", {
  'path: path, [options: table]',
  run = function(name, path, options)
    return torch.deserialize(fromFirst(name, function()
      return torch.serialize((torch.load(path, options or {})))
    end))
  end,
})
