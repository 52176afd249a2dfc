-- What a spec can ask of the stand-in for CUDA.
local ffi = require('ffi')

ffi.cdef('void standin_start_log(bool idle); const char *standin_take_log(void);')

local standin = {}

-- The lines that the stand-in logs while `work` runs. With `idle` it only pretends to compute.
function standin.log(work, idle)
  local library = ffi.load('libcuda.so.1')
  library.standin_start_log(idle or false)
  local ok, problem = pcall(work)
  local text = ffi.string(library.standin_take_log())
  assert(ok, problem)
  return text
end

-- Those lines that start with a word, joined by commas.
function standin.lines(word, work)
  local found = {}
  for line in standin.log(work):gmatch('[^\n]+') do
    found[#found + 1] = line:find('^' .. word) and line or nil
  end
  return table.concat(found, ', ')
end

return standin
