---Layers in a row.
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local extend = require('torch.extend')
local refuseReuse = require('nn.support.refuseReuse')

extend.topic('Containers')

---Stock LuaJIT ignores `__len` on tables, so `#net` counts one `true` for each layer.
---@param net nn.Sequential
local function recount(net)
  local count = #net.modules
  for i = #net, count + 1, -1 do
    rawset(net, i, nil)
  end
  for i = #net + 1, count do
    rawset(net, i, true)
  end
end

---@class nn.Sequential: nn.Container
local Sequential, Container = define('Sequential', {
  parent = 'Container',
  doc = 'Runs its children in order, and gives each the output of the one before. `add(module)` '
    .. 'appends a child and returns the container, so calls can be chained. `insert(module, '
    .. '[index])` and `remove([index])` work at the end by default, and `#net` is the number of '
    .. 'children.',
  restore = recount,
})

Sequential.__len__ = Container.size

function Sequential:add(module)
  if module ~= nil then
    self:insert(module)
  end
  return self
end

---@param net nn.Sequential
local function afterEdit(net)
  local first, last = net.modules[1], net.modules[#net.modules]
  if first then
    net.gradInput, net.output = first.gradInput, last.output
  elseif net.output then
    Container.clearState(net)
  end
  recount(net)
end

---Inserts a module at a position, by default the end.
---@param module nn.Module
---@param index? integer
function Sequential:insert(module, index)
  local most = #self.modules + 1
  index = index or most
  expect.that(index == most or self.modules[index], self, 'index', index, '1 to %d', most)
  expect.that(type(module) == 'table' and module.updateOutput, self, 'module', module, 'a module')
  table.insert(self.modules, index, module)
  afterEdit(self)
end

---Removes the module at a position, by default the last.
---@param index? integer
function Sequential:remove(index)
  index = index or #self.modules
  expect.that(self.modules[index], self, 'index', index, '1 to %d', #self.modules)
  table.remove(self.modules, index)
  afterEdit(self)
end

function Sequential:updateOutput(input)
  local modules = self.modules
  -- Scripts edit `modules` directly too.
  if #self ~= #modules then
    recount(self)
  end
  for i = 1, #modules do
    input = self:rethrowErrors(modules[i], i, 'updateOutput', input)
  end
  self.output = input
  return input
end

---Calls a method of each child, last first.
---@param net nn.Sequential
---@param method string
---@param input nn.Value
---@param gradOutput nn.Value
---@param factor? number
---@return nn.Value gradInput
local function backwards(net, method, input, gradOutput, factor)
  local modules = net.modules
  refuseReuse(net)
  for i = #modules, 1, -1 do
    local own = input
    if i > 1 then
      own = modules[i - 1].output
    end
    local result = net:rethrowErrors(modules[i], i, method, own, gradOutput, factor)
    if method == 'backward' or method == 'updateGradInput' then
      gradOutput = result
      modules[i].gradInput = method == 'backward' and result or modules[i].gradInput
    else
      gradOutput = modules[i].gradInput
    end
  end
  return gradOutput
end

function Sequential:updateGradInput(input, gradOutput)
  self.gradInput = backwards(self, 'updateGradInput', input, gradOutput)
  return self.gradInput
end

function Sequential:backward(input, gradOutput, scale)
  self.gradInput = backwards(self, 'backward', input, gradOutput, scale or 1)
  return self.gradInput
end

function Sequential:accGradParameters(input, gradOutput, scale)
  backwards(self, 'accGradParameters', input, gradOutput, scale or 1)
end

function Sequential:accUpdateGradParameters(input, gradOutput, rate)
  backwards(self, 'accUpdateGradParameters', input, gradOutput, rate)
end

function Sequential:write(file)
  local fields = {}
  for key, value in pairs(self) do
    if value ~= true or type(key) ~= 'number' then
      fields[key] = value
    end
  end
  Container.write(fields, file)
end

function Sequential:__tostring__()
  local chain, lines = {}, {}
  for i, module in ipairs(self.modules) do
    chain[i] = ('(%d) -> '):format(i)
    lines[i] = ('\n  (%d): %s'):format(i, (tostring(module):gsub('\n', '\n  ')))
  end
  return ('nn.Sequential {\n  [input -> %soutput]%s\n}'):format(
    table.concat(chain),
    table.concat(lines)
  )
end
