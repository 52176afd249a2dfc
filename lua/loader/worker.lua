---What each of a loader's workers keeps for the epoch.
local extend = require('torch.extend')
local samples = require('loader.samples')
local torch = require('torch')

local worker = {}

local load, seed, cancelled

---Lets `load` use the caller's packages through their globals, and hold instances of their classes.
---@param packages table<string, boolean> Whether each is also a global.
local function loadOnDemand(packages)
  setmetatable(_G, {
    __index = function(_, name)
      return packages[name] and require(name) or nil
    end,
  })
  setmetatable(extend.substitutes, {
    __index = function(_, class)
      local package = class:match('^[^.]*')
      if packages[package] ~= nil and not _G.package.loaded[package] then
        require(package)
        return function()
          return extend.classToLoad(class)
        end
      end
    end,
  })
end

---@class loader.Assignment
---@field message torch.Storage It holds `load`.
---@field serialization string
---@field packages table<string, boolean>
---@field tensorType string
---@field seed integer
---@field cancelled torch.Storage

---@param assignment loader.Assignment
function worker.start(assignment)
  loadOnDemand(assignment.packages)
  torch.setdefaulttensortype(assignment.tensorType)
  load = require(assignment.serialization).load(assignment.message)
  seed, cancelled = assignment.seed, assignment.cancelled
end

---Each state would otherwise hold its own pile of garbage, and the batches that it has sent.
local COLLECTED_BYTES, loadedBytes = 2 ^ 23, 0

---@param indices integer[]
---@return loader.Batch
function worker.loadBatch(indices)
  if loadedBytes >= COLLECTED_BYTES then
    loadedBytes = 0
    collectgarbage()
  end
  local batch = samples.loadBatch(load, seed, indices, cancelled)
  for _, stack in ipairs(batch) do
    loadedBytes = loadedBytes + stack:nElement() * stack:elementSize()
  end
  return batch
end

return worker
