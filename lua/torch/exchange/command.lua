---The command `t7`.
local torch = require('torch')
local contents = require('torch.exchange.contents')
local formats = require('torch.exchange.formats')
local types = require('torch.binding.types')

local USAGE = [[
Usage: t7 [--all] FILE
       t7 FILE OUTPUT.safetensors|OUTPUT.npz
       t7 FILE OUTPUT.onnx --input 1x3x224x224 [-l PACKAGE] [--double]
The first form lists what a .t7 file holds, and with --all every number and string too. The second
writes its tensors under their paths. The third exports its model: give --input for each input, and
-l for each package that defines the model's classes. No form runs code that is stored in the file.
]]

local PLAIN_DEPTH = 2

---The module that takes over for an output with this ending.
local EXPORTER = { ending = '%.onnx$', module = 'onnx.command' }

---@param item torch.Item
---@return string
local function description(item)
  local value = item.value
  if item.sameAs then
    return 'the same as ' .. (item.sameAs.depth > 0 and item.sameAs.path or 'the top')
  elseif type(value) == 'table' then
    return item.class and item.class:gsub('%c', '?') or ('table of %d'):format(#item)
  end
  return torch.isStorage(value) and ('%sStorage %d'):format(types.of(value).name, #value)
    or types.describe(value):gsub('\\\n', '\\n')
end

---@param items torch.Item[]
---@param showsAll boolean
local function list(items, showsAll)
  local count, elements = 0, 0
  for _, item in ipairs(items) do
    local isTensor = torch.isTensor(item.value)
    count, elements =
      count + (isTensor and 1 or 0), elements + (isTensor and item.value:nElement() or 0)
    if showsAll or item.depth <= PLAIN_DEPTH or item.class or type(item.value) == 'userdata' then
      print(('%-39s %s'):format(item.depth > 0 and item.path or '(top)', description(item)))
    end
  end
  print(('%d tensors, with %.0f elements'):format(count, elements))
end

---@param items torch.Item[]
---@param output string
local function convert(items, output)
  local tensors, classes, count = {}, {}, 0
  for _, item in ipairs(items) do
    local name = item.depth > 0 and item.path or 'arr_0'
    if torch.isTensor(item.value) then
      tensors[name], count = item.value, count + 1
    elseif item.class and not item.sameAs then
      classes[item.path] = item.class:gsub('[^%w%p ]', '?')
    end
  end
  torch.save(
    output,
    tensors,
    { metadata = formats.forSaving(output) == 'safetensors' and classes or nil }
  )
  print(('%s: %d tensors'):format(output, count))
end

---@param words string[]
return function(words)
  local showsAll = words[1] == '--all'
  local input, output, extra = unpack(words, showsAll and 2 or 1)
  local kind = output and formats.forSaving(output)
  local exports = false
  for _, word in ipairs({ unpack(words, 2) }) do
    exports = exports or word:lower():find(EXPORTER.ending) ~= nil
  end
  if input == '-h' or input == '--help' then
    return io.stdout:write(USAGE)
  elseif
    not exports and (not input or extra or output and kind ~= 'npz' and kind ~= 'safetensors')
  then
    io.stderr:write(USAGE)
    os.exit(2, true)
  end
  local ok, problem = pcall(function()
    if exports then
      return require(EXPORTER.module)(words)
    end
    local items = contents.list('t7', contents.read('t7', input))
    if output then
      return convert(items, output)
    end
    list(items, showsAll)
  end)
  if not ok then
    io.stderr:write(tostring(problem):gsub('^[^ ]-:%d+: ', ''), '\n')
    os.exit(1, true)
  end
end
