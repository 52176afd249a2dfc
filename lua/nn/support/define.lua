---Classes from their descriptions. The constructor's checks and defaults, the fields that it sets,
---those that an old file lacks, and the reference all come from one signature.
local extend = require('torch.extend')
local nn = require('nn.public')

---@class nn.Layer A module or a criterion. Its fields are public, and are all that a file holds.
---@field [any] any

---@class nn.Description
---@field doc string
---@field parent? string Module unless given.
---@field takes? string A signature. Each argument becomes a field unless it is `local`. With `...` in it, `init` gets the arguments as they were given.
---@field init? fun(self: any, ...: any) Runs last, with every argument checked and filled in.
---@field restore? fun(self: any) Runs on a loaded instance, before its missing fields get their defaults.
---@field clears? string[] The fields that `clearState` empties, besides its parent's.
---@field version? integer

---@param value any
---@return any
local function hasPasses(value)
  return type(value) == 'table' and value.updateOutput
end

extend.kind('module', 'a module', hasPasses)
extend.kind('criterion', 'a criterion', hasPasses)

local BASES = { ['nn.Module'] = true, ['nn.Container'] = true, ['nn.Criterion'] = true }

---@param class torch.Class
---@param parent torch.Class
---@param description nn.Description
local function addMethods(class, parent, description)
  local takes, init, restore = description.takes or '', description.init, description.restore
  local raw = takes:find('...', 1, true)
  local parameters = extend.parse(raw and '' or takes)
  local base = parent
  while not BASES[base.__typename] do
    base = getmetatable(base)
  end

  function class:__init(...)
    base.__init(self)
    local values = raw and { ... } or extend.bind(self, parameters, { ... })
    for i, parameter in ipairs(parameters) do
      if parameter.mode ~= 'local' then
        self[parameter.name] = values[i]
      end
    end
    if init then
      init(self, unpack(values, 1, raw and select('#', ...) or #parameters))
    end
  end

  function class:read(file, version)
    parent.read(self, file, version)
    if restore then
      restore(self)
    end
    for _, parameter in ipairs(parameters) do
      if parameter.mode ~= 'local' and self[parameter.name] == nil then
        self[parameter.name] = parameter.follows and self[parameter.follows] or parameter.default
      end
    end
  end

  if description.clears then
    function class:clearState()
      nn.utils.clear(self, description.clears)
      return parent.clearState(self)
    end
  end
end

---Defines nn.NAME.
---@param name string
---@param description nn.Description
---@return any class, any parent
return function(name, description)
  local fullName, parentName = 'nn.' .. name, 'nn.' .. (description.parent or 'Module')
  local class, parent = extend.class(fullName, parentName, nn)
  class.__version = description.version or 1
  addMethods(class, parent, description)
  local signature = ('%s(%s)'):format(fullName, extend.show(extend.parse(description.takes or '')))
  extend.document(fullName, description.doc, signature .. ' < ' .. parentName)
  return class, parent
end
