---Containers of one module, which change how it is called.
local buffers = require('nn.support.buffers')
local children = require('nn.support.children')
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local extend = require('torch.extend')
local inPlace = require('nn.support.inPlace')
local nested = require('nn.support.nested')
local shapes = require('nn.support.shapes')
local torch = require('torch')

---@class nn.Decoration What stands between a decorator and its child. Each part is optional.
---@field input? fun(self: any, input: nn.Value): nn.Value
---@field output? fun(self: any, output: nn.Value, input: nn.Value): nn.Value
---@field gradOutput? fun(self: any, gradOutput: nn.Value): nn.Value
---@field gradInput? fun(self: any, gradInput: nn.Value, input: nn.Value): nn.Value
---@field accumulated? fun(self: any)
---@field label? fun(self: any): any Printed after the class's name.

---@param _ nn.Module
---@param value nn.Value
---@return nn.Value
local function unchanged(_, value)
  return value
end

---Every pass prepares the child's arguments again, so the child must not keep results in them.
---@param prepare? fun(self: any, value: nn.Value): nn.Value
---@return fun(self: any, value: nn.Value): nn.Value
local function holding(prepare)
  return prepare and function(self, value)
    return inPlace.hold(prepare(self, value))
  end or unchanged
end

---@param class torch.Class
---@param decoration nn.Decoration
local function decorate(class, decoration)
  local inwards, outwards = holding(decoration.input), decoration.output or unchanged
  local gradientIn, gradientOut = holding(decoration.gradOutput), decoration.gradInput or unchanged

  function class:updateOutput(input)
    self.output =
      outwards(self, children.call(self.modules[1], 'updateOutput', inwards(self, input)), input)
    return self.output
  end

  for method, givesGradient in pairs({
    updateGradInput = true,
    backward = true,
    accGradParameters = false,
    accUpdateGradParameters = false,
    sharedAccUpdateGradParameters = false,
  }) do
    class[method] = function(self, input, gradOutput, factor)
      local child = self.modules[1]
      local result =
        children.call(child, method, inwards(self, input), gradientIn(self, gradOutput), factor)
      if givesGradient then
        self.gradInput = result and gradientOut(self, result, input)
      end
      if decoration.accumulated and method ~= 'updateGradInput' then
        decoration.accumulated(self)
      end
      return givesGradient and self.gradInput or nil
    end
  end

  function class:__tostring__()
    local label = decoration.label and ('(%s)'):format(tostring(decoration.label(self))) or ''
    return ('%s%s @ %s'):format(torch.type(self), label, tostring(self.modules[1]))
  end
end

---@param self nn.Container
---@param module nn.Module
local function hold(self, module)
  self.modules[1] = module
end

---@class nn.Decorator: nn.Container
local Decorator = define('Decorator', {
  parent = 'Container',
  doc = 'Passes every call on to its module. It is a base class for wrappers, and '
    .. '`nn.Decorator.decorate(class)` gives its methods to another class.',
  takes = 'local module: module',
  init = hold,
})
decorate(Decorator, {})
-- So that a subclass which replaces either half of the backward pass is called.
Decorator.backward = nil

---Gives a class the methods that pass each call on to its one module.
---@param class torch.Class
function Decorator.decorate(class)
  for key, method in pairs(Decorator) do
    if key:find('Output$') or key:find('Grad') or key == '__tostring__' then
      class[key] = method
    end
  end
end

---@class nn.Bottle: nn.Container
local Bottle = define('Bottle', {
  parent = 'Decorator',
  doc = 'Lets a module take an input with extra leading dimensions. They are merged into one, so '
    .. 'that the module sees `nInputDim` dimensions, and are restored in its output.',
  takes = 'local module: module, [nInputDim: count = 2], [nOutputDim: count = nInputDim]',
  init = function(self, module)
    hold(self, module)
    self.dimDelta = self.nInputDim - self.nOutputDim
    self.inShape, self.outShape = torch.zeros(self.nInputDim), torch.zeros(self.nOutputDim)
  end,
})

