---One module on several GPUs, each of which takes a part of the batch.
local buffers = require('nn.support.buffers')
local cutorch = require('cutorch')
local extend = require('torch.extend')
local nn = require('nn')
local placing = require('cunn.placing')
local torch = require('torch')

local NAME = 'nn.DataParallelTable'

-- A file that was loaded before cunn has defined the class without GPUs. That one is taken over.
---@class nn.DataParallelTable: nn.Container
local Parallel = torch.getmetatable(NAME) or extend.class(NAME, 'nn.Container', nn)
local Container = torch.getmetatable('nn.Container')
nn.DataParallelTable, Parallel.__version = Parallel.__constructor, 3

---@param dimension integer That of the batch.
---@param flattenParams? boolean
---@param usenccl? boolean These two are kept as fields, and have no effect.
function Parallel:__init(dimension, flattenParams, usenccl)
  Container.__init(self)
  self.dimension = extend.check(self, 'dimension: count', dimension)
  self.flattenParams, self.usenccl, self.gpuAssignments =
    flattenParams or false, usenccl or false, {}
end

---@param module nn.Module
---@param devices integer|integer[]
---@return nn.DataParallelTable
function Parallel:add(module, devices)
  local list = type(devices) == 'table' and devices or { devices }
  extend.expect(type(module) == 'table' and module.updateOutput, self, 'module', 'a module', module)
  for i = 1, math.max(1, #list) do
    local holds = type(list[i]) == 'number' and list[i] >= 1 and list[i] <= cutorch.getDeviceCount()
    extend.expect(holds, self, 'devices', 'numbers from 1 to ' .. cutorch.getDeviceCount(), list[i])
  end
  -- The replicas are clones of the first, so a later module only says that there is one more.
  self.modules[1] = self.modules[1] or placing.module(module, list[1])
  for _, device in ipairs(list) do
    table.insert(self.gpuAssignments, device)
  end
  buffers.release(self)
  return self
end

---Torch7 ran the replicas on threads. Work is queued here, so the GPUs overlap without them.
---@return nn.DataParallelTable
function Parallel:threads()
  return self
end

---@class nn.Replica
---@field module nn.Module
---@field device integer
---@field [string] any Its parts of the input and of the output's gradient.

---@param self nn.DataParallelTable
---@return nn.Replica[]
local function replicasOf(self)
  local held, first = buffers.private(self), self.modules[1]
  extend.expect(first, self, 'module', 'one that was added', first)
  if not (held[1] and rawequal(held[1].module, first)) then
    for i, device in ipairs(self.gpuAssignments) do
      held[i] = {
        device = device,
        module = i == 1 and first or cutorch.withDevice(device, function()
          return torch.keep(first:clone())
        end),
      }
    end
  end
  return held
end

---Calls `visit` on each replica's own GPU.
---@param self nn.DataParallelTable
---@param visit fun(replica: nn.Replica, number: integer): any
---@param count? integer
---@return any[] results
local function each(self, visit, count)
  local results, replicas = {}, replicasOf(self)
  for i = 1, count or #replicas do
    results[i] = cutorch.withDevice(replicas[i].device, function()
      return visit(replicas[i], i)
    end)
  end
  return results
end

---Copies the first replica's parameters to the others. Every forward pass does.
function Parallel:syncParameters()
  local values = self.modules[1] and self.modules[1]:parameters() or {}
  each(self, function(replica, number)
    for i, own in ipairs(number > 1 and replica.module:parameters() or {}) do
      own:copy(values[i])
    end
  end)
end

---@param value nn.Value
---@return torch.Tensor?
local function firstTensor(value)
  return type(value) == 'table' and firstTensor(value[1]) or extend.typeOf(value) and value or nil
end

---Gives each replica its part under `key`. A small batch leaves the last ones idle.
---@param self nn.DataParallelTable
---@param key string
---@param value nn.Value
---@return integer busy
local function distribute(self, key, value)
  local dim, lead = self.dimension, firstTensor(value)
  extend.expect(lead and lead:dim() >= dim, self, key, 'a batch along dimension ' .. dim, value)
  local busy = math.min(#self.gpuAssignments, assert(lead):size(dim))
  -- Programs hand in a batch in pinned memory, so that each part goes straight to its GPU.
  local own = extend.typeNamed(replicasOf(self)[1].module._type)
  each(self, function(replica, number)
    replica[key] = placing.map(replica[key], value, replica.device, function(held, tensor)
      if tensor:dim() == 0 then
        return held:resize(0)
      end
      local size = tensor:size(dim)
      local first = math.ceil(size * (number - 1) / busy)
      local part = tensor:narrow(dim, first + 1, math.ceil(size * number / busy) - first)
      return held:resize(part:size()):copy(part)
    end, own and own.isGpu and own or nil)
  end, busy)
  return busy
end

---@param dim integer
---@param holder any
---@param parts nn.Value[]
---@param device integer
---@return nn.Value
local function joined(dim, holder, parts, device)
  if type(parts[1]) == 'table' then
    local whole = {}
    for key in pairs(parts[1]) do
      local own = {}
      for i, part in ipairs(parts) do
        own[i] = part[key]
      end
      whole[key] = joined(dim, type(holder) == 'table' and holder[key], own, device)
    end
    return whole
  end
  return placing.map(holder, parts[1], device, function(held, first)
    if first:dim() == 0 then
      return held:resize(0)
    end
    local sizes, done = first:size(), 0
    for i = 2, #parts do
      sizes[dim] = sizes[dim] + parts[i]:size(dim)
    end
    held:resize(sizes)
    for _, part in ipairs(parts) do
      held:narrow(dim, done + 1, part:size(dim)):copy(part)
      done = done + part:size(dim)
    end
    return held
  end)
end

---A frozen layer hides its parameters, so the replicas are cloned again when that changes.
---@param self nn.DataParallelTable
local function followFreezing(self)
  local marks = {}
  for i, part in ipairs(self.modules[1] and self.modules[1]:listModules() or {}) do
    marks[i] = part.frozen == true and 'frozen' or ''
  end
  local held, pattern = buffers.private(self), table.concat(marks, ',')
  if held.pattern ~= pattern then
    held[1], held.pattern = nil, pattern
  end
end

function Parallel:updateOutput(input)
  followFreezing(self)
  local busy = distribute(self, 'input', input)
  self:syncParameters()
  local outputs = each(self, function(replica)
    return replica.module:updateOutput(replica.input)
  end, busy)
  self.output = joined(self.dimension, self.output, outputs, self.gpuAssignments[1])
  return self.output
end

---Adds the others' gradients to the first's, and clears them.
---@param self nn.DataParallelTable
---@param busy integer
local function collectGradients(self, busy)
  local first = replicasOf(self)[1]
  local totals = select(2, first.module:parameters()) or {}
  each(self, function(replica, number)
    for i, own in pairs(number > 1 and select(2, replica.module:parameters()) or {}) do
      first.arrived = placing.copy(first.arrived, own, first.device)
      totals[i]:add(first.arrived)
      own:zero()
    end
  end, busy)
end

for method, givesGradient in pairs({
  updateGradInput = true,
  backward = true,
  accGradParameters = false,
}) do
  Parallel[method] = function(self, _, gradOutput, scale)
    local busy = distribute(self, 'gradOutput', gradOutput)
    local results = each(self, function(replica, number)
      extend.expect(replica.input, self, 'input', 'that of a forward pass', nil)
      -- A clone starts with the first's gradients, which must not be counted twice.
      if number > 1 and not replica.isCleared then
        replica.module:zeroGradParameters()
        replica.isCleared = true
      end
      return replica.module[method](replica.module, replica.input, replica.gradOutput, scale)
    end, busy)
    if method ~= 'updateGradInput' then
      collectGradients(self, busy)
    end
    if givesGradient and self.gradInput then
      self.gradInput = joined(self.dimension, self.gradInput, results, self.gpuAssignments[1])
    end
    return givesGradient and self.gradInput or nil
  end
end

Parallel.accUpdateGradParameters = Container.sharedAccUpdateGradParameters
Parallel.sharedAccUpdateGradParameters = Container.sharedAccUpdateGradParameters

for _, method in ipairs({ 'training', 'evaluate' }) do
  Parallel[method] = function(self)
    Container[method](self)
    for _, replica in ipairs(buffers.private(self)) do
      replica.module[method](replica.module)
    end
  end
end

for _, method in ipairs({ 'type', 'getParameters' }) do
  Parallel[method] = function(self, ...)
    local arguments = table.pack(...)
    return cutorch.withDevice(self.gpuAssignments[1] or cutorch.getDevice(), function()
      return Container[method](self, unpack(arguments, 1, arguments.n))
    end)
  end
end

function Parallel:apply(visit)
  visit(self)
  if self.modules[1] then
    each(self, function(replica)
      replica.module:apply(visit)
    end)
  end
end

function Parallel:write(file)
  file:writeObject(self.gpuAssignments)
  Container.write(self, file)
end

---Devices that this machine lacks are left out.
function Parallel:read(file, version)
  local listed, devices = version >= 2 and file:readObject(), {}
  local first = type(listed) == 'table' and listed[1]
  local isThere = type(first) == 'number' and first >= 1 and first <= cutorch.getDeviceCount()
  cutorch.withDevice(isThere and first or cutorch.getDevice(), function()
    Container.read(self, file, version)
    devices[1] = cutorch.getDevice()
  end)
  for i, device in ipairs(type(self.gpuAssignments) == 'table' and self.gpuAssignments or {}) do
    local isOther = i > 1 and type(device) == 'number' and device <= cutorch.getDeviceCount()
    devices[#devices + 1] = isOther and device or nil
  end
  self.modules, self.gpuAssignments, self.impl, self.flattenedParams =
    { self.modules[1] }, self.modules[1] and devices or {}, nil, {}
end

function Parallel:__tostring__()
  return ('DataParallelTable: %d x %s'):format(#self.gpuAssignments, tostring(self.modules[1]))
end
