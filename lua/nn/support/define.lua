---Classes from their descriptions. The constructor's checks and defaults, the fields that it sets,
---those that an old file lacks, and the reference all come from one signature.
local classes = require('torch.binding.classes')
local declare = require('torch.binding.declare')
local expect = require('nn.support.expect')
local lists = require('torch.binding.lists')
local nn = require('nn.public')
local torch = require('torch')

---@class nn.Layer A module or a criterion. Its fields are public, and are all that a file holds.
---@field [any] any

---@class nn.Description
---@field doc string
---@field parent? string Module unless given.
---@field takes? string Such as 'kW: count, dW: count = kW, ~bias: flag = true, dim: integer?'. Each argument becomes a field unless it has a tilde. A leading '...' leaves the arguments to `init`.
---@field init? fun(self: any, ...: any) Runs last, with every argument checked and filled in.
---@field restore? fun(self: any) Runs on a loaded instance, before its missing fields get their defaults.
---@field clears? string[] The fields that `clearState` empties, besides its parent's.
---@field version? integer

---@class nn.Argument
---@field name string
---@field kind string
---@field stored boolean
---@field optional boolean
---@field default any
---@field follows? string The earlier argument that is its default.

---@param least number
---@return fun(value: any): number?
local function integerFrom(least)
  return function(value)
    local number = tonumber(value)
    return number and lists.isInteger(number) and number >= least and lists.truncate(number) or nil
  end
end

---@param test fun(value: any): boolean
---@return fun(value: any): any
local function passing(test)
  return function(value)
    return test(value) and value or nil
  end
end

-- What each kind is in words, and its value for an argument, or nil.
-- stylua: ignore
local KINDS = {
  count = { 'a whole number of 1 or more', integerFrom(1) },
  whole = { 'a whole number of 0 or more', integerFrom(0) },
  integer = { 'a whole number', integerFrom(-math.huge) },
  number = { 'a number', tonumber },
  flag = { 'true or false', function(value) return not not value end },
  string = { 'a string', passing(function(value) return type(value) == 'string' end) },
  tensor = { 'a tensor', passing(torch.isTensor) },
  module = { 'a module', passing(function(value) return type(value) == 'table' and value.updateOutput end) },
  any = { 'a value', function(value) return value end },
}
KINDS.criterion = { 'a criterion', KINDS.module[2] }

---@param text string
---@return any
local function literal(text)
  local above, below = text:match('^(%d+)/(%d+)$')
  if text == 'true' or text == 'false' then
    return text == 'true'
  end
  return above and above / below or tonumber(text) or text:match("^'(.*)'$")
end

---@param takes string
---@return nn.Argument[]
local function parse(takes)
  local arguments = {}
  for tilde, name, kind, rest in takes:gmatch('(~?)([%w_]+): (%a+)([^,]*)') do
    local written = rest:match('^ = (.+)$')
    local default = written and literal(written)
    arguments[#arguments + 1] = {
      name = name,
      kind = kind,
      stored = tilde == '',
      optional = rest ~= '',
      default = default,
      follows = default == nil and written or nil,
    }
  end
  return arguments
end

---@param self nn.Layer
---@param arguments nn.Argument[]
---@param given any[] Filled in, and given the values by name too.
local function bind(self, arguments, given)
  for i, argument in ipairs(arguments) do
    local value, kind = given[i], KINDS[argument.kind]
    if argument.optional and (value == nil or (value == false and argument.kind ~= 'flag')) then
      value = argument.follows and given[argument.follows] or argument.default
    else
      value = kind[2](value)
      expect.that(value ~= nil, self, argument.name, given[i], kind[1])
    end
    given[i], given[argument.name] = value, value
    if argument.stored then
      self[argument.name] = value
    end
  end
end

---@param self nn.Layer
---@param arguments nn.Argument[]
local function fillDefaults(self, arguments)
  for _, argument in ipairs(arguments) do
    if argument.stored and self[argument.name] == nil then
      self[argument.name] = argument.follows and self[argument.follows] or argument.default
    end
  end
end

local BASES = { ['nn.Module'] = true, ['nn.Container'] = true, ['nn.Criterion'] = true }

---@param class torch.Class
---@param parent torch.Class
---@param description nn.Description
local function addMethods(class, parent, description)
  local takes, init, restore = description.takes or '', description.init, description.restore
  local raw = takes:sub(1, 3) == '...'
  local arguments = parse(raw and '' or takes)
  local base = parent
  while not BASES[base.__typename] do
    base = getmetatable(base)
  end

  function class:__init(...)
    local given = { ... }
    base.__init(self)
    bind(self, arguments, given)
    if init then
      init(self, unpack(given, 1, raw and select('#', ...) or #arguments))
    end
  end

  function class:read(file, version)
    parent.read(self, file, version)
    if restore then
      restore(self)
    end
    fillDefaults(self, arguments)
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
  local class, parent = torch.class(fullName, parentName, nn)
  class.__version = description.version or 1
  classes.builtIn[class] = true
  addMethods(class, parent, description)
  local signature = ('%s(%s)'):format(fullName, ((description.takes or ''):gsub('~', '')))
  declare.describe(fullName, description.doc, signature .. ' < ' .. parentName)
  return class, parent
end
