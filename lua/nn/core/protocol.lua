---The methods that modules and criteria have in common.
local Reader = require('torch.file.Reader')
local buffers = require('nn.support.buffers')
local expect = require('nn.support.expect')
local nn = require('nn.public')
local torch = require('torch')
local types = require('torch.binding.types')

local protocol = {}

---@param layer nn.Layer
---@param name string
---@param cache? table
---@return nn.Layer
function protocol.convert(layer, name, cache)
  expect.that(types.named(name), layer, 'type', name, 'a tensor class')
  cache = cache or {}
  -- Layers may refer to each other.
  if not cache[layer] then
    cache[layer] = true
    for key, value in pairs(layer) do
      layer[key] = nn.utils.recursiveType(value, name, cache)
    end
    cache[layer] = nil
    buffers.release(layer)
  end
  return layer
end

---@param layer nn.Layer
---@return any
function protocol.copy(layer)
  local file = torch.MemoryFile('rw'):binary()
  file:writeObject(layer)
  file:seek(1)
  local copy = file:readObject()
  file:close()
  return copy
end

---Reads the fields. The names of GPU types become the CPU's where the tensors did.
---@param layer nn.Layer
---@param file torch.File
function protocol.read(layer, file)
  Reader.of(file):fields(file, layer)
  for key, value in pairs(layer) do
    if type(value) == 'string' and value:find('^torch%.Cuda%a*Tensor$') then
      layer[key] = (Reader.classNamed(value) or {}).__typename or value
    end
  end
end

---Adds `float`, `double` and `cuda`.
---@param class torch.Class
function protocol.addConversions(class)
  for key, name in pairs({ float = 'Float', double = 'Double', cuda = 'Cuda' }) do
    class[key] = function(self, ...)
      return self:type(('torch.%sTensor'):format(name), ...)
    end
  end
end

return protocol
