---Exports models to ONNX, by tracing them.
local Tracer = require('onnx.Tracer')
local extend = require('torch.extend')
local model = require('onnx.model')
local onnx = require('onnx.public')
local shapes = require('onnx.shapes')
local sizes = require('onnx.sizes')
local torch = require('torch')
local write = require('onnx.file')

local NAME = 'onnx.export'

---@class onnx.Job
---@field subject nn.Module|function
---@field example any
---@field inputs torch.Tensor[] The example's tensors.
---@field paths table<any, string>
---@field types table<string, string>
local Job = {}
Job.__index = Job

---@param value any
---@param what string
---@param list torch.Tensor[]
---@param depth integer
---@return torch.Tensor[] list With the tensors added in the order of their keys.
local function flatten(value, what, list, depth)
  if type(value) == 'table' and depth < 100 then
    for _, key in ipairs(extend.sortedKeys(value)) do
      flatten(value[key], what, list, depth + 1)
    end
    return list
  end
  local numbers = extend.tracedNumbers()
  local x = numbers.isTraced(value) and numbers.cellOf(value) or value
  local holds = torch.isTensor(x) and x:dim() > 0
  extend.expect(holds, NAME, what, 'a tensor with elements, or a table of them', value)
  list[#list + 1] = x
  return list
end

---@param value any
---@param exchange fun(x: torch.Tensor): torch.Tensor
---@return any
local function rebuilt(value, exchange)
  if type(value) ~= 'table' then
    return exchange(value)
  end
  local copy = {}
  for _, key in ipairs(extend.sortedKeys(value)) do
    copy[key] = rebuilt(value[key], exchange)
  end
  return copy
end

---@param graph onnx.Graph
---@param outputs onnx.Value[]
---@return onnx.Trace
local function pruned(graph, outputs)
  local needed, trace = {}, { values = {}, positions = {}, outputs = outputs }
  for _, output in ipairs(outputs) do
    needed[output] = true
  end
  for i = #graph.values, 1, -1 do
    for _, input in ipairs(needed[graph.values[i]] and graph.values[i] or {}) do
      ---@cast input any
      needed[input] = true
    end
  end
  for _, value in ipairs(graph.values) do
    if needed[value] or value.input then
      trace.values[#trace.values + 1] = value
      trace.positions[value] = #trace.values
    end
  end
  return trace
end

---Runs the model once.
---@param wanted integer[][] The sizes of each input, to which the example's is tiled.
---@return onnx.Trace
function Job:trace(wanted)
  local subject, parameters, places = self.subject, {}, {}
  if type(subject) == 'table' then
    subject, parameters, places = model.copy(subject, self.paths)
  end
  local tracer, count = Tracer.new(parameters, self.types), 0
  local graph, memory = tracer.graph, tracer.memory
  local given = rebuilt(self.example, function(x)
    count = count + 1
    for dim, size in ipairs(wanted[count]) do
      x = x:index(
        dim,
        torch
          .LongTensor()
          :range(0, size - 1)
          :fmod(x:size(dim))
          :add(1)
          :typeAs(extend.typeOf(x).kin.Long.newTensor())
      )
    end
    memory:write(x, graph:add({ input = count, type = graph:typeOf(x), sizes = wanted[count] }))
    return x
  end)
  local function run()
    return type(subject) == 'table' and { subject:forward(given) } or { subject(given) }
  end
  local ok, results = pcall(extend.intercept, { 'updateOutput' }, function(...)
    return tracer:seeLayer(...)
  end, extend.observe, tracer, run)
  local outputs, copies = {}, {}
  if ok and not tracer.refusal then
    for i, x in ipairs(flatten(results, 'the output', {}, 1)) do
      outputs[i], copies[i] =
        tracer:guarded('the output', pcall(graph.use, graph, memory:read(x))), x:clone()
    end
  end
  memory:restoreParameters()
  local refusal = tracer.refusal
  if refusal and refusal.layer then
    local place = (places[refusal.layer] or '') ~= '' and ' at ' .. places[refusal.layer] or ''
    extend.raise(NAME, '%s%s: %s', torch.type(refusal.layer), place, refusal.problem)
  elseif refusal then
    extend.raise(NAME, '%s', refusal.problem)
  elseif not ok then
    error(results, 0)
  end
  local trace = pruned(graph, outputs)
  trace.results = copies
  return trace
end

---@param base integer[][]
---@param input integer
---@param dim integer
---@param size integer
---@return integer[][] sizes The inputs that are like that one in that dimension change with it.
local function varied(base, input, dim, size)
  local changed = {}
  for i, own in ipairs(base) do
    local isAlike = own[dim] == base[input][dim] and (dim == 1 or #own == #base[input])
    changed[i] = isAlike and shapes.with(own, dim, size) or own
  end
  return changed
end

---@param wanted integer[][]
---@return onnx.Trace? trace Nil if the model does not take those sizes.
function Job:attempt(wanted)
  local ok, trace = pcall(torch.scope, self.trace, self, wanted)
  return ok and trace or nil
end

---Adds the traces at other sizes of one dimension, if the same graph serves them all.
---@param traces onnx.Trace[]
---@param base integer[][]
---@param input integer
---@param dim integer
---@return boolean isFree
function Job:free(traces, base, input, dim)
  -- A network that halves its input several times may need a multiple of 32.
  local size, all = base[input][dim], { unpack(traces) }
  local step = dim == 1 and 1 or size >= 32 and 32 or size
  for turn, other in ipairs({ size + step, size + (step == 3 and 1 or 3), size + 2 * step }) do
    local trace = #all < #traces + 2 and self:attempt(varied(base, input, dim, other))
    if trace and not sizes.alike(traces[1], trace) or turn == 1 and not trace then
      return false
    end
    all[#all + 1] = trace or nil
  end
  if not sizes.resolve(all) then
    return false
  end
  for i, trace in ipairs(all) do
    traces[i], trace.results = trace, i == 1 and trace.results or {}
  end
  return true
end

---Whether a batch of the example twice gives the example's results twice.
---@param single onnx.Trace
---@param double onnx.Trace
---@return boolean
local function repeats(single, double)
  for i, x in ipairs(single.results) do
    local both, own = double.results[i], x:double():view(1, -1)
    if not both or both:size(1) ~= 2 or both:nElement() ~= 2 * x:nElement() then
      return false
    elseif (both:double():view(2, -1) - own):abs():max() > 1e-3 * (1 + own:norm(math.huge)) then
      return false
    end
  end
  return #single.results == #double.results
end

---@return onnx.Trace[]
function Job:traces()
  local base = {}
  for i, x in ipairs(self.inputs) do
    base[i] = extend.sizesOf(x)
  end
  local traces = { torch.scope(self.trace, self, base) }
  -- Many layers treat a batch of one as no batch, so the graph is taken from a batch of two.
  local doubled = base[1][1] == 1 and varied(base, 1, 1, 2) or nil
  local batched = { doubled and self:attempt(doubled) or nil }
  if
    doubled
    and batched[1]
    and repeats(traces[1], batched[1])
    and self:free(batched, doubled, 1, 1)
  then
    traces, base = batched, doubled
  end
  local tried = { [base == doubled and '1 2' or ''] = true }
  for input, own in ipairs(base) do
    for dim, size in ipairs(own) do
      local key = dim == 1 and '1 ' .. size or ('%d %d %d'):format(dim, size, #own)
      tried[key] = tried[key] or self:free(traces, base, input, dim) or true
    end
  end
  return traces
end

extend.topic('Functions')

extend.declare(onnx, NAME, {
  doc = 'Writes a module as it evaluates, or a function of one argument, as an ONNX file. `example` is an '
    .. 'input: a tensor, or a table of them. Double is exported as Float unless `double` is set. Weights '
    .. 'of more than `limit` bytes in all go into a second file, `path .. ".data"`. `name` is put before '
    .. "the weights' names.",
  positional = true,
  {
    'model: table|function, example: AnyTensor|table, path: path, '
      .. '[options: { [double: boolean = false], [limit: number = 2e9], [name: string] }]',
    run = function(subject, example, path, options)
      local isModel = type(subject) == 'function' or subject.updateOutput and subject.evaluate
      extend.expect(isModel, NAME, 'model', 'a module or a function', subject)
      local job = setmetatable({
        subject = subject,
        example = example,
        inputs = flatten(example, 'example', {}, 1),
        paths = model.pathsIn(subject, options.name),
        types = { Double = options.double and 'Double' or 'Float' },
      }, Job)
      extend.expect(job.inputs[1], NAME, 'example', 'at least one tensor', example)
      local random = torch.getRNGState()
      write(job:traces(), path, options.limit)
      torch.setRNGState(random)
    end,
  },
})

return onnx
