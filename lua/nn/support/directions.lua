---Vectors scaled to length 1, with no overflow or underflow however large or small they are.
local buffers = require('nn.support.buffers')
local formulas = require('nn.support.formulas')
local torch = require('torch')

---@class nn.Directions Each length is kept as two factors, since their product may not fit the type.
---@field units torch.Tensor The rows, each divided by its length.
---@field scales torch.Tensor A column.
---@field norms torch.Tensor A column.

local directions = {}

---@param layer nn.Layer
---@param key string Names the working memory.
---@param rows torch.Tensor
---@param p? number The norm: 2 unless given.
---@param eps? number Added to the sum of powers.
---@return nn.Directions
function directions.of(layer, key, rows, p, eps)
  p, eps = p or 2, eps or 0
  local private, scratch = buffers.private(layer), buffers.scratch(layer, rows)
  local found = private[key] or {}
  private[key] = found
  local units, scales, norms =
    buffers.like(found, 'units', rows),
    buffers.like(found, 'scales', rows),
    buffers.like(found, 'norms', rows)
  local floor = p == math.huge and eps or eps ^ (1 / p)
  torch.norm(scales, rows, math.huge, 2):cmax(floor)
  units:cdiv(rows, formulas.usable_scale(layer, scales, scales))
  local shares = scratch.shares:resizeAs(scales):fill(floor):cdiv(scales)
  if p == math.huge then
    torch.norm(norms, units, p, 2):add(shares)
  else
    torch.norm(norms, units, p, 2):pow(p):add(shares:pow(p)):pow(1 / p)
  end
  -- A row of zeros stays zeros.
  units:cdiv(norms:add(torch.eq(shares, norms, 0)))
  return found
end

---Divides each row by the length that was found.
---@param found nn.Directions
---@param rows torch.Tensor
---@return torch.Tensor rows
function directions.divide(found, rows)
  return rows:cdiv(found.norms):cdiv(found.scales)
end

return directions
