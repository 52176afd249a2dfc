---Deep comparison for the tester. Each function says how two values differ, or gives nil.
local elements = require('torch.tensor.elements')
local types = require('torch.binding.types')

local difference = {}

---@param a torch.Tensor
---@param b torch.Tensor
---@param tolerance number
---@param anyShape? boolean
---@return string?
function difference.ofTensors(a, b, tolerance, anyShape)
  local alike = anyShape and a:nElement() == b:nElement() or a:isSameSizeAs(b)
  if types.of(a) ~= types.of(b) or not alike then
    return ('%s is not like %s'):format(types.describe(a), types.describe(b))
  elseif a:nElement() == 0 then
    return nil
  end
  -- Equal infinities would give NaN.
  local largest = (a:double() - b:double()):maskedFill(a:eq(b), 0):abs():max()
  if largest ~= largest or largest > tolerance or (tolerance == 0 and a:ne(b):any()) then
    return ('the largest difference is %g, and the tolerance %g'):format(largest, tolerance)
  end
end

---@param a any
---@param b any
---@param tolerance number
---@param entered? table<table, table> The pairs that are being compared, which ends cycles.
---@return string?
function difference.of(a, b, tolerance, entered)
  if types.ofTensor(a) and types.ofTensor(b) then
    return difference.ofTensors(a, b, tolerance)
  elseif types.ofStorage(a) and types.ofStorage(b) then
    return difference.ofTensors(
      elements.vectorOver('Tester:eq', a),
      elements.vectorOver('Tester:eq', b),
      tolerance
    )
  elseif type(a) == 'table' and type(b) == 'table' then
    entered = entered or {}
    entered[a] = entered[a] or {}
    if entered[a][b] then
      return nil
    end
    entered[a][b] = true
    for _, side in ipairs({ a, b }) do
      for key in pairs(side) do
        local found = (side == a or a[key] == nil)
          and difference.of(a[key], b[key], tolerance, entered)
        if found then
          return ('at [%s]: %s'):format(types.describe(key), found)
        end
      end
    end
  elseif
    a ~= b and not (type(a) == 'number' and type(b) == 'number' and math.abs(a - b) <= tolerance)
  then
    return ('%s is not %s'):format(types.describe(a), types.describe(b))
  end
end

return difference
