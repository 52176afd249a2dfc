---The notation in which parameters are declared, such as
---`[out result: Tensor], x: Tensor, [dim: integer = 1]`. docs/extending.md describes it.
local errors = require('torch.binding.errors')
local kinds = require('torch.binding.kinds')
local lists = require('torch.binding.lists')
local types = require('torch.binding.types')

---@class torch.Parameter
---@field name string
---@field text string Its kind, as it was written.
---@field kind torch.Kind
---@field mode? 'out'|'inout'|'new'|'fixed'|'local'
---@field optional? boolean
---@field default? any
---@field written? string The default, as it was written.
---@field follows? string The earlier parameter whose value is the default, or "self".
---@field fields? torch.Signature The keys of a table of options.

---@class torch.Signature
---@field [integer] torch.Parameter
---@field isOpen? boolean It ends in `...`, so more arguments or keys are allowed.

local signature = {}

local WRITES = { out = true, inout = true, new = true }

---Whether the operation changes the parameter, and so returns it.
---@param parameter torch.Parameter
---@return boolean
function signature.isResult(parameter)
  return WRITES[parameter.mode] or false
end

---Whether the caller never gives it.
---@param parameter torch.Parameter
---@return boolean
function signature.isHidden(parameter)
  return parameter.mode == 'new' or parameter.mode == 'fixed'
end

---@param text string
---@return any value Nil for a name.
local function literal(text)
  if text == 'true' or text == 'false' then
    return text == 'true'
  end
  local above, below = text:match('^(%d+)/(%d+)$')
  return above and above / below or tonumber(text) or text:match("^'(.*)'$")
end

---@param item string
---@return torch.Parameter
local function parseParameter(item)
  local inside = item:match('^%[(.*)%]$')
  local mode, name, rest = (inside or item):match('^(%l-) ?%f[%w_]([%w_]+): (.+)$')
  assert(name, 'a signature has the malformed parameter ' .. item)
  local text, written = rest:match('^%b{}$'), nil
  if not text then
    text, written = rest:match('^(%S+) = (.+)$')
    text = text or rest
  end
  local fields = text:find('^{') and signature.parse(text:sub(2, -2)) or nil
  local kind = kinds[fields and 'table' or text]
  local default = kind.default
  if written then
    default = literal(written)
  end
  return {
    name = name,
    text = text,
    kind = kind,
    mode = mode ~= '' and mode or nil,
    optional = inside ~= nil,
    default = default,
    written = written,
    follows = default == nil and written or nil,
    fields = fields,
  }
end

---@type table<string, torch.Signature>
local parsed = {}

---@param text string
---@return torch.Signature
function signature.parse(text)
  if not parsed[text] then
    local parameters = {}
    local function hideCommas(nested)
      return (nested:gsub(',', '\0'))
    end
    for item in text:gsub('%b{}', hideCommas):gsub("%b''", hideCommas):gmatch('[^,]+') do
      item = item:gsub('%z', ','):gsub('%s+', ' '):match('^ ?(.-) ?$')
      if item == '...' then
        parameters.isOpen = true
      elseif item ~= '' then
        parameters[#parameters + 1] = parseParameter(item)
      end
    end
    parsed[text] = parameters
  end
  return parsed[text]
end

---The parameters as the reference and errors show them.
---@param parameters torch.Signature
---@param omitted? torch.Parameter
---@return string
function signature.show(parameters, omitted)
  local words = {}
  for _, parameter in ipairs(parameters) do
    if not signature.isHidden(parameter) and parameter ~= omitted then
      local word = ('%s: %s'):format(parameter.name, (parameter.text:gsub('%s+', ' ')))
      word = signature.isResult(parameter) and parameter.mode .. ' ' .. word or word
      if parameter.optional then
        word = ('[%s%s]'):format(word, parameter.written and ' = ' .. parameter.written or '')
      end
      words[#words + 1] = word
    end
  end
  words[#words + 1] = parameters.isOpen and '...' or nil
  return table.concat(words, ', ')
end

---@type table<torch.Kind, fun(value: any): any>
local predicates = setmetatable({}, {
  __index = function(known, kind)
    local source = "local c, metatableOf = ... return function(a) local k = type(a) if k == 'userdata' then "
      .. ('k = metatableOf(a) end return %s end'):format(kind.test:gsub('%$', ''))
    known[kind] = assert(loadstring(source, errors.GENERATED))(kind.constant, debug.getmetatable)
    return known[kind]
  end,
})

---Checks one value, and gives it as the function should see it.
---@param name any The function, or an object whose class is to be named.
---@param parameter torch.Parameter
---@param value any
---@return any
function signature.accept(name, parameter, value)
  local kind = parameter.kind
  local fits = predicates[kind]
  if type(value) == 'string' and not fits(value) and fits(tonumber(value)) then
    value = tonumber(value)
  end
  if not fits(value) then
    errors.raise(name, '%s: expected %s, got %s', parameter.name, kind.words, types.describe(value))
  elseif parameter.fields then
    return signature.options(name, parameter, value)
  elseif kind == kinds.flag then
    return not not value
  end
  return kind.isInteger and lists.truncate(value) or value
end

---As in `value or default`, false asks for the default of a parameter that cannot be false.
---@param name any
---@param parameter torch.Parameter
---@param value any
---@param earlier table<string, any>
---@return any
local function valueFor(name, parameter, value, earlier)
  local absent = value == nil or value == false and not predicates[parameter.kind](false)
  if not (parameter.optional and absent) then
    return signature.accept(name, parameter, value)
  elseif parameter.fields then
    return signature.options(name, parameter, {})
  elseif parameter.follows then
    return earlier[parameter.follows]
  end
  return parameter.default
end

---Checks arguments that are given by position, and fills in the defaults.
---@param name any
---@param parameters torch.Signature
---@param given any[]
---@return table values By position and by name.
function signature.bind(name, parameters, given)
  local values = {}
  for i, parameter in ipairs(parameters) do
    values[i] = valueFor(name, parameter, given[i], values)
    values[parameter.name] = values[i]
  end
  return values
end

---Checks a table of options, and gives a copy with the defaults filled in.
---@param name any
---@param parameter torch.Parameter
---@param given table
---@return table
function signature.options(name, parameter, given)
  local fields, values, keys = assert(parameter.fields), {}, {}
  for i, field in ipairs(fields) do
    keys[i], keys[field.name] = field.name, field
  end
  for key, value in pairs(given) do
    if type(keys[key]) ~= 'table' and not fields.isOpen then
      local known, found = table.concat(keys, ', '), types.describe(key)
      errors.raise(name, '%s: expected only the keys %s, got %s', parameter.name, known, found)
    end
    values[key] = value
  end
  for _, field in ipairs(fields) do
    values[field.name] = valueFor(name, field, given[field.name], values)
  end
  return values
end

return signature
