---`t7 FILE OUTPUT.onnx --input SIZES... [-l PACKAGE]... [--double]`
local extend = require('torch.extend')
local model = require('onnx.model')
local onnx = require('onnx')
local torch = require('torch')
require('nngraph')

---@param words string[]
---@return { files: string[], inputs: string[], double: boolean }
local function parse(words)
  local settings, i = { files = {}, inputs = {}, double = false }, 1
  while words[i] do
    local word, value = words[i], words[i + 1]
    if word == '--input' or word == '-l' then
      extend.expect(value, 't7', word, 'a value after it', value)
      i = i + 1
    end
    if word == '--input' then
      table.insert(settings.inputs, value)
    elseif word == '-l' then
      require(value)
    elseif word == '--double' then
      settings.double = true
    else
      extend.expect(
        #settings.files < 2 and not word:find('^%-'),
        't7',
        'options',
        '--input, -l or --double',
        word
      )
      table.insert(settings.files, word)
    end
    i = i + 1
  end
  extend.expect(
    settings.inputs[1],
    't7',
    '--input',
    'the sizes of an input, such as 1x3x224x224',
    nil
  )
  return settings
end

---Reads a file in ascii, or in binary from a 64-bit or a 32-bit machine.
---@param path string
---@return any
local function load(path)
  local first
  for _, format in ipairs({ 'binary', 'ascii', 'b32' }) do
    local ok, result = pcall(torch.load, path, { format = format, trusted = false })
    if ok then
      return result
    end
    first = (not first or tostring(first):find('got an ascii file')) and result or first
  end
  error(first, 0)
end

---A checkpoint may hold the model beside other things.
---@param root any
---@return nn.Module, string? path
local function findModel(root)
  if torch.isTypeOf(root, 'nn.Module') then
    return root
  end
  local modules, outermost = {}, {}
  for value, path in pairs(model.pathsIn(root)) do
    local isLayer = torch.isTypeOf(value, 'nn.Module') or torch.isTypeOf(value, 'nn.Criterion')
    modules[path] = isLayer and value or nil
  end
  for path, value in pairs(modules) do
    local isInside = not torch.isTypeOf(value, 'nn.Module')
    for stop in path:gmatch('()%.') do
      isInside = isInside or modules[path:sub(1, stop - 1)] ~= nil
    end
    outermost[#outermost + 1] = not isInside and path or nil
  end
  if #outermost ~= 1 then
    table.sort(outermost)
    local found = outermost[1] and table.concat(outermost, ', ') .. '. Use onnx.export to pick one'
      or 'none'
    extend.raise('t7', 'expected one model in the file, got %s', found)
  end
  return modules[outermost[1]], outermost[1]
end

---@param text string Such as "1x3x8x8" or "1x20:long".
---@param default string A tensor class.
---@return torch.Tensor ones They are valid indices too.
local function exampleOf(text, default)
  local shape, kind = text:lower():match('^([%dx]+):?(%a*)$')
  local class, sizes =
    kind == '' and default or ('torch.%sTensor'):format((kind or ''):gsub('^.', string.upper)), {}
  for size in (shape or ''):gmatch('%d+') do
    sizes[#sizes + 1] = tonumber(size)
  end
  local isValid = sizes[1] and math.min(unpack(sizes)) > 0 and extend.typeNamed(class)
  extend.expect(isValid, 't7', '--input', 'sizes such as 1x3x224x224 or 1x20:long', text)
  return extend.typeNamed(class).newTensor():ones(unpack(sizes))
end

---@param words string[]
return function(words)
  local settings = parse(words)
  local network, name = findModel(load(settings.files[1]))
  local class, example = 'torch.DoubleTensor', {}
  for _, layer in ipairs(network:listModules()) do
    local x = torch.isTensor(layer.weight) and layer.weight or layer == network and layer.output
    class = torch.isTensor(x) and x:type() or class
  end
  for i, text in ipairs(settings.inputs) do
    example[i] = exampleOf(text, class)
  end
  onnx.export(
    network,
    example[2] and example or example[1],
    settings.files[2],
    { name = name, double = settings.double }
  )
  print(settings.files[2])
end
