-- Gives the GPU's classes the CPU's names, so that the CPU's specs and Torch7's recorded cases run on
-- them as they are. Load it first, through LUA_INIT.
local torch = require('torch')
require('cutorch')
local classes = require('torch.binding.classes')
local kinds = require('torch.binding.kinds')
local types = require('torch.binding.types')

local gpuTypes = types.named('torch.CudaTensor').kin

-- The recorded results follow from the CPU's stream, so numbers are drawn there. The GPU's own
-- generator has its specs in runtime_gpu.lua.
local function drawnOnCpu(draw, makes)
  return function(...)
    local arguments, originals = table.pack(...), {}
    for i = 1, arguments.n do
      local element = types.ofTensor(arguments[i])
      if element then
        local copy = types.all[element.base].newTensor():resizeAs(arguments[i]):copy(arguments[i])
        originals[copy], arguments[i] = arguments[i], copy
      elseif types.named(arguments[i]) and makes then
        table.insert(arguments, 1, types.all[types.named(arguments[i]).base].newTensor())
        arguments[i + 1] = nil
      end
    end
    if makes and not types.ofTensor(arguments[1]) then
      table.insert(arguments, 1, types.all[types.default.base].newTensor())
      arguments.n = arguments.n + 1
    end
    local result = draw(unpack(arguments, 1, arguments.n))
    if not types.ofTensor(result) then
      return result
    end
    return (originals[result] or gpuTypes[types.of(result).base].newTensor())
      :resizeAs(result)
      :copy(result)
  end
end

for name in
  ('uniform normal logNormal exponential cauchy geometric bernoulli random multinomial rand randn randperm'):gmatch(
    '%a+'
  )
do
  local makes = name:find('^rand[np]?e?r?m?$')
  for _, element in ipairs(gpuTypes) do
    element.tensorClass[name] = drawnOnCpu(element.tensorClass[name], makes)
  end
  torch[name] = drawnOnCpu(torch[name], makes)
end

for _, element in ipairs(gpuTypes) do
  for kind, class in pairs({ Tensor = element.tensorClass, Storage = element.storageClass }) do
    local name = element.base .. kind
    assert(kinds[name]) -- Signatures look a class up by its name once, and must find the CPU's.
    class.__typename, classes.names[class] = 'torch.' .. name, 'torch.' .. name
    classes.byName['torch.' .. name] = class
    -- Sizes and the bytes of files are always the CPU's.
    if name ~= 'LongStorage' and name ~= 'CharStorage' then
      torch[name] = class.__constructor
    end
  end
  element.name = element.base
  for _, other in ipairs(gpuTypes) do
    other.tensorClass[element.base:lower()] = other.tensorClass[element.conversion]
  end
end
torch.setdefaulttensortype('torch.DoubleTensor')
