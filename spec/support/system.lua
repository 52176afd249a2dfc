-- Files and child processes for specs.
local luassert = require('luassert')
local paths = require('paths')

local system = {}

-- Of the programs that specs start, only luajit needs the sanitizers' library.
local KEEP_TO_ITSELF =
  'local f = require("ffi") f.cdef("int unsetenv(const char *);") f.C.unsetenv("LD_PRELOAD")'
local preloaded = os.getenv('SANITIZER_LIBRARY')
system.luajit = preloaded and ("LD_PRELOAD=%s luajit -e '%s'"):format(preloaded, KEEP_TO_ITSELF)
  or 'luajit'
loadstring(KEEP_TO_ITSELF)()

-- For a program that leaves its Lua state open, as os.exit does: all of that would count as leaked.
system.UNCLOSED = 'ASAN_OPTIONS=detect_leaks=0 '

system.th = system.luajit .. ' ' .. paths.concat('bin/th')
system.t7 = system.luajit .. ' ' .. paths.concat('bin/t7')

function system.mpirun(ranks)
  local command =
    'timeout 300 mpirun --allow-run-as-root --oversubscribe --bind-to none -q -n %d env '
  return command:format(ranks)
end

function system.quote(text)
  return "'" .. text:gsub("'", [['\'']]) .. "'"
end

function system.read(path)
  local file = assert(io.open(path, 'rb'))
  local bytes = file:read('*a')
  file:close()
  return bytes
end

function system.write(path, bytes)
  local file = assert(io.open(path, 'wb'))
  assert(file:write(bytes))
  assert(file:close())
end

-- Calls `body(folder)` on a new folder, and removes it whatever happens.
function system.inFolder(body)
  local folder = paths.tmpname()
  assert(paths.mkdir(folder))
  local ok, problem = pcall(body, folder)
  assert(paths.rmall(folder, 'yes'))
  if not ok then
    error(problem, 0)
  end
end

-- Gives the output and errors of a shell command, and its exit status.
function system.try(command)
  local child = assert(io.popen(('(%s) 2>&1; echo "status $?"'):format(command)))
  local output, status = child:read('*a'):match('^(.*)status (%d+)\n$')
  child:close()
  return output, tonumber(status)
end

function system.run(command)
  local output, status = system.try(command)
  luassert(status == 0, ('%s\nended with %d:\n%s'):format(command, status, output))
  return output
end

-- Runs Lua code in a process of its own that has loaded torch.
function system.lua(code, environment)
  return system.run(
    ('%s %s -l torch -e %s'):format(environment or '', system.luajit, system.quote(code))
  )
end

-- What scripts/reference.lua makes of a page.
function system.regenerated(page)
  local text
  system.inFolder(function(folder)
    system.write(folder .. '/page', system.read(page))
    system.run(('%s scripts/reference.lua %s/page'):format(system.luajit, folder))
    text = system.read(folder .. '/page')
  end)
  return text
end

system.build = os.getenv('RELIGHT_BUILD') or paths.concat('build/release')

return system
