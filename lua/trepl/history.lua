---The file of past entries. It is only added to, or replaced whole, so a failed write loses nothing.
local editor = require('trepl.editor.native')
local extend = require('torch.extend')
local paths = require('paths')

local history = {}

local HEADER, KEPT_LINES = '_HiStOrY_V2_\n', 10000

---Nil if it must not be written.
---@type string?
local path

---@return string
local function contents()
  local file = io.open(path --[[@as string]], 'rb')
  local text = file and file:read('*a')
  return (not file or file:close()) and text or ''
end

---@param text string
local function trim(text)
  local lines = {}
  for line in text:sub(#HEADER + 1):gmatch('[^\n]*\n') do
    lines[#lines + 1] = line
  end
  if #lines > 2 * KEPT_LINES then
    local kept = HEADER .. table.concat(lines, '', #lines - KEPT_LINES + 1)
    pcall(extend.writeFile, 'th', path, kept)
  end
end

---Reads the history. A device, or a file that is no history, is someone else's and is left alone.
function history.open()
  path = os.getenv('TH_HISTORY') or paths.home .. '/.th_history'
  local kind = require('paths.native').kind(path)
  local text = kind == 'file' and contents() or ''
  if kind and kind ~= 'file' or text ~= '' and not editor.recall(path) then
    path = nil
  else
    trim(text)
  end
end

---@param line string
function history.add(line)
  editor.remember(line)
  if path then
    local escaped = line:gsub('[%c \\]', function(character)
      return ('\\%03o'):format(character:byte())
    end)
    editor.append(path, HEADER, escaped .. '\n')
  end
end

return history
