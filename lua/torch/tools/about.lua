---What `th --version` prints.
local C = require('torch.binding.library')
local declare = require('torch.binding.declare')
local ffi = require('ffi')

declare.topic('The process')

declare.func('about', {
  doc = "Returns several lines of text for a bug report: Relight's version, the parts that were "
    .. 'built, what to install for the others, and the instruction set and BLAS in use.',
  {
    '',
    run = function()
      local build = require('torch.build')
      return ('Relight %s\n%sLua: %s\nInstruction set: %s\nBLAS: %s\n'):format(
        build.version,
        build.parts,
        jit.version,
        ffi.string(C.th_cpu_level()),
        ffi.string(C.th_blas_description())
      )
    end,
  },
})
