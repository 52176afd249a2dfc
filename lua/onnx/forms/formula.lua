---The ONNX form of every element-wise formula, from the expression that defines it in lib/core.
local Graph = require('onnx.Graph')
local extend = require('torch.extend')
local ffi = require('ffi')
local shapes = require('onnx.shapes')

local native = extend.library('onnx')

---@param graph onnx.Graph
---@param x onnx.Value
---@return onnx.Value
local function truncated(graph, x)
  return graph.Mul(graph.Sign(x), graph.Floor(graph.Abs(x)))
end

-- The words of formulas, but those such as th_exp that are one operator of the same name.
-- stylua: ignore
local WORDS = {
  flag = function(graph, x) return graph.Where(x, graph.one, 0) end,
  where = function(graph, test, a, b) return graph.Where(test, graph:cast(a, graph.one.type), b) end,
  is_nan = function(graph, x) return graph.IsNaN(x) end,
  divide = function(graph, a, b) return graph.Div(a, b) end,
  fmod = function(graph, a, b) return graph.Mod(a, b, { fmod = 1 }) end,
  remainder = function(graph, a, b)
    local isReal = a.type == 'Float' or a.type == 'Double'
    return isReal and graph.Sub(a, graph.Mul(graph.Floor(graph.Div(a, b)), b)) or graph.Mod(a, b)
  end,
  pow_uniform = function(graph, a, b) return graph.Pow(a, b) end,
  square = function(graph, x) return graph.Mul(x, x) end,
  soft_plus = function(graph, x) return graph.Softplus(x) end,
  trunc = truncated,
  round = function(graph, x) return truncated(graph, graph.Add(x, graph.Mul(graph.Sign(x), 0.5))) end,
  log1p = function(graph, x) return graph.Log(graph.Add(x, 1)) end,
  expm1 = function(graph, x) return graph.Sub(graph.Exp(x), 1) end,
  log2 = function(graph, x) return graph.Div(graph.Log(x), math.log(2)) end,
  log10 = function(graph, x) return graph.Div(graph.Log(x), math.log(10)) end,
}
for word in
  ('abs max min pow floor ceil sqrt exp log erf sin cos tan asin acos atan sinh cosh tanh'):gmatch(
    '%a+'
  )
do
  WORDS[word] = function(graph, ...)
    return graph:node(word:gsub('^.', string.upper), ...)
  end
end

-- Precedence, operator, and the value for two numbers.
-- stylua: ignore
local BINARY = {
  ['|'] = { 1, 'Or' }, ['&'] = { 2, 'And' }, ['=='] = { 3, 'Equal' }, ['!='] = { 3, 'Equal' },
  ['<'] = { 4, 'Less' }, ['<='] = { 4, 'LessOrEqual' }, ['>'] = { 4, 'Greater' }, ['>='] = { 4, 'GreaterOrEqual' },
  ['+'] = { 5, 'Add', function(a, b) return a + b end }, ['-'] = { 5, 'Sub', function(a, b) return a - b end },
  ['*'] = { 6, 'Mul', function(a, b) return a * b end }, ['/'] = { 6, 'Div', function(a, b) return a / b end },
}

---@param graph onnx.Graph
---@param sign string
---@param a any
---@param b any
---@return any
local function combine(graph, sign, a, b)
  local row = BINARY[sign]
  if type(a) == 'number' and type(b) == 'number' and row[3] then
    return row[3](a, b)
  elseif sign == '*' and (a == 1 or b == 1) then
    return a == 1 and b or a
  elseif row[1] <= 2 and a.type ~= 'Bool' then
    error('ONNX has no bitwise operators at this opset', 0)
  end
  local value = graph:node(row[2], type(b) == 'number' and graph:cast(a, graph.one.type) or a, b)
  return sign == '!=' and graph.Not(value) or value
end

