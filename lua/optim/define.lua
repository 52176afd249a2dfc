---Optimisers from their descriptions: the checks, the defaults and the reference.
local check = require('torch.check')
local declare = require('torch.binding.declare')
local optim = require('optim.public')
local torch = require('torch')
local types = require('torch.binding.types')

---@class optim.Run One call of an optimiser. Any other field is a setting, or its default.
---@field name string
---@field x torch.Tensor
---@field objective function
---@field config table
---@field state table
---@field [string] any
local Run = {}

---Calls the objective, and checks its gradient.
---@param at? torch.Tensor By default the parameters.
---@return any loss, torch.Tensor gradient
function Run:evaluate(at)
  local loss, gradient = self.objective(at or self.x)
  if types.ofTensor(gradient) ~= types.of(self.x) or gradient:nElement() ~= self.x:nElement() then
    check.that(false, self.name, 'the gradient', 'a ' .. types.describe(self.x), gradient)
  end
  return loss, gradient
end

---The same, with the weight decay added to the caller's gradient.
---@return any loss, torch.Tensor gradient
function Run:decayed()
  local loss, gradient = self:evaluate()
  return loss, self.weightDecay ~= 0 and gradient:add(self.weightDecay, self.x) or gradient
end

---A tensor of the state, which is made at first. A checkpoint's may be of another type.
---@param key string
---@param like torch.Tensor
---@param value? number
---@return torch.Tensor
function Run:tensor(key, like, value)
  local found = self.state[key]
  if not torch.isTensor(found) then
    found = like.new():resizeAs(like):fill(value or 0)
  elseif found:nElement() ~= like:nElement() then
    check.that(false, self.name, 'state.' .. key, ('%d elements'):format(like:nElement()), found)
  end
  self.state[key] = found:typeAs(like)
  return self.state[key]
end

---Counts a call in the state.
---@param key string
---@return number rate The learning rate, decayed by the earlier calls.
function Run:count(key)
  local earlier = self.state[key] or 0
  self.state[key] = earlier + 1
  return (self.learningRate or 1) / (1 + earlier * (self.learningRateDecay or 0))
end

---@param defaults table<string, any>
---@return string
local function describe(defaults)
  local words = {}
  for key, value in pairs(defaults) do
    words[#words + 1] = value == false and key or ('%s = %s'):format(key, value)
  end
  table.sort(words)
  return table.concat(words, ', ')
end

declare.topic('Optimisers')

---Defines optim.NAME(objective, x, config, state).
---@param key string
---@param doc string
---@param defaults table<string, number|false> False for a setting that has none, or is no number.
---@param body fun(run: optim.Run, x: torch.Tensor, state: table): ...
return function(key, doc, defaults, body)
  local name = 'optim.' .. key
  declare.describe(
    name,
    doc,
    ('%s(objective, x, [config: {%s}], [state])'):format(name, describe(defaults))
  )
  optim[key] = function(objective, x, config, state)
    check.that(objective, name, 'objective', 'a function', objective)
    check.that(types.ofTensor(x) and x:dim() > 0, name, 'x', 'a tensor with elements', x)
    config = check.table(name, 'config', config or {})
    local run = { name = name, objective = objective, x = x, config = config }
    run.state = check.table(name, 'state', state or config)
    for setting, default in pairs(defaults) do
      local value = config[setting] or default
      run[setting] = default
          and not types.ofTensor(value)
          and check.number(name, setting, tonumber(value) or value)
        or value
        or nil
    end
    return body(setmetatable(run, { __index = Run }), x, run.state)
  end
end
