---WordPiece: a word is cut from the left into the longest tokens of the vocabulary.

---@param node tokenizer.Node
---@param vocabulary table<string, integer>
---@return tokenizer.Model
return function(node, vocabulary)
  local prefix = node:at('continuing_subword_prefix'):as('string')
  local limit = node:at('max_input_chars_per_word'):as('number')
  local unknown = {
    vocabulary[node:at('unk_token').value]
      or node:at('unk_token'):fail('a token of the vocabulary'),
  }
  local longest = 0
  for token in pairs(vocabulary) do
    longest = math.max(longest, #token)
  end

  return function(word)
    if #word > limit and select(2, word:gsub('[^\128-\191]', '')) > limit then
      return unknown
    end
    local ids, first = {}, 1
    while first <= #word do
      local start, last = first > 1 and prefix or '', math.min(#word, first + longest - 1)
      while last >= first and not vocabulary[start .. word:sub(first, last)] do
        last = last - 1
      end
      local id = last >= first and vocabulary[start .. word:sub(first, last)]
      if not id then
        return unknown
      end
      ids[#ids + 1], first = id, last + 1
    end
    return ids
  end
end
