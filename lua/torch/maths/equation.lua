---Reads the equation of torch.einsum. A label is a letter or, for a dimension under `...`, a number
---that counts from the last such dimension.
local check = require('torch.check')
local errors = require('torch.binding.errors')
local types = require('torch.binding.types')

local NAME = 'torch.einsum'

---@alias torch.Label string|integer

---@param term string
---@param rank? integer That of the operand.
---@param spread? integer For the output, how many dimensions `...` stands for.
---@return torch.Label[]? labels Nil if they do not fit the rank.
local function labelsOf(term, rank, spread)
  local head, tail = term:match('^([A-Za-z]*)%.%.%.([A-Za-z]*)$')
  check.that(head or term:find('^[A-Za-z]*$'), NAME, 'equation', 'terms of letters and ...', term)
  local labels = {}
  for letter in (head or term):gmatch('.') do
    labels[#labels + 1] = letter
  end
  for number = head and (spread or rank - #head - #tail) or 0, 1, -1 do
    labels[#labels + 1] = number
  end
  for letter in (tail or ''):gmatch('.') do
    labels[#labels + 1] = letter
  end
  return #labels == (rank or #labels) and labels or nil
end

---Checks the sizes of one operand against those so far. A size of 1 broadcasts.
---@param sizes table<torch.Label, integer>
---@param labels torch.Label[]
---@param operand torch.Tensor
---@param argument string
local function takeSizes(sizes, labels, operand, argument)
  local own = {}
  for dim, label in ipairs(labels) do
    local size, known = operand:size(dim), own[label] or sizes[label] or 1
    if size ~= known and (own[label] or size ~= 1 and known ~= 1) then
      local wanted = ("size %.0f for '%s'"):format(known, tonumber(label) and '...' or label)
      check.that(false, NAME, argument, wanted, operand)
    end
    own[label], sizes[label] = size, math.max(size, sizes[label] or 1)
  end
end

---Without an arrow, the output has `...` and then the letters that occur once, in alphabetical order.
---@param inputs string
---@return string
local function implicitOutput(inputs)
  local letters = {}
  for letter in inputs:gmatch('[A-Za-z]') do
    letters[#letters + 1] = select(2, inputs:gsub(letter, '')) == 1 and letter or nil
  end
  table.sort(letters, function(one, other)
    return one:byte() < other:byte()
  end)
  return '...' .. table.concat(letters)
end

---@param equation string
---@param operands torch.Tensor[]
---@return torch.Label[][] inputs, torch.Label[] output, table<torch.Label, integer> sizes
return function(equation, operands)
  local text = equation:gsub('%s', '')
  local left, right = text:match('^(.-)%->(.*)$')
  local terms, inputs, sizes = {}, {}, {}
  for term in ((left or text) .. ','):gmatch('([^,]*),') do
    terms[#terms + 1] = term
  end
  if #terms ~= #operands then
    errors.raise(
      NAME,
      'expected %d operands for %s, got %d',
      #terms,
      types.describe(equation),
      #operands
    )
  end
  for i, term in ipairs(terms) do
    inputs[i] = labelsOf(term, operands[i]:dim())
    check.that(inputs[i], NAME, 'operand ' .. i, ("the dimensions '%s'"):format(term), operands[i])
    takeSizes(sizes, inputs[i], operands[i], 'operand ' .. i)
  end
  local output, seen = assert(labelsOf(right or implicitOutput(text), nil, #sizes)), {}
  for _, label in ipairs(output) do
    local wanted = 'an output of distinct letters from the inputs'
    check.that(sizes[label] and not seen[label], NAME, 'equation', wanted, equation)
    seen[label] = true
  end
  return inputs, output, sizes
end
