local check = require('torch.check')
local torch = require('torch.public')

---@class torch.CmdLineEntry
---@field key string As it is typed, dashes and all.
---@field help? string
---@field type? string
---@field default? any Only options have one.

---Parses a script's arguments. Subclasses read the fields, and replace the two readers.
---@class torch.CmdLine
---@field options table<string, torch.CmdLineEntry>
---@field arguments torch.CmdLineEntry[]
---@field helplines (string|torch.CmdLineEntry)[]
---@field argseparator string
---@field keyseparator string
---@field issilent? boolean
---@field timestamp? { format: string, name: string }
local CmdLine = torch.class('torch.CmdLine', torch)

---@param key string
---@return string
local function nameOf(key)
  return (key:gsub('^%-+', ''))
end

---@param argseparator? string Between the settings that `string` lists; ',' unless given.
---@param keyseparator? string Between a name and its value; '=' unless given.
function CmdLine:__init(argseparator, keyseparator)
  self.argseparator = check.value('torch.CmdLine', 'argseparator: string', argseparator or ',')
  self.keyseparator = check.value('torch.CmdLine', 'keyseparator: string', keyseparator or '=')
  self.options, self.arguments, self.helplines = {}, {}, {}
end

---Adds a required argument, which is given by its position.
---@param key string
---@param help? string
---@param kind? string The Lua type that the value must have.
function CmdLine:argument(key, help, kind)
  local argument =
    { key = check.value('CmdLine:argument', 'key: string', key), help = help, type = kind }
  table.insert(self.arguments, argument)
  table.insert(self.helplines, argument)
end

---Adds an option such as `-rate`.
---@param key string
---@param default any Its type is the option's. A boolean takes no value, and flips.
---@param help? string
---@param kind? string
function CmdLine:option(key, default, help, kind)
  check.value('CmdLine:option', 'key: string', key)
  local valid = default ~= nil and type(default) == (kind or type(default))
  check.that(
    valid,
    'CmdLine:option',
    'default of ' .. key,
    'a ' .. tostring(kind or 'value'),
    default
  )
  self.options[key] = { key = key, default = default, help = help, type = type(default) }
  table.insert(self.helplines, self.options[key])
end

---Adds a line to the help.
---@param line? string
function CmdLine:text(line)
  table.insert(self.helplines, check.value('CmdLine:text', 'line: string', line or ''))
end

---Gives the settings that an empty command line would.
---@return table<string, any>
function CmdLine:default()
  local settings = {}
  for key, option in pairs(self.options) do
    settings[nameOf(key)] = option.default
  end
  return settings
end

---Reports a mistake on the command line, and exits.
---@param message string
function CmdLine:error(message)
  io.stderr:write(tostring(message), '\n\n')
  self:help()
  os.exit(1)
end

---@param entry torch.CmdLineEntry
---@param word string
---@return any
local function valueOf(self, entry, word)
  if entry.type ~= 'number' then
    return word
  end
  return tonumber(word) or self:error(('%s: expected a number, got "%s"'):format(entry.key, word))
end

---@param settings table
---@param words string[]
---@param at integer
---@param number integer Which argument it is.
---@return integer used The words that it took.
function CmdLine:__readArgument__(settings, words, at, number)
  local argument = self.arguments[number]
  if not argument then
    self:error('invalid argument: ' .. words[at])
  end
  settings[nameOf(argument.key)] = valueOf(self, argument, words[at])
  return 1
end

---@param settings table
---@param words string[]
---@param at integer
---@return integer used
function CmdLine:__readOption__(settings, words, at)
  local option = self.options[words[at]]
  if option.type == 'boolean' then
    settings[nameOf(option.key)] = not option.default
    return 1
  elseif not words[at + 1] then
    self:error('missing argument for option ' .. option.key)
  elseif option.type ~= 'number' and option.type ~= 'string' then
    self:error(('%s: a %s cannot be given on the command line'):format(option.key, option.type))
  end
  settings[nameOf(option.key)] = valueOf(self, option, words[at + 1])
  return 2
end

local HELP_WORDS = { ['-h'] = true, ['-help'] = true, ['--help'] = true }

