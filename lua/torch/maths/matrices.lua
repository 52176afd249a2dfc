---What follows from a matrix's factors: its determinant, pseudo-inverse and rank.
local C = require('torch.binding.library')
local check = require('torch.check')
local composing = require('torch.maths.composing')
local declare = require('torch.binding.declare')
local door = require('torch.binding.door')
local ffi = require('ffi')
local steps = require('torch.tensor.steps')
local torch = require('torch.public')

declare.topic('Linear algebra')

---@param name string
---@param a torch.Tensor
---@return number determinant, number sign, number logarithm
local function determinantOf(name, a)
  local numbers = ffi.new('double[3]')
  door.call(name, C.th_determinant, a, numbers)
  return numbers[0], numbers[1], numbers[2]
end

---The cofactors. A singular matrix has them too, from its singular values.
local function determinantGradient(g, a, result)
  if result ~= 0 then
    return torch.inverse(a):t() * (g * result)
  end
  local u, s, v = torch.svd(a)
  local sign = determinantOf('torch.det', u) * determinantOf('torch.det', v)
  local size = s:size(1)
  local others = s:repeatTensor(size, 1):maskedFill(composing.beside(s, 'Byte'):eye(size), 1)
  return torch.cmul(u, others:prod(2):view(size)) * v:t() * (g * sign)
end

declare.both('det', {
  doc = 'The determinant of a square matrix.',
  {
    'a: Tensor',
    run = function(a)
      return (determinantOf('torch.det', a))
    end,
    gradient = { a = determinantGradient },
  },
})

-- The logarithm comes first here, because only a first result has a gradient.
steps.add('logDeterminant', {
  'a: Tensor',
  run = function(name, a)
    local _, sign, logarithm = determinantOf(name, a)
    return logarithm, sign
  end,
  gradient = {
    a = function(g, a)
      return torch.inverse(a):t() * g
    end,
  },
})

declare.both('slogdet', {
  doc = "The sign of a square matrix's determinant, and the natural logarithm of its absolute value. "
    .. 'These hold where the determinant itself would overflow.',
  {
    'a: Tensor',
    run = function(a)
      local logarithm, sign = steps.logDeterminant('torch.slogdet', a)
      return door.plain(sign), logarithm
    end,
  },
})

---@param name string
---@param a torch.Tensor
---@param rcond? number
---@return integer rank, torch.Tensor u, torch.Tensor s, torch.Tensor v
local function decompose(name, a, rcond)
  a = composing.real(name, 'a', a)
  check.that(not rcond or rcond >= 0, name, 'rcond', '0 or more', rcond)
  local u, s, v = steps.svd(name, composing.beside(a), composing.beside(a), composing.beside(a), a)
  rcond = rcond or math.max(a:size(1), a:size(2)) * 2 ^ (a:elementSize() == 4 and -23 or -52)
  return steps.count(name, s:gt(rcond * s[1])), u, s, v
end

local RCOND = ' Singular values of at most `rcond` times the largest count as zero. By default `rcond` '
  .. "is the type's machine epsilon times the longer side."

local function pseudoInverseGradient(g, a, result)
  local turned, given = result:t(), g:t()
  local outsideColumns = given - a * (result * given)
  local outsideRows = given - (given * result) * a
  return outsideColumns * (result * turned)
    + turned * (result * outsideRows)
    - turned * (g * turned)
end

declare.both('pinverse', {
  doc = 'The Moore-Penrose pseudo-inverse.' .. RCOND,
  {
    '[out result: Tensor], a: Tensor, [rcond: number]',
    run = function(result, a, rcond)
      local name = 'torch.pinverse'
      local rank, u, s, v = decompose(name, a, rcond)
      if rank < s:size(1) then
        s:sub(rank + 1, -1):fill(math.huge)
      end
      return composing.deliver(name, result, torch.mm(v:cdiv(s), u:t()))
    end,
    gradient = { a = pseudoInverseGradient },
  },
})

declare.both('rank', {
  doc = 'The rank of a matrix: how many of its singular values are not zero.' .. RCOND,
  {
    'a: Tensor, [rcond: number]',
    gradient = false,
    run = function(a, rcond)
      return (decompose('torch.rank', a, rcond))
    end,
  },
})
