local hdf5 = require('hdf5')
local image = require('image')
local python = require('spec.peers.python')
local reference = require('spec.support.reference')
local system = require('spec.support.system')
local torch = require('torch')

describe('h5py', function()
  it('reads what we write', function()
    system.inFolder(function(folder)
      local file, tensors = hdf5.open(folder .. '/a.h5', 'w'), {}
      for _, kind in ipairs(reference.KINDS) do
        tensors[kind] = torch.range(0, 5):view(2, 3):type(('torch.%sTensor'):format(kind)):t()
      end
      file:write('plain/é', tensors)
      file:write('packed', tensors, hdf5.DataSetOptions():setChunked(2, 9):setDeflate(4))
      file:append('more', torch.BFloat16Tensor({ 1.5 }))
      file:append('more', torch.BFloat16Tensor({ 2 ^ 100 }))
      file:write('classes', { 'é', 'b' })
      file:setAttribute('epoch', 3)
      file:close()
      python(
        folder,
        [[
import h5py, numpy as np
file = h5py.File('a.h5')
assert file['more'].astype('f8')[:].tolist() == [1.5, 2.0**100] and file.attrs['epoch'] == 3
assert file['classes'].asstr()[:].tolist() == ['é', 'b']
for kind, code in dict(Byte='u1', Char='i1', Short='i2', Int='i4', Long='i8', Half='f2', Float='f4', Double='f8').items():
    for group in 'plain/é', 'packed':
        np.testing.assert_array_equal(file[group][kind][:], np.arange(6, dtype=code).reshape(2, 3).T, strict=True)
    assert (file['packed'][kind].chunks, file['packed'][kind].compression_opts) == ((2, 2), 4)
]]
      )
    end)
  end)
end)

describe('Pillow', function()
  it('sees the pixels that we do, in what we write', function()
    system.inFolder(function(folder)
      for _, name in ipairs({ 'a.png', 'a.jpg', 'a.ppm' }) do
        image.save(folder .. '/' .. name, image.scale(image.lena(), 40, 30))
        torch.save(
          ('%s/%s.npy'):format(folder, name),
          image.load(folder .. '/' .. name, 3, 'byte'):permute(2, 3, 1)
        )
      end
      python(
        folder,
        [[
import numpy as np
from PIL import Image
for name in 'a.png', 'a.jpg', 'a.ppm':
    np.testing.assert_allclose(np.asarray(Image.open(name), int), np.load(name + '.npy'), atol=name == 'a.jpg')
]]
      )
    end)
  end)
end)
