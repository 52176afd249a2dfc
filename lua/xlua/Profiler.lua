---Named stopwatches.
local extend = require('torch.extend')
local sys = require('sys')
local xlua = require('xlua.public')

---@class xlua.Profiler
---@field events table A list, and each by its name.
---@field off boolean
---@field verbose? boolean
local Profiler = {}
Profiler.__index = Profiler

---Makes a set of named stopwatches, with the methods `start`, `lap`, `real`, `cpu`, `format` and `print`.
---@param mode? string With 'off', nothing is printed.
---@param verbose? boolean
---@return xlua.Profiler
function xlua.Profiler(mode, verbose)
  return setmetatable({ events = {}, off = mode == 'off', verbose = verbose }, Profiler)
end

---@param profiler xlua.Profiler
---@param name string
---@return table
local function eventOf(profiler, name)
  extend.expect(profiler.events[name], 'xlua.Profiler', 'name', 'one that has been started', name)
  return profiler.events[name]
end

---@param name string
---@param mode? string With 'fps', the rate is shown too.
function Profiler:start(name, mode)
  if not self.events[name] then
    self.events[name] = { name = name, real = 0, cpu = 0 }
    self.events[#self.events + 1] = self.events[name]
  end
  local event = self.events[name]
  event.realStart, event.cpuStart, event.showsRate = sys.clock(), os.clock(), mode == 'fps'
end

---@param name string
---@param divider? number
---@return number seconds
function Profiler:real(name, divider)
  local event = eventOf(self, name)
  event.real = (sys.clock() - event.realStart) / (divider or 1)
  return event.real
end

---@param name string
---@param divider? number
---@return number seconds
function Profiler:cpu(name, divider)
  local event = eventOf(self, name)
  event.cpu = (os.clock() - event.cpuStart) / (divider or 1)
  return event.cpu
end

---@param name string
---@param divider? number
---@return number real, number cpu
function Profiler:lap(name, divider)
  local real, cpu = self:real(name, divider), self:cpu(name, divider)
  if self.verbose then
    self:print(name)
  end
  return real, cpu
end

---@param name string
---@return string
function Profiler:format(name)
  local event = eventOf(self, name)
  local rate = event.showsRate and (' = %f fps'):format(1 / event.real) or ''
  return ('$ real %f | cpu %f <%s>%s'):format(event.real, event.cpu, name, rate)
end

---@return string
function Profiler:formatAll()
  local lines = {}
  for i, event in ipairs(self.events) do
    lines[i] = self:format(event.name)
  end
  return table.concat(lines, '\n')
end

---@param name? string By default, all.
function Profiler:print(name)
  if not self.off then
    print(name and self:format(name) or self:formatAll())
  end
end

function Profiler:printAll()
  self:print()
end
