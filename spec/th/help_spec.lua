local help = require('trepl.help')
local nn = require('nn')
local system = require('spec.support.system')

local function about(topic)
  return (help.explain(topic):gsub('\27%[[%d;]*m', ''))
end

describe('help', function()
  setup(function()
    rawset(_G, 'model', nn.Sequential():add(nn.Linear(2, 2)))
  end)
  teardown(function()
    rawset(_G, 'model', nil)
  end)

  it("describes an object's method, by the class that defines it", function()
    assert.matches('^nn.Module:getParameters%(%) %-> Tensor.*\n\n%u', about('model:getParameters'))
  end)

  it('describes an overriding method by the one that it overrides', function()
    local text = about('model.modules[1]:updateOutput')
    assert.matches('^nn.Linear:updateOutput%(', text)
    assert.equal(about('nn.Module:updateOutput'):match('\n.*'), text:match('\n.*'))
  end)

  it(
    'has a description, and no path or annotation, for the functions of the everyday packages',
    function()
      local poor = {}
      for _, holder in ipairs({
        'paths',
        'sys',
        'xlua',
        'nn.Module',
        'torch.CmdLine',
        'torch.Tester',
      }) do
        local class = require('torch').getmetatable(holder)
        for key, value in pairs(class or require(holder)) do
          local name = holder .. (class and ':' or '.') .. key
          if type(value) == 'function' and key:find('^%a') and key ~= 'new' then
            local text = about(name)
            poor[#poor + 1] = (not text:find('\n\n%S') or text:find('@%l') or text:find('%.lua:%d'))
                and name
              or nil
          end
        end
      end
      assert.same({}, poor)
    end
  )

  it("shows the comment and the place of a script's own function", function()
    system.inFolder(function(folder)
      local source =
        '-- Doubles it.\n---@param n? number How much.\nreturn function(n) return 2 * n end'
      system.write(folder .. '/own.lua', source)
      local text = help.about(dofile(folder .. '/own.lua'), 'twice')
      assert.matches(
        'twice%(%[n: number%]%).*Doubles it.\n\nn: How much.\n\nDefined at.*own.lua:3',
        text
      )
    end)
  end)

  it('suggests the nearest names, and ours for those of NumPy and PyTorch', function()
    for missing, nearest in pairs({
      ['nn.Lineer'] = 'nn.Linear',
      ['torch.manual_seed'] = 'torch.manualSeed',
      ['model:froward'] = 'model:forward',
      ['np.arange'] = 'torch.range',
      ['nn.Conv2d'] = 'nn.SpatialConvolution',
    }) do
      local first = about(missing):match('^There is no %S+%. Did you mean ([^%s?]+)')
      assert.equal(nearest, first)
    end
    assert.equal('There is no qqqqq.', about('qqqqq'))
  end)

  it('suggests only names that exist', function()
    for _, name in pairs(require('trepl.foreignNames')) do
      assert.not_matches('^There is no', about(name))
    end
  end)
end)
