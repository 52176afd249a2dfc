---Freezing a module, so that training leaves it as it is.
local children = require('nn.support.children')
local torch = require('torch')

local Module = torch.getmetatable('nn.Module')

local freezing = {}

---Stops the training of this module and of all below it.
---@return nn.Module
function Module:freeze()
  for _, child in ipairs(self.modules or {}) do
    child:freeze()
  end
  if self.frozen ~= true then
    local modes = {}
    for _, part in ipairs(self:listModules()) do
      modes[part] = part.trainWhenUnfrozen
    end
    modes[self], self.frozen = self.train ~= false, true
    self:evaluate()
    for part, trains in pairs(modes) do
      part.trainWhenUnfrozen = trains
    end
  end
  return self
end

---Lets this module and all below it train again, in the mode that they would have been in.
---@return nn.Module
function Module:unfreeze()
  local trains = self.frozen == true and self.trainWhenUnfrozen ~= false
  self.frozen, self.trainWhenUnfrozen = nil, nil
  local modes = {}
  for _, part in ipairs(self:listModules()) do
    modes[part] = { part.train, part.trainWhenUnfrozen }
  end
  if trains then
    -- A class's own `training` is called, but the modules below keep their own modes.
    self:training()
    modes[self] = nil
    for part, mode in pairs(modes) do
      part.train, part.trainWhenUnfrozen = mode[1], mode[2]
    end
  end
  for _, child in ipairs(self.modules or {}) do
    child:unfreeze()
  end
  return self
end

---Makes a class's own methods respect freezing, for the scripts that call them directly.
---@param class torch.Class
function freezing.guard(class)
  for _, key in ipairs({
    'accGradParameters',
    'accUpdateGradParameters',
    'sharedAccUpdateGradParameters',
    'updateParameters',
    'parameters',
  }) do
    local method = rawget(class, key)
    class[key] = method
      and function(self, first, gradOutput, factor)
        if not children.isFrozen(self) then
          return method(self, first, gradOutput, factor)
        end
      end
  end
end

return freezing
