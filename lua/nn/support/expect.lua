---Checks on what a layer is given. Each error names the layer's class.
local extend = require('torch.extend')
local torch = require('torch')

local expect = {}

---@param layer any
---@return string
function expect.nameOf(layer)
  return torch.typename(layer) or 'nn'
end

---@param layer nn.Layer
---@param format string
---@param ... any
function expect.fail(layer, format, ...)
  extend.raise(expect.nameOf(layer), format, ...)
end

---The modules that were asked for a gradient and have no method for it, by what they gave instead.
---@type table<any, nn.Module>
local withoutBackward = setmetatable({}, { __mode = 'kv' })

---@param module nn.Module
function expect.noteNoBackward(module)
  if module.gradInput then
    withoutBackward[module.gradInput] = module
  end
end

---Raises a child's error again, with the child's place before it.
---@param container nn.Module
---@param child nn.Module
---@param index integer
---@param problem any
---@param gradOutput? any What the child was given, in a backward pass.
function expect.rethrow(container, child, index, problem, gradOutput)
  local culprit = withoutBackward[gradOutput]
  if culprit and extend.typeOf(gradOutput) and gradOutput:dim() == 0 then
    problem = ('%s: it has no backward pass: its class must define updateGradInput'):format(
      expect.nameOf(culprit)
    )
    for i, sibling in ipairs(container.modules or {}) do
      index = rawequal(sibling.gradInput, gradOutput) and i or index
    end
    child = culprit
  end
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
    extend.expect(false, expect.nameOf(layer), argument, expected:format(...), value)
  end
  return value
end

---@param layer nn.Layer
---@param value any
---@param argument? string
---@return torch.Tensor
function expect.tensor(layer, value, argument)
  if not (extend.typeOf(value) and value:dim() > 0) then
    expect.that(false, layer, argument or 'input', value, 'a tensor with elements')
  end
  return value
end

---@param layer nn.Layer
---@param value any
---@param least integer
---@param most? integer
---@param argument? string
---@return integer rank
function expect.rank(layer, value, least, most, argument)
  local rank = expect.tensor(layer, value, argument):dim()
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
  local holds = dim <= input:dim() and input:size(dim) == size
  expect.that(holds, layer, argument or 'input', input, 'size %s in dimension %d', size, dim)
end

---@param layer nn.Layer
---@param input torch.Tensor
---@param dim integer Negative from the end.
---@param sampleRank? integer If the input has one dimension more, that is a batch, and is skipped.
---@return integer dim
function expect.dimension(layer, input, dim, sampleRank)
  local rank = expect.tensor(layer, input):dim()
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
  if extend.typeOf(value) ~= extend.typeOf(like) or value:nElement() ~= like:nElement() then
    expect.that(false, layer, argument, value, 'a %s', extend.describe(like))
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
  return value:isSameSizeAs(like) and value or value:contiguous():viewAs(like)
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

local C, steps = extend.library('torch'), {}
extend.internal(steps, 'screen', 'nn.screen', {
  'caller: any, out result: AnyTensor, source: AnyTensor, name: string, low: number, high: number, '
    .. 'spared: number, whole: flag',
  call = C.th_screen_indices,
  gradient = false,
})
extend.internal(
  steps,
  'checksLater',
  'nn.checksLater',
  { 'x: AnyTensor', run = C.th_checks_indices_later, query = true }
)

---Checks positions or labels that are on a GPU, without waiting for it. The next wait raises the error.
---@param layer nn.Layer
---@param result torch.Tensor A LongTensor.
---@param value any
---@param argument string Labels, which may have no fraction, are called "target".
---@param least integer
---@param most integer
---@param spared? integer A value that is allowed too.
---@return torch.Tensor? result Nil if the value is anywhere else, and is yet to be checked.
function expect.later(layer, result, value, argument, least, most, spared)
  local element = extend.typeOf(value)
  if element and element.isRemote and value:dim() > 0 and steps.checksLater(value) then
    local name = expect.nameOf(layer) .. ': ' .. argument
    return steps.screen(
      layer,
      result,
      value,
      name,
      least,
      most,
      spared or least,
      argument == 'target'
    )
  end
end

---@param x torch.Tensor
---@return number low, number high
local function extremesOf(x)
  return x:min(), x:max()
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
  if expect.later(layer, result, value, argument, least, most) then
    return result
  end
  local low, high = value, value
  if type(value) ~= 'number' then
    -- A check is no part of what the layer computes, so tracers do not see it.
    low, high = extend.under(false, extremesOf, expect.tensor(layer, value, argument))
  end
  local outside = low >= least and high or low
  local holds = low >= least and high < most + 1
  expect.that(holds, layer, argument, outside, 'values from %d to %d', least, most)
  if type(value) == 'number' then
    return result:resize(1):fill(value)
  end
  return result:resizeAs(value):copy(value)
end

return expect
