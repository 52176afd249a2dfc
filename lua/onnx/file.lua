---Writes a graph as a ModelProto.
local Graph = require('onnx.Graph')
local extend = require('torch.extend')
local paths = require('paths')
local sizes = require('onnx.sizes')
local torch = require('torch')

local NAME, OPSET, IR_VERSION = 'onnx.export', 17, 8

local native, calls = extend.library('onnx'), {}
for key, parameters in pairs({
  open = 'field: path',
  close = '',
  number = 'field: path, value: number',
  text = 'field: path, text: path',
  elements = '[field: path], x: Tensor',
  write = 'path: path, [dataPath: path]',
}) do
  extend.internal(
    calls,
    key,
    NAME,
    { 'writer: cdata, ' .. parameters, call = native['th_onnx_' .. key] }
  )
end

---Adds a table's fields to the present message. A list is a repeated field.
---@param writer ffi.cdata*
---@param field string
---@param value any
local function put(writer, field, value)
  if type(value) ~= 'table' then
    local call = torch.isTensor(value) and calls.elements
      or type(value) == 'string' and calls.text
      or calls.number
    return call(writer, field, value)
  elseif value[1] ~= nil or next(value) == nil and field ~= 'shape' then
    for _, item in ipairs(value) do
      put(writer, field, item)
    end
    return
  end
  calls.open(writer, field)
  for key, item in pairs(value) do
    put(writer, key, item)
  end
  calls.close(writer)
end

local FLOAT_ATTRIBUTES = { alpha = true, beta = true, bias = true, epsilon = true }

---@param attributes table<string, any>
---@return table[]
local function attributesOf(attributes)
  local list = {}
  for i, name in ipairs(extend.sortedKeys(attributes)) do
    local value = attributes[name]
    local field = type(value) == 'table' and 'ints'
      or type(value) == 'string' and 's'
      or FLOAT_ATTRIBUTES[name] and 'f'
      or 'i'
    list[i] = { name = name, type = ({ f = 1, i = 2, s = 3, ints = 7 })[field], [field] = value }
  end
  return list
end

---The GraphProto under construction.
---@class onnx.Proto
---@field node table[]
---@field initializer table[]
---@field input table[]
---@field output table[]
---@field tensors torch.Tensor[] The elements of each initializer, as they are in the model.
---@field outputs table<string, string[]> Those of each node.
---@field known table<string, string> The names of constants, by what they hold.
local Proto = {}
Proto.__index = Proto

