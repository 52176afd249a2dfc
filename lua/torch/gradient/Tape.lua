---The observer of `torch.grad`. It records the operations on traced storages, and keeps the values
---that their rules ask for.
---
---A kept value is a view, until an operation is about to write to its storage. Then it is copied. A
---write that passes the observer by shows in the storage's count of writes, and is an error.
local C = require('torch.binding.library')
local Region = require('torch.gradient.Region')
local door = require('torch.binding.door')
local errors = require('torch.binding.errors')
local nested = require('torch.gradient.nested')
local numbers = require('torch.gradient.numbers')
local plans = require('torch.gradient.plans')
local rules = require('torch.gradient.rules')
local scopes = require('torch.binding.scopes')
local steps = require('torch.tensor.steps')
local types = require('torch.binding.types')

---What the tape knows of one storage.
---@class torch.Watch
---@field writes number
---@field kept torch.Kept[]
---@field version? torch.Version Nil unless it is traced.

---@class torch.Kept
---@field tensor torch.Tensor
---@field watch? torch.Watch Nil once it is a copy.

---@class torch.Node
---@field name string
---@field plan? torch.Plan Nil if it only overwrote the output with constants.
---@field regions table By parameter: the region of each traced operand, in nested tables as it was given.
---@field values table By parameter, or under "result": what the rules need.
---@field output any The region of the result, or nested tables of regions for a primitive.
---@field replaces? boolean The result was the whole of a new version.
---@field keeps? integer The parameter that was the result too, and whose gradient is the result's.
---@field givesNumber? boolean
---@field isPrimitive? boolean
---@field refusal? string The error, should the output turn out to have a gradient.

---@class torch.Tape: torch.Observer
---@field watches table<number, torch.Watch> By the storage's serial number.
---@field nodes torch.Node[]
local Tape = {}
Tape.__index = Tape

local Kept = {}
Tape.Kept = Kept

local cells, serialOf, writesOf = door.cells, C.th_tensor_serial, C.th_tensor_writes
local ofTensor, NAME = types.ofTensor, 'torch.grad'

---@return torch.Tape
function Tape.new()
  return setmetatable({ watches = {}, nodes = {} }, Tape)
end

---@param x torch.Tensor
---@return boolean
function Tape.isReal(x)
  local base = types.of(x).base
  return base:find('Float', 1, true) ~= nil or base == 'Double' or base == 'Half'
end

---@param name string
function Tape.refuseChanged(name)
  errors.raise(
    name,
    'a tensor that the gradient needs was changed where torch.grad cannot see it: through a '
      .. 'pointer, by another thread, in a primitive, or under another name than the argument'
  )
end

---@param value any
---@return torch.Tensor? tensor A traced number's cell, or a vector over a storage.
local function tensorOf(value)
  if type(value) == 'cdata' then
    return cells[value]
  elseif types.ofStorage(value) then
    return door.under(false, types.of(value).tensorClass.new, value)
  end
  return ofTensor(value) and value or nil
end

---@param value any
---@return torch.Watch?, torch.Tensor?
function Tape:watchOf(value)
  local tensor = type(value) ~= 'number' and tensorOf(value)
  return tensor and self.watches[serialOf(tensor)] or nil, tensor or nil
end

---@param value any
---@param depth? integer
---@return boolean
function Tape:traces(value, depth)
  if nested.isBranch(value) then
    for _, field in pairs((depth or 0) < 100 and value or {}) do
      if self:traces(field, (depth or 0) + 1) then
        return true
      end
    end
    return false
  end
  local watch = self:watchOf(value)
  return watch ~= nil and watch.version ~= nil
end

---Whether any running tape traces a value. With no value, whether one is running.
---@param ... any
---@return boolean
function Tape.isTraced(...)
  local observer = door.observer
  while observer do
    if getmetatable(observer) == Tape and (select('#', ...) == 0 or observer:traces((...))) then
      return true
    end
    observer = observer.outer or false
  end
  return false
end

---@param name string
---@param value table
---@return table regions
function Tape:regionsIn(name, value)
  return nested.map(value, function(leaf)
    return type(leaf) ~= 'table' and self:regionOf(name, leaf) or nil
  end)
end

