local Regex = require('tokenizer.Regex')
local unicode = require('tokenizer.unicode')

---@class tokenizer.Added
---@field id integer
---@field singleWord boolean It matches only where no letter or digit touches it.
---@field takesLeft boolean It swallows the white space before it.
---@field takesRight boolean

---Tokens such as `<s>`, which are picked out of the text before the model sees it.
---@class tokenizer.AddedTokens
---@field trie table By byte, with the token that ends at a node under the key `token`.
local AddedTokens = {}
AddedTokens.__index = AddedTokens

local WORD, SPACE = Regex.new('[' .. Regex.WORD .. ']'), Regex.new([[\s]])

---@return tokenizer.AddedTokens
function AddedTokens.new()
  return setmetatable({ trie = {} }, AddedTokens)
end

---@param content string
---@param token tokenizer.Added
function AddedTokens:add(content, token)
  local node = self.trie
  for i = 1, #content do
    local byte = content:byte(i)
    node[byte] = node[byte] or {}
    node = node[byte]
  end
  node.token = node.token or token
end

---The leftmost token from a position on, and the longest one there.
---@param text string
---@param from integer
---@return tokenizer.Added? token, integer first, integer last
function AddedTokens:find(text, from)
  for first = from, next(self.trie) and #text or 0 do
    local node, at, token, last = self.trie[text:byte(first)], first, nil, 0
    while node do
      token, last = node.token or token, node.token and at or last
      at = at + 1
      node = node[text:byte(at)]
    end
    if token then
      return token, first, last
    end
  end
  return nil, 0, 0
end

---@param text string
---@param position integer
---@return string character Empty at the start of the text.
local function before(text, position)
  return text:sub(math.max(1, position - 4), position - 1):match(unicode.CHARACTER .. '$') or ''
end

---@param text string
---@param position integer
---@return string character Empty at the end of the text.
local function after(text, position)
  return text:match('^' .. unicode.CHARACTER, position + 1) or ''
end

---@param text string
---@return (string|integer)[] pieces The ids of added tokens, and the text between them.
function AddedTokens:split(text)
  local pieces, done = {}, 0
  local token, first, last = self:find(text, 1)
  while token do
    local resume = last + 1
    local isInWord = token.singleWord
      and (WORD:matchesStartOf(before(text, first)) or WORD:matchesStartOf(after(text, last)))
    if not isInWord then
      while token.takesLeft and first > done + 1 and SPACE:matchesStartOf(before(text, first)) do
        first = first - #before(text, first)
      end
      last = token.takesRight and math.max(last, done) or last
      while token.takesRight and SPACE:matchesStartOf(after(text, last)) do
        last = last + #after(text, last)
      end
      pieces[#pieces + 1] = first > done + 1 and text:sub(done + 1, first - 1) or nil
      pieces[#pieces + 1], done = token.id, last
    end
    token, first, last = self:find(text, resume)
  end
  pieces[#pieces + 1] = done < #text and text:sub(done + 1) or nil
  return pieces
end

return AddedTokens
