---Signatures and descriptions, from the declarations that the reference is made of, or else from comments.
local colorize = require('trepl.colorize')
local comments = require('trepl.comments')
local complete = require('trepl.complete')
local examples = require('trepl.examples')
local extend = require('torch.extend')
local names = require('trepl.names')
local show = require('trepl.show')
local torch = require('torch')

local help = {}

local INTRODUCTION = [[
?torch.addmm, ?x:add    signatures and a description; help(value) does the same
who()                   your variables
_                       the last result; a ; at the end hides one
!ls, $ls                a shell command
Tab, Up, Ctrl-R         complete a name or a file; recall; search the history
Ctrl-C, Ctrl-D          stop the running code; exit]]

---@param text string
---@return string
local function wrapped(text)
  local width, column = math.min(100, (extend.terminal.size())), 0
  return (
    text:gsub('(%s*)(%S+)', function(space, word)
      local breaks = column > 0 and column + #space + #word >= width and not space:find('\n')
      column = (breaks or space:find('\n')) and #word or column + #space + #word
      return breaks and '\n' .. word or nil
    end)
  )
end

---@param signatures string[]
---@param paragraphs string[] Empty ones are left out.
---@return string
local function page(signatures, paragraphs)
  local lines = {}
  for i, signature in ipairs(signatures) do
    lines[i] = colorize.Blue(signature)
  end
  for _, paragraph in ipairs(paragraphs) do
    local plain = paragraph:gsub('%[([^][]*)%]%(([%w-]+%.md)[^)]*%)', '%1 (docs/%2)')
    lines[#lines + 1] = plain ~= '' and (lines[1] and '\n' or '') .. wrapped(plain) or nil
  end
  return table.concat(lines, '\n')
end

---@param name string Such as "optim.sgd".
---@return any
local function valueNamed(name)
  local holder, key = name:match('^(.*)%.(.*)$')
  return type(package.loaded[holder]) == 'table' and rawget(package.loaded[holder], key)
end

---@param entries torch.Entry[]
---@param name? string
---@param value? function
---@return string?
local function declared(entries, name, value)
  local found
  for _, entry in ipairs(entries) do
    local isSame = value and rawequal(entry.value or valueNamed(entry.name), value)
    found = found or (isSame or entry.name == name) and entry
  end
  local signatures, example = {}, nil
  -- A method's signatures may be those of the function with its name and description.
  for _, entry in ipairs(found and entries or {}) do
    if entry.doc == found.doc and entry.name:match('[%w_]+$') == found.name:match('[%w_]+$') then
      table.move(entry.signatures, 1, #entry.signatures, #signatures + 1, signatures)
      example = example or examples[entry.name]
    end
  end
  local shown = example and '\n\n  ' .. example:gsub('\n', '\n  ') or ''
  return found and page(signatures, { found.doc }) .. shown or nil
end

---A method that says nothing of itself is described by the one that it overrides.
---@param entries torch.Entry[]
---@param class table
---@param key string
---@return string? page, function? described
local function inherited(entries, class, key)
  while class and rawget(class, '__typename') do
    local name, method = class.__typename .. ':' .. key, rawget(class, key)
    local text = declared(entries, name)
      or declared(entries, name:match('[^.]*$'))
      or declared(entries, name:match('%u%l+:.*') or name)
    if text or type(method) == 'function' and comments.of(method).description ~= '' then
      return text, method
    end
    class = getmetatable(class)
  end
end

---@param entries torch.Entry[]
---@param closure function
---@param known trepl.Name
---@return string
local function aboutFunction(entries, closure, known)
  local facts, key = debug.getinfo(closure, 'S'), known.name:match('[%w_]*$')
  local text, described = declared(entries, known.name, closure), nil
  if not text and known.class then
    text, described = inherited(entries, known.class, key)
  end
  if text or facts.what == 'C' then
    return text or ('%s is written in C, and has no description.'):format(known.name)
  end
  local comment = comments.of(described or closure)
  local signature, notes = comments.signature(known.name, described or closure, comment)
  local place = not (extend.packageOf(facts.source) or known.isPublic)
    and ('Defined at %s:%d.'):format(facts.short_src, facts.linedefined)
  return page({ signature }, { comment.description, table.concat(notes, '\n'), place or '' })
end

---@param holder table
---@param opening string
---@return string
local function listing(holder, opening)
  local keys = {}
  for _, key in ipairs(extend.sortedKeys(holder)) do
    keys[#keys + 1] = type(key) == 'string' and key:find('^%a') and key ~= 'new' and key or nil
  end
  return keys[1] and ('%s %s.'):format(opening, table.concat(keys, ', ')) or ''
end

---@param class table
---@return string
local function aboutClass(class)
  local name, init = class.__typename, class.__init
  local signature, notes, parent = name, {}, getmetatable(class)
  if type(init) == 'function' then
    signature, notes = comments.signature(name, init, comments.of(init))
  end
  return page({ signature }, {
    comments.describeClass(class),
    parent and ('It extends %s.'):format(parent.__typename) or '',
    table.concat(notes, '\n'),
    listing(class, 'Its methods are'),
  })
end

---@param closure function
---@param typed? string
---@param owner? any
---@return trepl.Name
local function nameFor(closure, typed, owner)
  local class, key =
    torch.getmetatable(show.classOf(owner) or torch.type(owner)), (typed or ''):match('[%w_]*$')
  while class and rawget(class, '__typename') do
    if rawequal(rawget(class, key), closure) then
      return { name = class.__typename .. ':' .. key, value = closure, class = class }
    end
    class = getmetatable(class)
  end
  local found
  for _, public in ipairs(names.all()) do
    found = rawequal(public.value, closure) and (not found or public.name == typed) and public
      or found
  end
  return found or { name = typed or 'function', value = closure }
end

---@param subject any
---@param typed? string The expression that gave it.
---@param owner? any The value that it is a field or a method of.
---@return string
function help.about(subject, typed, owner)
  local entries, className = extend.entries(), names.classOf(subject)
  if type(subject) == 'function' then
    return aboutFunction(entries, subject, nameFor(subject, typed, owner))
  end
  local text = declared(entries, className or typed)
  local class = torch.getmetatable(show.classOf(subject) or torch.type(subject))
  if text or class then
    return text or aboutClass(class)
  end
  local contents = type(subject) == 'table' and listing(subject, 'A table with') or ''
  return wrapped(
    contents ~= '' and contents or ('A %s: %s'):format(type(subject), show.text(subject))
  )
end

---@param expression string
---@return any
local function evaluated(expression)
  local chunk = loadstring('return ' .. expression:gsub(':([%w_]+)$', '.%1'))
  local ok, value = pcall(chunk or error)
  if ok then
    return value
  end
end

---@param topic string An expression, a package, or a name in the reference.
---@return string
function help.explain(topic)
  local root, source = topic:match('^[%a_][%w_]*'), topic
  if root and _G[root] == nil and package.searchpath(root, package.path) then
    source = ('require(%q)%s'):format(root, topic:sub(#root + 1))
  end
  local subject, path = evaluated(source), source:match('^(.*)[.:][%w_]*$')
  if topic == '' or subject ~= nil then
    return topic == '' and INTRODUCTION or help.about(subject, topic, path and evaluated(path))
  end
  local text = declared(extend.entries(), topic)
  if text then
    return text
  end
  local ok, siblings = pcall(complete, topic:match('^.*[.:]') or '')
  local nearest = require('trepl.suggestions')(topic, ok and siblings or {})
  local advice = nearest[1] and (' Did you mean %s?'):format(table.concat(nearest, ' or ')) or ''
  return wrapped(('There is no %s.%s'):format(topic, advice))
end

---Prints the signatures and description of a function, class, object or package, or of a name.
---@param ... any
function help.show(...)
  local subject = ...
  if select('#', ...) > 0 and subject == nil then
    print('That is nil. To search for a name, type ? before it.')
  elseif subject == nil or type(subject) == 'string' then
    print(help.explain((subject or ''):match('^[%w_.:]*')))
  else
    print(help.about(subject))
  end
end

return help
