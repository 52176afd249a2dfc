local paths = require('paths')
local system = require('spec.support.system')

describe('the documentation', function()
  for page in paths.iterfiles('docs') do
    local packages = system.read('docs/' .. page):match('\n<!%-%- reference: (.-) %-%->')
    if packages then
      it(('has a reference in %s that matches the declarations'):format(page), function()
        assert.equal(system.regenerated('docs/' .. page), system.read('docs/' .. page))
      end)
    end
  end

  it('mentions every public name', function()
    -- In a process of its own, since other specs add classes and fields to torch.
    local names = system.lua([[
      local holders = { torch, require('paths') }
      for name in ('FloatTensor CharStorage File DiskFile MemoryFile Generator Timer CmdLine Tester'):gmatch('%a+') do
        holders[#holders + 1] = torch.getmetatable('torch.' .. name)
      end
      for _, holder in ipairs(holders) do
        for name in pairs(holder) do print(name) end
      end]])
    assert.matches('\naddmm\n', names)
    local text, missing = system.read('docs/reference.md') .. system.read('docs/tools.md'), {}
    for name in names:gmatch('%S+') do
      local found = name:find('^_') or text:find('[`.:]' .. name .. '%f[^%w_]')
      missing[#missing + 1] = not found and name or nil
    end
    assert.same({}, missing)
  end)

  for page in system.run('ls README.md docs/*.md'):gmatch('%S+') do
    local number = 0
    for code, printed in system.read(page):gmatch('```lua\n([^`]*)```%s*```text\n(.-)```') do
      number = number + 1
      it(('shows what example %d of %s prints'):format(number, page), function()
        system.inFolder(function(folder)
          local output = system.lua(code, ('cd %s &&'):format(folder))
          assert.equal(printed, (output:gsub('\n\n$', '\n')))
        end)
      end)
    end
  end
end)
