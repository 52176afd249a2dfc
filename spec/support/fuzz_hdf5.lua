-- luajit spec/support/fuzz_hdf5.lua COUNT [SEED]
-- Reads damaged HDF5 files. libhdf5 itself crashes on some, so a child process reads them, and is
-- started again after each crash. Those files are kept in build/.
local Draw = require('spec.support.draw')
local ffi = require('ffi')
local fuzz = require('spec.support.fuzz')
local hdf5 = require('hdf5')
local system = require('spec.support.system')

ffi.cdef('unsigned alarm(unsigned seconds);')

local SAMPLES = { system.read('spec/fixtures/h5py.h5'), system.read('spec/fixtures/kinds.h5') }
local PATIENCE = 2

local function pathFor(seed)
  return ('build/damaged-%d.h5'):format(seed)
end

local function readAll(path)
  local file = hdf5.open(path, 'r')
  pcall(file.attributes, file)
  for _, name in ipairs(file:names()) do
    local object = file:read(name)
    pcall(object.all, object)
    pcall(object.attributes, object)
  end
  file:close()
end

local first = tonumber(arg[2]) or 1
local last = first + tonumber(arg[1]) - 1

if arg[3] == 'child' then
  for seed = first, last do
    local draw = Draw.new(seed)
    local bytes = draw:pick(SAMPLES)
    for _ = 1, draw:integer(1, 3) do
      local damaged = fuzz.damage(draw, bytes)
      bytes = #damaged == #bytes and damaged or bytes -- Otherwise no address would be right.
    end
    system.write(pathFor(seed), bytes)
    io.stdout:write('seed ', seed, '\n')
    io.stdout:flush()
    ffi.C.alarm(PATIENCE)
    local ok, problem = pcall(readAll, pathFor(seed))
    assert(ok or problem:find('hdf5.open: ') or problem:find('HDF5File:'), problem)
    os.remove(pathFor(seed))
  end
  return
end

local failures = 0
while first <= last do
  local output, status =
    system.try(('%s %s %d %d child'):format(system.luajit, arg[0], last - first + 1, first))
  local seed = tonumber(output:match('.*seed (%d+)\n')) or last
  if status ~= 0 then
    failures = failures + 1
    print(
      ('%s: status %d %s'):format(
        pathFor(seed),
        status,
        output:match('.*seed %d+\n([^\n]*)') or output
      )
    )
  end
  first = seed + 1
end
print(('%d files tried, of which %d ended the process'):format(arg[1], failures))
