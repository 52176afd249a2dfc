---A word to write before a call that may change elements, or false if the JIT is off.
---
---LuaJIT can move a script's read through `x:data()` to after a later FFI call, but never to after a
---write to memory.
---@type ffi.cdata*|false
return jit.status() and require('ffi').new('int[1]')
