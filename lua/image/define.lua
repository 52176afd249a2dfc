---How the package's functions are declared.
local check = require('torch.check')
local declare = require('torch.binding.declare')
local image = require('image.public')
local p = require('torch.binding.parameters')
local torch = require('torch')
local xlua = require('xlua')

local define = {
  func = require('torch.binding.definer')(image, 'image.'),
  dst = p.result('dst'),
  src = p.tensor('src'),
}

local TESTS = {
  Tensor = torch.isTensor,
  any = function()
    return true
  end,
}

---A function that takes its arguments in order, or one table of them by name.
---@param key string
---@param doc string
---@param list any[][] The name and type of each, and its default: a value, an earlier name, or false if required.
---@param run fun(name: string, arguments: table): any
function define.named(key, doc, list, run)
  local name, words, definitions = 'image.' .. key, {}, {}
  for i, row in ipairs(list) do
    local isAlias, isRequired = type(row[3]) == 'string', row[3] == false and row[2] ~= 'boolean'
    definitions[i] = { arg = row[1], type = row[2], [isAlias and 'defaulta' or 'default'] = row[3] }
    local word = ('%s: %s%s'):format(row[1], row[2], row[3] and ' = ' .. tostring(row[3]) or '')
    words[i], definitions[i].isRequired = isRequired and word or '[' .. word .. ']', isRequired
  end
  declare.describe(name, doc, ('%s{%s}'):format(name, table.concat(words, ', ')))
  image[key] = function(...)
    local given = { ... }
    local arguments = xlua.unpack(next(given) and given or { {} }, name, doc, unpack(definitions))
    for _, definition in ipairs(definitions) do
      local value, kind = arguments[definition.arg], definition.type
      local fits = TESTS[kind] and TESTS[kind](value) or type(value) == kind
      if definition.isRequired then
        check.that(fits and value, name, definition.arg, 'a Tensor', value or nil)
      end
      check.that(fits or not value or kind == 'boolean', name, definition.arg, 'a ' .. kind, value)
    end
    return run(name, arguments)
  end
end

return define
