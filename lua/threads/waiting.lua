local C = require('torch.binding.library')
local errors = require('torch.binding.errors')

---Repeats a call that waits a little, until it gives a number other than 0, or Ctrl-C is pressed.
---@param name string
---@param call function
---@param ... any
---@return number
return function(name, call, ...)
  while true do
    local number = call(...)
    if number ~= number then
      -- An interrupt does not undo a call that had succeeded.
      number = C.th_lua_status() == C.TH_INTERRUPTED and C.th_lua_partial() or 0
      return number ~= 0 and number or errors.raiseLast(name) --[[@as number]]
    elseif number ~= 0 then
      return number
    end
    errors.check(name, C.th_settle, 0)
  end
end
