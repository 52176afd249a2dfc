---Operations as steps of other functions. A step is declared once, by its public function. It takes
---first the name for its errors, and then a tensor for its result.
local declare = require('torch.binding.declare')

---@type table<string, function>
local steps = {}

---@param key string
---@param overload torch.Overload
---@return torch.Overload overload
function steps.add(key, overload)
  local text = overload[1]:gsub('^new ', 'out '):gsub('%[(out .-)%]', '%1')
  local step = setmetatable({ 'caller: any, ' .. text }, { __index = overload })
  declare.internal(steps, key, 'Tensor:' .. key, step)
  return overload
end

return steps
