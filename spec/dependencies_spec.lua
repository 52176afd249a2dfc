local system = require('spec.support.system')

describe('the packages', function()
  it('use nothing of torch but torch.extend and the public packages', function()
    local public, found, files = { extend = true, distributed = true }, {}, 0
    for path in
      system
        .run("find lua mpi examples bench scripts -name '*.lua' -not -path 'lua/torch/*'")
        :gmatch('[^\n]+')
    do
      files = files + 1
      for name in system.read(path):gmatch('require%s*%(?%s*[\'"]torch%.([%w_]+)') do
        found[#found + 1] = not public[name] and ('%s: torch.%s'):format(path, name) or nil
      end
    end
    assert.same({}, found)
    assert.is_true(files > 100)
  end)

  it('are not required by torch, but for paths', function()
    local allowed, found =
      {
        torch = true,
        paths = true,
        ffi = true,
        bit = true,
        cjson = true,
        table = true,
        string = true,
      }, {}
    for path in system.run("find lua/torch -name '*.lua'"):gmatch('[^\n]+') do
      for name in system.read(path):gmatch('require%s*%(%s*[\'"]([%w_]+)') do
        found[#found + 1] = not allowed[name] and ('%s: %s'):format(path, name) or nil
      end
    end
    assert.same({}, found)
  end)
end)
