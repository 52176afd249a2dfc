-- A model's folder as Hugging Face saves one: config.json, tokenizer.json and safetensors files.
local json = require('cjson')
local paths = require('paths')
local tokenizer = require('tokenizer')
local torch = require('torch')

local fail, text = paths.dofile('fail.lua'), paths.dofile('text.lua')

---@class examples.Folder
---@field path string
---@field config table
---@field unused table<string, torch.Tensor> The tensors that have not been taken yet, by name.
local Folder = {}
Folder.__index = Folder

---@param value any
---@return any
local function withoutNulls(value)
  for key, field in pairs(type(value) == 'table' and value or {}) do
    value[key] = withoutNulls(field)
  end
  if value ~= json.null then
    return value
  end
end

---@param path string
---@return examples.Folder
function Folder.open(path)
  local folder = setmetatable({ path = path, unused = {} }, Folder)
  folder.config = folder:json('config.json') or fail('%s has no config.json', path)
  Folder.expect('quantization_config', folder.config.quantization_config)
  return folder
end

---Refuses a setting by name, unless it is absent or has one of the values that are implemented.
---@param name string
---@param value any
---@param ... any
function Folder.expect(name, value, ...)
  for i = 1, select('#', ...) + 1 do
    if value == select(i, ...) then
      return
    end
  end
  fail('the setting %s = %s is not implemented', name, json.encode(value))
end

---@param name string
---@return table? values Nil if there is no such file.
function Folder:json(name)
  local path = self.path .. '/' .. name
  if paths.filep(path) then
    local ok, value = pcall(json.decode, text.read(path))
    return ok and type(value) == 'table' and withoutNulls(value)
      or fail('%s is not a JSON object: %s', path, value)
  end
end

---@param name string
---@return integer
function Folder:count(name)
  local value = self.config[name]
  return type(value) == 'number' and value >= 1 and value
    or fail('config.json needs a positive number as %s', name)
end

---@return any
function Folder:tokenizer()
  return tokenizer.load(self.path .. '/tokenizer.json')
end

---Maps the weights into memory, so that only those in use are read.
---@param rename fun(name: string): string? Gives the name to take a tensor by, or nil to skip it.
function Folder:mapWeights(rename)
  local files, index = {}, self:json('model.safetensors.index.json')
  if paths.filep(self.path .. '/model.safetensors') then
    files['model.safetensors'] = true
  elseif index then
    for _, file in pairs(index.weight_map or {}) do
      files[file] = true
    end
  else
    for file in paths.iterfiles(self.path) do
      files[file] = file:find('^[^.].*%.safetensors$')
    end
  end
  if not next(files) then
    fail('%s has no safetensors file', self.path)
  end
  for file in pairs(files) do
    for saved, tensor in pairs((torch.load(self.path .. '/' .. file, { map = true }))) do
      local name = rename(saved)
      if name then
        self.unused[name] = torch.type(tensor) == 'torch.DoubleTensor' and tensor:float() or tensor
      end
    end
  end
end

---@param name string
---@return torch.Tensor
function Folder:take(name)
  local tensor = self.unused[name] or fail('%s has no tensor %s', self.path, name)
  self.unused[name] = nil
  return tensor
end

---A tensor that is left over belongs to some part of the model that is not implemented.
function Folder:expectAllTaken()
  if next(self.unused) then
    fail('the tensor %s is not part of the model that is implemented', (next(self.unused)))
  end
end

return Folder
