local AddedTokens = require('tokenizer.AddedTokens')
local Node = require('tokenizer.Node')
local decoders = require('tokenizer.decoders')
local normalizers = require('tokenizer.normalizers')
local splitters = require('tokenizer.splitters')
local templates = require('tokenizer.templates')

---@alias tokenizer.Model fun(word: string): integer[]

---The stages of one tokenizer.json. It works in the file's ids, which count from 0.
---@class tokenizer.Pipeline
---@field vocabulary table<string, integer> The model's.
---@field added table<string, integer>
---@field tokens table<integer, string>
---@field isSpecial table<integer, boolean>
---@field size integer The largest id plus 1.
---@field raw tokenizer.AddedTokens Those that are found before normalizing.
---@field normalized tokenizer.AddedTokens
---@field normalizers tokenizer.Normalizer[]
---@field splitters tokenizer.Splitter[]
---@field model tokenizer.Model
---@field templates tokenizer.Template[]
---@field decoders tokenizer.Decoder[]
---@field truncation? { length: integer, isLeft: boolean }
---@field padding? { length: integer, multiple: integer, id: integer, isLeft: boolean }
---@field known table<string, integer[]> Recent words.
---@field knownCount integer
local Pipeline = {}
Pipeline.__index = Pipeline

local MODELS = { BPE = require('tokenizer.bpe'), WordPiece = require('tokenizer.wordpiece') }
local MAX_KNOWN_WORDS, MAX_KNOWN_LENGTH = 2 ^ 16, 64

---Older files do not name the type of their model.
---@param model tokenizer.Node
---@return fun(node: tokenizer.Node, vocabulary: table<string, integer>): tokenizer.Model
local function builderOf(model)
  local named = model:at('type')
  named.value = named.value
    or model:at('merges').value and 'BPE'
    or model:at('max_input_chars_per_word').value and 'WordPiece'
  return named:choose(MODELS)
end

---@param node tokenizer.Node
function Pipeline:readVocabulary(node)
  self.vocabulary = node:as('table')
  for token, id in pairs(self.vocabulary) do
    if type(token) ~= 'string' then
      node:fail('an object', 'a list')
    elseif self.tokens[Node.isWhole(id) and id or node:at(token):whole()] then
      node:at(token):fail('an id that no other token has')
    end
    self.tokens[id], self.size = token, math.max(self.size, id + 1)
  end
end

---@param node tokenizer.Node
function Pipeline:addToken(node)
  local content, isSpecial =
    node:at('content'):as('string'), node:at('special'):as('boolean', false)
  local id = self.vocabulary[content] or node:at('id'):whole()
  if self.tokens[id] and not self.vocabulary[content] and not self.added[content] then
    node:at('id'):fail('an id that no other token has')
  end
  local isNormalized = node:at('normalized'):as('boolean', not isSpecial)
  local finder = isNormalized and self.normalized or self.raw
  local shown = isNormalized and self:normalize(content) or content
  finder:add(shown, {
    id = id,
    singleWord = node:at('single_word'):as('boolean', false),
    takesLeft = node:at('lstrip'):as('boolean', false),
    takesRight = node:at('rstrip'):as('boolean', false),
  })
  self.added[content], self.tokens[id], self.isSpecial[id] = id, shown, isSpecial
  self.size = math.max(self.size, id + 1)
end

---@param node tokenizer.Node
---@return boolean
local function isLeft(node)
  local direction = node:at('direction')
  return direction.value ~= nil and direction:choose({ Left = 'left', Right = 'right' }) == 'left'
end

---@param root tokenizer.Node
function Pipeline:readLengths(root)
  local truncation, padding = root:at('truncation'), root:at('padding')
  self.truncation = truncation.value
    and { length = truncation:at('max_length'):as('number'), isLeft = isLeft(truncation) }
  if padding.value then
    local strategy = padding:at('strategy')
    self.padding = {
      length = strategy.value == 'BatchLongest' and 0 or strategy:at('Fixed'):whole(),
      multiple = math.max(1, padding:at('pad_to_multiple_of'):whole(1)),
      id = padding:at('pad_id'):whole(),
      isLeft = isLeft(padding),
    }
  end
end

