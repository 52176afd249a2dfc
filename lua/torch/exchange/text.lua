---Text encodings, through the C library's iconv.
local ffi = require('ffi')

ffi.cdef([[
  void *th_libc_iconv_open(const char *to, const char *from) asm("iconv_open");
  int th_libc_iconv_close(void *converter) asm("iconv_close");
  ptrdiff_t th_libc_iconv(void *converter, const char **from, size_t *left, char **to, size_t *room)
    asm("iconv");
]])

local text = {}

---@param bytes string
---@param encoding 'UTF-8'|'UTF-16'
---@return string? utf8 Nil if the bytes are not in that encoding.
function text.decode(bytes, encoding)
  local size = math.ceil(#bytes * 1.5)
  local buffer = ffi.new('char[?]', size)
  local from, left = ffi.new('const char *[1]', { bytes }), ffi.new('size_t[1]', #bytes)
  local to, room = ffi.new('char *[1]', buffer), ffi.new('size_t[1]', size)
  local converter = ffi.C.th_libc_iconv_open('UTF-8', encoding)
  local whole = ffi.C.th_libc_iconv(converter, from, left, to, room) >= 0
  ffi.C.th_libc_iconv_close(converter)
  return whole and ffi.string(buffer, size - room[0]) or nil
end

---@param bytes string
---@return boolean
function text.isUtf8(bytes)
  return not bytes:find('[\128-\255]') or text.decode(bytes, 'UTF-8') ~= nil
end

return text
