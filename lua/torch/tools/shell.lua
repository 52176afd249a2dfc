---Commands for the shell.
local shell = {}

---@param text string
---@return string word One that the shell takes literally.
function shell.quote(text)
  return "'" .. text:gsub("'", [['\'']]) .. "'"
end

---@param path string
---@return string
local function takeFile(path)
  local file = assert(io.open(path, 'rb'))
  local bytes = file:read('*a')
  file:close()
  os.remove(path)
  return bytes
end

---Runs a command on a text. Through files, neither side can block or break a pipe.
---@param command string
---@param text string
---@return string? output Nil if it failed.
---@return string messages
function shell.filter(command, text)
  local input, output, messages = os.tmpname(), os.tmpname(), os.tmpname()
  local file = assert(io.open(input, 'wb'))
  local written, problem = file:write(text)
  local status = file:close()
    and written
    and os.execute(('%s <%s >%s 2>%s'):format(command, input, output, messages))
  os.remove(input)
  local printed, said = takeFile(output), takeFile(messages)
  return (status == 0 or status == true) and printed or nil, problem or said
end

return shell
