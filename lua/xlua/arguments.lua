---Arguments that are given in order or by name, and their help.
local errors = require('torch.binding.errors')
local sys = require('sys')
local torch = require('torch')
local xlua = require('xlua.public')

---@class xlua.Argument
---@field arg string
---@field type? string
---@field help? string
---@field default? any
---@field defaulta? string An earlier argument to default to.
---@field req? boolean

---@param message string
---@param domain? string
---@param usage? string
function xlua.error(message, domain, usage)
  if usage then
    print(usage)
  end
  error(
    sys.COLORS.Red
      .. (domain and ('<%s> '):format(domain) or '')
      .. tostring(message)
      .. sys.COLORS.none,
    2
  )
end

---@param name string
---@param description? string
---@param example? string
---@param ... xlua.Argument|string
---@return string
function xlua.usage(name, description, example, ...)
  local lines = { name, description }
  for _, argument in ipairs({ ... }) do
    if type(argument) == 'table' then
      local default = argument.defaulta or argument.default
      lines[#lines + 1] = ('  %s (%s): %s%s'):format(
        argument.arg or '',
        argument.type or 'any',
        argument.help or '',
        argument.req and ' [required]'
          or default ~= nil and (' [default: %s]'):format(tostring(default))
          or ''
      )
    else
      lines[#lines + 1] = 'or'
    end
  end
  lines[#lines + 1] = example and 'For example:\n' .. example
  return table.concat(lines, '\n')
end

---@param module table
---@param name string
---@param description? string
---@return string
function xlua.usage_module(module, name, description)
  local lines = {}
  for key, value in pairs(module) do
    lines[#lines + 1] = ('  %s.%s (%s)'):format(name, tostring(key), type(value))
  end
  table.sort(lines)
  return xlua.usage(name, description) .. '\n' .. table.concat(lines, '\n')
end

---@param given any[] Values in order, or one plain table of them by name.
---@param name string
---@param description? string
---@param ... xlua.Argument
---@return any ... A table by name and position, then each value.
function xlua.unpack(given, name, description, ...)
  local first, arguments = given[1], { ... }
  local named = #given == 1
    and type(first) == 'table'
    and not torch.typename(first)
    and first[1] == nil
    and first
  local values = { usage = xlua.usage(name, description, nil, ...) }
  for i, argument in ipairs(arguments) do
    local value = (named or given)[named and argument.arg or i]
    if value == nil and (argument.req or next(given) == nil) then
      print(values.usage)
      errors.raise(name, '%s: expected a value, got nil', argument.arg)
    elseif value == nil then
      value = argument.default
      if argument.defaulta then
        value = values[argument.defaulta]
      end
    end
    values[i], values[argument.arg] = value, value
  end
  return values, unpack(values, 1, #arguments)
end

---The same, into an object's fields.
---@param object table
---@param given any[]
---@param name string
---@param description? string
---@param ... xlua.Argument
function xlua.unpack_class(object, given, name, description, ...)
  for key, value in pairs((xlua.unpack(given, name, description, ...))) do
    if type(key) == 'string' then
      object[key] = value
    end
  end
end

---@param defaults table<string, any>
---@return table<string, any> values Those of the environment where it has them.
function xlua.envparams(defaults)
  local values = {}
  for key, default in pairs(defaults) do
    local text = os.getenv(key)
    values[key] = text or default
    if text and type(default) == 'number' then
      values[key] = tonumber(text)
        or errors.raise('xlua.envparams', '%s: expected a number, got %q', key, text)
    elseif text and type(default) == 'boolean' then
      values[key] = text:lower() == 'true' or text == '1'
    end
  end
  return values
end
