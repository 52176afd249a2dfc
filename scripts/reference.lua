-- Writes a reference from the declarations:
--   luajit scripts/reference.lua > docs/reference.md
--   luajit scripts/reference.lua nn > docs/nn-reference.md
--   luajit scripts/reference.lua cutorch > docs/gpu-reference.md     with a GPU or the stand-in
require('torch')
local declare = require('torch.binding.declare')

local NN_INTRODUCTION = [[
# Reference: nn, nngraph and optim

Made from the declarations by `scripts/reference.lua`. [Networks](nn.md) has the methods and rules
that they share.

Arguments are given in order, and nil means the default; `?` marks one that has none. A `count` is 1
or more and a `whole` 0 or more. Most arguments become fields of the same name. `<` gives the parent
class, `x` is the input and `t` the target.
]]

local GPU_INTRODUCTION = [[
# Reference: cutorch

Made from the declarations by `scripts/reference.lua`. [GPUs](gpu.md) has the rules, and says what has
run on a card. Devices count from 1. `cutorch.hasHalf` is true, and `cutorch.CudaHostAllocator` gives
a storage of the CPU pinned memory.
]]

local INTRODUCTION = [[
# Reference

Made from the declarations by `scripts/reference.lua`. [Tensors](tensors.md) has the rules that all
functions share, and [Tools](tools.md) has `CmdLine`, `Tester` and `paths`.

- `[ ]` marks what may be left out. Overloads are tried in order, and an argument goes to the first
  parameter that can take it. Numeric strings count as numbers.
- `Tensor` is a tensor of the call's one element type. Without a tensor, the type is that of a class
  name given last, as in `torch.zeros(2, 'torch.FloatTensor')`, or else the default. A
  [device](#devices) may follow it.
- A result is resized and returned, and is made if it is left out. In `x:name(...)`, `x` is the first
  tensor of the signature. Where the method is shown on its own, `x` is the result, and also the
  operand if that is left out.
]]

if arg[1] == 'nn' then
  INTRODUCTION, declare.entries = NN_INTRODUCTION, {}
  require('nngraph')
  require('optim')
elseif arg[1] == 'cutorch' then
  INTRODUCTION, declare.entries = GPU_INTRODUCTION, {}
  require('cutorch')
end

---@type table<string, table<string, torch.Entry>>
local byTopic, topics = {}, {}

for _, describe in ipairs(declare.entries) do
  local entry = describe()
  if not byTopic[entry.topic] then
    byTopic[entry.topic], topics[#topics + 1] = {}, entry.topic
  end
  -- The forms of one name that have one description are shown together.
  local key = entry.name:match('[%w_]+$'):lower() .. ' ' .. entry.doc
  local group = byTopic[entry.topic][key]
  if group then
    group.name = group.name .. '`, `' .. entry.name
    for _, signature in ipairs(entry.signatures) do
      table.insert(group.signatures, signature)
    end
  else
    byTopic[entry.topic][key] = entry
  end
end

io.write(INTRODUCTION)
for _, topic in ipairs(topics) do
  local keys = {}
  for key in pairs(byTopic[topic]) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  io.write('\n## ', topic, '\n\n')
  for _, key in ipairs(keys) do
    local entry = byTopic[topic][key]
    io.write('- **`', entry.name, '`** ', entry.doc, '\n')
    for _, signature in ipairs(entry.signatures) do
      io.write('  - `', signature, '`\n')
    end
  end
end
