---Tensors made from sizes and numbers.
local C = require('torch.binding.library')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local lists = require('torch.binding.lists')
local rules = require('torch.gradient.rules')
local steps = require('torch.tensor.steps')
local types = require('torch.binding.types')

declare.topic('Constructors')

local RESULT = '[out result: Tensor], '
local SIZES, SPAN = 'sizes: LongStorage|integer...', 'first: number, last: number, '

-- stylua: ignore
for _, row in ipairs({
  { 'zeros', 'A tensor of zeros.', SIZES, C.th_full, { 0 } },
  { 'ones', 'A tensor of ones.', SIZES, C.th_full, { 1 } },
  { 'eye', 'An identity matrix, square by default.', 'rows: integer, [columns: integer = 0]', C.th_eye },
  { 'range', 'The numbers `first`, `first + step` and so on, up to `last`.', SPAN .. '[step: number = 1]', C.th_range },
  { 'linspace', 'Evenly spaced numbers from `first` to `last`.', SPAN .. '[count: integer = 100]', C.th_linspace },
  { 'logspace', 'Numbers from `10 ^ first` to `10 ^ last`, with evenly spaced exponents.', SPAN .. '[count: integer = 100]', C.th_logspace },
}) do
  declare.both(row[1], {
    doc = row[2],
    inPlace = true,
    steps.add(row[1], { RESULT .. row[3], call = row[4], with = row[5], gradient = {} }),
  })
end

declare.func('empty', {
  doc = 'An uninitialised tensor.',
  {
    RESULT .. SIZES,
    view = true,
    call = function(result, rank, sizes)
      return C.th_resize(result, rank, sizes, nil)
    end,
  },
})

declare.func('full', {
  doc = 'A tensor with `value` in every element.',
  {
    RESULT .. 'sizes: table|LongStorage|integer, value: number',
    gradient = { value = rules.same },
    call = function(result, sizes, value)
      local rank, list = lists.fromArguments(unpack(type(sizes) == 'table' and sizes or { sizes }))
      check.that(rank, 'torch.full', 'sizes', 'a list of integers', sizes)
      return C.th_full(result, rank, list, value)
    end,
  },
})

for key, row in pairs({
  empty = { 'An uninitialised tensor', '' },
  zeros = { 'A tensor of zeros', 'fixed value: number = 0, ' },
  ones = { 'A tensor of ones', 'fixed value: number = 1, ' },
  full = { 'A tensor of `value`', 'value: number, ' },
}) do
  local name = ('torch.%sLike'):format(key)
  local function make(x, device)
    return steps.resizeAs(name, declare.devices[device or x:device()].newTensor(types.of(x)), x)
  end
  declare.func(key .. 'Like', {
    doc = row[1] .. ' with the sizes and element type of `x`, by default on its device.',
    {
      ('x: Tensor, %s[device: Device]'):format(row[2]),
      run = key == 'empty' and make or function(x, value, device)
        return steps.fill(name, make(x, device), value)
      end,
    },
  })
end
