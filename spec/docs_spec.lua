local paths = require('paths')
local system = require('spec.support.system')
local torch = require('torch')

describe('the documentation', function()
  for page in paths.iterfiles('docs') do
    local packages = system.read('docs/' .. page):match('\n<!%-%- reference: (.-) %-%->')
    -- The GPU specs have cutorch's.
    if packages and packages ~= 'cutorch' then
      it(('has a reference in %s that matches the declarations'):format(page), function()
        assert.equal(system.regenerated('docs/' .. page), system.read('docs/' .. page))
      end)
    end
  end

  it('mentions every public name', function()
    local text, missing = system.read('docs/reference.md') .. system.read('docs/tools.md'), {}
    local holders = { torch, paths }
    for name in
      ('FloatTensor CharStorage File DiskFile MemoryFile Generator Timer CmdLine Tester'):gmatch(
        '%a+'
      )
    do
      holders[#holders + 1] = torch.getmetatable('torch.' .. name)
    end
    for _, holder in ipairs(holders) do
      for name in pairs(holder) do
        local found = name:find('^_') or text:find('[`.:]' .. name .. '%f[^%w_]')
        missing[#missing + 1] = not found and name or nil
      end
    end
    assert.same({}, missing)
  end)

  it('shows what its code prints', function()
    local code, printed = system.read('docs/nn.md'):match('```lua\n(.-)```%s*```text\n(.-)```')
    assert.equal(printed, (system.lua(code):gsub('\n\n$', '\n')))
  end)
end)
