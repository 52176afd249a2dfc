-- luajit scripts/reference.lua PAGE
--
-- Rewrites a page of docs/ from the declarations, below its line <!-- reference: PACKAGE... -->. The
-- packages before a semicolon there are loaded, but not shown.
local examples = require('trepl.examples')
local extend = require('torch.extend')
local ffi = require('ffi')

-- cutorch's page needs no GPU.
ffi.cdef('int setenv(const char *name, const char *value, int overwrite);')
ffi.C.setenv('CUTORCH_DEVICE', 'cpu', 1)

---@param path string
---@return string introduction, string packages
local function readPage(path)
  local file = assert(io.open(path))
  local introduction, packages = file:read('*a'):match('^(.-\n<!%-%- reference: (.-) %-%->\n)')
  file:close()
  return assert(introduction, path .. ' has no line <!-- reference: PACKAGE... -->'), packages
end

---@param names string
local function requireAll(names)
  for name in names:gmatch('%S+') do
    require(name)
  end
end

local path = assert(arg[1], 'usage: luajit scripts/reference.lua PAGE')
local introduction, packages = readPage(path)
local hidden = 0
if packages ~= 'torch' then
  requireAll(packages:match('^(.*);') or '')
  hidden = #extend.entries()
  requireAll(packages:match('[^;]*$'))
end

---@type table<string, table<string, torch.Entry>>
local byTopic, topics = {}, {}

local entries = extend.entries()
for i = hidden + 1, #entries do
  local entry = entries[i]
  if not byTopic[entry.topic] then
    byTopic[entry.topic], topics[#topics + 1] = {}, entry.topic
  end
  -- The forms of one name that have one description are shown together.
  local key = entry.name:match('[%w_]+$'):lower() .. ' ' .. entry.doc
  local group = byTopic[entry.topic][key]
  if group then
    group.name = group.name .. '`, `' .. entry.name
    for _, signature in ipairs(entry.signatures) do
      table.insert(group.signatures, signature)
    end
  else
    byTopic[entry.topic][key] = entry
  end
end

local page = assert(io.open(path, 'w'))
page:write(introduction)
for _, topic in ipairs(topics) do
  local keys = {}
  for key in pairs(byTopic[topic]) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  page:write('\n## ', topic, '\n\n')
  for _, key in ipairs(keys) do
    local entry = byTopic[topic][key]
    page:write('- **`', entry.name, '`** ', entry.doc, '\n')
    for _, signature in ipairs(entry.signatures) do
      page:write('  - `', signature, '`\n')
    end
    for name in entry.name:gmatch('[%w_.:]+') do
      if examples[name] then
        page:write('  ```lua\n  ', examples[name]:gsub('\n', '\n  '), '\n  ```\n')
      end
    end
  end
end
assert(page:close())
