---How jobs and answers are turned into messages, and back.
local extend = require('torch.extend')
local messages = require('threads.messages')
local torch = require('torch')

local wire = { COPIES = 'threads.serialize', SHARES = 'threads.sharedserialize' }

---@param name string The function to name in an error.
---@param serialization string A module's name.
function wire.check(name, serialization)
  local module = require(serialization)
  local fits = type(module) == 'table' and module.save and module.load
  extend.expect(fits, name, 'serialization', 'a module with save and load', serialization)
end

---@param serialization string
---@param value any
---@return torch.Storage message, torch.Tensor[] shared
function wire.pack(serialization, value)
  if serialization == wire.SHARES or serialization == wire.COPIES then
    return messages.save(value, serialization == wire.SHARES)
  end
  -- A queue takes a message's memory, which the module may still want.
  local message =
    extend.check(serialization, 'save: CharStorage', require(serialization).save(value))
  return torch.CharStorage(#message):copy(message), {}
end

---@param serialization string
---@param message torch.Storage
---@return any value, torch.Tensor[] shared
function wire.unpack(serialization, message)
  if serialization == wire.SHARES or serialization == wire.COPIES then
    return messages.load(message)
  end
  return require(serialization).load(message), {}
end

---The tag of an answer says which job it is for, and whether it is the text of an error.
---@param job integer
---@param hasFailed boolean
---@return integer tag
function wire.tagFor(job, hasFailed)
  return 2 * job + (hasFailed and 1 or 0)
end

---@param tag integer
---@return integer job, boolean hasFailed
function wire.readTag(tag)
  return math.floor(tag / 2), tag % 2 == 1
end

return wire
