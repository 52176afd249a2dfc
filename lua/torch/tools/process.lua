---Threads, clocks, and the files of packages.
local C = require('torch.binding.library')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local native = require('torch.native')
local paths = require('paths')
local torch = require('torch.public')

declare.topic('The process')

---@param name string
---@param doc string
---@param overload torch.Overload
local function declareFunction(name, doc, overload)
  declare.func(name, { doc = doc, lenient = true, overload })
end

declareFunction(
  'setnumthreads',
  'Sets how many threads large operations use, from 1 to 1024.',
  { 'count: integer', call = C.th_set_thread_count }
)
declareFunction(
  'getnumthreads',
  'How many threads large operations use. By default it is `OMP_NUM_THREADS`, or the number of cores.',
  { '', run = C.th_thread_count }
)
declareFunction('getnumcores', 'How many cores the process may use.', { '', run = C.th_core_count })
declareFunction('tic', 'The time in seconds since 1970.', { '', run = native.now })

declareFunction('toc', 'The seconds since `start`, a result of `torch.tic()`.', {
  'start: number',
  run = function(start)
    return native.now() - start
  end,
})

declareFunction('isatty', 'Whether a Lua file is a terminal.', {
  'file: any',
  run = function(file)
    return native.isTerminal(check.that(io.type(file), 'torch.isatty', 'file', 'a Lua file', file))
  end,
})

torch._heaptracking = true
declareFunction(
  'setheaptracking',
  'Has no effect: the garbage collector always takes the memory of tensors into account.',
  {
    'on: boolean',
    run = function(on)
      torch._heaptracking = on
    end,
  }
)

for _, name in ipairs({ 'updatethreadlocals', 'updateerrorhandlers' }) do
  declareFunction(
    name,
    'Does nothing, as a new thread needs no set-up.',
    { '', run = function() end }
  )
end

---@param name string
---@return string?
local function folderOfPackage(name)
  local file = package.searchpath(name, package.path)
  return file and paths.dirname(file)
end

declareFunction(
  'packageLuaPath',
  "The folder of a package's Lua files, or nil.",
  { "[package: string = 'torch']", run = folderOfPackage }
)

declareFunction('include', "Runs a file from a package's folder.", {
  'package: string, file: path',
  run = function(name, file)
    local folder = folderOfPackage(name)
    check.that(folder, 'torch.include', 'package', 'one on package.path', name)
    dofile(folder .. '/' .. file)
  end,
})
