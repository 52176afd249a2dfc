---The helpers for arguments that Torch7's rocks call. They are xlua's, under their older names.
local arguments = require('xlua.arguments')
local xlua = require('xlua')

---@class dok
---@field [string] any
local dok = require('torch.extend').package('dok')

dok.error, dok.usage = xlua.error, xlua.usage

---Reads arguments as `xlua.unpack` does, except that a call with none gets the defaults.
---@param given any[] Values in order, or one plain table of them by name.
---@param name string
---@param description? string
---@param ... xlua.Argument
---@return any ... A table by name and position, then each value.
function dok.unpack(given, name, description, ...)
  return arguments.read(given, false, name, description, ...)
end

rawset(_G, 'dok', dok)

return dok
