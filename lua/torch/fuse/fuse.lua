---torch.fuse
local declare = require('torch.binding.declare')
local door = require('torch.binding.door')
local scopes = require('torch.binding.scopes')

declare.topic('Element-wise maths')

local MOST_PROGRAMS = 16

---@param programs torch.Program[]
---@param trace torch.Trace
---@param roles torch.Role[]
---@return torch.Program
local function programFor(programs, trace, roles)
  local Program = require('torch.fuse.Program')
  local form = Program.formOf(trace, roles)
  for _, program in ipairs(programs) do
    if program:has(form) then
      return program
    end
  end
  table.insert(programs, 1, Program.of(trace, roles, form))
  programs[MOST_PROGRAMS + 1] = nil
  return programs[1]
end

---@param trace torch.Trace
---@param frame torch.Frame
---@param results table
---@return torch.Role[]? roles Nil if a result may hide tensors.
local function rolesOf(trace, frame, results)
  local roles = {}
  for variable in ipairs(trace.tensors) do
    roles[variable] = trace:isUnborn(variable) and 'result' or 'given'
  end
  for _, tensor in pairs(frame.tensors) do
    if roles[trace.variables[tensor] or 0] == 'result' then
      roles[trace.variables[tensor]] = 'register'
    end
  end
  for _, result in pairs(results) do
    if type(result) == 'table' or type(result) == 'function' then
      return nil
    elseif roles[trace.variables[result] or 0] == 'register' then
      roles[trace.variables[result]] = 'result'
    end
  end
  return roles
end

---@param programs torch.Program[]
---@param trace torch.Trace
---@param frame torch.Frame
---@param ok boolean
---@param ... any
---@return ...
local function finish(programs, trace, frame, ok, ...)
  scopes.pop(frame)
  for _, tensor in pairs(frame.parent and frame.tensors or {}) do
    scopes.own(tensor)
  end
  if not ok then
    error((...), 0)
  end
  local roles = trace.steps[1] and not frame.used and rolesOf(trace, frame, table.pack(...))
  if roles and programFor(programs, trace, roles):run(trace) then
    -- The body may have kept one, which must not pass for an empty tensor.
    for variable, role in ipairs(roles) do
      if role == 'register' then
        scopes.release(trace.tensors[variable])
      end
    end
  else
    trace:replay()
  end
  return ...
end

declare.func('fuse', {
  doc = 'A function that gives what `body` gives, but takes its element-wise steps in one pass over '
    .. 'memory. See [Fusing](memory.md#fusing).',
  {
    'body: function',
    run = function(body)
      local Trace, programs = require('torch.fuse.Trace'), {}
      return function(...)
        if door.observer then
          return body(...)
        end
        local trace = Trace.new(...)
        return finish(programs, trace, scopes.push(), pcall(door.observing, trace, body, ...))
      end
    end,
  },
})
