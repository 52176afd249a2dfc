---Conversions to other element types, and to Lua tables.
local C = require('torch.binding.library')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local elements = require('torch.tensor.elements')
local errors = require('torch.binding.errors')
local p = require('torch.binding.parameters')
local types = require('torch.binding.types')

declare.topic('Conversions')

local self = p.tensor('x')

---@param name string
---@param x torch.Tensor
---@param element torch.ElementType
---@return torch.Tensor
local function convert(name, x, element)
  if types.of(x) == element then
    return x
  end
  local converted = element.newTensor()
  errors.check(name, C.th_clone, converted, x)
  return converted
end

declare.method('type', {
  doc = 'The name of the class. With a name, the tensor itself if it has that class, and otherwise a '
    .. 'contiguous copy that has.',
  lenient = true,
  {
    self,
    p.optional(p.string('name')),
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
  doc = '`type` with the class of another tensor.',
  lenient = true,
  {
    self,
    p.anyTensor('like'),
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
      self,
      run = function(x)
        return convert(name, x, element or types.default)
      end,
    },
  })
end

types.each(function(element)
  declareConversion(
    element.conversion,
    ("`type('%s')`"):format(element.tensorClass.__typename),
    element
  )
end)
declareConversion('real', '`type` with the default class.')

local ofTensor = {
  self,
  run = function(x)
    return elements.toTable('torch.totable', x)
  end,
}
local ofStorage = {
  p.storage('s'),
  run = function(storage)
    return elements.toTable('torch.totable', elements.vectorOver('torch.totable', storage))
  end,
}
local doc = 'The elements as nested Lua tables.'
declare.both('totable', { doc = doc, lenient = true, methods = { ofTensor }, ofTensor, ofStorage })
declare.storageMethod('totable', { doc = 'The elements as a Lua list.', lenient = true, ofStorage })
