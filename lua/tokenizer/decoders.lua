---The stages that turn a token back into bytes, by their type in the file. Each works on one token at
---a time, so that text can be streamed.
local alphabet = require('tokenizer.alphabet')

---@alias tokenizer.Decoder fun(token: string, isFirst: boolean): string
---@type table<string, fun(node: tokenizer.Node): tokenizer.Decoder>
local decoders = {}

function decoders.ByteLevel()
  return alphabet.read
end

---Lua patterns and their replacements, which close up the spaces of English, in order.
-- stylua: ignore
local CLEAN_UP = {
  { ' ([.?!,])', '%1' }, { " ' ", "'" }, { " n't", "n't" }, { " 'm", "'m" }, { ' do not', " don't" },
  { " 's", "'s" }, { " 've", "'ve" }, { " 're", "'re" },
}

function decoders.WordPiece(node)
  local prefix = node:at('prefix'):as('string')
  local rules = node:at('cleanup'):as('boolean') and CLEAN_UP or {}
  return function(token, isFirst)
    if not isFirst then
      token = token:sub(1, #prefix) == prefix and token:sub(#prefix + 1) or ' ' .. token
    end
    for _, rule in ipairs(rules) do
      token = token:gsub(rule[1], rule[2])
    end
    return token
  end
end

return decoders
