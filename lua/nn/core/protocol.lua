---The methods that modules and criteria have in common.
local buffers = require('nn.support.buffers')
local expect = require('nn.support.expect')
local extend = require('torch.extend')
local nn = require('nn.public')
local torch = require('torch')

local protocol = {
  ---The functions that a copy shares with its original, with a name for each.
  ---@type table<function, string>
  shared = setmetatable({}, { __mode = 'k' }),
}

---Converts the tensors to a class such as 'torch.FloatTensor', and returns the object.
---@param layer nn.Layer
---@param name string
---@param cache? table
---@return nn.Layer
function protocol.convert(layer, name, cache)
  expect.that(extend.typeNamed(name), layer, 'type', name, 'a tensor class')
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

---Makes a deep copy.
---@param layer table
---@return any
function protocol.copy(layer)
  local file, named = torch.MemoryFile('rw'):binary(), {}
  extend.writeReferring('nn.Module:clone', file, layer, function(value)
    local name = protocol.shared[value]
    named[name or ''] = value
    return name
  end)
  local copy = extend.readReferring('nn.Module:clone', file:seek(1), function(name)
    return named[name]
  end)
  file:close()
  return copy
end

---Reads the fields. The names of GPU types become the CPU's where the tensors did.
---@param layer nn.Layer
---@param file torch.File
function protocol.read(layer, file)
  extend.readFields(file, layer)
  for key, value in pairs(layer) do
    if type(value) == 'string' and value:find('^torch%.Cuda%a*Tensor$') then
      layer[key] = (extend.classToLoad(value) or {}).__typename or value
    end
  end
end

---Adds `float`, `double` and `cuda`.
---@param class torch.Class
function protocol.addConversions(class)
  for key, name in pairs({ float = 'Float', double = 'Double', cuda = 'Cuda' }) do
    ---Converts the tensors to the type that the method is named after, and returns the object.
    class[key] = function(self, ...)
      return self:type(('torch.%sTensor'):format(name), ...)
    end
  end
end

return protocol
