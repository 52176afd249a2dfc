-- Gives a function that ends the example with a message, formatted as by string.format.
local paths = require('paths')

---@param format string
---@param ... any
return function(format, ...)
  io.stderr:write(paths.basename(arg[0]), ': ', format:format(...), '\n')
  os.exit(1)
end
