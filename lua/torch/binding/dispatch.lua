---Turns overloads into a Lua function that tests its arguments in straight lines. Walking the
---overloads at run time would abort the JIT's traces.
local errors = require('torch.binding.errors')
local fence = require('torch.binding.fence')
local lists = require('torch.binding.lists')
local types = require('torch.binding.types')

---Parameters, and one function that gets their values.
---@class torch.Overload
---@field [integer] torch.Parameter
---@field call? function Returns a status. The written parameters are the results.
---@field number? function Returns the result, or NaN and leaves a status.
---@field truth? function The same, for a result that is true unless zero.
---@field run? function Returns the results.
---@field formula? ffi.cdata* What it evaluates, if it is element-wise.

---An overload with a choice of which optional parameters are given.
---@class torch.Variant
---@field overload torch.Overload
---@field positions table<integer, integer> The argument for each parameter that has one.
---@field count integer

local dispatch = {}

---In Torch7's order, which gives an argument to the earliest optional parameter that can take it.
---@param overload torch.Overload
---@param variants torch.Variant[]
local function addVariants(overload, variants)
  local optionals = 0
  for _, parameter in ipairs(overload) do
    optionals = optionals + (parameter.optional and not parameter.hidden and 1 or 0)
  end
  for choice = 0, 2 ^ optionals - 1 do
    local variant, bits = { overload = overload, positions = {}, count = 0 }, choice
    for i, parameter in ipairs(overload) do
      local given = not parameter.optional
      if parameter.optional and not parameter.hidden then
        given, bits = bits % 2 == 1, math.floor(bits / 2)
      end
      if given then
        variant.count = variant.count + 1
        variant.positions[i] = variant.count
      end
    end
    variants[#variants + 1] = variant
  end
end

---Source under construction. Values reach it as upvalues, never as text.
---@class torch.Source
---@field lines string[]
---@field constants any[]
---@field names table<any, string>
local Source = {}
Source.__index = Source

---@param format string
---@param ... any
function Source:add(format, ...)
  self.lines[#self.lines + 1] = format:format(...)
end

---@param value any
---@return string
function Source:constant(value)
  if value == nil or type(value) == 'boolean' then
    return tostring(value)
  elseif not self.names[value] then
    self.constants[#self.constants + 1] = value
    self.names[value] = 'c' .. #self.constants
  end
  return self.names[value]
end

---@param variant torch.Variant
---@param lenient boolean
---@return string condition, string? element Source for the test, and for the operands' element type.
function Source:conditionOf(variant, lenient)
  local tests, element, lead = { 'true' }, nil, {}
  for i, parameter in ipairs(variant.overload) do
    local at = variant.positions[i]
    if at then
      local test = parameter.test:gsub('%$(%a)', function(word)
        return word == 'c' and self:constant(parameter.constant) or word .. at
      end)
      if lead[parameter.typed] then
        test = ('k%d == k%d'):format(at, lead[parameter.typed])
      elseif parameter.typed then
        local own = ('%s[k%d]'):format(self:constant(parameter.constant), at)
        test, element = element and own .. ' == ' .. element or test, element or own
        lead[parameter.typed] = at
      elseif lenient and parameter.optional and not parameter.creates then
        test = ('(a%d == nil or %s)'):format(at, test)
      end
      tests[#tests + 1] = test
    end
  end
  return table.concat(tests, ' and '), element
end

---Names a local or a constant for each parameter.
---@param variant torch.Variant
---@param element? string
---@param lenient boolean
---@return string arguments, string results
function Source:bind(variant, element, lenient)
  local arguments, results = {}, {}
  for i, parameter in ipairs(variant.overload) do
    local at, value = variant.positions[i], 'v' .. i
    if parameter.isList then
      value = 'count, list'
    elseif at then
      -- After a copy, compiled code would leave an older tensor in the slot, safe from the retry's collection.
      value = 'a' .. at
      if lenient and parameter.default ~= nil then
        self:add('if %s == nil then %s = %s end', value, value, self:constant(parameter.default))
      end
      if parameter.isInteger and variant.overload.run then
        self:add('%s = %s and %s(%s)', value, value, self:constant(lists.truncate), value)
      end
    elseif parameter.creates then
      local kin = element and element .. '.kin' or self:constant(types.all)
      local of = parameter.creates ~= true
          and ('%s[%s]'):format(kin, self:constant(parameter.creates))
        or element
        or self:constant(types) .. '.default'
      self:add('local %s = %s.newTensor()', value, of)
    else
      value = parameter.isOperand and 'a1' or self:constant(parameter.default)
    end
    arguments[i] = value
    results[#results + 1] = parameter.returned and value or nil
  end
  return table.concat(arguments, ', '), table.concat(results, ', ')
end

---@param variant torch.Variant
---@param name string
---@param lenient boolean
function Source:addVariant(variant, name, lenient)
  local overload = variant.overload
  local condition, element = self:conditionOf(variant, lenient)
  self:add('if %s then', condition)
  local listed = #overload > 0 and overload[#overload].isList
  if listed then
    local reader = self:constant(lists.fromArguments)
    self:add('local count, list = %s(select(%d, ...)) if count then', reader, variant.count)
  end
  local arguments, results = self:bind(variant, element, lenient)
  local call = self:constant(overload.run or overload.call or overload.number or overload.truth)
  local again = table.concat({ call, arguments ~= '' and arguments or nil }, ', ')
  if overload.run then
    self:add('return %s(%s)', call, arguments)
  elseif overload.call then
    self:add('local status = %s(%s) if status ~= 0 then', call, arguments)
    self:add('%s(%s, status, %s) end', self:constant(errors.recover), self:constant(name), again)
    self:add('return %s', results)
  else
    self:add('local number = %s(%s) if number ~= number then', call, arguments)
    self:add('number = %s(%s, %s) end', self:constant(errors.settle), self:constant(name), again)
    self:add(overload.truth and 'return number ~= 0' or 'return number')
  end
  self:add(listed and 'end end' or 'end')
end

---@param count integer
function Source:classify(count)
  for at = 1, count do
    self:add("local k%d = type(a%d) if k%d == 'userdata' then", at, at, at)
    self:add('k%d = getmetatable(a%d) end', at, at)
  end
end

---@param name string
---@param overloads torch.Overload[]
---@param lenient boolean Ignore arguments past the longest overload, and take nil for a default.
---@param unmatched fun(padded: boolean, ...) Gets the arguments, perhaps padded with nils, when no overload fits.
---@return function
function dispatch.compile(name, overloads, lenient, unmatched)
  local variants, byCount, listed, longest = {}, {}, {}, 0
  for _, overload in ipairs(overloads) do
    addVariants(overload, variants)
  end
  for _, variant in ipairs(variants) do
    local last = variant.overload[#variant.overload]
    byCount[variant.count] = byCount[variant.count] or {}
    table.insert(last and last.isList and listed or byCount[variant.count], variant)
    longest = math.max(longest, variant.count)
  end

  local source = setmetatable({ lines = {}, constants = {}, names = {} }, Source)
  local names = {}
  for at = 1, longest + 1 do
    names[at] = 'a' .. at
  end
  local arguments = table.concat(names, ', ')
  source:add(
    listed[1] and 'return function(...) local %s = ...' or 'return function(%s)',
    arguments
  )
  source:add(fence and '%s[0] = 0' or '', source:constant(fence))
  -- The last argument that is not nil gives the count.
  local tooMany = lenient and not listed[1] and 'false' or names[longest + 1] .. ' ~= nil'
  -- But a nil in place of a size is a mistake, and not a shorter list.
  source:add('if %s%s then', tooMany, listed[1] and " or a2 == nil and select('#', ...) > 1" or '')
  for count = longest, 0, -1 do
    source:add(count > 0 and 'elseif a%d ~= nil then' or 'else', count)
    source:classify(byCount[count] and byCount[count][1] and count or 0)
    for _, variant in ipairs(byCount[count] or {}) do
      source:addVariant(variant, name, lenient)
    end
  end
  source:add('end')
  source:classify(listed[1] and longest or 0)
  for _, variant in ipairs(listed) do
    source:addVariant(variant, name, lenient)
  end
  source:add(
    'return %s(%s) end',
    source:constant(unmatched),
    listed[1] and 'false, ...' or 'true, ' .. arguments
  )

  local locals = { 'type', 'getmetatable', 'select' }
  for i = 1, #source.constants do
    locals[i + 3] = 'c' .. i
  end
  local text = ('local %s = ...\n'):format(table.concat(locals, ', '))
    .. table.concat(source.lines, '\n')
  return assert(loadstring(text, errors.GENERATED))(
    type,
    getmetatable,
    select,
    unpack(source.constants)
  )
end

return dispatch
