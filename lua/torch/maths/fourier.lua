---Fourier transforms. A complex tensor has a last dimension of size 2: real and imaginary part.
local C = require('torch.binding.library')
local arrange = require('torch.maths.arrange')
local composing = require('torch.maths.composing')
local declare = require('torch.binding.declare')
local steps = require('torch.tensor.steps')

declare.topic('Fourier transforms')

local X = '[out result: Tensor], x: Tensor'

---@param key string
---@param x torch.Tensor
---@return torch.Tensor
local function transform(key, x)
  return steps[key]('torch.' .. key, composing.beside(x), x)
end

---@param spectrum torch.Tensor
---@param length integer
---@return torch.Tensor fitted Cut to that many numbers, or filled up with zeros.
local function fitted(spectrum, length)
  local missing = length - spectrum:size(-2)
  return missing <= 0 and spectrum:narrow(-2, 1, length)
    or arrange.pad(spectrum, spectrum:dim() - 1, 0, missing, 0)
end

-- stylua: ignore
for _, row in ipairs({
  {
    'fft', false, false,
    'The discrete Fourier transform of complex signals of any length. `x` has size `... x n x 2`, '
      .. 'with real and imaginary parts in the last dimension.',
    function(g) return transform('ifft', g) * g:size(-2) end,
  },
  {
    'ifft', true, false,
    'The inverse of `fft`, for complex spectra of size `... x n x 2`. It divides by `n`.',
    function(g) return transform('fft', g) / g:size(-2) end,
  },
  {
    'rfft', false, true,
    'The discrete Fourier transform of real signals along the last dimension. Of the `n` complex '
      .. 'numbers it gives the first `floor(n / 2) + 1`, since the rest mirror them.',
    function(g, sizes) return transform('ifft', fitted(g, sizes[#sizes])):select(-1, 1) * sizes[#sizes] end,
  },
}) do
  declare.both(row[1], {
    doc = row[4],
    steps.add(row[1], { X, call = C.th_fourier, with = { row[2], row[3], 0 }, gradient = { x = row[5] } }),
  })
end

---Each number of the spectrum stands for its mirror image too, unless it is its own.
local function realInverseGradient(g, sizes)
  local length = g:size(-1)
  local spectrum = transform('rfft', g)
  local weights = composing.beside(g):ones(spectrum:size(-2), 1):mul(2 / length)
  weights[1] = 1 / length
  weights[-1] = (length % 2 == 0 or length == 1) and 1 / length or 2 / length
  return fitted(spectrum:cmul(weights), sizes[#sizes - 1])
end

declare.both('irfft', {
  doc = 'The inverse of `rfft`: real signals of length `n` from spectra of size `... x m x 2`. By '
    .. 'default `n` is `2 * (m - 1)`, so an odd length has to be given.',
  {
    X .. ', [n: integer]',
    call = function(result, x, n)
      return C.th_fourier(result, x, true, true, n or (2 * C.th_tensor_size(x, -2) - 2))
    end,
    gradient = { x = realInverseGradient },
  },
})
