---The functions of lua/native/archives/archives.h by name.
return require('torch.binding.extension')('torch.archives')
