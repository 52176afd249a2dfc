-- Walks all of torch's declarations. Each overload that reaches C has a derivative that agrees with
-- finite differences, or has none and says so.
local declare = require('torch.binding.declare')
local door = require('torch.binding.door')
local signature = require('torch.binding.signature')
local slopes = require('spec.gradient.slopes')
local torch = require('torch')

local function matrix()
  return torch.rand(3, 3):mul(0.2):add(0.1):add(torch.eye(3):mul(0.6))
end

-- An overload is tried on these until one set fits.
-- stylua: ignore
local TENSORS = {
  matrix,
  function(i, count) return i == count and torch.rand(3):add(0.2) or i == count - 1 and matrix() or torch.rand(3) end,
  function(i, count) return i >= count - 1 and torch.rand(3) or matrix() end,
  function() return torch.rand(2, 3, 3) end,
  function(i, count) return i >= count - 1 and torch.rand(2, 3, 3) or matrix() end,
  function() return torch.rand(3, 4, 2) end,
  function() return torch.rand(3) end,
}
local NUMBERS = { low = 0.2, high = 0.7, p = 2.5, limit = 0.8, q = 0.3, rcond = 1e-12 }
local INDICES = { { 3, 1, 3 }, { { 1, 1, 2 }, { 3, 2, 1 }, { 2, 2, 2 } } }

-- The values of an overload's parameters: those to vary, by position, and the others.
local function drawArguments(operation, makeTensor, indices)
  local varied, fixed, tensors, count = {}, {}, {}, 0
  for i, parameter in ipairs(operation.parameters) do
    local text, rule =
      parameter.text, type(operation.gradient) == 'function' or operation.gradient[parameter.name]
    count = i
    if parameter.mode == 'out' or parameter.mode == 'new' then
      fixed[i] = torch[(parameter.kind.base or 'Double') .. 'Tensor']
    elseif text == 'Tensor' or text == 'AnyTensor' then
      tensors[#tensors + 1] = i
    elseif text == 'number' then
      (rule and varied or fixed)[i] = operation[1]:find('Generator') and 0.4
        or NUMBERS[parameter.name]
        or rule and 1.3
        or parameter.default
        or 0.7
    elseif text == 'Indices' then
      fixed[i] = torch.LongTensor(indices)
    elseif text == 'Mask' or text == 'ByteTensor' then
      fixed[i] = torch.eye(3):byte()
    elseif parameter.kind.isList then
      fixed[i], fixed[i + 1], count = 2, require('torch.binding.lists').toArray({ 1, 9 }, 2), i + 1
    elseif parameter.default ~= nil then
      fixed[i] = parameter.default
    else
      fixed[i] = parameter.name == 'caller' and 'spec'
        or text:find('integer') and 2
        or parameter.optional and nil
    end
  end
  for order, i in ipairs(tensors) do
    varied[i] = makeTensor(order, #tensors)
  end
  return varied,
    function(point)
      local arguments = {}
      torch.manualSeed(1)
      for i = 1, count do
        local value = point[i] or fixed[i]
        arguments[i] = torch.isTensor(value) and value:clone()
          or type(value) == 'table' and value.new and value.new()
          or value
      end
      local result = door.pass(operation, unpack(arguments, 1, count))
      return torch.isTensor(result) and torch.range(1, result:nElement()):sin():dot(result)
        or result
    end
end

local function takesTensors(operation)
  for _, parameter in ipairs(operation.parameters) do
    if
      parameter.kind.typed == 'tensor' and not signature.isResult(parameter)
      or parameter.mode == 'inout' and parameter.text == 'Tensor'
    then
      return true
    end
  end
end

local seen, without = {}, {}
describe('the derivative of', function()
  for _, listing in ipairs(declare.listings) do
    local isOurs = listing.name:find('^torch%.[%w_]+$') or listing.name:find('^Tensor:')
    -- That step takes a view of one element, which the random programs cover.
    isOurs = isOurs and listing.name ~= 'Tensor:element'
    for i, operation in
      ipairs(
        isOurs and listing.declaration and declare.operationsOf(listing.name, listing.declaration)
          or {}
      )
    do
      local identity = operation.gradient or operation
      local key = ('%p %s'):format(
        identity,
        operation.formula or operation[1]:gsub('^caller: any, ', ''):gsub('[][]', '')
      )
      -- Those that take a 16-bit factor share their rules with one that does not.
      seen[key] = seen[key] or operation[1]:find('HalfTensor')
      if operation.gradient and takesTensors(operation) and not seen[key] then
        seen[key] = true
        it(('%s, overload %d, agrees with finite differences'):format(listing.name, i), function()
          local problem
          for _, makeTensor in ipairs(TENSORS) do
            for _, indices in ipairs(INDICES) do
              local point, f = drawArguments(operation, makeTensor, indices)
              local fits, found = pcall(f, point)
              if fits then
                return slopes.check(f, point)
              end
              problem = found
            end
          end
          error(problem)
        end)
      elseif
        operation.gradient == nil
        and takesTensors(operation)
        and not (operation.run or operation.view or operation.query)
      then
        without[listing.name:match('[%w_]+$')] = operation
      end
    end
  end

  it('the rest is refused by name, and docs/gradients.md lists them', function()
    local page, x = require('spec.support.system').read('docs/gradients.md'), matrix()
    for name, operation in pairs(without) do
      assert.truthy(page:find('`' .. name .. '`', 1, true), name)
      assert.raises(
        name .. ': has no derivative',
        torch.grad(function(traced)
          return door.pass(operation, traced, traced, traced)
        end),
        x
      )
    end
  end)
end)
