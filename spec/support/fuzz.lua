-- Feeds damaged files to the readers, which must load them or raise their own errors.
-- As a script it runs for a number of seconds: scripts/sanitized spec/support/fuzz.lua 600 [SEED [FORMAT]]
local Draw = require('spec.support.draw')
local image = require('image')
local paths = require('paths')
local system = require('spec.support.system')
local torch = require('torch')

local fuzz = {}

local Plain = torch.class('fuzz.Plain', {})

local samples = {}
for name in ('plain tensors storages views cycles random unversioned cuda'):gmatch('%a+') do
  local value = torch.load(('spec/fixtures/t7/%s.t7'):format(name))
  local instance = Plain.new()
  instance.value, instance.self = value, instance
  for _, format in ipairs({
    'binary',
    'ascii',
    (name == 'views' or name == 'cuda') and 'b32' or nil,
  }) do
    samples[#samples + 1] = { format, torch.serialize(value, format) }
    samples[#samples + 1] = { format, torch.serialize(instance, format) }
  end
end
samples[#samples + 1] = { 'binary', system.read('spec/fixtures/t7/cuda.t7') }
for name in paths.iterfiles('spec/fixtures/exchange') do
  samples[#samples + 1] = { paths.extname(name), system.read('spec/fixtures/exchange/' .. name) }
end
for _, text in ipairs({
  'Title\n\n"a ""b""",c\r\n1.5,"2,000.5"\n,\n-3e2,nan\n',
  'a,b,c\n1.5,-2,3e4\n10,.2,30\n7,8,9\n',
  'sep=;\nx;y\n1,5;2\n3;4,25\n',
  '# note\nname,id,x\n"Ng,\nAl",9007199254740993,1 234.5\n\'=é,7,NA\n',
}) do
  samples[#samples + 1] = { 'csv', text }
end
samples[#samples + 1] = { 'idx', torch.serialize(torch.IntTensor(2, 3, 2):fill(7), 'idx') }
for name in paths.iterfiles('spec/fixtures/images') do
  samples[#samples + 1] = { 'image', system.read('spec/fixtures/images/' .. name) }
end
table.sort(samples, function(a, b)
  return a[1] .. a[2] < b[1] .. b[2]
end)

-- stylua: ignore
local PIECES = {
  '\0', '\1', '\3', '\4', '\8', '\127', '\128', '\255', '\255\255\255\255', '\255\255\255\127', '\0\0\0\128',
  ('\255'):rep(8), ('\255'):rep(7) .. '\127', ('\0'):rep(7) .. '\64', '0', '1', '4', '9', '-', '\n', ' ',
  'nan', '1e999', '2147483647', '9223372036854775807', '4611686018427387904',
  ',', ';', '"', '\t', '(', ')', '[', ']', '{', '}', 'null', 'True', '.', '\\',
}

function fuzz.damage(draw, bytes)
  local at, piece = draw:integer(1, #bytes), draw:pick(PIECES)
  if draw:chance(0.2) then
    local from = draw:integer(1, #bytes)
    piece = bytes:sub(from, from + draw:integer(0, 60))
  elseif draw:chance(0.2) then
    piece = string.char(draw:integer(0, 255))
  end
  local replaced = draw:chance(0.7) and #piece or draw:integer(0, 4)
  return bytes:sub(1, at - 1) .. piece .. bytes:sub(at + replaced)
end

-- Touches everything that loaded, so that a bad view would show.
local function use(value, seen)
  if torch.isTensor(value) and value:nElement() < 1e5 then
    return value:clone():add(value):sum() and tostring(value)
  elseif torch.type(value) == 'torch.Generator' then
    return torch.randn(value, 700)
  elseif type(value) == 'table' and not seen[value] then
    seen[value] = true
    for key, item in pairs(value) do
      use(key, seen)
      use(item, seen)
    end
  end
end

-- Gives a message if the reader misbehaves, and whether the file loaded.
function fuzz.tryOne(draw, only)
  local format, bytes
  repeat
    format, bytes = unpack(draw:pick(samples))
  until format == (only or format)
  for _ = 1, draw:integer(1, 3) do
    bytes = fuzz.damage(draw, bytes)
  end
  local columns = format == 'csv' and draw:chance(0.5) or nil
  local ok, value = pcall(function()
    return format == 'image' and image.decompress(torch.fromString(bytes))
      or torch.deserialize(bytes, { format = format, safe = true, columns = columns })
  end)
  if ok then
    local used, problem = pcall(use, value, {})
    return not used and problem or nil, true
  end
  local expected = value:find('torch.deserialize: ', 1, true)
    or value:find('image.decompress: ', 1, true)
    or value:find('torch.setRNGState: ', 1, true)
  return not expected and value or nil, false
end

if ... ~= 'spec.support.fuzz' then
  local timer, seed, tried, loaded = torch.Timer(), tonumber(arg[2]) or 1, 0, 0
  while timer:time().real < tonumber(arg[1]) do
    local problem, ok = fuzz.tryOne(Draw.new(seed + tried), arg[3])
    assert(not problem, ('seed %d: %s'):format(seed + tried, problem))
    tried, loaded = tried + 1, loaded + (ok and 1 or 0)
  end
  print(('%d files tried, of which %d loaded'):format(tried, loaded))
end

return fuzz
