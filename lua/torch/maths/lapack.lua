---Linear algebra on floating-point matrices.
local C = require('torch.binding.library')
local declare = require('torch.binding.declare')
local steps = require('torch.tensor.steps')
local torch = require('torch.public')

declare.topic('Linear algebra')

local TRIANGLE, VECTORS = "[triangle: 'U'|'L' = 'U']", "[vectors: 'N'|'V' = 'N']"
local TRANSPOSE = "[transpose: 'N'|'T' = 'N']"

---Each choice of letters reaches C as whether it is this one.
local YES =
  { triangle = 'U', vectors = 'V', transpose = 'T', unitDiagonal = 'U', size = 'A', side = 'L' }

---The results are all given, or all left out.
---@param name string
---@param doc string
---@param results string
---@param inputs string
---@param gradient? table<string, function>
local function declareRoutine(name, doc, results, inputs, gradient)
  results = results .. ', '
  local yes = {}
  for parameter in (results .. inputs):gmatch('(%w+):') do
    yes[#yes + 1] = YES[parameter] or false
  end
  local key = 'th_' .. name
  local function call(...)
    local arguments = table.pack(...)
    for i = 1, #yes do
      if yes[i] then
        arguments[i] = arguments[i] == yes[i]
      end
    end
    return C[key](unpack(arguments))
  end
  declare.func(name, {
    doc = doc,
    { results:gsub('%w+:', 'new %0') .. inputs, call = call, gradient = gradient },
    steps.add(name, { results:gsub('%w+:', 'out %0') .. inputs, call = call, gradient = gradient }),
  })
end

---@param ofA torch.Tensor The gradient of a whole matrix.
---@param triangle string
---@param offset? integer
---@return torch.Tensor
local function keepTriangle(ofA, triangle, offset)
  return triangle == 'U' and torch.triu(ofA, offset or 0) or torch.tril(ofA, -(offset or 0))
end

---@param x torch.Tensor
---@return torch.Tensor matrix A vector becomes one column.
local function columns(x)
  return x:dim() == 1 and x:unsqueeze(2) or x
end

---The factorisation reads one triangle of `a`, so that triangle gets the whole gradient.
local function choleskyGradient(g, factor, triangle)
  local lower, ofLower = triangle == 'U' and factor:t() or factor, triangle == 'U' and g:t() or g
  local inner = torch.tril(lower:t() * torch.tril(ofLower))
  inner = inner - torch.diag(torch.diag(inner)) / 2
  local left = torch.trtrs(inner, lower, 'L', 'T')
  local whole = torch.trtrs(left:t(), lower, 'L', 'T')
  return keepTriangle(whole + whole:t(), triangle) - torch.diag(torch.diag(whole))
end

local function ofTriangularRight(g, a, triangle, transpose, unitDiagonal)
  return (torch.trtrs(g, a, triangle, transpose == 'N' and 'T' or 'N', unitDiagonal))
end

-- stylua: ignore start
declareRoutine('gesv', 'Solves `a * x = b`, and gives `x` and the LU factors of `a`.',
  'x: Tensor, lu: Tensor', 'b: Tensor, a: Tensor', {
    b = function(g, a) return (torch.gesv(g, a:t())) end,
    a = function(g, a, x) return -(columns(torch.gesv(g, a:t())) * columns(x):t()) end,
  })
declareRoutine('gels', 'The least-squares or least-norm solution of `a * x = b`, and the QR or LQ factors of `a`.',
  'x: Tensor, factors: Tensor', 'b: Tensor, a: Tensor')
declareRoutine('trtrs', 'Solves `a * x = b` for a triangular `a`, and gives `x` and a copy of `a`.',
  'x: Tensor, copy: Tensor', ("b: Tensor, a: Tensor, %s, %s, [unitDiagonal: 'N'|'U' = 'N']"):format(TRIANGLE, TRANSPOSE), {
    b = ofTriangularRight,
    a = function(g, a, x, triangle, transpose, unitDiagonal)
      local ofA = torch.mm(columns(ofTriangularRight(g, a, triangle, transpose, unitDiagonal)), columns(x):t()):neg()
      return keepTriangle(transpose == 'N' and ofA or ofA:t(), triangle, unitDiagonal == 'U' and 1 or 0)
    end,
  })
declareRoutine('inverse', 'The inverse of a square matrix.', 'result: Tensor', 'a: Tensor', {
  a = function(g, result) return -(result:t() * g * result:t()) end,
})
declareRoutine('symeig', "The eigenvalues of a symmetric matrix in rising order, and with 'V' its eigenvectors in columns.",
  'values: Tensor, basis: Tensor', ('a: Tensor, %s, %s'):format(VECTORS, TRIANGLE))
declareRoutine('eig', "The eigenvalues as rows of a real and an imaginary part, and with 'V' the right eigenvectors in columns.",
  'values: Tensor, basis: Tensor', 'a: Tensor, ' .. VECTORS)
declareRoutine('svd', "The singular value decomposition `a = u * diag(s) * v:t()`. With 'A', `u` and `v` are square.",
  'u: Tensor, s: Tensor, v: Tensor', "a: Tensor, [size: 'S'|'A' = 'S']")
declareRoutine('potrf', 'The Cholesky factor of a positive definite matrix.',
  'factor: Tensor', 'a: Tensor, ' .. TRIANGLE, { a = choleskyGradient })
declareRoutine('potrs', 'Solves `a * x = b`, given the Cholesky factor of `a`.',
  'x: Tensor', 'b: Tensor, factor: Tensor, ' .. TRIANGLE)
declareRoutine('potri', 'The inverse of a matrix, given its Cholesky factor.',
  'result: Tensor', 'factor: Tensor, ' .. TRIANGLE)
declareRoutine('pstrf', 'The pivoted Cholesky factor of a positive semidefinite matrix, and the pivots.',
  'factor: Tensor, pivots: IntTensor', ('a: Tensor, %s, [tolerance: number = -1]'):format(TRIANGLE))
declareRoutine('qr', 'The thin QR decomposition `a = q * r`.', 'q: Tensor, r: Tensor', 'a: Tensor')
declareRoutine('geqrf', 'The QR decomposition as packed Householder reflectors, and their scales.',
  'packed: Tensor, tau: Tensor', 'a: Tensor')
declareRoutine('orgqr', 'The orthogonal matrix `q` from what `geqrf` gave.', 'q: Tensor', 'packed: Tensor, tau: Tensor')
declareRoutine('ormqr', 'Multiplies `c`, on the left or right, by the `q` that `geqrf` packed or by its transpose.',
  'result: Tensor', ("packed: Tensor, tau: Tensor, c: Tensor, [side: 'L'|'R' = 'L'], %s"):format(TRANSPOSE))
-- stylua: ignore end
