---The gnuplot program, and text in its language.
local extend = require('torch.extend')

local program = { path = 'gnuplot' }

---A string in which gnuplot runs and replaces nothing. It reads four digits of an octal escape that
---starts with 0, so all four are given.
---@param text string
---@return string
function program.quote(text)
  return '"'
    .. text:gsub('%z', ''):gsub('[%c"\\`@]', function(character)
      return ('\\%04o'):format(character:byte())
    end)
    .. '"'
end

---@param name string The function to name in errors.
---@param script string
---@return string output
function program.run(name, script)
  local output, said = extend.shell.filter(extend.shell.quote(program.path), script .. '\n')
  if said:find('not found\n$') then
    extend.raise(name, 'cannot run %s: install gnuplot', program.path)
  end
  return output
    or extend.raise(name, 'gnuplot failed: %s', said:match('.*line %d+: ([^\n]*)') or said)
end

---A gnuplot that lives on, and keeps its window after it.
---@return file*
function program.open()
  -- If it ends early, `cat` reads on, so that the pipe does not break.
  return (assert(io.popen(extend.shell.quote(program.path) .. ' -persist; cat >/dev/null', 'w')))
end

return program
