---Loading the samples of one batch, and stacking them. It runs in a worker, or in the caller's thread.
local bit = require('bit')
local extend = require('torch.extend')
local ffi = require('ffi')
local torch = require('torch')

local samples = {}

---@class loader.Batch
---@field n? integer The count of its tensors.
---@field problem? string Why there are none.
---@field [integer] torch.Tensor

local SPREAD = ffi.new('uint64_t', 0x9e3779b9) * 2 ^ 32 + 0x7f4a7c15
local SCRAMBLE = ffi.new('uint64_t', 0xd6e8feb8) * 2 ^ 32 + 0x6659fd93

---Scrambles an epoch's seed and a number, so that near seeds give unrelated draws.
---@param seed integer
---@param index integer
---@return number seed Of 32 bits.
function samples.seedFor(seed, index)
  local mixed = SPREAD * seed + index
  for _ = 1, 2 do
    mixed = bit.bxor(mixed, bit.rshift(mixed, 32)) * SCRAMBLE
  end
  return tonumber(bit.rshift(mixed, 32)) --[[@as number]]
end

---@param value any
---@return string
local function describe(value)
  return type(value) == 'number' and 'a number' or extend.describe(value)
end

---@param value any One result of the first sample.
---@param count integer
---@return torch.Tensor?
local function stackFor(value, count)
  if type(value) == 'number' then
    return torch.Tensor(count)
  elseif torch.isTensor(value) and value:dim() > 0 then
    return value.new():resize(count, unpack(extend.sizesOf(value)))
  end
end

---Makes the batch's tensors, in the likeness of its first sample.
---@param batch loader.Batch
---@param values table
---@param count integer
---@return string? problem
local function allocate(batch, values, count)
  batch.n = values.n
  for i = 1, math.max(1, values.n) do
    batch[i] = stackFor(values[i], count)
    if not batch[i] then
      return ('result %d: expected a number or a tensor with elements, got %s'):format(
        i,
        describe(values[i])
      )
    end
  end
end

---@param stack torch.Tensor
---@param value any
---@return boolean
local function fits(stack, value)
  if stack:dim() == 1 or torch.type(value) ~= torch.type(stack) then
    return stack:dim() == 1 and type(value) == 'number'
  end
  local isSame = value:dim() + 1 == stack:dim()
  for dim = 1, value:dim() do
    isSame = isSame and value:size(dim) == stack:size(dim + 1)
  end
  return isSame
end

---@param batch loader.Batch
---@param row integer
---@param values table
---@param first integer The sample in the first row.
---@return string? problem
local function store(batch, row, values, first)
  if values.n ~= batch.n then
    return ('expected %d results, as sample %d gave, got %d'):format(batch.n, first, values.n)
  end
  for i, stack in ipairs(batch) do
    local value = values[i]
    if not fits(stack, value) then
      local text = 'result %d: expected %s, as sample %d gave, got %s'
      return text:format(i, describe(stack[1]), first, describe(value))
    elseif type(value) ~= 'number' then
      stack[row]:copy(value)
    else
      stack[row] = value
      if value % 1 == 0 and stack[row] ~= value then
        local text = 'result %d: a %s cannot hold %.0f exactly. Give it in a LongTensor'
        return text:format(i, torch.type(stack), value)
      end
    end
  end
end

---@param ok boolean
---@param ... any
---@return table? values, string? problem
local function packed(ok, ...)
  return ok and table.pack(...) or nil, not ok and tostring((...)) or nil
end

---Reseeds torch's generator and `math.random` for each sample.
---@param load fun(index: integer): ...
---@param seed integer
---@param indices integer[]
---@param cancelled? torch.Storage Its first element is set once the batch is no longer wanted.
---@return loader.Batch
function samples.loadBatch(load, seed, indices, cancelled)
  local batch = {}
  for row, index in ipairs(indices) do
    if cancelled and cancelled[1] ~= 0 then
      return { problem = 'cancelled' }
    end
    local own = samples.seedFor(seed, index)
    torch.manualSeed(own)
    math.randomseed(own)
    local values, problem = packed(pcall(load, index))
    if values then
      problem = row == 1 and allocate(batch, values, #indices)
        or store(batch, row, values, indices[1])
    end
    if problem then
      return { problem = ('sample %d: %s'):format(index, problem) }
    end
  end
  return batch
end

return samples
