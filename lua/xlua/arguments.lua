---Arguments that are given in order or by name, and their help.
local extend = require('torch.extend')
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

---Raises an error in red, after printing the usage if one is given.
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

---Formats the help for a function, from the definitions of its arguments.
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

---Formats a list of what a module holds.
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

---@param given any[]
---@param needsSome boolean Whether a call with no arguments is a mistake.
---@param name string
---@param description? string
---@param ... xlua.Argument
---@return any ...
local function read(given, needsSome, name, description, ...)
  local first, arguments = given[1], { ... }
  local named = #given == 1
    and type(first) == 'table'
    and not torch.typename(first)
    and first[1] == nil
    and first
  local values = { usage = xlua.usage(name, description, nil, ...) }
  for i, argument in ipairs(arguments) do
    local value = (named or given)[named and argument.arg or i]
    if value == nil and (argument.req or needsSome and next(given) == nil) then
      print(values.usage)
      extend.raise(name, '%s: expected a value, got nil', argument.arg)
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

---Reads a function's arguments, which may be given in order or as one table by name. Each definition
---has `arg`, and may have `type`, `help`, `default`, `defaulta` and `req`.
---@param given any[] The arguments, as `{ ... }`.
---@param name string
---@param description? string
---@param ... xlua.Argument
---@return any ... A table by name and position, then each value.
function xlua.unpack(given, name, description, ...)
  return read(given, true, name, description, ...)
end

---Reads arguments as `xlua.unpack` does, into the fields of an object.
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

---Gives a copy of the defaults, in which environment variables of the same names take precedence.
---@param defaults table<string, any>
---@return table<string, any> values
function xlua.envparams(defaults)
  local values = {}
  for key, default in pairs(defaults) do
    local text = os.getenv(key)
    values[key] = text or default
    if text and type(default) == 'number' then
      values[key] = tonumber(text)
        or extend.raise('xlua.envparams', '%s: expected a number, got %q', key, text)
    elseif text and type(default) == 'boolean' then
      values[key] = text:lower() == 'true' or text == '1'
    end
  end
  return values
end

return { read = read }
