---Tensors as gnuplot's data blocks.
local extend = require('torch.extend')
local torch = require('torch')

local data = {}

local MAX_POINTS = 2 ^ 24

---@param name string
---@param argument string
---@param value any A tensor or a list of numbers.
---@param rank? integer
---@return torch.Tensor doubles
function data.tensor(name, argument, value, rank)
  local x = type(value) == 'table' and type(value[1]) == 'number' and torch.DoubleTensor(value)
    or value
  local fits = torch.isTensor(x) and x:dim() > 0 and x:dim() == (rank or x:dim())
  local expected = rank == 1 and 'a vector' or rank == 2 and 'a matrix' or 'a tensor with elements'
  extend.expect(fits, name, argument, expected, value)
  extend.expect(x:nElement() <= MAX_POINTS, name, argument, 'at most 2^24 elements', x)
  return x:double()
end

---@param value number
---@return string
function data.number(value)
  return math.abs(value) < math.huge and ('%.17g'):format(value) or 'NaN'
end

---@param rows torch.Tensor A matrix.
---@param perScan? integer The rows between blank lines.
---@return string
function data.lines(rows, perScan)
  local lines = rows:totable()
  for i, row in ipairs(lines) do
    for j, value in ipairs(row) do
      row[j] = data.number(value)
    end
    lines[i] = table.concat(row, ' ') .. (perScan and i % perScan == 0 and '\n' or '')
  end
  return table.concat(lines, '\n')
end

---@param x torch.Tensor
---@return torch.Tensor finite Its elements that are, as a vector.
function data.finite(x)
  return x:maskedSelect(torch.abs(x):lt(math.huge))
end

---@param count integer
---@return torch.Tensor
function data.positions(count)
  return torch.DoubleTensor():range(1, count)
end

return data
