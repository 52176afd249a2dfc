---Kernels, and convolution with them.
local define = require('image.define')
local extend = require('torch.extend')
local image = require('image.public')
local pictures = require('image.pictures')
local torch = require('torch')

extend.topic('Filters')

---@param name string
---@param size number
---@param sigma number
---@param mean number
---@return torch.Tensor halfSquares Of each position's distance from the mean, in deviations.
local function spread(name, size, sigma, mean)
  extend.expect(size >= 1 and size <= 2 ^ 24, name, 'size', '1 to 2^24', size)
  return torch.DoubleTensor():range(1, size):csub(mean * size + 0.5):div(sigma * size):pow(2):div(2)
end

---@param name string
---@param arguments table
---@return torch.Tensor
local function spreadInPlane(name, arguments)
  local given = arguments.tensor
  extend.expect(not given or given:dim() == 2, name, 'tensor', 'a matrix', given)
  local down = spread(
    name,
    given and given:size(1) or arguments.height,
    arguments.sigma_vert,
    arguments.mean_vert
  )
  local across = spread(
    name,
    given and given:size(2) or arguments.width,
    arguments.sigma_horz,
    arguments.mean_horz
  )
  return down
    :view(-1, 1)
    :repeatTensor(1, across:size(1))
    :add(across:view(1, -1):expand(down:size(1), across:size(1)))
end

---@param kernel torch.Tensor
---@param arguments table
---@return torch.Tensor
local function finish(kernel, arguments)
  kernel:mul(arguments.amplitude):div(arguments.normalize and kernel:sum() or 1)
  return pictures.deliver(arguments.tensor or torch.Tensor(), kernel, kernel)
end

local SHAPE =
  '[size: number = 3], [sigma: number = %s], [amplitude: number = 1], [normalize: flag = false], '
local IN_PLANE = '[width: number = size], [height: number = size], [sigma_horz: number = sigma], '
  .. '[sigma_vert: number = sigma], [mean_horz: number = 0.5], [mean_vert: number = 0.5], [tensor: AnyTensor]'

define.named(
  'gaussian',
  'Returns a Gaussian kernel, or fills `tensor` with one. The sigmas and means are fractions of the size.',
  SHAPE:format(0.25) .. IN_PLANE,
  function(name, arguments)
    return finish(spreadInPlane(name, arguments):neg():exp(), arguments)
  end
)

define.named(
  'laplacian',
  'Returns a Laplacian of Gaussian kernel, or fills `tensor` with one. The sigmas and means are fractions of the size.',
  SHAPE:format(0.1) .. IN_PLANE,
  function(name, arguments)
    local q = spreadInPlane(name, arguments)
    return finish((1 - q):cmul(q:neg():exp()), arguments)
  end
)

define.named(
  'gaussian1D',
  'Returns a Gaussian kernel as a vector, or fills `tensor` with one. The sigma and the mean are fractions of the size.',
  SHAPE:format(0.25) .. '[mean: number = 0.5], [tensor: AnyTensor]',
  function(name, arguments)
    local size = arguments.tensor and arguments.tensor:nElement() or arguments.size
    return finish(spread(name, size, arguments.sigma, arguments.mean):neg():exp(), arguments)
  end
)

---@param name string
---@param dst torch.Tensor
---@param src torch.Tensor
---@param kernel torch.Tensor
---@param mode string
---@return torch.Tensor
local function convolve(name, dst, src, kernel, mode)
  local planes, kernels = pictures.planes(name, src), pictures.planes(name, kernel, 'kernel')
  local count, height, width =
    math.max(planes:size(1), kernels:size(1)), planes:size(2), planes:size(3)
  local fits = (planes:size(1) == kernels:size(1) or math.min(planes:size(1), kernels:size(1)) == 1)
    and (mode ~= 'valid' or (kernels:size(2) <= height and kernels:size(3) <= width))
  extend.expect(fits, name, 'kernel', 'one that fits src', kernel)
  planes = pictures.isReal(planes) and planes or planes:double()
  local result = torch.conv2(
    planes:expand(count, height, width),
    kernels:typeAs(planes):expand(count, kernels:size(2), kernels:size(3)),
    mode == 'valid' and 'V' or 'F'
  )
  if mode == 'same' then
    result = result
      :narrow(2, math.ceil(kernels:size(2) / 2), height)
      :narrow(3, math.ceil(kernels:size(3) / 2), width)
  end
  return pictures.deliver(dst, result, src)
end

define.func(
  'convolve',
  'Convolves each channel with a kernel. The kernel is a matrix, or has one matrix for each channel.',
  {
    '[out dst: Tensor], src: Tensor, kernel: AnyTensor, '
      .. "[mode: 'valid'|'full'|'same' = 'valid']",
    run = convolve,
  }
)

define.func(
  'gaussianpyramid',
  'Returns a list of ever more blurred copies, whose sizes are the fractions in `scales`.',
  {
    '[dst: table], src: Tensor, scales: table',
    run = function(name, levels, src, scales)
      local planes, blur, level =
        pictures.planes(name, src), image.gaussian({ normalize = true }), src
      levels = levels or {}
      for i, scale in ipairs(scales) do
        scale = extend.check(name, 'scales: number', scale)
        level = image.scale(level, planes:size(3) * scale, planes:size(2) * scale, 'simple')
        levels[i] = torch.isTensor(levels[i]) and levels[i]:resize(level:size()):copy(level)
          or level
        level = convolve(name, src.new(), level, blur, 'same')
      end
      return levels
    end,
  }
)

---@param name string
---@param x torch.Tensor
---@param argument string
---@return torch.Tensor matrix Of doubles.
local function onePlane(name, x, argument)
  local planes = pictures.planes(name, x, argument)
  extend.expect(planes:size(1) == 1, name, argument, 'one plane', x)
  return planes[1]:double()
end

define.func(
  'lcn',
  'Normalises the local contrast of one channel. The result is a DoubleTensor without the border.',
  {
    'src: Tensor, [kernel: AnyTensor]',
    run = function(name, src, given)
      local kernel = onePlane(name, given or image.gaussian(9, 1.591 / 9, 1, true), 'kernel')
      local x = onePlane(name, src, 'src')
      x = (x - x:mean()):div(x:std())
      local mean = convolve(name, x.new(), x, kernel, 'valid')
      local variance =
        convolve(name, x.new(), torch.cmul(x, x), kernel, 'valid'):addcmul(-1, mean, mean)
      for dim = 1, 2 do
        x = x:narrow(dim, math.floor(kernel:size(dim) / 2) + 1, mean:size(dim))
      end
      return (x - mean):cdiv(variance:cmax(1):sqrt())
    end,
  }
)

for key, entry in pairs({
  erode = {
    1,
    'Shrinks the ones of a mask to the places where the whole kernel fits. The kernel is 3 x 3 by default, and `pad` is the value outside the mask.',
  },
  dilate = {
    0,
    'Grows the ones of a mask by the kernel, which is 3 x 3 by default. `pad` is the value outside the mask.',
  },
}) do
  define.func(key, entry[2], {
    ('mask: Tensor, [kernel: AnyTensor], [pad: number = %d]'):format(entry[1]),
    run = function(name, mask, given, pad)
      local x, kernel =
        onePlane(name, mask, 'mask'), onePlane(name, given or torch.ones(3, 3), 'kernel')
      local counts = convolve(name, x.new(), x - pad, kernel, 'same'):add(pad * kernel:sum())
      return (key == 'erode' and counts:eq(kernel:sum()) or counts:gt(0)):typeAs(mask):viewAs(mask)
    end,
  })
end
