---Stand-ins for stored functions that are not revived, and the rule for when they are.
local errors = require('torch.binding.errors')
local settings = require('torch.tools.settings')

---@class torch.StoredFunction
---@field tag integer
---@field code string
---@field upvalues? table

local placeholders = {
  ---How many loads that revive nothing are under way.
  distrustingLoads = 0,
}

---Only its placeholder keeps a stored function alive, because the upvalues may lead back to it.
---@type table<function, torch.StoredFunction>
placeholders.stored = setmetatable({}, { __mode = 'kv' })

local BYTECODE_VERSION = string.dump(function() end):sub(1, 4)

---@param stored torch.StoredFunction
---@return boolean
function placeholders.isRevivable(stored)
  return stored.code:sub(1, #BYTECODE_VERSION) == BYTECODE_VERSION
end

---A copy that is made in memory keeps its functions as they were, live or not. A class's `read`
---method may unpack bytes from an untrusted file there, and those are no such copy.
---@param state torch.FileState
---@param wasPlaceholder? boolean
---@return boolean
function placeholders.revives(state, wasPlaceholder)
  if state.trusted ~= nil then
    return state.trusted
  elseif not state.storage then
    return settings.trustsFiles
  end
  return not wasPlaceholder and (state.writer ~= nil or placeholders.distrustingLoads == 0)
end

local UNTRUSTED = 'it is code from a file, and has not been loaded. If you trust the file, use '
  .. 'torch.load(path, { trusted = true }), file:trusted() or th --trusted'
local MISNAMED = 'it is code from a .t7 file that is named as plain data. If you trust the file, '
  .. "use torch.load(path, { trusted = true, format = 'binary' })"
local FOREIGN = 'its code is damaged or for another version of Lua, so even { trusted = true } '
  .. 'cannot load it. Assign a new function in its place'

---@param stored torch.StoredFunction
---@param state torch.FileState
---@param wasTried boolean Whether loading its code has failed.
---@return function
function placeholders.new(stored, state, wasTried)
  local reason = state.isMisnamed and MISNAMED or UNTRUSTED
  local function placeholder()
    local isForeign = wasTried or not placeholders.isRevivable(stored)
    errors.raise('a stored function was called', '%s', isForeign and FOREIGN or reason)
  end
  placeholders.stored[placeholder] = stored
  return placeholder
end

return placeholders
