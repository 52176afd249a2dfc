---Linear algebra on real matrices.
local C = require('torch.binding.library')
local declare = require('torch.binding.declare')
local p = require('torch.binding.parameters')

declare.topic('Linear algebra')

local a, b, factor = p.tensor('a'), p.tensor('b'), p.tensor('factor')
local packed, tau = p.tensor('packed'), p.tensor('tau')

---A choice of two letters, which reaches C as whether it is `yes`.
---@param name string
---@param default string
---@param other string
---@param yes string
---@return torch.Parameter
local function flag(name, default, other, yes)
  return p.with(p.choice(name, default, other), { yes = yes })
end

local triangle, withVectors = flag('triangle', 'U', 'L', 'U'), flag('vectors', 'N', 'V', 'V')
local transpose = flag('transpose', 'N', 'T', 'T')

---The results are all given, or all left out.
---@param name string
---@param doc string
---@param results string[] Their names. "pivots" is an IntTensor.
---@param ... torch.Parameter
local function declareRoutine(name, doc, results, ...)
  local given, made = {}, {}
  for i, result in ipairs(results) do
    local typeName = result == 'pivots' and 'Int' or nil
    given[i], made[i] = p.target(result, typeName), p.fresh(typeName)
  end
  for i, input in ipairs({ ... }) do
    given[#results + i], made[#results + i] = input, input
  end
  function given.call(...)
    local arguments = { ... }
    for i, parameter in ipairs(given) do
      if parameter.yes then
        arguments[i] = arguments[i] == parameter.yes
      end
    end
    return C['th_' .. name](unpack(arguments))
  end
  made.call = given.call
  declare.func(name, { doc = doc, made, given })
end

declareRoutine('gesv', 'Solves `a * x = b`, and gives `x` and the LU factors.', { 'x', 'lu' }, b, a)
declareRoutine(
  'gels',
  'The least-squares or least-norm solution of `a * x = b`, and the QR or LQ factors.',
  { 'x', 'factors' },
  b,
  a
)
declareRoutine(
  'trtrs',
  'Solves a triangular system, and gives `x` and a copy of `a`.',
  { 'x', 'copy' },
  b,
  a,
  triangle,
  transpose,
  flag('unitDiagonal', 'N', 'U', 'U')
)
declareRoutine('inverse', 'The inverse.', { 'result' }, a)
declareRoutine(
  'symeig',
  'The rising eigenvalues of a symmetric matrix, and its eigenvectors in columns.',
  { 'values', 'basis' },
  a,
  withVectors,
  triangle
)
declareRoutine(
  'eig',
  'The eigenvalues as rows of real and imaginary part, and the right eigenvectors in columns.',
  { 'values', 'basis' },
  a,
  withVectors
)
declareRoutine(
  'svd',
  "`u`, `s` and `v` with `a = u * diag(s) * v:t()`; thin unless 'A'.",
  { 'u', 's', 'v' },
  a,
  flag('size', 'S', 'A', 'A')
)
declareRoutine('potrf', 'The Cholesky factor.', { 'factor' }, a, triangle)
declareRoutine(
  'potrs',
  'Solves `a * x = b` from the Cholesky factor of `a`.',
  { 'x' },
  b,
  factor,
  triangle
)
declareRoutine(
  'potri',
  'The inverse of `a` from its Cholesky factor.',
  { 'result' },
  factor,
  triangle
)
declareRoutine(
  'pstrf',
  'The pivoted Cholesky factor, and the pivots.',
  { 'factor', 'pivots' },
  a,
  triangle,
  p.number('tolerance', -1)
)
declareRoutine('qr', 'The thin `q` and `r`.', { 'q', 'r' }, a)
declareRoutine(
  'geqrf',
  'The QR factors as packed reflectors, and their scales.',
  { 'packed', 'tau' },
  a
)
declareRoutine('orgqr', '`q` from what `geqrf` gave.', { 'q' }, packed, tau)
declareRoutine(
  'ormqr',
  'Multiplies `c` by that `q` or its transpose, on either side.',
  { 'result' },
  packed,
  tau,
  p.tensor('c'),
  flag('side', 'L', 'R', 'L'),
  transpose
)