---@param root tokenizer.Node
---@return tokenizer.Pipeline
function Pipeline.new(root)
  local model = root:at('model')
  local build = builderOf(model)
  local self = setmetatable({
    added = {},
    tokens = {},
    isSpecial = {},
    size = 0,
    raw = AddedTokens.new(),
    normalized = AddedTokens.new(),
    normalizers = root:at('normalizer'):stages(normalizers, 'normalizers'),
    splitters = root:at('pre_tokenizer'):stages(splitters, 'pretokenizers'),
    templates = root:at('post_processor'):stages(templates, 'processors'),
    decoders = root:at('decoder'):stages(decoders, 'decoders'),
    known = {},
    knownCount = 0,
  }, Pipeline)
  self:readVocabulary(model:at('vocab'))
  self.model = build(model, self.vocabulary)
  for _, node in ipairs(root:at('added_tokens').value and root:at('added_tokens'):list() or {}) do
    self:addToken(node)
  end
  self:readLengths(root)
  return self
end

---@param text string
---@return string
function Pipeline:normalize(text)
  for _, normalize in ipairs(self.normalizers) do
    text = normalize(text)
  end
  return text
end

---@param ids integer[]
---@param more integer[]
---@param first? integer
---@param last? integer
---@return integer[] ids
local function append(ids, more, first, last)
  local shift = #ids + 1 - (first or 1)
  for i = first or 1, last or #more do
    ids[i + shift] = more[i]
  end
  return ids
end

---@param word string
---@return integer[]
function Pipeline:idsOfWord(word)
  local ids = self.known[word]
  if not ids then
    ids = self.model(word)
    if self.knownCount == MAX_KNOWN_WORDS then
      self.known, self.knownCount = {}, 0
    end
    self.known[word], self.knownCount =
      #word <= MAX_KNOWN_LENGTH and ids or nil, self.knownCount + 1
  end
  return ids
end

---@param ids integer[]
---@param piece string|integer Normalized text, or the id of an added token.
function Pipeline:addPiece(ids, piece)
  if type(piece) == 'number' then
    ids[#ids + 1] = piece
    return
  end
  local words = {
    piece --[[@as string]],
  }
  for _, split in ipairs(self.splitters) do
    local smaller = {}
    for _, word in ipairs(words) do
      split(word, smaller)
    end
    words = smaller
  end
  for _, word in ipairs(words) do
    append(ids, self:idsOfWord(word))
  end
end

---@param ids integer[]
---@param reserved integer Places that the template needs.
---@return integer[]
function Pipeline:truncate(ids, reserved)
  local room = math.max(0, math.floor(self.truncation.length) - reserved)
  local first = self.truncation.isLeft and #ids - room + 1 or 1
  return #ids > room and append({}, ids, first, first + room - 1) or ids
end

---@param ids integer[]
---@return integer[]
function Pipeline:pad(ids)
  local padding, filler = assert(self.padding), {}
  local length = padding.length > 0 and padding.length or #ids
  for i = 1, math.ceil(length / padding.multiple) * padding.multiple - #ids do
    filler[i] = padding.id
  end
  return padding.isLeft and append(filler, ids) or append(ids, filler)
end

---@param text string
---@param options { template: boolean, truncate: boolean, pad: boolean }
---@return integer[] ids
function Pipeline:encode(text, options)
  local ids, before, after = {}, {}, {}
  for _, piece in ipairs(self.raw:split(text)) do
    local parts = type(piece) == 'string' and self.normalized:split(self:normalize(piece))
      or { piece }
    for _, part in ipairs(parts) do
      self:addPiece(ids, part)
    end
  end
  for _, template in ipairs(options.template and self.templates or {}) do
    before, after = append(append({}, template.before), before), append(after, template.after)
  end
  ids = options.truncate and self.truncation and self:truncate(ids, #before + #after) or ids
  ids = append(before[1] and append(before, ids) or ids, after)
  return options.pad and self.padding and self:pad(ids) or ids
end

---@param id integer
---@param isFirst boolean
---@return string
function Pipeline:bytesOf(id, isFirst)
  local token = self.tokens[id]
  for _, decode in ipairs(self.decoders) do
    token = decode(token, isFirst)
  end
  return (self.decoders[1] or isFirst) and token or ' ' .. token
end

return Pipeline
