---A module keeps the state of one forward pass, so one that has two places in a network would give
---wrong gradients. Each container checks for that once, and again when its size changes.
local buffers = require('nn.support.buffers')
local children = require('nn.support.children')
local expect = require('nn.support.expect')
local kernels = require('nn.support.kernels')
local nested = require('nn.support.nested')
local torch = require('torch')

-- These only hand on what they are given.
local STATELESS = { ['nn.Identity'] = true, ['nn.SelectTable'] = true }
-- These give every child the same input.
local REPEATING = { ['nn.Concat'] = true, ['nn.ConcatTable'] = true, ['nn.DepthConcat'] = true }

---A script's own modules are left alone: they may keep a state for each call.
---@param container nn.Module
---@param parents table<nn.Module, nn.Module>
---@return nn.Module? reused
local function findReused(container, parents)
  for _, child in ipairs(container.modules or {}) do
    local isTwin = rawequal(parents[child], container) and REPEATING[torch.type(container)]
    if children.isTrusted(child) and not STATELESS[torch.type(child)] and not isTwin then
      local reused = parents[child] and child
      parents[child] = container
      reused = reused or findReused(child, parents)
      if reused then
        return reused
      end
    end
  end
end

---@param outputs nn.Value[]
---@return boolean
local function shareMemory(outputs)
  local owners, shared = {}, false
  for i, output in ipairs(outputs) do
    nested.each(output, function(tensor)
      local serial = kernels.serial(tensor)
      shared, owners[serial] = shared or (owners[serial] or i) ~= i, i
    end)
  end
  return shared
end

---@param container nn.Container
---@param outputs? nn.Value[] Those of its branches, in a forward pass. That is right if they lie apart.
return function(container, outputs)
  local private = buffers.private(container)
  if private.checkedSize ~= #container.modules then
    local reused = findReused(container, {})
    if reused and outputs and not shareMemory(outputs) then
      return
    elseif reused then
      expect.fail(
        container,
        'one %s is used in two places, and each overwrites the results of the other. Give the second '
          .. "place a clone that shares the parameters: module:clone('weight', 'bias', 'gradWeight', 'gradBias')",
        torch.type(reused)
      )
    end
    private.checkedSize = #container.modules
  end
end
