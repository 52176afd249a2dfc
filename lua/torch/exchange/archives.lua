---The functions of lua/native/archives/archives.h by name.
return require('torch.extend').library('torch.archives')
