---Helpers for a tensor, or for tensors in nested tables.
local nested = require('nn.support.nested')
local utils = require('nn').utils

local nesting = {
  ---Takes `(value, number)`, and fills every tensor with the number.
  fillNested = utils.recursiveFill,
}

---@param value nn.Value
---@return nn.Value copy
function nesting.cloneNested(value)
  return (utils.recursiveCopy(nil, value))
end

---Gives `output` the structure and sizes of `input`. Entries are added and dropped as needed.
---@param output nn.Value
---@param input nn.Value
function nesting.resizeNestedAs(output, input)
  utils.recursiveResizeAs(output, input)
end

---Copies `input` into `output`, whose tensors keep their sizes and types.
---@param output nn.Value
---@param input nn.Value
function nesting.copyNested(output, input)
  if type(output) ~= 'table' or type(input) ~= 'table' then
    output:copy(input)
    return
  end
  for key, item in pairs(input) do
    if output[key] == nil then
      output[key] = nesting.cloneNested(item)
    else
      nesting.copyNested(output[key], item)
    end
  end
end

---Adds `input` to `output`.
---@param output nn.Value
---@param input nn.Value
function nesting.addNestedTo(output, input)
  nested.add('nesting.addNestedTo', output, input)
end

return nesting
