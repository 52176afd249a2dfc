local Regex = require('tokenizer.Regex')
local extend = require('torch.extend')
local null = require('cjson').null

---A value of the JSON file together with its place there, which errors name.
---@class tokenizer.Node
---@field value any
---@field file string
---@field place string
local Node = {
  ---Ids and the ranks of merges stay below this.
  LIMIT = 2 ^ 22,
}
Node.__index = Node

---@param file string
---@param value any
---@param place? string
---@return tokenizer.Node
function Node.new(file, value, place)
  if value == null then
    value = nil
  end
  return setmetatable({ file = file, value = value, place = place }, Node)
end

---@return string
function Node:caller()
  return ('tokenizer.load: %s%s'):format(self.file, self.place and ': ' .. self.place or '')
end

---@param expected string
---@param given? string
---@return any never
function Node:fail(expected, given)
  given = given or self.value == nil and 'nothing' or extend.describe(self.value)
  return extend.raise(self:caller(), 'expected %s, got %s', expected, given)
end

local WORDS = {
  table = 'an object or a list',
  string = 'a string',
  boolean = 'true or false',
  number = 'a number',
}

---@param kind string A Lua type.
---@param default? any Stands for a value that is null or absent.
---@return any
function Node:as(kind, default)
  if self.value == nil and default ~= nil then
    return default
  elseif type(self.value) ~= kind then
    self:fail(WORDS[kind])
  end
  return self.value
end

---@param key string|integer
---@return tokenizer.Node
function Node:at(key)
  local step = type(key) == 'number' and ('[%d]'):format(key - 1)
    or self.place and '.' .. key
    or key
  return Node.new(self.file, self:as('table')[key], (self.place or '') .. step)
end

---@param value any
---@return boolean
function Node.isWhole(value)
  return type(value) == 'number' and value >= 0 and value < Node.LIMIT and value % 1 == 0
end

---@param default? integer
---@return integer
function Node:whole(default)
  local value = self:as('number', default)
  return Node.isWhole(value) and value or self:fail('a whole number from 0 to 2^22 - 1')
end

---@return any[]
function Node:array()
  local list = self:as('table')
  return (list[1] ~= nil or next(list) == nil) and list or self:fail('a list', 'an object')
end

---@return tokenizer.Node[]
function Node:list()
  local nodes = {}
  for i = 1, #self:array() do
    nodes[i] = self:at(i)
  end
  return nodes
end

---The entry of `choices` that this string names.
---@generic T
---@param choices table<string, T>
---@return T
function Node:choose(choices)
  local names = {}
  for name in pairs(choices) do
    names[#names + 1] = name
  end
  table.sort(names)
  return choices[self.value] or self:fail('one of ' .. table.concat(names, ', '))
end

---Builds a stage of the pipeline. A Sequence gives all its stages, and null gives none.
---@generic T
---@param builders table<string, fun(node: tokenizer.Node): T>
---@param member string The field of a Sequence that lists them.
---@param stages? T[]
---@return T[]
function Node:stages(builders, member, stages)
  stages = stages or {}
  if self.value ~= nil and self:at('type').value == 'Sequence' then
    for _, node in ipairs(self:at(member):list()) do
      node:stages(builders, member, stages)
    end
  elseif self.value ~= nil then
    stages[#stages + 1] = self:at('type'):choose(builders)(self)
  end
  return stages
end

---@return tokenizer.Regex
function Node:regex()
  local isLiteral = self:at('Regex').value == nil
  local source = self:at(isLiteral and 'String' or 'Regex')
  -- PCRE2 would take an intersection for two ampersands.
  if not isLiteral and source:as('string'):find('&&', 1, true) then
    source:fail('a pattern without the operator &&', 'one with it')
  end
  return Regex.new(source:as('string'), isLiteral, source:caller())
end

return Node
