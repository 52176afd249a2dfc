require('torch')
require('torch.binding.errors').addPackage('threads')

---The functions of lua/native/threads/workers.h by name.
return require('torch.binding.extension')('threads')
