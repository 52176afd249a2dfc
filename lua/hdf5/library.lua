require('torch')
require('torch.binding.errors').addPackage('hdf5')

---The functions of lua/native/hdf5/datasets.h by name.
return require('torch.binding.extension')('hdf5')
