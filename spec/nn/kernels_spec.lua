-- The gradient rules of nn's kernels, against finite differences.
local formulas = require('nn.support.formulas')
local kernels = require('nn.support.kernels')
local torch = require('torch')
require('nn')

local WINDOW = { extent = 5, positions = 3, size = 3, step = 2, padding = 1, dilation = 1 }
local WINDOWS, new = { WINDOW, WINDOW }, torch.Tensor

-- Each is the sizes of its arguments, and a function of them.
-- stylua: ignore
local CASES = {
  linear = { { { 3, 4 }, { 2, 4 }, { 2 } }, function(x, w, b) return kernels.linear('spec', new(), x, w, b) end },
  ['linear of a vector'] = { { { 4 }, { 2, 4 } }, function(x, w) return kernels.linear('spec', new(), x, w) end },
  softmax = { { { 2, 3 } }, function(x) return kernels.softmax('spec', new(), x, 1, true) end },
  classLoss = { { { 2, 3 } }, function(x) return kernels.classLoss('spec', new(), x, torch.LongTensor({ 3, 1 }), nil, -100) end },
  normalise = { { { 4, 2 }, { 2 }, { 2 } }, function(x, w, b)
    return kernels.normalise('spec', new(), torch.ones(2), torch.ones(2), x, w, b, 0.1)
  end },
  normaliseBatch = { { { 4, 2 }, { 2 }, { 2 } }, function(x, w, b)
    return (kernels.normaliseBatch('spec', new(), new(), new(), x, w, b, 0.1))
  end },
  convolve = { { { 1, 2, 5, 5 }, { 2, 1, 3, 3 }, { 2 } }, function(x, w, b)
    return kernels.convolve('spec', new(), x, w, b, WINDOWS, 2)
  end },
  convolveTransposed = { { { 2, 3, 3 }, { 2, 1, 3, 3 }, { 1 } }, function(x, w, b)
    return kernels.convolveTransposed('spec', new(), x, w, b, WINDOWS, 1)
  end },
  maxPool = { { { 1, 5, 5 } }, function(x) return (kernels.maxPool('spec', new(), torch.LongTensor(), x, WINDOWS)) end },
  resample = { { { 2, 5 } }, function(x) return kernels.resample('spec', new(), x, 2, 'mean', WINDOW, false) end },
  leaky = { { { 6 } }, function(x) return formulas.leaky('spec', new(), x, nil, nil, 0.2) end },
  elu = { { { 6 } }, function(x) return formulas.elu('spec', new(), x, nil, nil, 0.7) end },
}

describe('The kernel', function()
  for name, case in pairs(CASES) do
    it(name .. ' has the gradient that finite differences give', function()
      local arguments = {}
      for i, sizes in ipairs(case[1]) do
        arguments[i] = torch.randn(unpack(sizes))
      end
      local function loss(values)
        return torch.sin(case[2](unpack(values))):sum()
      end
      for i, gradient in ipairs((torch.grad(loss)(arguments))) do
        local flat = arguments[i]:view(-1)
        for at = 1, flat:size(1) do
          local held = flat[at]
          flat[at] = held + 1e-6
          local above = loss(arguments)
          flat[at] = held - 1e-6
          assert.close((above - loss(arguments)) / 2e-6, gradient:view(-1)[at], 1e-5)
          flat[at] = held
        end
      end
    end)
  end
end)
