---The functions and constants of lua/native/image/image.h.
local extend = require('torch.extend')

local C = extend.library('image')

---@type table<string, any>
local kernels = {
  MAX_PIXELS = C.TH_MAX_PIXELS,
  CODECS = { png = C.TH_PNG, jpg = C.TH_JPEG },
  MODES = {
    simple = C.TH_SIMPLE,
    bilinear = C.TH_BILINEAR,
    bicubic = C.TH_BICUBIC,
    lanczos = C.TH_LANCZOS,
  },
}

for key, parameters in pairs({
  decode = 'new pixels: ByteTensor, file: AnyTensor, codec: integer, onlySizes: boolean',
  encode = 'new file: ByteTensor, pixels: ByteTensor, codec: integer, quality: integer',
  resample = 'out result: Tensor, source: Tensor, mode: integer',
  sample = 'new result: DoubleTensor, source: DoubleTensor, positions: FloatTensor, mode: integer, '
    .. 'margin: number, pad: number',
}) do
  extend.internal(
    kernels,
    key,
    'image.' .. key,
    { 'caller: string, ' .. parameters, call = C['th_image_' .. key] }
  )
end

return kernels
