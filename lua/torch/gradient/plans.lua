---What an operation's `gradient` rules need, from the names of their parameters.
local signature = require('torch.binding.signature')

---@class torch.Plan
---@field operation torch.Operation
---@field operands integer[] The parameters that may hold traced values.
---@field written integer[]
---@field rules table<integer, function|false> By parameter.
---@field joint? function The one rule that gives all gradients, if there is one.
---@field sources table<function, (integer|string)[]> For each rule, a parameter or a special name for each of its arguments.
---@field before table<integer, (integer|string)[]> By operand, what must be kept before the operation runs.
---@field after table<integer, (integer|string)[]> And what after.

local plans = {}

local SUPPLIED = { g = true, sizes = true, zeros = true, total = true }

---@param plan torch.Plan
---@param operand integer
---@param rule function
---@param positions table<string, integer>
local function addRule(plan, operand, rule, positions)
  local sources = {}
  for i = 1, debug.getinfo(rule, 'u').nparams do
    local name = assert(debug.getlocal(rule, i), 'gradient rules need their debug information')
    local parameter = not SUPPLIED[name] and plan.operation.parameters[positions[name] or 0]
    sources[i] = parameter and positions[name] or name
    if parameter or name == 'result' then
      local isMade = not parameter or parameter.mode == 'out' or parameter.mode == 'new'
      table.insert((isMade and plan.after or plan.before)[operand], sources[i])
    end
  end
  plan.sources[rule] = sources
end

---@type table<torch.Operation, torch.Plan>
local known = setmetatable({}, { __mode = 'k' })

---@param operation torch.Operation
---@return torch.Plan
function plans.of(operation)
  if known[operation] then
    return known[operation]
  end
  local gradient, positions =
    operation.gradient, --[[@as any]]
    {}
  local plan = {
    operation = operation,
    operands = {},
    written = {},
    rules = {},
    sources = {},
    before = {},
    after = {},
  }
  plan.joint = type(gradient) == 'function' and gradient or nil
  for i, parameter in ipairs(operation.parameters) do
    positions[parameter.name] = i
    plan.written[#plan.written + 1] = signature.isResult(parameter) and i or nil
  end
  for i, parameter in ipairs(gradient and operation.parameters or {}) do
    ---@cast gradient table
    local rule = plan.joint or gradient[parameter.name]
    local isInput = parameter.mode ~= 'out'
      and parameter.mode ~= 'new'
      and parameter.name ~= 'caller'
    if isInput and rule ~= false and not (parameter.kind.isList or parameter.kind.isInteger) then
      plan.operands[#plan.operands + 1], plan.rules[i] = i, rule
      plan.before[i], plan.after[i] = {}, {}
      if rule then
        addRule(plan, i, rule, positions)
      end
    end
  end
  known[operation] = plan
  return plan
end

return plans
