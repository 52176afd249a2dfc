---Unicode's transformations, on strings of UTF-8.
local ffi = require('ffi')
local kernels = require('tokenizer.kernels')
local torch = require('torch')

local unicode = {
  ---A Lua pattern for one character.
  CHARACTER = '[^\128-\191][\128-\191]*',
}

---@param kernel function
---@param text string
---@param ... any
---@return string
local function transformed(kernel, text, ...)
  local bytes = kernel(torch.CharTensor(), text, #text, ...)
  local result = bytes:dim() > 0 and ffi.string(bytes:data(), bytes:size(1)) or ''
  bytes:free()
  return result
end

---@param text string
---@return boolean
local function isAscii(text)
  return not text:find('[\128-\255]')
end

---@param text string
---@param form 'NFC'|'NFD'|'NFKC'|'NFKD'
---@return string
function unicode.normalize(text, form)
  return isAscii(text) and text
    or transformed(kernels.normalize, text, form:sub(-1) == 'C', #form == 4)
end

---@param text string
---@return string
function unicode.lower(text)
  return transformed(kernels.lower, text)
end

---@param bytes string
---@return integer? position That of the first byte that is not valid UTF-8.
function unicode.firstInvalid(bytes)
  local count = kernels.valid(bytes, #bytes)
  return count < #bytes and count + 1 or nil
end

---Replaces each broken character with U+FFFD.
---@param bytes string
---@return string
function unicode.repair(bytes)
  return unicode.firstInvalid(bytes) and transformed(kernels.repair, bytes) or bytes
end

---Splits off a last character whose remaining bytes may still arrive.
---@param bytes string
---@return string finished, string unfinished
function unicode.splitUnfinished(bytes)
  local length = #bytes - kernels.unfinished(bytes, #bytes)
  return bytes:sub(1, length), bytes:sub(length + 1)
end

return unicode
