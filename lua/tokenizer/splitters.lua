---The pre-tokenizers, which cut text into the words that the model sees, by their type in the file.
local Regex = require('tokenizer.Regex')
local alphabet = require('tokenizer.alphabet')

---@alias tokenizer.Splitter fun(text: string, words: string[]) Adds the words of a text to the list.
---@type table<string, fun(node: tokenizer.Node): tokenizer.Splitter>
local splitters = {}

local function never()
  return false
end

---Whether a part is joined to the next, given which of the two are matches.
---@type table<string, fun(this: boolean, following: boolean): boolean>
local JOINS = {
  Removed = never,
  Isolated = never,
  Contiguous = function(this, following)
    return this == following
  end,
  MergedWithPrevious = function(this, following)
    return following and not this
  end,
  MergedWithNext = function(this, following)
    return this and not following
  end,
}

---@param regex tokenizer.Regex
---@param behavior string
---@param inverts? boolean
---@return tokenizer.Splitter
local function splitting(regex, behavior, inverts)
  local joins, removes, plain = JOINS[behavior], behavior == 'Removed', inverts or false
  return function(text, words)
    local parts, isMatch = regex:partition(text)
    local first, count = 1, #words
    for i = 1, #parts do
      local this = isMatch[i] ~= plain
      if i == #parts or not joins(this, isMatch[i + 1] ~= plain) then
        local word = first == i and parts[i] or table.concat(parts, '', first, i)
        if word ~= '' and not (removes and this) then
          count = count + 1
          words[count] = word
        end
        first = i + 1
      end
    end
  end
end

---@param node tokenizer.Node
---@param default? string
---@return string
local function behaviorOf(node, default)
  local behavior = node:at('behavior')
  return behavior.value == nil and default or behavior:choose(JOINS) and behavior.value
end

function splitters.Split(node)
  return splitting(
    node:at('pattern'):regex(),
    behaviorOf(node),
    node:at('invert'):as('boolean', false)
  )
end

function splitters.Digits(node)
  local isolates = node:at('individual_digits'):as('boolean')
  return splitting(Regex.new([[\p{N}]]), isolates and 'Isolated' or 'Contiguous')
end

function splitters.Whitespace()
  return splitting(
    Regex.new(([=[[%s]+|[^%s\s]+]=]):format(Regex.WORD, Regex.WORD)),
    'Removed',
    true
  )
end

function splitters.WhitespaceSplit()
  return splitting(Regex.new([[\s+]]), 'Removed')
end

---Every sign of ASCII counts as punctuation.
local PUNCTUATION = [[\p{P}!-/:-@\[-`{-~]]

function splitters.Punctuation(node)
  return splitting(Regex.new('[' .. PUNCTUATION .. ']'), behaviorOf(node, 'Isolated'))
end

function splitters.BertPreTokenizer()
  local pattern = ([=[[%s]|[^%s\s]+]=]):format(PUNCTUATION, PUNCTUATION)
  return splitting(Regex.new(pattern), 'Removed', true)
end

---The words of GPT-2, which the format builds in.
local GPT2_WORD = [['(?:[stmd]|re|ve|ll)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+]]

function splitters.ByteLevel(node)
  local addsSpace = node:at('add_prefix_space'):as('boolean')
  local split = node:at('use_regex'):as('boolean', true)
    and splitting(Regex.new(GPT2_WORD), 'Isolated')
  return function(text, words)
    local first = #words + 1
    text = addsSpace and text:sub(1, 1) ~= ' ' and ' ' .. text or text
    if split then
      split(text, words)
    else
      words[first] = text
    end
    for i = first, #words do
      words[i] = alphabet.spell(words[i])
    end
  end
end

return splitters
