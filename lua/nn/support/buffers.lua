---The tensors that a layer writes: its public fields, and working memory that is never saved.
local expect = require('nn.support.expect')
local extend = require('torch.extend')
local torch = require('torch')

-- Brackets round a returned call keep it from being a tail call, of which a trace may hold only a few.
local buffers = {}

---@param holder table
---@param key any
---@param element torch.ElementType
---@return torch.Tensor
local function ofType(holder, key, element)
  local found = holder[key]
  if extend.typeOf(found) ~= element then
    found = element.newTensor()
    holder[key] = found
  end
  return found
end

---The tensor under `key`, replaced if it is missing or not of the type of `like`.
---@param holder table
---@param key any
---@param like torch.Tensor
---@return torch.Tensor
function buffers.like(holder, key, like)
  return (
    ofType(holder, key, extend.typeOf(like) --[[@as torch.ElementType]])
  )
end

---Like `like`, for a layer that takes only its own type. One from an old file may not know its type.
---@param layer nn.Layer
---@param key string
---@param input any
---@return torch.Tensor
function buffers.result(layer, key, input)
  local element, found = extend.typeOf(expect.tensor(layer, input)), layer[key]
  if extend.typeOf(found) == element then
    return found
  end
  local own = layer._type
  expect.that(not own or extend.typeNamed(own) == element, layer, 'input', input, 'a %s', own)
  return (
    ofType(layer, key, element --[[@as torch.ElementType]])
  )
end

---@param layer nn.Layer
---@return torch.ElementType
function buffers.typeOf(layer)
  return extend.typeNamed(layer._type) or assert(extend.typeNamed(torch.getdefaulttensortype()))
end

---A field of the layer's own type, whatever the input's.
---@param layer nn.Layer
---@param key string
---@return torch.Tensor
function buffers.own(layer, key)
  return (ofType(layer, key, extend.typeOf(layer[key]) or buffers.typeOf(layer)))
end

---The element types of the device that a layer is on.
---@param layer nn.Layer
---@return table<string, torch.ElementType>
local function kinOf(layer)
  local own = extend.typeOf(layer.output)
    or extend.typeOf(layer.gradInput)
    or extend.typeNamed(layer._type)
  return (own or extend.typeNamed('torch.DoubleTensor')).kin
end

---A field of positions, which `type` may have converted along with everything else.
---@param layer nn.Layer
---@param key string
---@return torch.Tensor
function buffers.positions(layer, key)
  local Long = kinOf(layer).Long
  if extend.typeOf(layer[key]) then
    layer[key] = layer[key]:type(Long.tensorClass.__typename)
  end
  return (ofType(layer, key, Long))
end

---A field that is a list, with nothing past `count`.
---@param layer table
---@param key string
---@param count integer
---@return any[]
function buffers.list(layer, key, count)
  local list = type(layer[key]) == 'table' and layer[key] or {}
  for i = #list, count + 1, -1 do
    list[i] = nil
  end
  layer[key] = list
  return list
end

---The gradient of a parameter, which files are often saved without.
---@param layer nn.Layer
---@param key string
---@param parameter any
---@return torch.Tensor
function buffers.gradient(layer, key, parameter)
  local found = layer[key]
  if not extend.typeOf(found) or found:dim() == 0 then
    expect.tensor(layer, parameter, 'the parameter of ' .. key)
    found = buffers.like(layer, key, parameter):resizeAs(parameter):zero()
  end
  return found
end

---@type table<nn.Layer, table<any, any>>
local pools = setmetatable({}, { __mode = 'k' })

---@param layer nn.Layer
---@param key any
---@param make fun(key: any): any
---@return any
local function pooled(layer, key, make)
  local pool = pools[layer]
  if not pool then
    pool = {}
    pools[layer] = pool
  end
  extend.spare(pool)
  pool[key] = pool[key] or make(key)
  return pool[key]
end

---@param element torch.ElementType
---@return table<any, torch.Tensor>
local function newScratch(element)
  return setmetatable({}, {
    __index = function(scratch, key)
      scratch[key] = element.newTensor()
      return scratch[key]
    end,
  })
end

---A table that has a tensor under every key, kept from call to call.
---@param layer nn.Layer
---@param like torch.Tensor|'Long'|'Byte'|'Double' A name means that type on the layer's device.
---@return table<any, torch.Tensor>
function buffers.scratch(layer, like)
  return (pooled(layer, extend.typeOf(like) or kinOf(layer)[like], newScratch))
end

---@return table
local function newTable()
  return {}
end

---A table for anything else that a layer keeps and does not save.
---@param layer nn.Layer
---@return table
function buffers.private(layer)
  return (pooled(layer, newTable, newTable))
end

---@param constructor fun(): nn.Module
---@return nn.Module
local function newHelper(constructor)
  local helper = constructor()
  helper._type = nil
  return helper
end

---A module without parameters that the layer computes with, and that takes any type.
---@param layer nn.Layer
---@param constructor fun(): nn.Module
---@return nn.Module
function buffers.helper(layer, constructor)
  return (pooled(layer, constructor, newHelper))
end

---@param layer nn.Layer
function buffers.release(layer)
  pools[layer] = nil
end

---@param result torch.Tensor
---@param source torch.Tensor
---@return torch.Tensor result With the sizes and values of a tensor of any type.
function buffers.assign(result, source)
  return (result:resizeAs(source):copy(source))
end

---The tensor itself, or a contiguous copy in the layer's scratch.
---@param layer nn.Layer
---@param key string
---@param tensor torch.Tensor
---@return torch.Tensor
function buffers.contiguous(layer, key, tensor)
  if tensor:isContiguous() then
    return tensor
  end
  return buffers.scratch(layer, tensor)[key]:resizeAs(tensor):copy(tensor)
end

return buffers
