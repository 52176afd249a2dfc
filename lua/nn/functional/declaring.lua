---How the functions of nn.functional, and the operations behind them, are declared.
local F = require('nn.functional.public')
local extend = require('torch.extend')

local declaring = {
  ---The operations, which take first the name that errors should give.
  ---@type table<string, function>
  kernels = {},
  ---Declares a public function whose `run` gets its name first.
  define = extend.definer(F, 'nn.functional.'),
}

---@param key string
---@param overload torch.Overload
function declaring.kernel(key, overload)
  overload[1] = 'caller: any, ' .. overload[1]
  extend.internal(declaring.kernels, key, 'functional.' .. key, overload)
end

return declaring