---@param graph onnx.Graph
---@param text string
---@param variables table<string, any>
---@return any
local function evaluate(graph, text, variables)
  local at = 1
  local function take(pattern)
    local token, after = text:match('^%s*(' .. pattern .. ')()', at)
    at = after or at
    return token
  end
  local expression
  local function operand()
    local word = take('[%a_][%w_]*')
    if word and take('%(') then
      local arguments = {}
      repeat
        arguments[#arguments + 1] = expression(1)
      until take('[,)]') == ')'
      arguments[1] = graph:cast(
        arguments[1],
        Graph.isValue(arguments[1]) and arguments[1].type or graph.one.type
      )
      return (WORDS[word:sub(4)] or error('ONNX has no ' .. word:sub(4), 0))(
        graph,
        unpack(arguments)
      )
    elseif word then
      return variables[word] or error('ONNX has no ' .. word, 0)
    elseif take('%(th_element%)') then
      return operand()
    elseif take('%(') then
      local inner = expression(1)
      return take('%)') and inner
    elseif take('%-') then
      local value = operand()
      return type(value) == 'number' and -value or graph.Neg(value)
    end
    return tonumber(take('[%d.]+e%-?%d+') or take('[%d.]+'))
  end
  function expression(least)
    local value = operand()
    while true do
      local sign = text:match('^%s*([-+*/|&^<>=!]=?)', at)
      if not sign or (BINARY[sign] or error('ONNX has no ' .. sign, 0))[1] < least then
        return value
      end
      take('[-+*/|&<>=!]=?')
      value = combine(graph, sign, value, expression(BINARY[sign][1] + 1))
    end
  end
  return expression(1)
end

-- Formulas that ONNX has an operator for, which other runtimes can fuse with their neighbours.
-- stylua: ignore
local DIRECT = {
  sigmoid = function(graph, v) return graph.Sigmoid(v.a) end,
  soft_sign = function(graph, v) return graph.Softsign(v.a) end,
  sign = function(graph, v) return graph.Sign(v.a) end,
  clamp = function(graph, v) return graph.Clip(v.a, v.s, v.t) end,
  max_number = function(graph, v) return v.s == 0 and not Graph.isInteger(v.a.type) and graph.Relu(v.a) end,
  threshold = function(graph, v) return v.s == 0 and v.t == 0 and graph.Relu(v.a) end,
  leaky = function(graph, v) return graph.LeakyRelu(v.a, { alpha = v.s }) end,
  elu = function(graph, v) return graph.Elu(v.a, { alpha = v.s }) end,
  sloped = function(graph, v) return v.a == v.b and graph.PRelu(v.a, v.c) end,
}

---@param graph onnx.Graph
---@param operation torch.Operation
---@param named table<string, any>
---@param sizes integer[]
---@return onnx.Value
return function(graph, operation, named, sizes, type)
  local tensors, scalars, whole = {}, {}, nil
  for _, parameter in ipairs(operation.parameters) do
    local value = named[parameter.name]
    if parameter.text == 'number' then
      scalars[#scalars + 1] = value
    elseif Graph.isValue(value) then
      value = shapes.pair(graph, value, sizes)
      tensors[#tensors + 1] = value
      whole = whole or value.pending ~= 'Expand' and shapes.equal(value.sizes, sizes)
    end
  end
  -- Comparisons work in their operands' type, and other formulas in their result's.
  local working = tensors[1] and type == 'Byte' and tensors[#tensors].type or type
  working = working == 'Byte' and 'Int' or working
  local variables = { s = 1, t = 0, TH_HIGHEST = math.huge } ---@type table<string, any>
  for i, value in ipairs(tensors) do
    value = whole and value.pending == 'Expand' and value.parts[1] or value
    variables[('abc'):sub(i, i)] = graph:cast(value, working)
  end
  for i, value in ipairs(scalars) do
    if not Graph.isValue(value) and value % 1 ~= 0 and Graph.isInteger(working) then
      error('it combines integers with a fraction', 0)
    end
    variables[('st'):sub(i, i)] = Graph.isValue(value) and graph:cast(value, working) or value
  end
  graph.one = graph:scalar(1, working)
  local direct = DIRECT[operation.formula]
  local value = direct and direct(graph, variables)
    or evaluate(graph, ffi.string(native.th_onnx_formula(operation.formula)), variables)
  return graph:cast(value, type)
end
