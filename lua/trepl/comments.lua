---Help for functions and classes that have no declaration, from the comments in their source.
local extend = require('torch.extend')

local comments = {}

---@class trepl.Comment
---@field description string
---@field parameters table<string, { kind: string, isOptional: boolean, text: string }>
---@field results string[]

---@param closure function
---@return string[]
local function sourceLinesOf(closure)
  local file, lines = io.open(debug.getinfo(closure, 'S').source:match('^@(.*)') or ''), {}
  for line in (file and file:read('*a') or ''):gmatch('([^\n]*)\n?') do
    lines[#lines + 1] = line
  end
  if file then
    file:close()
  end
  return lines
end

---Splits what follows the name in an annotation.
---@param text string
---@return string kind, string rest
local function splitKind(text)
  local masked = text:gsub('%b()', function(inside)
    return ('_'):rep(#inside)
  end)
  for _, pattern in ipairs({ '%b{}', '%b<>', ': ' }) do
    masked = masked:gsub(pattern, function(inside)
      return ('_'):rep(#inside)
    end)
  end
  local kind = text:sub(1, #masked:match('^%S*'))
  local plain = kind:find('^fun%(') and 'function' or kind:find('^{') and 'table' or kind
  return (plain:gsub('torch%.', ''):gsub('%b<>', '')), text:sub(#kind + 2)
end

---@param lines string[]
---@param below integer The line that the comment is about.
---@return trepl.Comment
local function commentAbove(lines, below)
  local first, sentences, comment = below, {}, { parameters = {}, results = {} }
  while (lines[first - 1] or ''):find('^%s*%-%-') do
    first = first - 1
  end
  for at = first, below - 1 do
    local text = lines[at]:match('^%s*%-%-+%s?(.*)')
    local name, mark, rest = text:match('^@param ([%w_.]+)(%??) (.*)')
    if name then
      local kind, words = splitKind(rest)
      comment.parameters[name] = { kind = kind, isOptional = mark == '?', text = words }
    elseif text:find('^@return ') then
      local kind, words = splitKind(text:sub(#'@return ' + 1))
      local isShort = not text:find('%.$')
      table.insert(
        comment.results,
        isShort and kind .. (' ' .. words):gsub('torch%.', ''):gsub(' $', '') or kind
      )
    elseif not text:find('^@') then
      sentences[#sentences + 1] = text
    end
  end
  comment.description = table.concat(sentences, ' ')
  return comment
end

---@param closure function
---@return trepl.Comment
function comments.of(closure)
  return commentAbove(sourceLinesOf(closure), debug.getinfo(closure, 'S').linedefined)
end

---The comment above the call that defines a class, in the file of one of its methods.
---@param class table
---@return string
function comments.describeClass(class)
  for _, key in ipairs(extend.sortedKeys(class)) do
    local method = rawget(class, key)
    local lines = type(method) == 'function' and sourceLinesOf(method) or {}
    for at, line in ipairs(lines) do
      if line:match('class%(%s*[\'"](.-)[\'"]') == class.__typename then
        return commentAbove(lines, at).description
      end
    end
  end
  return ''
end

---@param name string
---@param closure function
---@param comment trepl.Comment
---@return string signature In the notation of the reference.
---@return string[] notes One for each parameter that has a description.
function comments.signature(name, closure, comment)
  local facts, words, notes = debug.getinfo(closure, 'u'), {}, {}
  for i = 1, facts.nparams + (facts.isvararg and 1 or 0) do
    local key = i > facts.nparams and '...' or debug.getlocal(closure, i) or '?'
    local parameter = comment.parameters[key] or comment.parameters[key:gsub('^_', '')]
    local isReceiver = i == 1 and key ~= '...' and (key == 'self' or name:find(':'))
    key = key:gsub('^_(%a)', '%1')
    local word = parameter and key ~= '...' and ('%s: %s'):format(key, parameter.kind) or key
    words[#words + 1] = not isReceiver
        and (parameter and parameter.isOptional and '[' .. word .. ']' or word)
      or nil
    notes[#notes + 1] = parameter
        and parameter.text ~= ''
        and ('%s: %s'):format(key, parameter.text)
      or nil
  end
  local results = comment.results[1] and ' -> ' .. table.concat(comment.results, ', ') or ''
  return ('%s(%s)%s'):format(name, table.concat(words, ', '), results), notes
end

return comments
