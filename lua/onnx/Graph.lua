---An ONNX graph under construction. `graph.Add(a, 2)` adds a node of that operator, with a table of
---attributes last if it has any.
local extend = require('torch.extend')

---A tensor of the graph. It is an input, a constant, a list of sizes, a node's output, or pending.
---@class onnx.Value
---@field type string An element type, such as "Float", or "Bool".
---@field sizes? integer[] In this trace. Steps inside a form have none.
---@field input? integer
---@field tensor? torch.Tensor
---@field number? number A scalar constant.
---@field name? string A constant's place in the model.
---@field integers? integer[] They may follow the inputs' sizes.
---@field isShape? boolean They are for a Reshape.
---@field operator? string
---@field attributes? table<string, any>
---@field [integer] onnx.Value|false The node's inputs. False leaves one out.
---@field of? onnx.Value The node whose second output it is.
---@field pending? 'Expand'|'Concat'|'unwritten' It becomes a node only if it is used whole.
---@field parts? onnx.Value[]
---@field axis? integer
---@field made? onnx.Value What a pending value became.

---@class onnx.Graph
---@field values onnx.Value[] In the order of their making, so each comes after its inputs.
---@field types table<string, string> What an element type is exported as, where not as itself.
---@field [string] any
local Graph = {}

local Value = {}

-- stylua: ignore
Graph.TYPE_CODES = {
  Float = 1, Byte = 2, Char = 3, Short = 5, Int = 6, Long = 7, Bool = 9, Half = 10, Double = 11, BFloat16 = 16,
}

-- stylua: ignore
local GIVE_BOOL = {
  Less = true, LessOrEqual = true, Greater = true, GreaterOrEqual = true, Equal = true, IsNaN = true,
}

---@param value any
---@return boolean
function Graph.isValue(value)
  return debug.getmetatable(value) == Value
end

---@param type string
---@return boolean
function Graph.isInteger(type)
  return not (type:find('Float') or type == 'Double' or type == 'Half')
end

---@param types table<string, string>
---@return onnx.Graph
function Graph.new(types)
  return setmetatable({ values = {}, types = types }, {
    __index = function(self, key)
      return Graph[key]
        or key:find('^%u') and function(...)
          return self:node(key, ...)
        end
        or nil
    end,
  })
end

---@param value table
---@return onnx.Value
function Graph:add(value)
  self.values[#self.values + 1] = not value.pending and value or nil
  return setmetatable(value, Value)
end

---@param x torch.Tensor
---@return string
function Graph:typeOf(x)
  local base = extend.typeOf(x).base
  return self.types[base] or base
end

---@param x torch.Tensor It must not change afterwards.
---@param name? string
---@return onnx.Value
function Graph:constant(x, name)
  return self:add({ tensor = x, name = name, type = self:typeOf(x), sizes = extend.sizesOf(x) })
end

---@param number number
---@param type string
---@return onnx.Value
function Graph:scalar(number, type)
  return self:add({ number = number, type = type, sizes = {} })
end

---@param integers integer[]
---@param isShape? boolean
---@return onnx.Value
function Graph:integers(integers, isShape)
  return self:add({ integers = integers, isShape = isShape, type = 'Long' })
end

---@param value onnx.Value
---@return onnx.Value real Not pending.
function Graph:use(value)
  if value.pending == 'unwritten' then
    error('it reads elements that it has not written', 0)
  elseif value.pending == 'Expand' and not value.made then
    value.made = self:node('Expand', value.parts[1], self:integers(value.sizes))
  elseif value.pending and not value.made then
    local inputs = { unpack(value.parts) }
    inputs[#inputs + 1] = { axis = value.axis } --[[@as any]]
    value.made = self:node('Concat', unpack(inputs))
  end
  if value.made then
    value.made.sizes = value.sizes
  end
  return value.made or value
end

---@param operator string
---@param ... any Values, numbers and perhaps the attributes. A number takes the values' type.
---@return onnx.Value
function Graph:node(operator, ...)
  local node, count = { operator = operator, attributes = {} }, select('#', ...)
  local inputs = { ... }
  if type(inputs[count]) == 'table' and not Graph.isValue(inputs[count]) then
    node.attributes, count = inputs[count], count - 1
  end
  while count > 0 and not inputs[count] do
    count = count - 1
  end
  for i = count, operator == 'Where' and 2 or 1, -1 do
    node.type = Graph.isValue(inputs[i]) and inputs[i].type or node.type
  end
  for i = 1, count do
    local input = inputs[i] or false
    node[i] = type(input) == 'number' and self:scalar(input, node.type) or input and self:use(input)
  end
  node.type = GIVE_BOOL[operator] and 'Bool' or node.type
  return self:add(node)
end

---@param node onnx.Value
---@param type string
---@return onnx.Value output Its second.
function Graph:second(node, type)
  return self:add({ node, of = node, type = type })
end

---@param value onnx.Value|number
---@param type string
---@return onnx.Value
function Graph:cast(value, type)
  if not Graph.isValue(value) then
    return self:scalar(value --[[@as number]], type)
  elseif value.type == type then
    return value --[[@as onnx.Value]]
  end
  local cast = self:node('Cast', value, { to = Graph.TYPE_CODES[type] })
  cast.type, cast.sizes = type, value.sizes
  return cast
end

---Positions that count from 1, as ONNX counts them.
---@param indices onnx.Value
---@return onnx.Value
function Graph:fromZero(indices)
  local shifted = self:node('Sub', self:cast(indices, 'Long'), 1)
  shifted.sizes = indices.sizes
  return shifted
end

---@param value onnx.Value
---@param type string
---@return onnx.Value positions Counting from 1.
function Graph:fromOne(value, type)
  value.type = 'Long'
  return self:cast(self:node('Add', value, 1), type)
end

return Graph
