-- The rules that every module and criterion keeps.
local C = require('torch.binding.library')
local catalogue = require('spec.nn.catalogue')
local classes = require('torch.binding.classes')
local nn = require('nn')
local torch = require('torch')

local map = catalogue.map

local function leaves(value, list)
  list = list or {}
  list[#list + 1] = torch.isTensor(value) and value
    or type(value) == 'number' and torch.Tensor({ value })
    or nil
  for _, item in ipairs(type(value) == 'table' and value or {}) do
    leaves(item, list)
  end
  return list
end

local function isReal(tensor)
  return torch.type(tensor) == 'torch.DoubleTensor'
end

local function copy(value)
  return map(value, function(tensor)
    return tensor:clone()
  end)
end

-- One layer with its input. Every forward pass draws the same noise.
local Trial = {}
Trial.__index = Trial

function Trial.new(row, description)
  local layer, input = catalogue.build(row), catalogue.sample(description, row.positive)
  local trial = setmetatable({ layer = layer, input = input, isLoss = row.target ~= nil }, Trial)
  trial.second = trial.isLoss and catalogue.sample(row.target)
  trial.second = trial.second
    or map(trial:forward(), function(output)
      return output:clone():uniform(-1, 1)
    end)
  return trial
end

function Trial:changed(change)
  return setmetatable({
    layer = self.layer,
    isLoss = self.isLoss,
    input = map(self.input, change),
    second = map(self.second, change),
  }, Trial)
end

function Trial:forward()
  torch.manualSeed(7)
  return (self.layer:forward(self.input, self.isLoss and self.second or nil))
end

function Trial:gradients()
  return not self.isLoss and select(2, self.layer:parameters()) or {}
end

function Trial:pass(scale)
  local output = copy(self:forward())
  if not self.isLoss then
    self.layer:zeroGradParameters()
  end
  local gradInput = self.layer:backward(self.input, self.second, scale)
  return { output, copy(gradInput), copy(self:gradients()) }
end

-- The number whose gradient the backward pass should give.
function Trial:objective()
  local output, total = self:forward(), 0
  for i, part in ipairs(self.isLoss and {} or leaves(output)) do
    total = total + part:dot(leaves(self.second)[i])
  end
  return self.isLoss and output or total
end

function Trial:differences(tensor)
  local values, slopes, step = tensor:clone():view(-1), tensor:clone(), 1e-6
  for i = 1, values:size(1) do
    local held = values[i]
    values[i] = held + step
    tensor:copy(values)
    local above = self:objective()
    values[i] = held - step
    tensor:copy(values)
    slopes:view(-1)[i], values[i] = (above - self:objective()) / (2 * step), held
  end
  tensor:copy(values)
  return slopes
end

local function assertAlike(expected, actual, tolerance)
  local want, got = leaves(expected), leaves(actual)
  assert.equal(#want, #got)
  for i = 1, #want do
    assert.close(want[i]:double(), got[i]:double(), tolerance or 1e-12)
  end
end

-- A rule with an entry in APPLIES is only for the rows that it accepts.
local RULES, APPLIES = {}, {}

RULES['has the gradients that finite differences give'] = function(trial, row)
  local _, gradInput, gradients = unpack(trial:pass(0.5))
  for i, tensor in ipairs(row.slopes ~= false and not row.fixed and leaves(trial.input) or {}) do
    if isReal(tensor) then
      assert.close(trial:differences(tensor) * (row.slopes or 1), leaves(gradInput)[i], 1e-5)
    end
  end
  for i, parameter in
    ipairs(row.slopes ~= false and not trial.isLoss and trial.layer:parameters() or {})
  do
    local estimate = trial:differences(parameter) * 0.5
    if torch.isTensor(gradients[i]) then
      assert.close(estimate, gradients[i], 1e-5)
    end
  end
end

RULES['gives the same for strided tensors, and leaves them alone'] = function(trial)
  local strided = trial:changed(function(tensor)
    local last = tensor:dim() + 1
    return torch.cat(tensor, tensor, last):select(last, 2)
  end)
  local expected, before = trial:pass(), copy({ strided.input, strided.second })
  assertAlike(expected, strided:pass())
  assertAlike(before, { strided.input, strided.second }, 0)
end

RULES['gives the same in floats'] = function(trial)
  local floats = trial:changed(function(tensor)
    return isReal(tensor) and tensor:float() or tensor
  end)
  local expected = trial:pass()
  trial.layer:float()
  assertAlike(expected, floats:pass(), 1e-4)
end

RULES['gives the same after it is cleared, saved and loaded'] = function(trial, row)
  local expected, before = trial:pass(), copy(trial.input)
  if not trial.isLoss then
    assert.equal(trial.layer, trial.layer:clearState())
  end
  assertAlike(before, trial.input, 0)
  trial.layer = torch.deserialize(torch.serialize(trial.layer))
  assert.equal('nn.' .. row[1], torch.type(trial.layer))
  assertAlike(expected, trial:pass())
end

local function hasParameters(row)
  return not row.target and (catalogue.build(row):parameters() or {})[1] ~= nil
end

APPLIES['has the gradients that finite differences give'] = function(row)
  local hasRealInput = false
  for _, tensor in ipairs(row.fixed and {} or leaves(catalogue.sample(row[3]))) do
    hasRealInput = hasRealInput or isReal(tensor)
  end
  return row.slopes ~= false and (hasRealInput or hasParameters(row))
end

APPLIES['updates its parameters in one step as in two'] = hasParameters
RULES['updates its parameters in one step as in two'] = function(trial)
  local parameters = trial.layer:parameters()
  local before = copy(parameters)
  trial:pass()
  trial.layer:updateParameters(0.3)
  local expected = copy(parameters)
  for i, parameter in ipairs(parameters) do
    parameter:copy(before[i])
  end
  trial:forward()
  trial.layer:backwardUpdate(trial.input, trial.second, 0.3)
  assertAlike(expected, parameters)
end

APPLIES['does not train while it is frozen'] = hasParameters
RULES['does not train while it is frozen'] = function(trial)
  local layer = trial.layer
  local parameters, gradients = layer:parameters()
  local before = copy({ parameters, gradients })
  layer:freeze()
  trial:forward()
  layer:backward(trial.input, trial.second)
  layer:accGradParameters(trial.input, trial.second)
  layer:updateParameters(0.3)
  layer:backwardUpdate(trial.input, trial.second, 0.3)
  assert.same({}, layer:parameters() or {})
  assertAlike(before, { layer:unfreeze():parameters() }, 0)
end

RULES['keeps no more tensor memory once it is warm'] = function(trial)
  trial:pass()
  trial:pass()
  collectgarbage()
  collectgarbage('stop')
  local before = C.th_memory_in_use()
  local ok = pcall(function()
    trial:forward()
    if not trial.isLoss then
      trial.layer:zeroGradParameters()
    end
    trial.layer:backward(trial.input, trial.second)
  end)
  local growth = C.th_memory_in_use() - before
  collectgarbage('restart')
  assert.same({ true, 0 }, { ok, growth })
end

local function misfits()
  local shrunk = torch.ones(3, 4)
  shrunk:storage():resize(1)
  return {
    torch.Tensor(),
    torch.ones(7),
    torch.ones(1, 1),
    torch.ones(7, 1, 9),
    torch.ones(9, 2, 1, 1),
    torch.ones(1, 1, 1, 1, 1, 2),
    torch.ones(3, 4):float(),
    torch.ones(3, 4):long(),
    torch.Tensor({ -1, 0 / 0, 2 ^ 40 }),
    shrunk,
    {},
    { torch.ones(2) },
    { torch.ones(2), torch.ones(5, 2) },
    { 1, 2 },
    'text',
    3,
    io.stdout,
    false,
  }
end

RULES['is named by its errors, and works afterwards'] = function(trial)
  local expected, net =
    trial:pass(), trial.isLoss and trial.layer or nn.Sequential():add(trial.layer)
  local state = not trial.isLoss and trial.layer:clone()
  for _, misfit in ipairs(misfits()) do
    for _, attempt in ipairs({
      { net.forward, misfit, trial.isLoss and trial.second or nil },
      { net.forward, trial.input, trial.isLoss and misfit or nil },
      { net.backward, trial.input, misfit },
      { net.backward, misfit, trial.second },
    }) do
      local ok, problem = pcall(attempt[1], net, attempt[2], attempt[3])
      assert.is_nil(not ok and problem:find('attempt to') and problem or nil)
      if not ok and not trial.isLoss then
        assert.matches('^In 1 module of nn.Sequential:\n.*' .. torch.type(trial.layer), problem)
      end
    end
  end
  for i, parameter in ipairs(state and trial.layer:parameters() or {}) do
    parameter:copy(state:parameters()[i])
  end
  trial.layer.running_mean, trial.layer.running_var =
    state and state.running_mean, state and state.running_var
  assertAlike(expected, trial:pass())
end

describe('Each layer #numeric', function()
  local plainPrint = _G.print

  lazy_setup(function()
    _G.print = type -- PrintSize prints.
  end)

  lazy_teardown(function()
    _G.print = plainPrint
  end)

  it('is in the catalogue', function()
    local listed, missing = { ['nn.gModule'] = true, ['nn.ModuleFromCriterion'] = true }, {}
    for _, row in ipairs(catalogue) do
      listed['nn.' .. row[1]] = true
    end
    for class in pairs(classes.builtIn) do
      local isLayer = class.__typename:find('^nn%.%w+$') and class.forward
      missing[#missing + 1] = isLayer and not listed[class.__typename] and class.__typename or nil
    end
    assert.same({}, missing)
  end)

  for rule, check in pairs(RULES) do
    for number, row in ipairs(catalogue) do
      if not APPLIES[rule] or APPLIES[rule](row) then
        it(('%s (row %d) %s'):format(row[1], number, rule), function()
          for i = 3, #row do
            check(Trial.new(row, row[i]), row)
          end
        end)
      end
    end
  end
end)
