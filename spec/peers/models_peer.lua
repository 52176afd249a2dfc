local cjson = require('cjson')
local paths = require('paths')
local system = require('spec.support.system')

describe('transformers', function()
  local folder, cases

  lazy_setup(function()
    folder = paths.tmpname()
    assert(paths.mkdir(folder))
    local script, corpus =
      paths.concat('spec/peers/write_models.py'), paths.concat('docs/tutorial.md')
    system.run(('cd %s && HF_HUB_OFFLINE=1 "$PEER_PYTHON" %s %s'):format(folder, script, corpus))
    cases = cjson.decode(system.read(folder .. '/cases.json'))
  end)

  lazy_teardown(function()
    assert(paths.rmall(folder, 'yes'))
  end)

  it('writes the greedy text that examples/llama.lua does', function()
    assert.equal(8, #cases.texts)
    for _, case in ipairs(cases.texts) do
      local command = '%s examples/llama.lua %s/%s %s --tokens 24'
      command = command:format(system.luajit, folder, case.folder, system.quote(case.prompt))
      assert.is_true(#case.text > 5, case.folder)
      assert.equal(case.text .. '\n', system.run(command), case.folder)
    end
  end)

  it('gives the sentence vectors that examples/embed.lua does', function()
    assert.equal(5, #cases.vectors)
    system.write(folder .. '/lines', table.concat(cases.lines, '\n'))
    for _, case in ipairs(cases.vectors) do
      local command = '%s examples/embed.lua %s/%s %s/lines'
      local output, vectors =
        system.run(command:format(system.luajit, folder, case.folder, folder)), {}
      for line in output:gmatch('[^\n]+') do
        vectors[#vectors + 1] = cjson.decode('[' .. line:gsub(' ', ',') .. ']')
      end
      assert.close(case.vectors, vectors, 1e-4)
    end
  end)
end)
