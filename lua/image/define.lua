---How the package's functions are declared.
local extend = require('torch.extend')
local image = require('image.public')
local torch = require('torch')

local define, definer = {}, extend.definer(image, 'image.')

---Each function runs in a scope, so that the memory of its temporaries serves the next picture.
---@param key string
---@param doc string
---@param ... torch.Overload
function define.func(key, doc, ...)
  for _, overload in ipairs({ ... }) do
    local run = overload.run
    overload.run = function(...)
      return torch.scope(run, ...)
    end
  end
  definer(key, doc, ...)
end

---Declares a function that takes its arguments in order, or in one table by name.
---@param key string
---@param doc string
---@param text string Its signature.
---@param run fun(name: string, arguments: table): any
function define.named(key, doc, text, run)
  local name, parameters = 'image.' .. key, extend.parse(text)
  extend.document(name, doc, ('%s{%s}'):format(name, extend.show(parameters)))
  image[key] = function(...)
    local given, first = table.pack(...), ...
    if select('#', ...) == 1 and type(first) == 'table' and first[1] == nil then
      for i, parameter in ipairs(parameters) do
        given[i] = first[parameter.name]
      end
    end
    return torch.scope(run, name, extend.bind(name, parameters, given))
  end
end

return define
