---How a pool and its workers code what they send.
local check = require('torch.check')
local messages = require('threads.messages')
local torch = require('torch')
local types = require('torch.binding.types')

local wire = { COPIES = 'threads.serialize', SHARES = 'threads.sharedserialize' }

---@param serialization string A module's name.
---@param value any
---@return torch.Storage message, torch.Tensor[] shared
function wire.pack(serialization, value)
  if serialization == wire.SHARES then
    return messages.save(value, true)
  end
  local message = require(serialization).save(value)
  check.that(
    torch.type(message) == 'torch.CharStorage',
    serialization,
    'save',
    'a CharStorage',
    message
  )
  return message, {}
end

---@param serialization string
---@param message torch.Storage
---@return any value, torch.Tensor[] shared
function wire.unpack(serialization, message)
  if serialization == wire.SHARES then
    return messages.load(message)
  end
  return require(serialization).load(message), {}
end

---A storage for a message to arrive in.
wire.blank = types.all.Char.storageHandle

return wire
