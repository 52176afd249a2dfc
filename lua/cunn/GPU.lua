---Makes nn.GPU run its module on its device, once that has a GPU's type.
local buffers = require('nn.support.buffers')
local cutorch = require('cutorch')
local extend = require('torch.extend')
local placing = require('cunn.placing')
local torch = require('torch')

local GPU, Container = torch.getmetatable('nn.GPU'), torch.getmetatable('nn.Container')

---@param name any
---@return boolean
local function isOnGpu(name)
  return assert(extend.typeNamed(name) or extend.typeNamed(torch.getdefaulttensortype())).isGpu
end

---@param self nn.GPU
---@param key string
---@param value nn.Value
---@param device integer
---@return nn.Value
local function brought(self, key, value, device)
  if not placing.strays(value, device) then
    return value
  end
  local held = buffers.private(self)
  held[key] = placing.copy(held[key], value, device)
  return held[key]
end

for method, field in pairs({
  updateOutput = 'output',
  updateGradInput = 'gradInput',
  backward = 'gradInput',
  accGradParameters = false,
  accUpdateGradParameters = false,
  sharedAccUpdateGradParameters = false,
}) do
  local plain = GPU[method]
  GPU[method] = function(self, input, gradOutput, factor)
    if not isOnGpu(self._type) then
      return plain(self, input, gradOutput, factor)
    end
    local device, caller = self.device, cutorch.getDevice()
    local result = cutorch.withDevice(device, function()
      return plain(
        self,
        brought(self, 'input', input, device),
        brought(self, 'gradOutput', gradOutput, device),
        factor
      )
    end)
    if field then
      self[field] = brought(self, field, result, field == 'output' and self.outdevice or caller)
      return self[field]
    end
  end
end

function GPU:type(name, cache)
  if not (name and isOnGpu(name)) then
    return Container.type(self, name, cache)
  end
  self.modules[1] = placing.module(self.modules[1], self.device)
  return cutorch.withDevice(self.device, function()
    return Container.type(self, name, cache)
  end)
end

---Moves the wrapped module to another device.
function GPU:setDevice(device)
  self.device = device or self.device
  self.modules[1] = isOnGpu(self._type) and placing.module(self.modules[1], self.device)
    or self.modules[1]
  return self
end

function GPU:read(file, version)
  local header = file:readObject()
  local device = type(header) == 'table' and isOnGpu(header[1]) and header[2]
  local isThere = type(device) == 'number' and device >= 1 and device <= cutorch.getDeviceCount()
  cutorch.withDevice(isThere and device or cutorch.getDevice(), function()
    Container.read(self, file, version)
  end)
  if device and not isThere then
    self.device, self.outdevice = cutorch.getDevice(), cutorch.getDevice()
  end
end
