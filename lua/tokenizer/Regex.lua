local ffi = require('ffi')
local kernels = require('tokenizer.kernels')
local torch = require('torch')

---A regular expression, for text that is known to be valid UTF-8.
---@class tokenizer.Regex
---@field handle ffi.cdata*
local Regex = {
  ---Unicode's characters of words, for use inside brackets.
  WORD = [[\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\x{200C}\x{200D}]],
}
Regex.__index = Regex

---PCRE2's own `\s` also takes U+180E, which Unicode does not count as white space.
local ESCAPES = { s = [[\p{White_Space}]], S = [[\P{White_Space}]] }

local MAX_KEPT_OFFSETS = 2 ^ 16
local offsets = torch.keep(torch.LongTensor())

---@param pattern string
---@param isLiteral? boolean
---@param caller? string What an error in the pattern starts with.
---@return tokenizer.Regex
function Regex.new(pattern, isLiteral, caller)
  local source, made =
    isLiteral and pattern or pattern:gsub([[\(.)]], ESCAPES), ffi.new('void *[1]')
  kernels.compile(caller or 'tokenizer.load', made, source, #source, isLiteral or false)
  return setmetatable({ handle = ffi.gc(made[0], kernels.freeRegex) }, Regex)
end

---Cuts text into its matches, which may be empty, and the parts between them.
---@param text string
---@return string[] parts, boolean[] isMatch
function Regex:partition(text)
  kernels.find(
    "Tokenizer:encode: a pattern of the tokenizer's file",
    offsets,
    self.handle,
    text,
    #text
  )
  local found, parts, isMatch, count, last = offsets:data(), {}, {}, 0, 0
  for i = 0, offsets:nElement() - 1, 2 do
    local first = found[i] >= 0 and tonumber(found[i]) or #text
    if first > last then
      count = count + 1
      parts[count], isMatch[count] = text:sub(last + 1, first), false
    end
    if found[i] < 0 then
      break
    end
    count, last = count + 1, tonumber(found[i + 1]) --[[@as integer]]
    parts[count], isMatch[count] = text:sub(first + 1, last), true
  end
  offsets = offsets:nElement() > MAX_KEPT_OFFSETS and torch.keep(torch.LongTensor()) or offsets
  return parts, isMatch
end

---@param text string
---@param replace fun(match: string): string
---@return string
function Regex:replace(text, replace)
  local parts, isMatch = self:partition(text)
  for i = 1, #parts do
    parts[i] = isMatch[i] and replace(parts[i]) or parts[i]
  end
  return table.concat(parts)
end

---@param text string
---@return boolean
function Regex:matchesStartOf(text)
  return select(2, self:partition(text))[1] == true
end

return Regex