---@param self nn.Bottle
---@param key string
---@param tensor any
---@param rank integer
---@return torch.Tensor
local function folded(self, key, tensor, rank)
  local sizes = shapes.sizesOf(expect.tensor(self, tensor, key))
  if #sizes <= rank then
    return tensor
  end
  return buffers.contiguous(self, key, tensor):view(-1, unpack(sizes, #sizes - rank + 2))
end

---@param record torch.Tensor
---@param tensor torch.Tensor
local function recordSizes(record, tensor)
  record:resize(tensor:dim())
  for dim = 1, tensor:dim() do
    record[dim] = tensor:size(dim)
  end
end

decorate(Bottle, {
  input = function(self, input)
    local inner = folded(self, 'input', input, self.nInputDim)
    recordSizes(buffers.own(self, 'inShape'), inner)
    return inner
  end,
  output = function(self, output, input)
    local leading = input:dim() - self.nInputDim + 1
    if leading <= 1 then
      return output
    end
    expect.rank(self, output, self.nOutputDim, nil, "the module's output")
    recordSizes(buffers.own(self, 'outShape'), output)
    local sizes = { unpack(shapes.sizesOf(input), 1, leading) }
    for dim = 2, output:dim() do
      sizes[#sizes + 1] = output:size(dim)
    end
    local view = buffers.scratch(self, output).unfolded
    return torch.view(view, buffers.contiguous(self, 'output', output), unpack(sizes))
  end,
  gradOutput = function(self, gradOutput)
    return folded(self, 'gradOutput', gradOutput, self.nOutputDim)
  end,
  gradInput = function(self, gradInput, input)
    local view = buffers.scratch(self, gradInput).unfoldedGradient
    return torch.viewAs(view, buffers.contiguous(self, 'gradInput', gradInput), input)
  end,
})

---@class nn.DontCast: nn.Container
local DontCast = define('DontCast', {
  parent = 'Decorator',
  doc = "Keeps its module's tensor type when the network is converted with `type`, `float` or "
    .. "`double`. With `castin` it converts the input to the module's type, and with `castout` "
    .. 'it converts the output back.',
  takes = 'local module: module, [castin: flag = false], [local castout: flag], [local moduleType: string]',
  clears = { '_input', '_output', '_gradOutput', '_gradInput' },
  init = function(self, module, castin, castout, moduleType)
    hold(self, module)
    self.castout = castout == nil and castin or castout or false
    self.moduleType = moduleType or module._type or torch.type(module.output)
    expect.that(
      extend.typeNamed(self.moduleType),
      self,
      'moduleType',
      self.moduleType,
      'a tensor class'
    )
  end,
})

---@param key string The field that holds the copy.
---@param flag string
---@param typeKey string
---@return fun(self: any, value: nn.Value): nn.Value
local function casting(key, flag, typeKey)
  return function(self, value)
    if not self[flag] then
      return value
    end
    self[key] = nested.copy(self[key], value, extend.typeNamed(self[typeKey]))
    return self[key]
  end
end

decorate(DontCast, {
  input = casting('_input', 'castin', 'moduleType'),
  output = casting('_output', 'castout', '_type'),
  gradOutput = casting('_gradOutput', 'castout', 'moduleType'),
  gradInput = casting('_gradInput', 'castin', '_type'),
})

function DontCast:type(name)
  if not name then
    return self._type
  end
  self._type = expect.that(extend.typeNamed(name), self, 'type', name, 'a tensor class')
  return self
end

local watched = 0

---@class nn.NaN: nn.Container
local NaN = define('NaN', {
  parent = 'Decorator',
  doc = 'Runs its module, and raises an error when the output, a parameter or a gradient holds a '
    .. 'NaN. The error names `id`.',
  takes = 'local module: module, [id: any]',
  init = function(self, module, id)
    hold(self, module)
    watched = id and watched or watched + 1
    self.id = id or watched
  end,
})

---@param tensor torch.Tensor
---@return boolean
local function holdsNaN(tensor)
  local most = tensor:dim() > 0 and tensor:max()
  return most ~= most
end

---@param what string
---@return fun(self: any, value: nn.Value): nn.Value
local function watching(what)
  return function(self, value)
    if nested.any(value, holdsNaN) then
      expect.fail(self, 'NaN found in the %s of %s', what, tostring(self))
    end
    return value
  end
end

decorate(NaN, {
  output = watching('output'),
  gradInput = watching('gradInput'),
  accumulated = function(self)
    local values, gradients = self:parameters()
    watching('parameters or their gradients')(self, { values, gradients })
  end,
  label = function(self)
    return self.id
  end,
})

---@class nn.Profile: nn.Container
local Profile = define('Profile', {
  parent = 'Decorator',
  doc = 'Runs its module, and prints the time that it took after every `print_interval` passes.',
  takes = 'module: module, [print_interval: count = 100], [name: string]',
  init = function(self, module)
    hold(self, module)
    self.name, self.timer = self.name or torch.type(module), torch.Timer()
    self.numFwds, self.numBwds, self.summedFwdTime, self.summedBwdTime = 0, 0, 0, 0
  end,
})

-- A Profile's timer is saved as an object with no content.
local Timer = torch.getmetatable('torch.Timer')
Timer.__factory, Timer.write, Timer.read = torch.Timer, unchanged, unchanged

for method, words in pairs({
  updateOutput = { 'Fwd', 'forward' },
  updateGradInput = { 'Bwd', 'backward' },
}) do
  local passes, seconds = ('num%ss'):format(words[1]), ('summed%sTime'):format(words[1])
  Profile[method] = function(self, input, gradOutput)
    self.timer = self.timer or torch.Timer()
    self.timer:reset()
    local result = Decorator[method](self, input, gradOutput)
    self[passes], self[seconds] = self[passes] + 1, self[seconds] + self.timer:time().real
    if self[passes] >= self.print_interval then
      print(
        ('%s took %.3f seconds for %d %s passes'):format(
          self.name,
          self[seconds],
          self[passes],
          words[2]
        )
      )
      self[passes], self[seconds] = 0, 0
    end
    return result
  end
end

---@class nn.GPU: nn.Container
local GPU, Container = define('GPU', {
  parent = 'Container',
  doc = 'Runs its module on the GPU numbered `device`, and returns the output on `outdevice`. '
    .. 'With CPU tensors it only passes calls on.',
  takes = 'local module: module, device: whole, [outdevice: whole = device]',
  init = hold,
})

decorate(GPU, {
  label = function(self)
    return self.device
  end,
})

---@param device integer
---@return nn.GPU
function GPU:setDevice(device)
  self.device = device or self.device
  return self
end

function GPU:write(file)
  file:writeObject({ self._type, self.device })
  Container.write(self, file)
end

function GPU:read(file, version)
  file:readObject() -- The type and device, which the fields repeat.
  Container.read(self, file, version)
end