---Reads a command line, and gives the settings by name, without their dashes.
---@param words string[] Usually `arg`.
---@return table<string, any>
function CmdLine:parse(words)
  check.value('CmdLine:parse', 'words: table', words)
  local settings, at, arguments = self:default(), 1, 0
  while at <= #words do
    if HELP_WORDS[words[at]] then
      self:help(words)
      os.exit(0)
    elseif self.options[words[at]] then
      at = at + self:__readOption__(settings, words, at)
    else
      arguments = arguments + 1
      at = at + self:__readArgument__(settings, words, at, arguments)
    end
  end
  if arguments < #self.arguments then
    self:error('not enough arguments')
  end
  return settings
end

---@param entry torch.CmdLineEntry
---@return string
local function labelOf(entry)
  return entry.default == nil and '<' .. nameOf(entry.key) .. '>' or entry.key
end

---Prints the help.
---@param words? string[] Its entry 0 is the script's name.
function CmdLine:help(words)
  local usage, width = { 'Usage:', words and words[0] }, 0
  usage[#usage + 1] = '[options]'
  for _, argument in ipairs(self.arguments) do
    usage[#usage + 1] = labelOf(argument)
  end
  io.write(table.concat(usage, ' '), '\n')
  for _, line in ipairs(self.helplines) do
    width = math.max(width, type(line) == 'table' and #labelOf(line) or 0)
  end
  for _, line in ipairs(self.helplines) do
    if type(line) == 'table' then
      local label = labelOf(line)
      io.write('  ', label, (' '):rep(width - #label), line.help and ' ' .. line.help or '')
      io.write(line.default ~= nil and (' [%s]'):format(tostring(line.default)) or '', '\n')
    else
      io.write(line, '\n')
    end
  end
end

---A name for a run: the prefix, the arguments, and the options that differ from their defaults.
---@param prefix string
---@param settings table<string, any>
---@param ignore? table<string, boolean> True hides a setting, and false always shows it.
---@return string
function CmdLine:string(prefix, settings, ignore)
  check.value('CmdLine:string', 'settings: table', settings)
  ignore = check.value('CmdLine:string', 'ignore: table', ignore or {})
  local names, changed = {}, {}
  for i, argument in ipairs(self.arguments) do
    names[i] = nameOf(argument.key)
  end
  for name, default in pairs(self:default()) do
    if settings[name] ~= default or ignore[name] == false then
      changed[#changed + 1] = name
    end
  end
  table.sort(changed)
  local parts = { prefix ~= '' and prefix or nil }
  for _, list in ipairs({ names, changed }) do
    for _, name in ipairs(list) do
      local value = settings[name]
      if value ~= nil and not ignore[name] then
        local text = type(value) == 'boolean' and (value and 't' or 'f') or tostring(value)
        parts[#parts + 1] = name .. self.keyseparator .. text
      end
    end
  end
  return table.concat(parts, self.argseparator)
end

---After this, what `log` captures goes only to its file.
function CmdLine:silent()
  self.issilent = true
end

---Starts each logged line with the time and a name.
---@param name? string
---@param format? string For `os.date`.
function CmdLine:addTime(name, format)
  self.timestamp = {
    format = check.value('CmdLine:addTime', 'format: string', format or '%Y-%m-%d %H:%M:%S '),
    name = name and ('[%s]: '):format(check.value('CmdLine:addTime', 'name: string', name)) or '',
  }
end

---What each logging `print` replaced, so that a second log takes over from the first.
---@type table<function, function>
local replaced = setmetatable({}, { __mode = 'k' })

---Copies the settings, and from now on everything that is printed, to a file.
---@param destination string|file*
---@param settings? table<string, any>
function CmdLine:log(destination, settings)
  local file = destination --[[@as file*]]
  if not io.type(file) then
    file = assert(io.open(check.value('CmdLine:log', 'file: string', destination), 'w'))
  end
  local plain = replaced[print] or print
  local function logging(...)
    if not self.issilent then
      plain(...)
    end
    local stamp = self.timestamp
    local words = { stamp and os.date(stamp.format) .. stamp.name }
    for i = 1, select('#', ...) do
      words[#words + 1] = tostring((select(i, ...)))
    end
    words[#words + 1] = '\n'
    assert(file:write(table.concat(words, ' ')))
    assert(file:flush())
  end
  replaced[logging] = plain
  rawset(_G, 'print', logging)
  logging(('[program started on %s]'):format(os.date()))
  logging('[command line arguments]')
  for name, value in pairs(settings or {}) do
    logging(name, value)
  end
  logging('[----------------------]')
end
