---What the reference and `help` say about each declared name.
local declare = require('torch.binding.declare')
local signature = require('torch.binding.signature')

---@class torch.Entry
---@field name string
---@field topic string
---@field doc string
---@field signatures string[]
---@field value? function The function, if it has a declaration.

---A method that is just the function needs no signatures of its own.
---@param name string
---@param declaration torch.Declaration
---@return string[]
local function signaturesOf(name, declaration)
  local signatures, isMethod = {}, name:find('^Tensor:') or name:find('^Storage:')
  if isMethod and declaration.isFunction and not (declaration.methods or declaration.inPlace) then
    return signatures
  end
  for _, operation in ipairs(declare.operationsOf(name, declaration)) do
    local parameters = operation.parameters
    local self = parameters[parameters[1] and signature.isHidden(parameters[1]) and 2 or 1]
    -- A method is shown without its self. Overloads on plain numbers have none.
    if not isMethod or self.kind.constant then
      local omitted = (name:find(':') and self and not self.optional or declaration.skipsFirst)
        and self
      signatures[#signatures + 1] = ('%s(%s)'):format(
        name,
        signature.show(parameters, omitted or nil)
      )
    end
  end
  return signatures
end

---@return torch.Entry[]
return function()
  local entries = {}
  for _, listing in ipairs(declare.listings) do
    local name, declaration = listing.name, listing.declaration
    local doc = listing.doc or declaration and declaration.doc
    entries[#entries + 1] = doc
        and {
          name = name,
          topic = listing.topic,
          doc = doc,
          signatures = declaration and signaturesOf(name, declaration) or { listing.signature },
          value = listing.holders and rawget(listing.holders[1], name:match('[%w_]+$')),
        }
      or nil
  end
  return entries
end
