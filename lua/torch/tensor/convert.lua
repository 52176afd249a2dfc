---Conversions to other element types, and to Lua tables.
local check = require('torch.check')
local declare = require('torch.binding.declare')
local elements = require('torch.tensor.elements')
local steps = require('torch.tensor.steps')
local types = require('torch.binding.types')

declare.topic('Conversions')

---@param name string
---@param x torch.Tensor
---@param element torch.ElementType
---@return torch.Tensor
local function convert(name, x, element)
  if types.of(x) == element then
    return x
  end
  return steps.convert(name, element.newTensor(), x)
end

declare.method('type', {
  doc = 'The name of the class. With a name, the tensor itself if it has that class, and otherwise a '
    .. 'contiguous copy that has.',
  lenient = true,
  {
    'x: Tensor, [name: string]',
    run = function(x, name)
      if not name then
        return types.of(x).tensorClass.__typename
      end
      check.that(types.named(name), 'Tensor:type', 'name', 'a tensor class', name)
      return convert('Tensor:type', x, types.named(name) --[[@as torch.ElementType]])
    end,
  },
})

declare.method('typeAs', {
  doc = 'Converts `x` to the type of another tensor. It gives `x` itself if that has the type already.',
  lenient = true,
  {
    'x: Tensor, like: AnyTensor',
    run = function(x, like)
      return convert('Tensor:typeAs', x, types.of(like))
    end,
  },
})

---@param key string
---@param doc string
---@param element? torch.ElementType
local function declareConversion(key, doc, element)
  local name = 'Tensor:' .. key
  declare.method(key, {
    doc = doc,
    lenient = true,
    {
      'x: Tensor',
      run = function(x)
        return convert(name, x, element or types.default)
      end,
    },
  })
end

types.each(function(element)
  declareConversion(
    element.conversion,
    ('A copy as a `%s`, or `x` itself if it is one.'):format(element.tensorClass.__typename),
    element
  )
end)
declareConversion('real', 'A copy of the default tensor type, or `x` itself if it has that type.')

local ofTensor = {
  'x: Tensor',
  run = function(x)
    return elements.toTable('torch.totable', x)
  end,
}
local ofStorage = {
  's: Storage',
  run = function(storage)
    return elements.toTable('torch.totable', elements.vectorOver('torch.totable', storage))
  end,
}
local doc = 'The elements as nested Lua tables.'
declare.both('totable', { doc = doc, lenient = true, methods = { ofTensor }, ofTensor, ofStorage })
declare.storageMethod('totable', { doc = 'The elements as a Lua list.', lenient = true, ofStorage })
