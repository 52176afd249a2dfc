---torch.fuse
local declare = require('torch.binding.declare')
local p = require('torch.binding.parameters')
local types = require('torch.binding.types')

declare.topic('Element-wise maths')

---@class torch.Traced What is known for one list of argument types.
---@field arguments { n: integer } A type for each tensor, and the value of anything else.
---@field symbolic boolean Numbers may take any value.
---@field program torch.Program

local MOST_TRACES = 16

---@param traced torch.Traced
---@param arguments { n: integer }
---@return boolean
local function serves(traced, arguments)
  for i = 1, math.max(arguments.n, traced.arguments.n) do
    local known, given = traced.arguments[i], arguments[i]
    local free = traced.symbolic and type(known) == 'number' and type(given) == 'number'
    -- Zeros of different signs are different numbers.
    if
      not (
        free
        or rawequal(known, types.ofTensor(given) or given)
          and (given ~= 0 or 1 / given == 1 / known)
      )
    then
      return false
    end
  end
  return true
end

---@param body function
---@param arguments { n: integer }
---@param triesSymbols boolean
---@return torch.Traced
local function trace(body, arguments, triesSymbols)
  local Trace = require('torch.fuse.Trace')
  local known, hasNumbers = { n = arguments.n }, false
  for i = 1, arguments.n do
    known[i], hasNumbers =
      types.ofTensor(arguments[i]) or arguments[i], hasNumbers or type(arguments[i]) == 'number'
  end
  local symbolic = triesSymbols and hasNumbers and Trace.of(body, arguments, true)
  local recorded, problem = symbolic, nil
  if not recorded then
    recorded, problem = Trace.of(body, arguments, false)
  end
  if not recorded then
    error(problem, 0)
  end
  return {
    arguments = known,
    symbolic = not not symbolic,
    program = require('torch.fuse.Program').of(recorded),
  }
end

---@param body function
---@return function
local function fuse(body)
  ---@type torch.Traced[]
  local traces = {}
  return function(...)
    if declare.interceptor then
      return body(...)
    end
    local arguments, found = table.pack(...), nil
    for _, traced in ipairs(traces) do
      found = found or serves(traced, arguments) and traced or nil
    end
    if not found then
      found = trace(body, arguments, not traces[1] or traces[1].symbolic)
      table.insert(traces, 1, found)
      traces[MOST_TRACES + 1] = nil
    end
    local tensors = found.program:run(arguments)
    if not tensors then
      return body(...)
    end
    local wanted, results = found.program.trace.results, {}
    for i = 1, wanted.n do
      local result = wanted[i]
      if type(result) == 'table' then
        results[i] = tensors[result] or result.captured or arguments[result.argument]
      else
        results[i] = result(arguments)
      end
    end
    return unpack(results, 1, wanted.n)
  end
end

declare.func('fuse', {
  doc = 'A function that gives what `body` gives, but takes its element-wise steps in one pass over '
    .. 'memory. See [Fusing](tensors.md#fusing).',
  { p.callback('body'), run = fuse },
})
