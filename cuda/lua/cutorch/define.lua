local cutorch = require('cutorch.public')
local declare = require('torch.binding.declare')

---Declares cutorch.NAME.
---@param name string
---@param doc string
---@param ... torch.Overload
return function(name, doc, ...)
  declare.into({ cutorch }, name, 'cutorch.' .. name, { doc = doc, lenient = true, ... })
end
