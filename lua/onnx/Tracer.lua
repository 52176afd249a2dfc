---The observer that turns the operations on traced tensors into a graph.
local Graph = require('onnx.Graph')
local Memory = require('onnx.Memory')
local extend = require('torch.extend')
local formula = require('onnx.forms.formula')
local layers = require('onnx.forms.layers')
local operators = require('onnx.forms.operators')
local shapes = require('onnx.shapes')
local torch = require('torch')

local numbers = extend.tracedNumbers()

---@class onnx.Tracer: torch.Observer
---@field graph onnx.Graph
---@field memory onnx.Memory
---@field layers nn.Module[] Those that are running, the outermost first.
---@field refusal? { problem: string, layer: nn.Module? } It stands even if the model catches the error.
---@field isRunning? boolean An error now is the operation's own, and not one of exporting it.
local Tracer = {}
Tracer.__index = Tracer

---@param parameters table<torch.Tensor, string>
---@param types table<string, string>
---@return onnx.Tracer
function Tracer.new(parameters, types)
  local graph = Graph.new(types)
  return setmetatable(
    { graph = graph, memory = Memory.new(graph, parameters), layers = {} },
    Tracer
  )
end

---@param problem string
function Tracer:refuse(problem)
  self.refusal = self.refusal or { problem = problem, layer = self.layers[#self.layers] }
  error(problem, 0)
end

---@param value any
---@return torch.Tensor? tensor A traced number's cell, or a vector over a storage.
local function tensorOf(value)
  if torch.isStorage(value) then
    return extend.typeNamed((torch.type(value):gsub('Storage', 'Tensor'))).tensorClass.new(value)
  end
  return torch.isTensor(value) and value or numbers.isTraced(value) and numbers.cellOf(value) or nil
end

---@param value any
---@return boolean
function Tracer:traces(value)
  for _, item in ipairs(type(value) == 'table' and not getmetatable(value) and value or {}) do
    if tensorOf(item) and self:traces(item) then
      return true
    end
  end
  local tensor = tensorOf(value)
  return tensor ~= nil and self.memory:isTraced(tensor)
end

---@param value any An argument.
---@return any value What a form gets for it.
function Tracer:read(value)
  if type(value) == 'table' and torch.isTensor(value[1]) then
    local list = {}
    for _, item in ipairs(value) do
      list[#list + 1] = self:read(item)
    end
    return list
  elseif numbers.isTraced(value) then
    return shapes.reshape(self.graph, self.memory:read(numbers.cellOf(value)), {})
  elseif torch.isTensor(value) then
    return value:dim() > 0 and self.memory:read(value) or nil
  end
  return value
end

---Calls a form with the values that its parameters name.
---@param form function
---@param named table<string, any>
---@return onnx.Value ...
function Tracer:apply(form, named)
  local arguments, count = {}, debug.getinfo(form, 'u').nparams
  for i = 1, count do
    arguments[i] = named[debug.getlocal(form, i)]
  end
  return form(unpack(arguments, 1, count))
end

---@param operation torch.Operation
---@param ... any
---@return ...
function Tracer:record(operation, ...)
  local graph, memory, arguments = self.graph, self.memory, table.pack(...)
  local named, written, rank = { graph = graph, operation = operation }, {}, nil
  for i, parameter in ipairs(operation.parameters) do
    local mode = parameter.mode
    written[#written + 1] = (mode == 'out' or mode == 'new' or mode == 'inout') and arguments[i]
      or nil
    if mode ~= 'out' and mode ~= 'new' then
      named[parameter.name] = self:read(arguments[i])
      rank = rank or torch.isTensor(arguments[i]) and arguments[i]:dim()
    end
  end
  for _, x in ipairs(written) do
    memory:noteBackground(x)
    memory:prepareToWrite(x)
  end
  self.isRunning = true
  local results = table.pack(extend.pass(operation, ...))
  self.isRunning = false
  results[1] = type(results[1]) == 'number' and numbers.over(numbers.cellOf(results[1]))
    or results[1]
  written[1] = written[1] or tensorOf(results[1])
  if not written[1] or written[1]:dim() == 0 then
    error('its result is empty', 0)
  end
  local dim = named.dim or -1
  named.sizes, named.type = extend.sizesOf(written[1]), graph:typeOf(written[1])
  named.named = named
  named.axis = dim < 0 and (rank or 0) + dim or dim - 1
  local values = { self:apply(operators[operation.onnx] or operation.onnx or formula, named) }
  for i, x in ipairs(written) do
    if x:dim() == 0 then
      break
    end
    local value = values[i] or shapes.unwritten(graph, graph:typeOf(x), extend.sizesOf(x))
    value = graph:cast(value, graph:typeOf(x))
    value.sizes = value.sizes or extend.sizesOf(x)
    memory:write(
      x,
      shapes.expand(graph, shapes.pair(graph, value, extend.sizesOf(x)), extend.sizesOf(x))
    )
  end
  return unpack(results, 1, results.n)
end

---An operation on constants just runs, but may overwrite something traced.
---@param operation torch.Operation
---@param ... any
---@return ...
function Tracer:fold(operation, ...)
  local written = {}
  for i = 1, select('#', ...) do
    local parameter, x = operation.parameters[i], tensorOf((select(i, ...)))
    local mode = parameter and not operation.exposes and parameter.mode or not parameter and 'inout'
    if x and (mode == 'out' or mode == 'new' or mode == 'inout') then
      self.memory:prepareToWrite(x)
      written[#written + 1] = x
    end
  end
  local results = table.pack(extend.pass(operation, ...))
  for _, x in ipairs(written) do
    if self.memory:isTraced(x) and x:dim() > 0 then
      self.memory:write(x, self.memory:constant(x:clone()))
    elseif
      not self.memory.blocks[self.memory.serial(x)] or x:nElement() == #(x:storage() or {})
    then
      self.memory:resized(x)
    end
  end
  return unpack(results, 1, results.n)
end

---@param operation torch.Operation
---@param ... any
---@return ...
function Tracer:see(operation, ...)
  local arguments, isTraced = table.pack(...), false
  if operation.view then
    local results = table.pack(extend.pass(operation, ...))
    if
      operation.parameters[operation.blames and 2 or 1].mode == 'inout'
      or operation.name == 'torch.Tensor'
        and not self:traces(results[1])
        and results[1]:nElement() == #(results[1]:storage() or {})
    then
      self.memory:resized(results[1])
    end
    return unpack(results, 1, results.n)
  elseif operation.query and not operation.readsValue then
    return extend.pass(operation, ...)
  elseif
    operation.onTensors and (numbers.isTraced(arguments[1]) or numbers.isTraced(arguments[2]))
  then
    return extend.under(self, numbers.apply, operation.onTensors, ...)
  elseif
    operation.run
    and not operation.onnx
    and operation.gradient == nil
    and not operation.exposes
  then
    return extend.under(self, operation.perform, ...)
  end
  for i = 1, select('#', ...) do
    local parameter = operation.parameters[i]
    local isRead = not parameter or parameter.mode ~= 'out' and parameter.mode ~= 'new'
    isTraced = isTraced or isRead and self:traces(arguments[i])
    if parameter and parameter.text == 'Generator' then
      self:refuse(operation.name .. ' draws random numbers, which the file cannot repeat')
    end
  end
  if not isTraced then
    return self:fold(operation, ...)
  elseif operation.readsValue then
    self:refuse(
      'Lua code reads the value of a traced tensor, so the graph would hold for this example only'
    )
  elseif not (operation.onnx or operation.formula) then
    self:refuse(operation.name .. ' has no ONNX form')
  end
  return self:guarded(operation.name, pcall(self.record, self, operation, ...))
end

---@param name string
---@param ok boolean
---@param ... any
---@return ...
function Tracer:guarded(name, ok, ...)
  if not ok and self.isRunning then
    self.isRunning = false
    error((...), 0)
  elseif not ok then
    self:refuse(('%s cannot be exported: %s'):format(name, tostring((...))))
  end
  return ...
end

---Gets each call of a layer's `updateOutput`.
---@param method function
---@param layer nn.Module
---@param input any
---@return any output
function Tracer:seeLayer(method, layer, input, ...)
  local depth = #self.layers
  local output
  local form = self.layers[depth] ~= layer and layers[torch.typename(layer)]
  self.layers[depth + 1] = layer
  local value = form
    and torch.isTensor(input)
    and self:traces(input)
    and extend.under(false, function()
      return form(self.graph, layer, self.memory:read(input))
    end)
  if value then
    output = extend.under(false, method, layer, input)
    extend.under(false, function()
      output = output:clone()
      layer.output = output
      self.memory:write(output, shapes.sized(value, extend.sizesOf(output)))
    end)
  else
    output = method(layer, input, ...)
  end
  self.layers[depth + 1] = nil
  return output
end

return Tracer
