---Runs a forward pass a second time, for a backward pass that needs its state.
local extend = require('torch.extend')
local nested = require('nn.support.nested')
local torch = require('torch')

---The state of the random number generators before the first pass.
---@class nn.Replay
---@field [table] torch.Tensor By package.
local Replay = {}
Replay.__index = Replay

---@return nn.Replay
function Replay.mark()
  local states = {}
  for _, owner in ipairs({ torch, package.loaded.cutorch }) do
    states[owner] = owner.getRNGState()
  end
  return setmetatable(states, Replay)
end

function Replay:restore()
  for owner, state in pairs(self) do
    owner.setRNGState(state)
  end
end

---Calls `f` with the random numbers of the first pass.
---@param f function
---@return any
function Replay:run(f)
  local present = Replay.mark()
  self:restore()
  local ok, result = pcall(f)
  present:restore()
  return ok and result or error(result, 0)
end

---@param first any
---@param second any
---@return boolean
local function agree(first, second)
  if type(first) == 'table' and type(second) == 'table' then
    for key, value in pairs(first) do
      if not agree(value, second[key]) then
        return false
      end
    end
    return true
  elseif torch.isTensor(first) and torch.isTensor(second) then
    -- A NaN differs from itself.
    return first:isSameSizeAs(second) and first:ne(second):equal(first:ne(first))
  end
  return first == second or first ~= first
end

---Raises unless the second pass has given what the first did.
---@param layer nn.Layer
---@param first any
---@param second any
function Replay.expectSame(layer, first, second)
  if not agree(first, second) then
    extend.raise(
      layer,
      'its gradient needs the forward pass again, which gave another output. Change its parameters '
        .. 'and mode only after the backward pass, or use a clone for each call'
    )
  end
end

---@param value nn.Value
---@return nn.Value
function Replay.copy(value)
  return nested.map(value, function(x)
    return x:clone()
  end)
end

return Replay
