---The gnuplot program, and text in its language.
local errors = require('torch.binding.errors')
local shell = require('torch.tools.shell')
errors.addPackage('gnuplot')

local program = { path = 'gnuplot' }

---A string in which gnuplot runs and replaces nothing.
---@param text string
---@return string
function program.quote(text)
  return '"'
    .. text:gsub('%z', ''):gsub('[%c"\\`@]', function(character)
      return ('\\%03o'):format(character:byte())
    end)
    .. '"'
end

---@param name string The function to name in errors.
---@param script string
---@return string output
function program.run(name, script)
  local output, said = shell.filter(shell.quote(program.path), script .. '\n')
  if said:find('not found\n$') then
    errors.raise(name, 'cannot run %s: install gnuplot', program.path)
  end
  return output
    or errors.raise(name, 'gnuplot failed: %s', said:match('.*line %d+: ([^\n]*)') or said)
end

---A gnuplot that lives on, and keeps its window after it.
---@return file*
function program.open()
  -- If it ends early, `cat` reads on, so that the pipe does not break.
  return (assert(io.popen(shell.quote(program.path) .. ' -persist; cat >/dev/null', 'w')))
end

return program
