---A byte-level vocabulary spells each byte as a printable character.
local unicode = require('tokenizer.unicode')

local alphabet = {}

local letterOf, byteOf, nextSpare = {}, {}, 256
for byte = 0, 255 do
  local code = byte
  if byte <= 32 or (byte >= 127 and byte <= 160) or byte == 173 then
    code, nextSpare = nextSpare, nextSpare + 1
  end
  local letter = code < 128 and string.char(code)
    or string.char(192 + math.floor(code / 64), 128 + code % 64)
  letterOf[string.char(byte)], byteOf[letter] = letter, string.char(byte)
end

---@param bytes string
---@return string
function alphabet.spell(bytes)
  return (bytes:gsub('[^!-~]', letterOf))
end

---A token with any other character in it stands for itself.
---@param token string
---@return string bytes
function alphabet.read(token)
  for letter in token:gmatch(unicode.CHARACTER) do
    if not byteOf[letter] then
      return token
    end
  end
  return (token:gsub(unicode.CHARACTER, byteOf))
end

return alphabet
