---The matrix product for any number of dimensions.
local arrange = require('torch.maths.arrange')
local check = require('torch.check')
local composing = require('torch.maths.composing')
local declare = require('torch.binding.declare')
local lists = require('torch.binding.lists')
local mixing = require('torch.maths.mixing')
local steps = require('torch.tensor.steps')
local types = require('torch.binding.types')

declare.topic('Products')

local NAME = 'torch.matmul'
local countOf, listed = lists.countOf, composing.listed

---@param x torch.Tensor At least a matrix.
---@param batch integer[] The leading sizes that it broadcasts to.
---@return torch.Tensor matrices A batch of that many, or of one. It is a view where that is easy.
local function asBatch(x, batch)
  local rows, columns = x:size(-2), x:size(-1)
  if x:dim() == 3 and x:size(1) == countOf(batch) then
    return x
  elseif x:nElement() > rows * columns then
    local sizes = { unpack(batch) }
    sizes[#batch + 1], sizes[#batch + 2] = rows, columns
    x = x:expand(listed(sizes))
  end
  local turned = not x:isContiguous() and x:transpose(-1, -2)
  return turned and turned:isContiguous() and turned:view(-1, columns, rows):transpose(2, 3)
    or composing.packed(x):view(-1, rows, columns)
end

---@param x torch.Tensor
---@return integer[]
local function batchOf(x)
  local sizes = lists.sizesOf(x)
  return { unpack(sizes, 1, #sizes - 2) }
end

local declaration = {
  doc = 'The matrix product over the last two dimensions. Any others are batches, which broadcast. A '
    .. 'vector counts as a row on the left and a column on the right, and two give a number.'
    .. mixing.doc,
  {
    '[out result: Tensor], x: Tensor, y: Tensor',
    run = function(result, x, y)
      composing.expectElements(NAME, 'x', x)
      composing.expectElements(NAME, 'y', y)
      local inner, sizes = x:size(-1), arrange.commonSizes(batchOf(x), batchOf(y))
      if not sizes or y:size(math.max(y:dim() - 1, 1)) ~= inner then
        local wanted = sizes and ('%.0f rows'):format(inner) or 'batch sizes that broadcast'
        check.that(false, NAME, 'y', wanted .. ' to follow ' .. types.describe(x), y)
      elseif y:dim() == 1 and x:dim() == 1 then
        return mixing.dot(NAME, x, y)
      elseif y:dim() <= 2 and x:dim() == 2 then
        return steps[y:dim() == 1 and 'mv' or 'mm'](NAME, result, x, y)
      end
      ---@cast sizes integer[]
      local product = composing.beside(mixing.wider(x, y))
      local left, right = x:dim() == 1 and x:unsqueeze(1) or x, y:dim() == 1 and y:unsqueeze(2) or y
      if right:dim() == 2 then
        -- One tall product is faster than many short ones.
        steps.mm(NAME, product, composing.shaped(left, { -1, inner }), right)
      else
        steps.bmm(NAME, product, asBatch(left, sizes), asBatch(right, sizes))
      end
      sizes[#sizes + 1] = x:dim() > 1 and x:size(-2) or nil
      sizes[#sizes + 1] = y:dim() > 1 and y:size(-1) or nil
      return composing.deliver(NAME, result, product:view(listed(sizes)))
    end,
  },
}

declare.both('matmul', mixing.extend(declaration))
