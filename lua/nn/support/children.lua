---How a container calls a child's forward and backward passes.
local inPlace = require('nn.support.inPlace')

local children = {}

---Our own classes and their methods, which put a hold on whatever they need.
---@type table<function|torch.Class, true>
local trusted = {}

local PASSES = { updateOutput = true, updateGradInput = true, backward = true }

---@param class torch.Class Its passes follow the rules of `nn.support.inPlace`.
function children.trust(class)
  trusted[class] = true
  for method in pairs(PASSES) do
    trusted[class[method]] = true
  end
end

---Whether a module and everything below it is frozen.
---@param module nn.Module
---@return boolean
function children.isFrozen(module)
  if rawget(module, 'frozen') ~= true then
    return false
  end
  for _, child in ipairs(type(module.modules) == 'table' and module.modules or {}) do
    if not children.isFrozen(child) then
      return false
    end
  end
  return true
end

---The methods that a frozen module skips.
children.TRAINING = {
  accGradParameters = true,
  accUpdateGradParameters = true,
  sharedAccUpdateGradParameters = true,
}

---@param child nn.Module
---@param method string
---@param input any
---@param gradOutput any
---@param factor any
---@return any
local function callUntrusted(child, method, input, gradOutput, factor)
  -- Nothing says what a script's own layer keeps or hands on, so all that it touches is held.
  inPlace.hold(method == 'updateOutput' and input or gradOutput)
  return inPlace.hold((child[method](child, input, gradOutput, factor)))
end

---@param child nn.Module
---@return boolean?
function children.isTrusted(child)
  return trusted[getmetatable(child)] and not rawget(child, 'updateGradInput')
    or trusted[child.updateOutput] and trusted[child.updateGradInput]
end

---It takes no `...`, since the JIT cannot return from such a function into a `pcall`.
---@param child nn.Module
---@param method string
---@param input any
---@param gradOutput? any
---@param factor? any
---@return any
function children.call(child, method, input, gradOutput, factor)
  if children.isFrozen(child) then
    if children.TRAINING[method] then
      return nil
    end
    method = method == 'backward' and 'updateGradInput' or method
  end
  local pass = child[method]
  if PASSES[method] and not (trusted[pass] and children.isTrusted(child)) then
    return callUntrusted(child, method, input, gradOutput, factor)
  end
  return (pass(child, input, gradOutput, factor))
end

return children
