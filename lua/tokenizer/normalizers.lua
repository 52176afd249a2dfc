---The stages that rewrite text before it is split, by their type in the file.
local Regex = require('tokenizer.Regex')
local unicode = require('tokenizer.unicode')

---@alias tokenizer.Normalizer fun(text: string): string
---@type table<string, fun(node: tokenizer.Node): tokenizer.Normalizer>
local normalizers = {}

---@param regex tokenizer.Regex
---@param content string
---@return tokenizer.Normalizer
local function replacing(regex, content)
  local function replacement()
    return content
  end
  return function(text)
    return regex:replace(text, replacement)
  end
end

for _, form in ipairs({ 'NFC', 'NFD', 'NFKC', 'NFKD' }) do
  normalizers[form] = function()
    return function(text)
      return unicode.normalize(text, form)
    end
  end
end

function normalizers.Lowercase()
  return unicode.lower
end

function normalizers.StripAccents()
  return replacing(Regex.new([[\p{M}]]), '')
end

function normalizers.Replace(node)
  return replacing(node:at('pattern'):regex(), node:at('content'):as('string'))
end

function normalizers.Prepend(node)
  local prefix = node:at('prepend'):as('string')
  return function(text)
    return text ~= '' and prefix .. text or text
  end
end

function normalizers.Strip(node)
  -- The look behind keeps the search for the last run linear.
  local left = node:at('strip_left'):as('boolean') and [[\A\s++]] or '(*FAIL)'
  local right = node:at('strip_right'):as('boolean') and [[(?<!\s)\s++\z]] or '(*FAIL)'
  return replacing(Regex.new(left .. '|' .. right), '')
end

---The ranges that BERT takes for Chinese.
local IDEOGRAPH = [[[\x{3400}-\x{4DBF}\x{4E00}-\x{9FFF}\x{F900}-\x{FAFF}\x{20000}-\x{2A6DF}]]
  .. [=[\x{2A700}-\x{2B81F}\x{2B920}-\x{2CEAF}\x{2F800}-\x{2FA1F}]]=]

---@param character string
---@return string
local function spaced(character)
  return ' ' .. character .. ' '
end

function normalizers.BertNormalizer(node)
  local cleans, lowers = node:at('clean_text'):as('boolean'), node:at('lowercase'):as('boolean')
  local spaces = node:at('handle_chinese_chars'):as('boolean')
  local strips = node:at('strip_accents'):as('boolean', lowers)
  local dropControls = replacing(Regex.new([=[(?![\t\n\r])[\p{Cc}\p{Cf}\p{Co}\x{FFFD}]]=]), '')
  local plainSpaces, ideograph = replacing(Regex.new([[(?! )\s]]), ' '), Regex.new(IDEOGRAPH)
  local dropAccents = replacing(Regex.new([[\p{Mn}]]), '')
  return function(text)
    text = cleans and plainSpaces(dropControls(text)) or text
    text = spaces and ideograph:replace(text, spaced) or text
    text = strips and dropAccents(unicode.normalize(text, 'NFD')) or text
    return lowers and unicode.lower(text) or text
  end
end

return normalizers
