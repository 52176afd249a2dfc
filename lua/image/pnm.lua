---PPM and PGM, in text or binary.
local kernels = require('image.kernels')
local torch = require('torch')

local pnm = {}

---@param bytes string
---@param at integer
---@return number?, integer after
local function nextNumber(bytes, at)
  local digits, after
  repeat
    at = bytes:match('^%s*()', at)
    after = bytes:match('^#[^\r\n]*()', at)
    at = after or at
  until not after
  digits, after = bytes:match('^(%d+)()', at)
  return tonumber(digits), after or at
end

---@param bytes string
---@param at integer
---@param count number
---@return torch.Tensor? samples
local function readText(bytes, at, count)
  local samples = torch.FloatTensor(count)
  for i = 1, count do
    local sample
    sample, at = nextNumber(bytes, at)
    if not sample then
      return nil
    end
    samples[i] = sample
  end
  return samples
end

---@param file torch.Tensor Bytes.
---@param bytes string The same.
---@param onlySizes boolean
---@return torch.Tensor? planes, number|string largest The value of white, or what is wrong.
function pnm.decode(file, bytes, onlySizes)
  local kind, header, at = bytes:byte(2) - 48, {}, 3
  for i = 1, 3 do
    header[i], at = nextNumber(bytes, at)
  end
  local width, height, largest = unpack(header, 1, 3)
  if not (largest and width * height >= 1 and largest >= 1 and largest <= 65535) then
    return nil, 'expected a width, a height and a largest value from 1 to 65535, got other text'
  elseif width * height > kernels.MAX_PIXELS then
    return nil, ('expected at most 2^28 pixels, got %.0fx%.0f'):format(width, height)
  end
  local channels, depth = kind % 3 == 0 and 3 or 1, (kind < 5 or largest > 255) and 2 or 1
  local count = channels * height * width
  if onlySizes then
    return torch.ByteTensor(1):expand(channels, height, width), largest
  end
  -- A header that was written as text on Windows ends in two characters.
  at = bytes:sub(at, at + 1) == '\r\n' and #bytes - at - 1 == count * depth and at + 1 or at
  local samples = #bytes - at + (kind < 5 and 1 or 0) >= count * depth
    and (kind >= 5 and file:narrow(1, at + 1, count * depth) or readText(bytes, at, count))
  if not samples then
    return nil, ('expected %d samples, got a file that is cut short or damaged'):format(count)
  elseif kind >= 5 and depth == 2 then
    samples = samples:view(-1, 2):float() * torch.FloatTensor({ 256, 1 })
  end
  if samples:max() > largest then
    return nil, ('expected samples up to %d, got %.0f'):format(largest, samples:max())
  end
  return samples:view(height, width, channels):permute(3, 1, 2):clone(), largest
end

---@param pixels torch.Tensor Height x width x channels.
---@return string header
function pnm.header(pixels)
  return ('P%d\n%d %d\n255\n'):format(
    pixels:size(3) == 3 and 6 or 5,
    pixels:size(2),
    pixels:size(1)
  )
end

return pnm
