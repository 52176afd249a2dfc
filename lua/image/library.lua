---The functions of lua/native/image/image.h by name.
return require('torch.binding.extension')('image')
