---What a package needs from torch beyond its public functions: see docs/extending.md.
local torch = require('torch') -- First, since it checks that this is LuaJIT.

local C = require('torch.binding.library')
local Reader = require('torch.file.Reader')
local classes = require('torch.binding.classes')
local declare = require('torch.binding.declare')
local door = require('torch.binding.door')
local errors = require('torch.binding.errors')
local ffi = require('ffi')
local kinds = require('torch.binding.kinds')
local lists = require('torch.binding.lists')
local references = require('torch.file.references')
local scopes = require('torch.binding.scopes')
local signature = require('torch.binding.signature')
local types = require('torch.binding.types')
local whole = require('torch.file.whole')

local extend = {
  ---The names of the packages that have called `extend.package`.
  ---@type string[]
  packages = { 'torch', 'paths' },

  topic = declare.topic,
  method = declare.method,
  internal = declare.internal,
  document = declare.describe,

  raise = errors.raise,
  expect = require('torch.check').that,
  check = require('torch.check').value,
  describe = types.describe,
  packageOf = errors.packageOf,

  parse = signature.parse,
  show = signature.show,
  bind = signature.bind,

  typeOf = types.ofTensor,
  typeNamed = types.named,
  sizesOf = lists.sizesOf,

  spare = scopes.use,
  device = require('torch.tensor.devices').add,

  readFile = whole.read,
  writeFile = whole.write,
  classToLoad = Reader.classNamed,
  substitutes = Reader.substitutes,
  writeReferring = references.write,
  readReferring = references.read,

  atExit = require('torch.tools.exit').register,
  bundle = require('torch.tools.bytecode').bundle,
  settings = require('torch.tools.settings'),
  shell = require('torch.tools.shell'),
  sortedKeys = require('torch.tools.keys').sorted,
  terminal = require('torch.tools.terminal'),
}

---Registers the package that the calling file belongs to. Errors then point past its lines, and
---`threads` sends it to a worker by name.
---@param name string
---@return table package A new table for its functions.
function extend.package(name)
  errors.addPackage(name, debug.getinfo(2, 'S').source)
  extend.packages[#extend.packages + 1] = name
  return {}
end

---Declares a function. The last part of its name is its key in each holder.
---@param holder table One table, or a list of them.
---@param name string Such as "image.scale" or "Threads:addjob".
---@param declaration torch.Declaration
function extend.declare(holder, name, declaration)
  declare.into(rawget(holder, 1) and holder or { holder }, name, declaration)
end

---Gives a shorter way to declare the functions of one package or class. As in plain Lua they take
---nil for a default, and each `run` gets the function's name before its arguments.
---@param holder table
---@param prefix string Such as "image." or "Threads:".
---@return fun(key: string, doc: string, ...: torch.Overload)
function extend.definer(holder, prefix)
  return function(key, doc, ...)
    local name = prefix .. key
    for _, overload in ipairs({ ... }) do
      local run = overload.run
      overload.run = run and function(...)
        return run(name, ...)
      end
    end
    declare.into({ holder }, name, { doc = doc, lenient = true, ... })
  end
end

---Adds a kind of argument that signatures can name.
---@param name string
---@param words string How an error describes it, such as "a module".
---@param accepts fun(value: any): any
function extend.kind(name, words, accepts)
  kinds[name] = { words = words, test = '$c($a)', constant = accepts }
end

---`torch.class` for a class that `extend.isPackaged` will know from those of scripts.
---@param name string
---@param parent? string
---@param module? table
---@return any class, any parent
function extend.class(name, parent, module)
  local class, parentClass = torch.class(name, parent, module)
  classes.builtIn[class] = true
  return class, parentClass
end

---@param class any
---@return boolean
function extend.isPackaged(class)
  return classes.builtIn[class] or false
end

---The C functions and constants of a package's compiled half, or of "torch". A function is for the
---`call` or `number` of a declaration, which checks what it is given. Raises if the build left the
---package out.
---@param name string
---@return table<string, any>
function extend.library(name)
  if name == 'torch' then
    return C
  end
  local path = package.searchpath(name .. '.native', package.cpath) or require(name .. '.native')
  -- A package that fails to load may be required again, and an enum can be declared once only.
  local mark = ('th_%s_is_declared'):format(name:gsub('%.', '_'))
  if not pcall(ffi.typeof, mark) then
    ffi.cdef(('%s typedef int %s;'):format(require(name .. '.header').functions, mark))
  end
  return ffi.load(path)
end

---For a class's `read` method: reads a table, and copies it into the instance.
---@param file torch.File
---@param instance table
function extend.readFields(file, instance)
  Reader.of(file):fields(file, instance)
end

---What the reference says about every function that has been declared or documented so far.
---@return torch.Entry[]
function extend.entries()
  return require('torch.binding.reference')()
end

---Whether `torch.grad` is tracing a value, or anything in a table. With no value, whether it is running.
---@param ... any
---@return boolean
function extend.isTraced(...)
  return door.observer and require('torch.gradient.Tape').isTraced(...)
end

---For an observer that traces numbers: see lua/torch/gradient/numbers.lua.
---@return table
function extend.tracedNumbers()
  return require('torch.gradient.numbers')
end

---Calls `f(...)` while `observer:see(operation, ...)` gets every operation in place of its running.
extend.observe = door.observing
---For `see`: hands an operation on to the next observer, or runs it.
extend.pass = door.pass
---For `see`: `extend.under(observer, operation.perform, ...)` shows the observer the steps of a `run`.
extend.under = door.under
extend.intercept = require('torch.binding.intercept')

return extend
