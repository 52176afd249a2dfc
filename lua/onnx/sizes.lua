---Makes one graph from traces at several sizes. The traces must have the same nodes and constants.
---A list of integers that differs between them is computed from the sizes of earlier values.
local shapes = require('onnx.shapes')
local torch = require('torch')

local sizes = {}

---One run of the model.
---@class onnx.Trace
---@field values onnx.Value[] Those that the outputs need, and the inputs, in order.
---@field outputs onnx.Value[]
---@field positions table<onnx.Value, integer> In `values`.
---@field results torch.Tensor[]

---`size * factor / divisor + offset` of one dimension of a value, or a constant.
---@class onnx.Term
---@field value? integer Its position.
---@field dim? integer
---@field factor? integer
---@field divisor? integer
---@field offset integer

---@param value any
---@return string
local function text(value)
  if type(value) ~= 'table' then
    return tostring(value)
  end
  local parts = {}
  for key, item in pairs(value) do
    parts[#parts + 1] = ('%s=%s'):format(key, text(item))
  end
  table.sort(parts)
  return table.concat(parts, ',')
end

---@param trace onnx.Trace
---@param value onnx.Value
---@return string form All of it that must not depend on the sizes, but a constant's elements.
local function formOf(trace, value)
  local inputs = {}
  for i, input in ipairs(value) do
    inputs[i] = trace.positions[input] or 0
  end
  return text({
    value.type,
    value.operator,
    value.attributes,
    value.input,
    value.number,
    value.name,
    value.integers and #value.integers,
    inputs,
    value.tensor and value.sizes,
  })
end

---@param one torch.Tensor
---@param other torch.Tensor
---@return boolean
local function areEqual(one, other)
  return one:isSetTo(other) or torch.type(one) == torch.type(other) and one:equal(other)
end

---@param first onnx.Trace
---@param other onnx.Trace
---@return boolean
function sizes.alike(first, other)
  if #first.values ~= #other.values or #first.outputs ~= #other.outputs then
    return false
  end
  for i, value in ipairs(first.values) do
    local twin = other.values[i]
    if
      formOf(first, value) ~= formOf(other, twin)
      or value.tensor and not areEqual(value.tensor, twin.tensor)
    then
      return false
    end
    -- One copy is enough.
    twin.tensor = value.tensor
  end
  for i, output in ipairs(first.outputs) do
    if
      first.positions[output] ~= other.positions[other.outputs[i]]
      or #output.sizes ~= #other.outputs[i].sizes
    then
      return false
    end
  end
  return true
end

---@param traces onnx.Trace[]
---@param position integer
---@param field string
---@param index integer
---@return integer[] samples One from each trace.
---@return boolean varies
function sizes.samples(traces, position, field, index)
  local samples, varies = {}, false
  for i, trace in ipairs(traces) do
    samples[i] = (trace.values[position][field] or {})[index] or 0
    varies = varies or samples[i] ~= samples[1]
  end
  return samples, varies
end

---Ways to get `wanted` from a size, the simplest first.
-- stylua: ignore
local RELATIONS = {
  function() return { offset = 0 } end,
  function(wanted, size) return { offset = wanted - size } end,
  function(wanted, size) return { offset = 0, factor = math.floor(wanted / size) } end,
  function(wanted, size) return wanted > 0 and { offset = 0, divisor = math.max(1, math.floor(size / wanted)) } end,
}

---@param wanted integer[]
---@param known { value: integer, dim: integer, samples: integer[] }[]
---@param relations integer How many of them to try.
---@return onnx.Term?
local function termFor(wanted, known, relations)
  for relation = 1, relations do
    -- The nearest value is the likeliest cause.
    for i = #known, 1, -1 do
      local samples = known[i].samples
      local term = RELATIONS[relation](wanted[1], samples[1])
      for trace, size in ipairs(samples) do
        term = term
          and size * (term.factor or 1) / (term.divisor or 1) + term.offset == wanted[trace]
          and term
      end
      if term then
        term.value, term.dim = known[i].value, known[i].dim
        return term
      end
    end
  end
end

---@param traces onnx.Trace[]
---@param position integer That of a list of integers.
---@param reshaped? integer That of the value that it is the new shape of.
---@param known table[]
---@return onnx.Term[]? terms
local function termsFor(traces, position, reshaped, known)
  local terms, open = {}, {}
  for i, number in ipairs(traces[1].values[position].integers) do
    local samples, varies = sizes.samples(traces, position, 'integers', i)
    local isKept = varies
      and reshaped
      and shapes.equal(samples, (sizes.samples(traces, reshaped, 'sizes', i)))
    -- In a Reshape, 0 keeps a size.
    terms[i] = { offset = isKept and 0 or number }
    open[#open + 1] = varies and not isKept and { i, samples } or nil
  end
  -- And -1 takes what is left, which is best spent on a size that no other equals.
  local spare = reshaped and open[1]
  for _, entry in ipairs(reshaped and open or {}) do
    spare = not termFor(entry[2], known, 1) and entry or spare
  end
  for _, entry in ipairs(open) do
    terms[entry[1]] = entry == spare and { offset = -1 } or termFor(entry[2], known, #RELATIONS)
    if not terms[entry[1]] then
      return nil
    end
  end
  return terms
end

---@param traces onnx.Trace[] They are alike.
---@return table<integer, onnx.Term[]>? terms For each list of integers. Nil if one follows no size.
function sizes.resolve(traces)
  local first, terms, known, reshaped = traces[1], {}, {}, {}
  for _, value in ipairs(first.values) do
    if value.operator == 'Reshape' then
      reshaped[value[2]] = first.positions[value[1]]
    end
  end
  for position, value in ipairs(first.values) do
    terms[position] = value.integers and termsFor(traces, position, reshaped[value], known)
    if value.integers and not terms[position] then
      return nil
    end
    for dim in ipairs(value.sizes or {}) do
      local samples, varies = sizes.samples(traces, position, 'sizes', dim)
      known[#known + 1] = varies and { value = position, dim = dim, samples = samples } or nil
    end
  end
  return terms
end

return sizes
