---Command lines of the form `--name value`, `--name=value` and `-n`.
local xlua = require('xlua.public')

---@class xlua.OptionParser
---@field usage string
---@field options table[] Each lists its flags, and has `dest`, `action`, `default`, `req` and `help`.
---@field values table
local Parser = {}
Parser.__index = Parser

---Makes a parser of command lines, with the methods `option`, `parse`, `help`, `fail`, `tostring` and `summarize`.
---@param usage? string
---@return xlua.OptionParser
function xlua.OptionParser(usage)
  local parser =
    setmetatable({ usage = usage or '%prog [options]', options = {}, values = {} }, Parser)
  parser:option({
    '-h',
    '--help',
    action = 'store_true',
    dest = 'help',
    help = 'show this help and exit',
  })
  return parser
end

---Adds an option: a list of its flags, with the fields `dest`, `action`, `default`, `req` and `help`.
---@param option table
function Parser:option(option)
  self.options[#self.options + 1] = option
end

---Prints the usage and the options.
function Parser:help()
  print('Usage: ' .. self.usage:gsub('%%prog', { ['%prog'] = arg and arg[0] }) .. '\n\nOptions:')
  for _, option in ipairs(self.options) do
    local default = option.default ~= nil and (' [default: %s]'):format(tostring(option.default))
      or ''
    print(
      ('  %-28s %s%s'):format(
        table.concat(option, ', '),
        option.help or '',
        option.req and ' [required]' or default
      )
    )
  end
end

---Prints the help and a message, and exits with status 1.
---@param message string
function Parser:fail(message)
  self:help()
  io.stderr:write(message, '\n')
  os.exit(1)
end

---@param parser xlua.OptionParser
---@param flag string
---@return table
local function optionFor(parser, flag)
  for _, option in ipairs(parser.options) do
    for _, own in ipairs(option) do
      if own == flag then
        return option
      end
    end
  end
  return parser:fail('unknown option: ' .. flag) --[[@as table]]
end

---Reads the global `arg`.
---@param defaults? table
---@return table values, string[] others
function Parser:parse(defaults)
  local words, values, others = { unpack(arg or {}) }, defaults or {}, {}
  while words[1] do
    local word = table.remove(words, 1)
    local flag, attached = word:match('^(%-[^=]+)=(.*)$')
    if word:find('^%-.') then
      local option = optionFor(self, flag or word)
      local value = option.action == 'store_true'
      if (option.action or 'store') == 'store' then
        value = attached or table.remove(words, 1) or self:fail(word .. ' needs a value')
      end
      values[option.dest] = value
    else
      others[#others + 1] = word
    end
  end
  if values.help then
    self:help()
    os.exit(0)
  end
  for _, option in ipairs(self.options) do
    if values[option.dest] == nil then
      values[option.dest] = option.req and self:fail(option[1] .. ' is required') or option.default
    end
  end
  values.__main__, self.values = true, values
  return values, others
end

---The values, as for a file name if `compact`.
---@param compact? boolean
---@param keys? string[] By default, all.
---@return string
function Parser:tostring(compact, keys)
  local words, listed = {}, {}
  for _, key in ipairs(keys or {}) do
    listed[key] = true
  end
  for _, option in ipairs(self.options) do
    local value = self.values[option.dest]
    if
      value ~= nil and (not keys or listed[option.dest] or listed[option[1]] or listed[option[2]])
    then
      words[#words + 1] = (compact and '%s=%s' or '%s = %s'):format(option.dest, tostring(value))
    end
  end
  return table.concat(words, compact and ',' or '\n')
end

---Prints the values.
function Parser:summarize()
  print(self:tostring())
end
