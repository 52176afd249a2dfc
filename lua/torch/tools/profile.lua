---torch.profile
local C = require('torch.binding.library')
local classes = require('torch.binding.classes')
local declare = require('torch.binding.declare')
local door = require('torch.binding.door')
local errors = require('torch.binding.errors')
local intercept = require('torch.binding.intercept')
local native = require('torch.native')
local torch = require('torch.public')
local types = require('torch.binding.types')
local whole = require('torch.file.whole')

declare.topic('Memory and time')

---The trace that `save` writes is cut here, at about 100 MB. The totals go on.
local MOST_EVENTS = 1e6
local PASSES = { 'updateOutput', 'updateGradInput', 'accGradParameters', 'backward' }

---@class torch.Totals
---@field name string
---@field calls integer
---@field time number In seconds.
---@field bytes number Of the tensors that were read or written.
---@field depth? integer How many layers hold this one.

---@class torch.Profile
---@field operations torch.Totals[] The slowest first, and by name too.
---@field layers torch.Totals[] In the order of their first calls, and by layer too.
---@field time number
---@field events any[] A name, a start and a duration for each call in turn.
local Profile = classes.define('torch.Profile', nil, {})

---@class torch.Profiler: torch.Observer
---@field report torch.Profile
---@field open torch.Totals[] The layers that are running.
local Profiler = {}
Profiler.__index = Profiler

---@param list table
---@param key any
---@param name string
---@return torch.Totals
local function totalsOf(list, key, name)
  if not list[key] then
    list[key] = { name = name, calls = 0, time = 0, bytes = 0 }
    list[#list + 1] = list[key]
  end
  return list[key]
end

---@param totals torch.Totals
---@param start number
function Profiler:count(totals, start)
  door.under(false, torch.waitAll)
  local time, events = native.times() - start, self.report.events
  totals.calls, totals.time = totals.calls + 1, totals.time + time
  if #events < 3 * MOST_EVENTS then
    events[#events + 1], events[#events + 2], events[#events + 3] =
      totals.name, start - self.start, time
  end
end

---@param operation torch.Operation
---@param ... any
---@return ...
function Profiler:see(operation, ...)
  if operation.query then
    return door.pass(operation, ...)
  elseif
    operation.run
    and operation.gradient == nil
    and not (operation.isPrimitive or operation.onTensors)
  then
    return door.under(self, operation.perform, ...)
  end
  local name, start = operation.blames and errors.nameOf((...)) or operation.name, native.times()
  local results, bytes = table.pack(door.pass(operation, ...)), 0
  -- Inside a layer, the layer is blamed for errors, but the operation has taken the time.
  local totals = totalsOf(
    self.report.operations,
    self.open[1] and operation.name or name,
    self.open[1] and operation.name or name
  )
  self:count(totals, start)
  for _, value in pairs(operation.view and {} or table.pack(...)) do
    local element = types.ofTensor(value)
    bytes = bytes
      + (element and C.th_tensor_count(value) * tonumber(C.th_type_size(element.id)) or 0)
  end
  totals.bytes = totals.bytes + bytes
  for _, layer in ipairs(self.open) do
    layer.bytes = layer.bytes + bytes
  end
  return unpack(results, 1, results.n)
end

---@param method function
---@param layer table
---@param ... any
---@return ...
function Profiler:seeLayer(method, layer, ...)
  local totals, depth = totalsOf(self.report.layers, layer, errors.nameOf(layer)), #self.open
  if self.open[depth] == totals then
    return method(layer, ...)
  end
  local start = native.times()
  totals.depth, self.open[depth + 1] = totals.depth or depth, totals
  local results = table.pack(pcall(method, layer, ...))
  self.open[depth + 1] = nil
  self:count(totals, start)
  if not results[1] then
    error(results[2], 0)
  end
  return unpack(results, 2, results.n)
end

function Profile:__tostring__()
  local lines = {}
  for _, key in ipairs({ 'operations', 'layers' }) do
    for i, totals in ipairs(self[key]) do
      if i == 1 then
        lines[#lines + 1] = ('%-40s %8s %10s %6s %10s'):format(
          key:sub(1, -2),
          'calls',
          'ms',
          '%',
          'MB'
        )
      end
      local name, share =
        ('  '):rep(totals.depth or 0) .. totals.name, 100 * totals.time / self.time
      lines[#lines + 1] = ('%-40s %8d %10.3f %6.1f %10.2f'):format(
        name,
        totals.calls,
        totals.time * 1e3,
        share,
        totals.bytes / 1e6
      )
    end
    lines[#lines + 1] = self[key][1] and '' or nil
  end
  lines[#lines + 1] = ('%.3f ms in all'):format(self.time * 1e3)
  return table.concat(lines, '\n')
end

declare.into({ Profile }, 'Profile:save', {
  doc = 'Writes the report of `torch.profile` as a Chrome trace, which Perfetto and `chrome://tracing` '
    .. 'open. It has the first million calls.',
  positional = true,
  {
    'self: Profile, path: path',
    run = function(self, path)
      local events, list = self.events, {}
      for i = 1, #events, 3 do
        list[#list + 1] = {
          name = events[i],
          ph = 'X',
          pid = 1,
          tid = 1,
          ts = events[i + 1] * 1e6,
          dur = events[i + 2] * 1e6,
        }
      end
      whole.write('Profile:save', path, list[1] and require('cjson').encode(list) or '[]')
    end,
  },
})

declare.func('profile', {
  doc = 'Calls `f(...)`, and gives a report and then its results. The report prints as a table of the '
    .. 'calls, time and bytes of each operation and each layer. See [Profiling](memory.md#profiling).',
  {
    'f: function, ...',
    run = function(f, ...)
      local report = setmetatable({ operations = {}, layers = {}, events = {} }, Profile)
      local profiler =
        setmetatable({ report = report, open = {}, start = native.times() }, Profiler)
      local results = table.pack(intercept(PASSES, function(...)
        return profiler:seeLayer(...)
      end, door.observing, profiler, f, ...))
      report.time = native.times() - profiler.start
      table.sort(report.operations, function(one, other)
        return one.time > other.time
      end)
      return report, unpack(results, 1, results.n)
    end,
  },
})
