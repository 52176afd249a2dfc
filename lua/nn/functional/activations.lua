---The element-wise functions.
local declaring = require('nn.functional.declaring')
local extend = require('torch.extend')
local torch = require('torch')

local define, kernels = declaring.define, declaring.kernels

---Declares the operation that multiplies a gradient by an activation's slope.
---@param key string
---@param formula string
---@param curvature? fun(x: torch.Tensor): torch.Tensor The second derivative, unless it is zero.
local function declareSlope(key, formula, curvature)
  declaring.kernel(key, {
    'new result: Tensor, given: Tensor, x: Tensor, fixed threshold: number = 0',
    formula = formula,
    gradient = {
      given = function(g, caller, x)
        return kernels[key](caller, g, x)
      end,
      x = curvature and function(g, given, x)
        return curvature(x):cmul(given):cmul(g)
      end or false,
    },
  })
end

---@param key string
---@param formula string
---@param curvature fun(x: torch.Tensor): torch.Tensor
local function declareSmooth(key, formula, curvature)
  declareSlope(key .. 'Gradient', formula .. '_gradient', curvature)
  declaring.kernel(key, {
    'new result: Tensor, x: Tensor',
    formula = formula,
    gradient = {
      x = function(g, caller, x)
        return kernels[key .. 'Gradient'](caller, g, x)
      end,
    },
  })
end

declareSlope('reluGradient', 'threshold_gradient')
declaring.kernel('relu', {
  'new result: Tensor, x: Tensor, fixed least: number = 0',
  formula = 'max_number',
  gradient = {
    x = function(g, caller, result)
      return kernels.reluGradient(caller, g, result)
    end,
  },
})

declareSmooth('silu', 'silu', function(x)
  local gate = torch.sigmoid(x)
  return (1 - gate * 2):cmul(x):add(2):cmul(gate):cmul(1 - gate)
end)

declareSmooth('gelu', 'gelu', function(x)
  local square = torch.cmul(x, x)
  return torch.exp(square * -0.5):cmul(2 - square):div(math.sqrt(2 * math.pi))
end)

declareSmooth('geluTanh', 'gelu_tanh', function(x)
  local linear = math.sqrt(2 / math.pi)
  local cubic, square = 0.044715 * linear, torch.cmul(x, x)
  local tanh, rate = (square * cubic + linear):cmul(x):tanh(), square * (3 * cubic) + linear
  local bend = x * (3 * cubic) - torch.cmul(rate, rate):cmul(tanh)
  return bend:cmul(x):add(rate):cmul(1 - torch.cmul(tanh, tanh))
end)

define('relu', 'Gives `max(x, 0)` for each element.', {
  'x: Tensor',
  run = function(name, x)
    return kernels.relu(name, x)
  end,
})

define('silu', 'Gives `x * sigmoid(x)` for each element.', {
  'x: Tensor',
  run = function(name, x)
    return kernels.silu(name, x)
  end,
})

define(
  'gelu',
  'Multiplies each element by the probability that a standard normal variable lies below it. With '
    .. "`'tanh'` it uses the approximation that GPT-2 was trained with.",
  {
    "x: Tensor, [approximation: 'none'|'tanh' = 'none']",
    run = function(name, x, approximation)
      return (approximation == 'tanh' and kernels.geluTanh or kernels.gelu)(name, x)
    end,
  }
)

define(
  'dropout',
  'Sets each element to zero with probability `p`, and divides the others by `1 - p`. It always '
    .. 'does so, so pass 0 when you are not training.',
  {
    'x: Tensor, p: number',
    run = function(name, x, p)
      extend.expect(
        type(p) == 'number' and p >= 0 and p <= 1,
        name,
        'p',
        'a probability from 0 to 1',
        p
      )
      local base = assert(extend.typeOf(x)).base
      local isReal = base:find('Float') or base == 'Double' or base == 'Half'
      extend.expect(isReal, name, 'x', 'a floating-point tensor', x)
      if p == 0 or p == 1 then
        return x * (1 - p)
      end
      local noise = x.new():resizeAs(x):bernoulli(1 - p):div(1 - p)
      return torch.cmul(x, noise)
    end,
  }
)
