-- Reading a text file, however its lines end and whatever marks its encoding.
local paths = require('paths')
local torch = require('torch')

local fail = paths.dofile('fail.lua')
local text = {}

---@param path? string Standard input is read without one.
---@return string
function text.read(path)
  ---@type file*?, string?
  local file, problem = io.stdin, nil
  if path then
    file, problem = io.open(path, 'rb')
  end
  local bytes = (file or fail('%s', problem)):read('*a') or fail('%s is not a file', path)
  if bytes:find('^\255\254') or bytes:find('^\254\255') then
    fail('%s is in UTF-16: save it as UTF-8', path or 'the input')
  end
  return (bytes:gsub('^\239\187\191', ''):gsub('\r\n?', '\n'))
end

---Numbers the characters in the order in which they first appear.
---@param path string
---@return torch.Tensor codes, string[] characters
function text.readCharacters(path)
  local bytes = text.read(path)
  local codes, characters, known, count = torch.IntTensor(#bytes), {}, {}, 0
  -- A character of UTF-8 is a first byte, and those that continue it.
  for character in bytes:gmatch('.[\128-\191]*') do
    known[character] = known[character] or #characters + 1
    characters[known[character]], count = character, count + 1
    codes[count] = known[character]
  end
  if count < 2 then
    fail('%s needs at least two characters', path)
  end
  return codes:narrow(1, 1, count), characters
end

return text
