---Signatures and descriptions, from the declarations that the reference is made of.
local colorize = require('trepl.colorize')
local declare = require('torch.binding.declare')
local keys = require('torch.tools.keys')
local show = require('trepl.show')
local terminal = require('torch.tools.terminal')
local torch = require('torch')

local INTRODUCTION = [[
?torch.addmm, help(x)   signatures and a description
who()                   your variables
_                       the last result; a ; at the end hides one
!ls, $ls                a shell command
Tab, Up, Ctrl-R         complete a name or a file; recall; search the history
Ctrl-C, Ctrl-D          stop, or at a second press exit; exit]]

---@param text string
---@return string
local function wrapped(text)
  local width, column = math.min(100, (terminal.size())), 0
  return (
    text:gsub('(%s*)(%S+)', function(space, word)
      local breaks = column > 0 and column + #space + #word >= width
      column = breaks and #word or column + #space + #word
      return breaks and '\n' .. word or nil
    end)
  )
end

---@param name string Such as "optim.sgd".
---@return any
local function valueNamed(name)
  local holder, key = name:match('^(.*)%.(.*)$')
  return type(package.loaded[holder]) == 'table' and rawget(package.loaded[holder], key)
end

---@param subject any
---@return string? name That of the class, for a constructor or an instance.
local function classNameOf(subject)
  local name = show.classOf(subject) or torch.typename(subject)
  return name
    and (name:gsub('^torch%.%a+(Tensor)$', 'torch.%1'):gsub('^torch%.%a+(Storage)$', 'torch.%1'))
end

---@param subject any
---@return string?
local function declared(subject)
  local name, found, all = type(subject) == 'string' and subject or classNameOf(subject), {}, {}
  for i, describe in ipairs(declare.entries) do
    all[i] = describe()
    local isSame = type(subject) == 'function'
      and rawequal(all[i].value or valueNamed(all[i].name), subject)
    found[#found + 1] = (isSame or all[i].name == name) and all[i] or nil
  end
  local lines = {}
  -- A method's signatures may be those of the function with its name and description.
  for _, entry in ipairs(found[1] and all or {}) do
    if
      entry.doc == found[1].doc and entry.name:match('[%w_]+$') == found[1].name:match('[%w_]+$')
    then
      for _, signature in ipairs(entry.signatures) do
        lines[#lines + 1] = colorize.Blue(signature)
      end
    end
  end
  return found[1] and table.concat(lines, '\n') .. '\n\n' .. wrapped(found[1].doc)
end

---The parameters of a function in Lua, and the comment above it.
---@param subject function
---@return string
local function fromSource(subject)
  local info, parameters, comment = debug.getinfo(subject, 'Su'), {}, {}
  if info.what == 'C' then
    return 'A function in C, with no description.'
  end
  for i = 1, info.nparams do
    parameters[i] = debug.getlocal(subject, i) or '?'
  end
  parameters[#parameters + 1] = info.isvararg and '...' or nil
  local file = io.open(info.source:match('^@(.*)') or '')
  for _ = 1, file and info.linedefined - 1 or 0 do
    local text = ((file --[[@as file*]]):read('*l') or ''):match('^%s*%-%-+%s?(.*)')
    comment = text and comment or {}
    comment[#comment + 1] = text
  end
  if file then
    file:close()
  end
  local signature = colorize.Blue(('function(%s)'):format(table.concat(parameters, ', ')))
  return table.concat(
    { ('%s at %s:%d'):format(signature, info.short_src, info.linedefined), unpack(comment) },
    '\n'
  )
end

---@param subject any
---@return string
local function contents(subject)
  local names = {}
  for _, key in ipairs(type(subject) == 'table' and keys.sorted(subject) or {}) do
    names[#names + 1] = type(key) == 'string' and not key:find('^_') and key or nil
  end
  local kind = classNameOf(subject) or type(subject)
  return wrapped(
    names[1] and ('A %s with %s.'):format(kind, table.concat(names, ', '))
      or ('A %s, with no description.'):format(kind)
  )
end

---@param ... any A function, class, instance or package, or a name in the reference.
return function(...)
  local subject = ...
  print(
    select('#', ...) == 0 and INTRODUCTION
      or declared(subject)
      or type(subject) == 'function' and fromSource(subject)
      or contents(subject)
  )
end
