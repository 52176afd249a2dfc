---What max pooling and average pooling share.
local Windows = require('nn.support.Windows')
local torch = require('torch')

local pooling = {}

pooling.VOLUMETRIC =
  'kT: count, kW: count, kH: count, [dT: count = kT], [dW: count = kW], [dH: count = kH]'

---Adds `ceil`, `floor` and the text.
---@param class torch.Class
---@param axes nn.Axis[]
function pooling.addMethods(class, axes)
  for _, method in ipairs({ 'ceil', 'floor' }) do
    ---Chooses whether the output's size is rounded up (`ceil`) or down (`floor`), and returns the
    ---layer.
    class[method] = function(self)
      self.ceil_mode = method == 'ceil'
      return self
    end
  end

  function class:__tostring__()
    local words = {
      Windows.describe(self, axes, 'size', 'x', 1),
      (Windows.describe(self, axes, 'step', ',', 1)),
    }
    local paddings, padded = Windows.describe(self, axes, 'padding', ',', 0)
    words[#words + 1] = padded and paddings or nil
    words[#words + 1] = self.dilationW and Windows.describe(self, axes, 'dilation', ',', 1) or nil
    return ('%s(%s)'):format(torch.type(self), table.concat(words, ', '))
  end
end

---@param layer nn.Layer
---@param input any
---@return nn.Windows
function pooling.adaptiveWindows(layer, input)
  local windows = Windows.overPlanes(layer, input, 2)
  return windows:add(input:size(windows.first), layer.H):add(input:size(windows.first + 1), layer.W)
end

return pooling
