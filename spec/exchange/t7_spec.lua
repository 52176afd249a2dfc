local system = require('spec.support.system')
local torch = require('torch')

describe('the command t7', function()
  it('lists a model without its classes', function()
    local listing = system.run(system.t7 .. ' spec/fixtures/models/checkpoint.t7')
    assert.matches('\nepoch +2\n', listing)
    assert.matches('\nmodel.modules.1 +nn.LookupTable\n', listing)
    assert.matches('\nmodel.modules.1.weight +DoubleTensor 6x3\n', listing)
  end)

  it('reads ascii, 32-bit and GPU files, and tables that hold themselves', function()
    for name, expected in pairs({
      ascii = '9 tensors',
      b32 = '2 tensors',
      cuda = '9 tensors',
      cycles = 'the same as',
    }) do
      assert.matches(expected, system.run(('%s spec/fixtures/t7/%s.t7'):format(system.t7, name)))
    end
  end)

  it('converts every tensor under its path, and loads no code', function()
    system.inFolder(function(folder)
      local shared, input = torch.rand(3, 2):t(), folder .. "/it's `a` $b.t7"
      local function keeper()
        return shared
      end
      local model = {
        layers = { { w = shared }, { w = shared } },
        [1] = torch.ones(1),
        ['1'] = torch.zeros(1),
        f = keeper,
      }
      model.itself = model
      torch.save(input, model)
      for _, extension in ipairs({ 'npz', 'safetensors' }) do
        local command = '%s -e "load = nil" bin/t7 %s %s/out.%s'
        system.run(command:format(system.luajit, system.quote(input), folder, extension))
        local tensors = torch.load(folder .. '/out.' .. extension)
        for _, name in ipairs({ 'layers.1.w', 'layers.2.w', 'f.upvalues.1.value' }) do
          assert.identical(shared, tensors[name])
        end
        assert.same({ 1, 0 }, { tensors['1'][1], tensors['1#2'][1] })
      end
    end)
  end)

  it('says what it cannot do', function()
    for arguments, expected in pairs({
      ['spec/fixtures/t7/custom.t7'] = { 'after a "fixture.Packed"', 1 },
      ['absent.t7'] = { "^t7: cannot open 'absent.t7'", 1 },
      ['spec/fixtures/t7/views.t7 out.txt'] = { '^Usage', 2 },
    }) do
      local output, status = system.try(system.t7 .. ' ' .. arguments)
      assert.matches(expected[1], output)
      assert.equal(expected[2], status)
    end
  end)
end)
