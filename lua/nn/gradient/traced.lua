---Modules and criteria inside `torch.grad`. Each call is a primitive whose gradient is the layer's own
---`backward`, so a script's classes take part too.
---
---A layer keeps the state of its last call only. So the backward pass of an earlier call first repeats
---the forward pass.
local Replay = require('nn.gradient.Replay')
local extend = require('torch.extend')
local kernels = require('nn.support.kernels')
local nested = require('nn.support.nested')
local torch = require('torch')

---The call whose state each layer has.
---@type table<nn.Layer, table>
local lastCall = setmetatable({}, { __mode = 'kv' })

---@param parts nn.Layer[]
---@return string writes It changes if an output or a parameter does.
local function writesOf(parts)
  local counts = {}
  local function add(x)
    counts[#counts + 1] = kernels.writes(x)
  end
  for _, part in ipairs(parts) do
    nested.each({ part.output, part.weight, part.bias }, add)
  end
  return table.concat(counts, ' ')
end

---@param parts nn.Layer[]
---@return table<torch.Tensor, torch.Tensor> copies Of what a forward pass accumulates.
local function statisticsOf(parts)
  local copies = {}
  for _, part in ipairs(parts) do
    nested.each({ part.running_mean, part.running_var }, function(x)
      copies[x] = x:clone()
    end)
  end
  return copies
end

---@param layer nn.Layer
---@param forward function The layer's `forward` on plain values.
---@param input any
---@param ... any The target of a criterion.
---@return any output
return function(layer, forward, input, ...)
  local parts, call = layer.listModules and layer:listModules() or { layer }, {}
  local function run(given, ...)
    for _, part in ipairs(parts) do
      lastCall[part] = call
    end
    -- An in-place layer must not overwrite a traced tensor.
    call.input = Replay.copy(given)
    local output = forward(layer, call.input, ...)
    call.writes = writesOf(parts)
    return output
  end

  if extend.isTraced(table.pack(...)) then
    extend.raise(layer, 'target: has no derivative, so it cannot be traced. Use torch.detach')
  elseif not extend.isTraced(input) then
    for _, part in ipairs(parts) do
      lastCall[part] = nil
    end
    return forward(layer, input, ...)
  end

  local replay = Replay.mark()
  return torch.primitive(run, function(g, output, given, target)
    if extend.isTraced({ g, given }) then
      extend.raise(layer, 'has no second derivative')
    end
    local isCurrent = call.writes == writesOf(parts)
    for _, part in ipairs(parts) do
      isCurrent = isCurrent and lastCall[part] == call
    end
    if not isCurrent then
      local statistics = statisticsOf(parts)
      Replay.expectSame(
        layer,
        output,
        replay:run(function()
          return run(given, target)
        end)
      )
      for running, copy in pairs(statistics) do
        running:copy(copy)
      end
    end
    if type(output) ~= 'number' then
      return layer:backward(call.input, g)
    end
    return nested.map(layer:backward(call.input, target), function(gradient)
      return gradient * g
    end)
  end)(input, ...)
end
