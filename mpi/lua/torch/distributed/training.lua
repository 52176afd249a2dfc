---What makes a training script data-parallel.
local check = require('torch.check')
local declare = require('torch.binding.declare')
local distributed = require('torch.distributed.public')
local errors = require('torch.binding.errors')
local gradients = require('torch.distributed.gradients')
local p = require('torch.binding.parameters')
local torch = require('torch')

local define = require('torch.binding.definer')(distributed, 'distributed.')

declare.topic('Training')

local model =
  { name = 'model', text = 'nn.Module', test = "$c($a, 'nn.Module')", constant = torch.isTypeOf }

define(
  'synchronizeParameters',
  "Gives every rank the first one's parameters and running statistics. Returns the model.",
  {
    model,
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
  check.that(count > 0, name, 'data', 'some', data)
  local rank, size = distributed.rank(), distributed.size()
  local before, last = math.floor(count * (rank - 1) / size), math.floor(count * rank / size)
  return before + 1, math.max(1, last - before), (last - before) * size / count
end

define(
  'share',
  "This rank's slice of a tensor or a list, and its weight: 1 if the slices are equal. Where there are too few to "
    .. 'go round, a rank gets one of the weight 0.',
  {
    p.anyTensor('data'),
    p.integer('dim', 1),
    run = function(name, data, dim)
      local first, length, weight = shareOf(name, data:dim() > 0 and data:size(dim) or 0, data)
      return data:narrow(dim, first, length), weight
    end,
  },
  {
    p.table('data'),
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
  "`model:backward`, after which every rank has the mean of the gradients. A layer's are averaged while those before it "
    .. "are found. The scale may be the share's weight.",
  {
    model,
    p.value('input'),
    p.value('gradOutput'),
    p.number('scale', 1),
    run = function(name, network, input, gradOutput, scale)
      return gradients.average(name, network, function()
        return network:backward(input, gradOutput, scale)
      end)
    end,
  }
)

define(
  'averageGradients',
  'Averages them after backward passes that have run, with no overlap.',
  { model, run = gradients.average }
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
  return facts[1] == 1 and bytes:string() or errors.raise(name, 'rank 1: %s', bytes:string()) --[[@as string]]
end

define('save', '`torch.save` on the first rank, which the others wait for.', {
  p.path('path'),
  p.optional(p.value('object')),
  run = function(name, path, object)
    fromFirst(name, function()
      return torch.save(path, object) or ''
    end)
  end,
})

define('load', "`torch.load` of the first rank's file, on every rank.", {
  p.path('path'),
  run = function(name, path)
    return torch.deserialize(fromFirst(name, function()
      return torch.serialize((torch.load(path)))
    end))
  end,
})
