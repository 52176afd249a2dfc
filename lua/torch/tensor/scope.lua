---torch.scope and torch.keep
local classes = require('torch.binding.classes')
local declare = require('torch.binding.declare')
local errors = require('torch.binding.errors')
local scopes = require('torch.binding.scopes')

declare.topic('Memory and time')

---@type table<any, true>
local kept = setmetatable({}, { __mode = 'k' })

local function refuse()
  errors.raise(
    'torch.scope',
    'this tensor was released when its scope ended. Return it from the scope, or give it to torch.keep'
  )
end

for event in ('newindex add sub mul div mod pow unm len call concat lt le'):gmatch('%a+') do
  scopes.Released['__' .. event] = refuse
end

function scopes.Released.__index(_, key)
  return type(key) == 'string' and refuse or refuse()
end

function scopes.Released.__tostring()
  return '[a tensor that torch.scope has released]'
end

---Everything that some values lead to, through tables and upvalues. Classes and packages are not followed.
---@param pending any[] It is used up.
---@param count integer
---@return table<any, true>
local function reachableFrom(pending, count)
  local seen, skipsPackages = { [_G] = true }, false
  local function add(value)
    local kind = type(value)
    if (kind == 'table' or kind == 'userdata' or kind == 'function') and not seen[value] then
      count = count + 1
      pending[count] = value
    end
  end
  while count > 0 do
    local value = pending[count]
    count = count - 1
    if value ~= nil and value == value and not seen[value] then
      seen[value] = true
      if type(value) == 'table' and not classes.names[value] then
        for key, field in next, value do
          add(key)
          add(field)
        end
        add(debug.getmetatable(value))
      elseif type(value) == 'function' then
        for _, loaded in pairs(skipsPackages and {} or package.loaded) do
          seen[loaded], skipsPackages = true, true
        end
        for i = 1, debug.getinfo(value, 'u').nups do
          add((select(2, debug.getupvalue(value, i))))
        end
      end
    end
  end
  return seen
end

---@param frame torch.Frame
---@param ok boolean
---@param ... any The results, or the error.
---@return ...
local function finish(frame, ok, ...)
  scopes.pop(frame)
  if frame.count > 0 then
    local roots, count = table.pack(...), select('#', ...)
    for object in pairs(frame.used or {}) do
      count = count + 1
      roots[count] = object
    end
    local spared = reachableFrom(roots, count)
    for _, tensor in pairs(frame.tensors) do
      if spared[tensor] then
        scopes.own(tensor)
      elseif not kept[tensor] then
        scopes.release(tensor)
      end
    end
  end
  if not ok then
    error((...), 0)
  end
  return ...
end

declare.func('scope', {
  doc = 'Calls `f(...)` and gives its results. The tensors that it made are released at once, except '
    .. 'those that its results, or a module, criterion or optimiser that it used, still hold. '
    .. 'See [Scopes](memory.md#scopes).',
  {
    'f: function, ...',
    run = function(f, ...)
      return finish(scopes.push(), pcall(f, ...))
    end,
  },
})

declare.func('keep', {
  doc = 'Exempts a tensor, or all those in a table, from every scope. It returns its argument.',
  {
    'x: AnyTensor|table',
    query = true,
    run = function(x)
      kept[x] = true
      for value in pairs(type(x) == 'table' and reachableFrom({ x }, 1) or {}) do
        kept[value] = type(value) == 'userdata' or nil
      end
      return x
    end,
  },
})
