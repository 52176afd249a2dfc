---Optimisers from their descriptions: the checks, the defaults and the reference.
local extend = require('torch.extend')
local optim = require('optim.public')
local torch = require('torch')
local trees = require('optim.trees')

---@class optim.Run One call of an optimiser. Any other field is a setting, or its default.
---@field name string
---@field x any A tensor, or for an element-wise optimiser a tree of them.
---@field repeats? table The tree of `x`, with false for each weight that has come before.
---@field objective function
---@field config table
---@field state table
---@field [string] any
local Run = {}
Run.__index = Run

---@param name string
---@param path string
---@param gradient any
---@param like torch.Tensor|number
local function checkGradient(name, path, gradient, like)
  if type(like) == 'number' then
    extend.expect(type(gradient) == 'number', name, path, 'a number', gradient)
  elseif
    extend.typeOf(gradient) ~= extend.typeOf(like) or gradient:nElement() ~= like:nElement()
  then
    extend.expect(false, name, path, 'a ' .. extend.describe(like), gradient)
  end
end

---Checks a tree of gradients. `parameters()` lists a shared weight once for each layer that has it,
---with the same gradient, and it must be stepped only once.
---@param run optim.Run
---@param gradient any
local function takeTree(run, gradient)
  local seen = {}
  run.repeats = trees.conform(run.name, 'the gradient', gradient, run.x, function(path, own, like)
    checkGradient(run.name, path, own, like)
    local place = type(like) == 'number' and path
      or trees.placeOf(like --[[@as torch.Tensor]]) .. ' ' .. trees.placeOf(own)
    local isNew = not seen[place]
    seen[place] = true
    return isNew and 1
  end)
end

---Calls the objective, and checks its gradient.
---@return any loss, any gradient
function Run:evaluate()
  local loss, gradient = self.objective(self.x)
  if type(self.x) == 'table' then
    takeTree(self, gradient)
  else
    checkGradient(self.name, 'the gradient', gradient, self.x)
  end
  return loss, gradient
end

---Calls `step(x, ...)` on each tensor of the parameters, with its part of each tree among the others.
---@param step function
---@param ... any
function Run:apply(step, ...)
  if type(self.x) ~= 'table' then
    step(self.x, ...)
    return
  end
  trees.apply(function(x, _, ...)
    step(x, ...)
  end, self.x, self.repeats, ...)
end

---@param x torch.Tensor
---@param gradient torch.Tensor
---@param decay number
local function addDecay(x, gradient, decay)
  gradient:add(decay, x)
end

---Evaluates, and adds the weight decay to the caller's gradient.
---@return any loss, any gradient
function Run:decayed()
  local loss, gradient = self:evaluate()
  if self.weightDecay ~= 0 then
    self:apply(addDecay, gradient, self.weightDecay)
  end
  return loss, gradient
end

---@param name string
---@param path string
---@param found any
---@param like torch.Tensor|number
---@param value? number
---@return torch.Tensor|number
local function stateLike(name, path, found, like, value)
  if type(like) == 'number' then
    return type(found) == 'number' and found or value or 0
  elseif not torch.isTensor(found) and type(found) ~= 'table' then
    return like.new():resizeAs(like):fill(value or 0)
  elseif type(found) == 'table' or found:nElement() ~= like:nElement() then
    extend.expect(false, name, path, ('%d elements'):format(like:nElement()), found)
  end
  return found:typeAs(like)
end

---A tensor of the state, or a tree of them, which is made at first. A checkpoint's may be of another
---type.
---@param key string
---@param like any
---@param value? number
---@return any
function Run:tensor(key, like, value)
  local name, found = self.name, self.state[key]
  if type(self.x) == 'table' then
    found = type(found) ~= 'number' and found or nil
    self.state[key] = trees.conform(name, 'state.' .. key, found, self.x, function(path, own, x)
      return stateLike(name, path, own, x, value)
    end)
  else
    self.state[key] = stateLike(name, 'state.' .. key, found, like, value)
  end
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

-- PyTorch's names for our settings.
local FOREIGN = {
  learningRate = 'lr',
  weightDecay = 'weight_decay',
  learningRateDecay = 'lr_decay',
  beta1 = 'betas',
  epsilon = 'eps',
}

---A config may hold anything, so a setting under another name is no error. It is worth one notice.
---@param name string
---@param settings torch.Signature
---@param config table
---@param noticed table<string, true>
local function noticeForeign(name, settings, config, noticed)
  for _, setting in ipairs(settings) do
    local ours, theirs = setting.name, FOREIGN[setting.name]
    if theirs and config[theirs] ~= nil and config[ours] == nil and not noticed[theirs] then
      noticed[theirs] = true
      local notice =
        '%s: the setting %s is ignored; here it is called %s, which is %g unless given\n'
      io.stderr:write(notice:format(name, theirs, ours, setting.default))
    end
  end
end

---@param name string
---@param x any
---@param takesTrees? boolean
local function checkParameters(name, x, takesTrees)
  if not takesTrees or type(x) ~= 'table' then
    extend.expect(extend.typeOf(x) and x:dim() > 0, name, 'x', 'a tensor with elements', x)
    return
  end
  trees.conform(name, 'x', x, x, function(path, leaf)
    local holds = type(leaf) == 'number' or extend.typeOf(leaf) and leaf:dim() > 0
    extend.expect(holds, name, path, 'a tensor with elements, a number or a table', leaf)
  end)
end

extend.topic('Optimisers')

---Defines optim.NAME(objective, x, config, state).
---@param key string
---@param doc string
---@param takes string The signature of the settings in its config.
---@param body fun(run: optim.Run, x: any, state: table): ...
---@param takesTrees? boolean Its state is element-wise, and its body works through `run:apply`.
return function(key, doc, takes, body, takesTrees)
  local name, settings, noticed = 'optim.' .. key, extend.parse(takes), {}
  local shown = '%s(objective: function, x: %s, [config: { %s }], [state: table])'
  extend.document(
    name,
    doc,
    shown:format(name, takesTrees and 'Tensor|table' or 'Tensor', extend.show(settings))
  )
  optim[key] = function(objective, x, config, state)
    extend.expect(objective, name, 'objective', 'a function', objective)
    checkParameters(name, x, takesTrees)
    config = extend.check(name, 'config: table', config or {})
    state = extend.check(name, 'state: table', state or config)
    extend.spare(config)
    extend.spare(state)
    noticeForeign(name, settings, config, noticed)
    local given = {}
    for i, setting in ipairs(settings) do
      given[i] = config[setting.name]
    end
    local run = extend.bind(name, settings, given)
    run.name, run.objective, run.x, run.config, run.state = name, objective, x, config, state
    return body(setmetatable(run, Run), x, state)
  end
end
