---Checks on what a layer is given. Each error names the layer's class.
local C = require('torch.binding.library')
local check = require('torch.check')
local classes = require('torch.binding.classes')
local errors = require('torch.binding.errors')
local types = require('torch.binding.types')

local expect = {}

local rankOf, countOf = C.th_tensor_rank, C.th_tensor_count

---@param layer any
---@return string
function expect.nameOf(layer)
  return classes.nameOf(layer) or 'nn'
end

---@param layer nn.Layer
---@param format string
---@param ... any
function expect.fail(layer, format, ...)
  errors.raise(expect.nameOf(layer), format, ...)
end

---Raises a child's error again, with the child's place before it.
---@param container nn.Module
---@param child nn.Module
---@param index integer
---@param problem any
function expect.rethrow(container, child, index, problem)
  if type(problem) == 'string' then
    local name = expect.nameOf(child)
    problem = problem:find(name, 1, true) and problem or name .. ': ' .. problem
    problem = ('In %d module of %s:\n%s'):format(index, expect.nameOf(container), problem)
  end
  error(problem, 0)
end

---The words are put together only if the check fails.
---@generic T
---@param holds any
---@param layer nn.Layer
---@param argument string
---@param value T
---@param expected string A format for the remaining arguments.
---@param ... any
---@return T
function expect.that(holds, layer, argument, value, expected, ...)
  if not holds then
    check.that(false, expect.nameOf(layer), argument, expected:format(...), value)
  end
  return value
end

---@param layer nn.Layer
---@param value any
---@param argument? string
---@return torch.Tensor
function expect.tensor(layer, value, argument)
  local holds = types.ofTensor(value) and rankOf(value) > 0
  return expect.that(holds, layer, argument or 'input', value, 'a tensor with elements')
end

---@param layer nn.Layer
---@param value any
---@param least integer
---@param most? integer
---@param argument? string
---@return integer rank
function expect.rank(layer, value, least, most, argument)
  local rank = rankOf(expect.tensor(layer, value, argument))
  if rank < least or rank > (most or least) then
    local joint = most == least + 1 and '%dD or %dD' or '%dD to %dD'
    local ranks = not most and '%dD' or most == math.huge and '%dD or larger' or joint
    expect.that(false, layer, argument or 'input', value, 'a ' .. ranks .. ' tensor', least, most)
  end
  return rank
end

---@param layer nn.Layer
---@param input torch.Tensor
---@param dim integer
---@param size integer
---@param argument? string
function expect.size(layer, input, dim, size, argument)
  local holds = C.th_tensor_size(input, dim) == size
  expect.that(holds, layer, argument or 'input', input, 'size %s in dimension %d', size, dim)
end

---@param layer nn.Layer
---@param input torch.Tensor
---@param dim integer Negative from the end.
---@param sampleRank? integer If the input has one dimension more, that is a batch, and is skipped.
---@return integer dim
function expect.dimension(layer, input, dim, sampleRank)
  local rank = rankOf(expect.tensor(layer, input))
  local found = dim < 0 and rank + dim + 1 or rank - 1 == sampleRank and dim + 1 or dim
  expect.that(found >= 1 and found <= rank, layer, 'input', input, 'a dimension %d', dim)
  return found
end

---A tensor with the type and element count of `like`.
---@param layer nn.Layer
---@param value any
---@param like torch.Tensor
---@param argument string
---@return torch.Tensor
function expect.paired(layer, value, like, argument)
  if types.ofTensor(value) ~= types.of(like) or countOf(value) ~= countOf(like) then
    expect.that(false, layer, argument, value, 'a %s', types.describe(like))
  end
  return value
end

---The same, seen with the sizes of `like`.
---@param layer nn.Layer
---@param value any
---@param like torch.Tensor
---@param argument? string
---@return torch.Tensor
function expect.like(layer, value, like, argument)
  expect.paired(layer, value, like, argument or 'gradOutput')
  return C.th_is_same_size(value, like) and value or value:contiguous():viewAs(like)
end

---@param layer nn.Layer
---@param value any
---@param least? integer
---@param most? integer
---@param argument? string
---@return integer count
function expect.list(layer, value, least, most, argument)
  argument, least = argument or 'input', least or 1
  local count = #expect.that(type(value) == 'table', layer, argument, value, 'a table')
  if count < least or count > (most or count) then
    local wanted = most == least and least or least .. ' or more'
    expect.fail(layer, '%s: expected a table of %s elements, got %d', argument, wanted, count)
  end
  return count
end

---The two tensors of a table, the second with the sizes of the first.
---@param layer nn.Layer
---@param input any
---@return torch.Tensor, torch.Tensor
function expect.pair(layer, input)
  expect.list(layer, input, 2)
  local first = expect.tensor(layer, input[1], 'input[1]')
  return first, expect.like(layer, input[2], first, 'input[2]')
end

---Copies positions or labels of any type into a LongTensor.
---@param layer nn.Layer
---@param result torch.Tensor
---@param value any A tensor, or a number for a vector of one.
---@param most integer
---@param argument string
---@param least? integer
---@return torch.Tensor result
function expect.indices(layer, result, value, most, argument, least)
  least = least or 1
  local low, high = value, value
  if type(value) ~= 'number' then
    low, high = expect.tensor(layer, value, argument):min(), value:max()
  end
  local outside = low >= least and high or low
  local holds = low >= least and high < most + 1
  expect.that(holds, layer, argument, outside, 'values from %d to %d', least, most)
  if type(value) == 'number' then
    return result:resize(1):fill(value)
  end
  errors.check(expect.nameOf(layer), C.th_resize_as, result, value)
  return result:copy(value)
end

return expect