---@param x torch.Tensor
---@param type string
---@param dims integer[]
---@param key string|integer It is the same for equal constants.
---@param name? string
---@return string name
function Proto:constant(x, type, dims, key, name)
  key = ('%s %s %s'):format(type, table.concat(dims, 'x'), key)
  if not self.known[key] then
    name = name and not self.known[name] and name
      or ('%s_%d'):format(name or 'constant', #self.tensors + 1)
    self.known[key], self.known[name], self.tensors[#self.tensors + 1] = name, name, x
    table.insert(
      self.initializer,
      { name = name, dims = dims, data_type = Graph.TYPE_CODES[type], type = type }
    )
  end
  return self.known[key]
end

---@param list integer[]
---@return string name
function Proto:integers(list)
  return self:constant(torch.LongTensor(list), 'Long', { #list }, table.concat(list, ' '))
end

---@param operator string
---@param inputs string[]
---@param attributes? table
---@return string name That of the first output.
function Proto:add(operator, inputs, attributes)
  local name = ('%s_%d'):format(operator, #self.node + 1)
  local output = { name, operator == 'TopK' and name .. '_2' or nil }
  self.outputs[name] = output
  table.insert(self.node, {
    op_type = operator,
    name = name,
    input = inputs,
    output = output,
    attribute = attributesOf(attributes or {}),
  })
  return name
end

---@param terms onnx.Term[]
---@param names string[]
---@return string name
function Proto:computed(terms, names)
  local parts, offsets, varies = {}, {}, false
  for i, term in ipairs(terms) do
    offsets[i], varies = term.offset, varies or term.value ~= nil
  end
  for i, term in ipairs(varies and terms or {}) do
    local name = term.value
      and self:add('Shape', { names[term.value] }, { start = term.dim - 1, ['end'] = term.dim })
    for _, step in ipairs({
      { 'Mul', term.factor },
      { 'Div', term.divisor },
      { 'Add', term.offset ~= 0 and term.offset },
    }) do
      name = name and step[2] and self:add(step[1], { name, self:integers({ step[2] }) }) or name
    end
    parts[i] = name or self:integers({ term.offset })
  end
  return not varies and self:integers(offsets)
    or parts[2] and self:add('Concat', parts, { axis = 0 })
    or parts[1]
end

---@param traces onnx.Trace[]
---@param position integer
---@param name string
---@param labels table<string, string> The name of each free dimension, by its sizes in the traces.
---@return table
local function describe(traces, position, name, labels)
  local value, dims = traces[1].values[position], {}
  for dim, size in ipairs(value.sizes) do
    local samples, varies = sizes.samples(traces, position, 'sizes', dim)
    local key = table.concat(samples, ' ')
    local usual = dim == 1 and 'batch'
      or #value.sizes == 4 and ({ nil, 'channels', 'height', 'width' })[dim]
    labels[key] = labels[key]
      or varies and (value.input == 1 and usual or ('%s_%d'):format(name, dim))
    dims[dim] = varies and { dim_param = labels[key] } or { dim_value = size }
  end
  return {
    name = name,
    type = {
      tensor_type = { elem_type = Graph.TYPE_CODES[value.type], shape = { dim = dims[1] and dims } },
    },
  }
end

---@param traces onnx.Trace[]
---@return onnx.Proto
local function protoOf(traces)
  local self = setmetatable(
    { node = {}, initializer = {}, input = {}, output = {}, tensors = {}, known = {}, outputs = {} },
    Proto
  )
  local first, terms, names, labels = traces[1], assert(sizes.resolve(traces)), {}, {}
  for position, value in ipairs(first.values) do
    local name
    if value.input then
      name = (first.values[2] or {}).input and 'input' .. value.input or 'input'
      self.input[value.input] = describe(traces, position, name, labels)
    elseif value.tensor then
      name =
        self:constant(value.tensor, value.type, value.sizes, value.name or position, value.name)
    elseif value.number then
      name = self:constant(
        torch.DoubleTensor({ value.number }),
        value.type,
        {},
        ('%a'):format(value.number)
      )
    elseif value.integers then
      name = self:computed(terms[position], names)
    else
      local inputs = {}
      for i, input in ipairs(value) do
        inputs[i] = input and names[first.positions[input]] or ''
      end
      name = value.of and inputs[1] .. '_2' or self:add(value.operator, inputs, value.attributes)
      if value.of then
        self.outputs[inputs[1]][2] = name
      end
    end
    names[position] = name
  end
  for i, output in ipairs(first.outputs) do
    local name = first.outputs[2] and 'output' .. i or 'output'
    self:add('Identity', { names[first.positions[output]] })
    self.node[#self.node].output = { name }
    self.output[i] = describe(traces, first.positions[output], name, labels)
  end
  return self
end

---Smaller constants stay in the model's file, where tools can read shapes from them.
local LEAST_EXTERNAL_BYTES = 1024

---@param traces onnx.Trace[]
---@param path string
---@param limit number The bytes of weights above which they go into a second file.
return function(traces, path, limit)
  local proto, total, offset = protoOf(traces), 0, 0
  for i, initializer in ipairs(proto.initializer) do
    local x = proto.tensors[i]:type(('torch.%sTensor'):format(initializer.type)):contiguous()
    proto.tensors[i], initializer.type, total = x, nil, total + x:nElement() * x:elementSize()
  end
  local dataPath = total > limit and path .. '.data' or nil
  local writer = native.th_onnx_new()
  extend.expect(writer ~= nil, NAME, 'model', 'one that fits in memory', nil)
  local ok, problem = pcall(function()
    for i, x in ipairs(proto.tensors) do
      local initializer, bytes = proto.initializer[i], x:nElement() * x:elementSize()
      if dataPath and bytes >= LEAST_EXTERNAL_BYTES then
        calls.elements(writer, nil, x)
        initializer.data_location = 1
        initializer.external_data = {
          { key = 'location', value = paths.basename(dataPath) },
          { key = 'offset', value = ('%.0f'):format(offset) },
          { key = 'length', value = ('%.0f'):format(bytes) },
        }
        offset = offset + bytes
      else
        initializer.raw_data = bytes > 0 and x or nil
      end
    end
    put(writer, 'ir_version', IR_VERSION)
    put(writer, 'producer_name', 'Relight')
    put(writer, 'opset_import', { version = OPSET })
    put(writer, 'graph', {
      name = 'model',
      node = proto.node,
      initializer = proto.initializer,
      input = proto.input,
      output = proto.output,
    })
    calls.write(writer, path, dataPath)
  end)
  native.th_onnx_free(writer)
  if not ok then
    error(problem, 0)
  end
end
