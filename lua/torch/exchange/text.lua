---Text encodings, through the C library's iconv.
local T = require('torch.extend').library('torch.csv')
local door = require('torch.binding.door')
local torch = require('torch.public')

local text = {}

---@param bytes string
---@param encoding string
---@return string? utf8 Nil if the bytes are not in that encoding.
function text.decode(bytes, encoding)
  local result = torch.CharTensor()
  if not pcall(door.call, 'iconv', T.th_csv_recode, result, bytes, #bytes, encoding) then
    return nil
  end
  return result:dim() > 0 and result:storage():resize(result:size(1)):string() or ''
end

---@param bytes string
---@return boolean
function text.isUtf8(bytes)
  return not bytes:find('[\128-\255]') or text.decode(bytes, 'UTF-8') ~= nil
end

return text