---@param name string
---@param value any
---@return any regions Those of what is traced in it, or nil if nothing is.
function Tape:regionOf(name, value)
  if type(value) == 'table' then
    return self:traces(value) and self:regionsIn(name, value) or nil
  end
  local watch, tensor = self:watchOf(value)
  if not (watch and watch.version and tensor and C.th_tensor_rank(tensor) > 0) then
    return nil
  elseif writesOf(tensor) ~= watch.writes then
    Tape.refuseChanged(name)
  end
  return Region.of(watch.version, tensor)
end

---@param x torch.Tensor
---@return torch.Watch
function Tape:watch(x)
  local serial = serialOf(x)
  self.watches[serial] = self.watches[serial] or { writes = writesOf(x), kept = {} }
  return self.watches[serial]
end

---Starts to trace a tensor that has just been written.
---@param x torch.Tensor
---@return torch.Region, boolean replaces
function Tape:trace(x)
  local watch = self:watch(x)
  local isWhole = C.th_is_contiguous(x) and C.th_tensor_count(x) == C.th_lua_storage_size(x)
  local replaces = isWhole or not watch.version
  watch.version = replaces and { element = types.of(x), size = 0 } or watch.version
  return Region.of(watch.version, x), replaces
end

---@param value any
---@return any kept
function Tape:keep(value)
  if type(value) == 'table' then
    return nested.isBranch(value) and nested.mapWith(value, Tape.keep, self) or value
  elseif not ofTensor(value) then
    return value
  end
  local view = types.of(value).newUnscoped()
  -- A storage whose writes cannot be counted gives a new count every time.
  if writesOf(value) ~= writesOf(value) or C.th_tensor_rank(value) == 0 then
    return setmetatable({ tensor = steps.convert(NAME, view, value) }, Kept)
  end
  local watch = self:watch(value)
  if C.th_set(view, value) ~= 0 then
    door.raiseLast(NAME)
  end
  watch.kept[#watch.kept + 1] = setmetatable({ tensor = view, watch = watch }, Kept)
  return watch.kept[#watch.kept]
end

---Copies what is kept of a storage that is about to be written.
---@param name string
---@param value any
function Tape:prepareToWrite(name, value)
  local watch, tensor = self:watchOf(value)
  if not (watch and tensor) then
    return
  elseif writesOf(tensor) ~= watch.writes then
    Tape.refuseChanged(name)
  elseif watch.version and watch.version.isArgument then
    errors.raise(
      name,
      "cannot change the argument of torch.grad's function in place. Clone it first"
    )
  end
  for _, kept in ipairs(watch.kept) do
    local view = kept.tensor
    kept.tensor, kept.watch = steps.convert(NAME, types.of(view).newUnscoped(), view), nil
    scopes.release(view)
  end
  watch.kept = {}
  self.watches[serialOf(tensor)] = watch.version and watch
end

---Notes a write that the tape has seen.
---@param value any
function Tape:recount(value)
  local watch, tensor = self:watchOf(value)
  if watch then
    watch.writes = writesOf(tensor)
  end
end

---@param value any
---@param ... any
---@return ...
function Tape:recounted(value, ...)
  self:recount(value)
  return ...
end

---An operation with no rule at all. It may not touch what is traced, and may write to anything else.
---@param name string
---@param operation torch.Operation
---@param ... any
---@return ...
function Tape:seeUnknown(name, operation, ...)
  local arguments, isDeclared = table.pack(...), operation.parameters[1] and not operation.exposes
  for i = 1, select('#', ...) do
    local parameter = operation.parameters[i]
    local mode = parameter and parameter.mode
    if self:traces(arguments[i]) then
      errors.raise(name, 'has no derivative, so it cannot take a traced value. Use torch.detach')
    elseif not isDeclared or mode == 'out' or mode == 'inout' then
      self:prepareToWrite(name, arguments[i])
    end
  end
  return door.pass(operation, ...)
end

---Records that a tensor was overwritten, by the node's operation or with constants.
---@param node torch.Node
---@param x torch.Tensor
---@param isTraced boolean
function Tape:addNode(node, x, isTraced)
  self:recount(x)
  local watch = self:watchOf(x)
  if C.th_tensor_rank(x) == 0 or not (isTraced and Tape.isReal(x) or watch and watch.version) then
    return
  end
  node.output, node.replaces = self:trace(x)
  if node.replaces and not isTraced then
    self.watches[serialOf(x)].version = nil
    return
  end
  for i, region in pairs(not node.replaces and node.plan and node.regions or {}) do
    local isSame = debug.getmetatable(region) == Region and node.plan.rules[i] == rules.same
    node.keeps = node.keeps or isSame and region:equals(node.output) and i or nil
  end
  if not node.keeps and node.output.strides and node.output:overlapsItself() then
    errors.raise(node.name, 'cannot follow a write to a traced tensor that overlaps itself')
  end
  self.nodes[#self.nodes + 1] = node
end

---@param name string
---@param operation torch.Operation
---@param arguments { n: integer }
---@return ...
function Tape:seeDerivable(name, operation, arguments)
  local plan = plans.of(operation)
  local regions, values, isTraced = {}, {}, false
  for _, i in ipairs(plan.operands) do
    regions[i] = self:regionOf(name, arguments[i])
    if regions[i] and plan.rules[i] == nil then
      errors.raise(
        name,
        '%s: has no derivative, so it cannot be traced',
        operation.parameters[i].name
      )
    end
    isTraced = isTraced or regions[i] ~= nil
  end
  for i in pairs(regions) do
    for _, source in ipairs(plan.before[i]) do
      values[source] = values[source] == nil and self:keep(arguments[source]) or values[source]
    end
  end
  for _, i in ipairs(plan.written) do
    self:prepareToWrite(name, arguments[i])
  end

  local results = table.pack(door.pass(operation, unpack(arguments, 1, arguments.n)))
  local node = { name = name, plan = isTraced and plan or nil, regions = regions, values = values }
  if isTraced and not plan.written[1] and tensorOf(results[1]) == nil then
    results[1] = numbers.over(numbers.cellOf(results[1]))
  end
  for order, i in ipairs(plan.written) do
    local refusal = order > 1
      and isTraced
      and ('%s: has no derivative'):format(operation.parameters[i].name)
    local own = order == 1 and node or { name = name, regions = {}, values = {}, refusal = refusal }
    self:addNode(own, arguments[i], isTraced)
  end
  if isTraced and not plan.written[1] then
    node.givesNumber = cells[results[1]] ~= nil
    self:addNode(node, assert(tensorOf(results[1])), true)
  end
  for i in pairs(node.output and regions or {}) do
    for _, source in ipairs(plan.after[i]) do
      values[source] = values[source] or self:keep(arguments[source] or results[1])
    end
  end
  return unpack(results, 1, results.n)
end

---A function with a backward pass of the user's own. Its results are new tensors.
---@param operation torch.Operation
---@param forward function
---@param backward function
---@param arguments table
---@return any
function Tape:seePrimitive(operation, forward, backward, arguments)
  local regions = self:regionOf(operation.name, arguments)
  local values = regions and { backward, self:keep(arguments) }
  local result = door.pass(operation, forward, backward, arguments)
  if not regions then
    return result
  end
  result = nested.map(result, function(leaf)
    return type(leaf) == 'number' and numbers.over(numbers.cellOf(leaf)) or leaf
  end)
  local output = nested.map(result, function(leaf)
    local x = tensorOf(leaf)
    return x and C.th_tensor_rank(x) > 0 and Tape.isReal(x) and self:trace(x) or nil
  end)
  values.result = self:keep(result)
  local node = {
    name = operation.name,
    regions = regions,
    values = values,
    output = output,
    isPrimitive = true,
  }
  self.nodes[#self.nodes + 1] = node
  return result
end

---@param operation torch.Operation
---@param ... any
---@return ...
function Tape:see(operation, ...)
  local name = operation.blames and errors.nameOf((...)) or operation.name
  if operation.query then
    return door.pass(operation, ...)
  elseif operation.view then
    -- Growing a storage counts as a write.
    local resized = select(operation.blames and 2 or 1, ...)
    local watch, tensor = self:watchOf(resized)
    local isCounted = watch and writesOf(tensor) == watch.writes
    return self:recounted(isCounted and resized, door.pass(operation, ...))
  elseif operation.isPrimitive then
    return self:seePrimitive(operation, ...)
  elseif operation.gradient ~= nil then
    return self:seeDerivable(name, operation, table.pack(...))
  elseif operation.onTensors and (cells[...] or cells[select(2, ...) or 0]) then
    return door.under(self, numbers.apply, operation.onTensors, ...)
  elseif operation.run and not operation.exposes then
    return door.under(self, operation.perform, ...)
  end
  return self:seeUnknown(name, operation, ...)
end

return Tape
