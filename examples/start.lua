-- Gives a function that makes floats on a device the default, and seeds the random numbers.
local torch = require('torch')

---@param options { device: string, seed: number }
---@return table device, table? cutorch
return function(options)
  local device = torch.device(options.device)
  local cutorch = device.type == 'cuda' and require('cutorch') or nil
  if cutorch then
    cutorch.setDevice(device.index)
    cutorch.manualSeed(options.seed)
  end
  torch.setdefaulttensortype(cutorch and 'torch.CudaTensor' or 'torch.FloatTensor')
  torch.manualSeed(options.seed)
  return device, cutorch
end
