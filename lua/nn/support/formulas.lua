---The element-wise formulas of lib/core/layers.def, by name. Each is declared when it is first used,
---and is called as `(caller, result, a, [b], [c], [s], [t])`.
local extend = require('torch.extend')

local SIGNATURE = 'caller: any, out result: Tensor, a: Tensor, [b: Tensor], [c: Tensor], '
  .. '[s: number = 0], [t: number = 0]'

---@type table<string, function>
local formulas = {}

---@param name string
---@param gradient? table
local function declare(name, gradient)
  extend.internal(formulas, name, 'nn.' .. name, { SIGNATURE, formula = name, gradient = gradient })
end

---Declares a function of one tensor together with its gradient.
---@param name string
---@param slope string A formula that takes the output's gradient, and then the input or the output.
---@param fromOutput? boolean
function formulas.declareActivation(name, slope, fromOutput)
  declare(name, {
    a = fromOutput and function(g, caller, result, s, t)
      return formulas[slope](caller, g.new(), g, result, nil, s, t)
    end or function(g, caller, a, s, t)
      return formulas[slope](caller, g.new(), g, a, nil, s, t)
    end,
  })
end

return setmetatable(formulas, {
  __index = function(_, name)
    declare(name)
    return rawget(formulas, name)
  end,
})
