local examples = require('trepl.examples')
local help = require('trepl.help')
local system = require('spec.support.system')

-- Runs each line of the examples, and prints it again with the value that it has.
local RUNNER = [[
require('nn') require('optim') require('image')
local function shown(value)
  if torch.isStorage(value) then
    return table.concat(value:totable(), 'x')
  elseif type(value) == 'number' then
    return ('%.4g'):format(value)
  elseif not (torch.isTensor(value) or type(value) == 'table') then
    return tostring(value)
  end
  local parts = {}
  for i, part in ipairs(torch.isTensor(value) and value:totable() or value) do
    parts[i] = shown(part)
  end
  return '{' .. table.concat(parts, ', ') .. '}'
end
for line in io.lines('examples') do
  local expression = line:match('^(.*) %-%-> ')
  local values = { assert(loadstring(expression and 'return ' .. expression or line))() }
  print(expression and expression .. ' --> ' .. shown(values):sub(2, -2) or line)
end]]

describe('the examples in help and in the reference', function()
  it('give the values that they show', function()
    local lines = {}
    for _, example in pairs(examples) do
      lines[#lines + 1] = example .. "\ntorch.setdefaulttensortype('torch.DoubleTensor')\n"
    end
    assert.is_true(#lines >= 100)
    system.inFolder(function(folder)
      system.write(folder .. '/examples', table.concat(lines))
      local command = ('cd %s && %s -e %s'):format(folder, system.luajit, system.quote(RUNNER))
      local printed = system.run(command):gmatch('[^\n]+')
      for line in table.concat(lines):gmatch('[^\n]+') do
        assert.equal(line, printed())
      end
    end)
  end)

  it('are each shown with their entry', function()
    for name, example in pairs(examples) do
      assert.truthy(help.explain(name):find(example:match('[^\n]*$'), 1, true), name)
    end
  end)
end)
