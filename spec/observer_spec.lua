local declare = require('torch.binding.declare')
local extend = require('torch.extend')
local nn = require('nn')
local system = require('spec.support.system')
local torch = require('torch')

local function counter(looksInside)
  local observer = { counts = {} }
  function observer:see(operation, ...)
    self.counts[operation.name] = (self.counts[operation.name] or 0) + 1
    if looksInside and operation.run then
      return extend.under(self, operation.perform, ...)
    end
    return extend.pass(operation, ...)
  end
  return observer
end

describe('the observer', function()
  it('sees calls, indexing and kernels in a loop that was compiled without it', function()
    local x, layer = torch.ones(4), nn.Linear(4, 2)
    local function loop()
      for i = 1, 500 do
        x[2] = x:sum() / i + x[1]
        layer:updateOutput(x)
      end
    end
    loop()
    local observer = counter(true)
    extend.observe(observer, loop)
    loop()
    for _, name in ipairs({ 'Tensor:sum', 'Tensor:element', 'Tensor:fill', 'nn.linear' }) do
      assert.equal(500, observer.counts[name], name)
    end
  end)

  it('sees every declaration, from compiled code too', function()
    -- stylua: ignore
    local candidates = {
      torch.ones(2), 1, 'U', true, {}, print, torch.LongTensor({ 1 }), torch.ByteTensor({ 1 }), torch.Storage(1),
      torch.LongStorage({ 1 }), torch.ByteStorage(1), torch.CharStorage(1), torch.IntTensor(1), torch.device('cpu'), torch.MemoryFile(), require('ffi').new('int[1]'),
    }
    local accept, seen = require('torch.binding.signature').accept, 0
    for _, listing in ipairs(declare.listings) do
      local isOurs = listing.name:find('^torch%.%l[%w_]*$')
        or listing.name:find('^Tensor:')
        or listing.name:find('^Storage:')
      if isOurs and listing.declaration and listing.declaration.doc then
        local arguments, count = {}, 0
        for _, parameter in
          ipairs(declare.operationsOf(listing.name, listing.declaration)[1].parameters)
        do
          for _, candidate in
            ipairs(
              (parameter.optional or parameter.mode == 'new' or parameter.mode == 'fixed') and {}
                or candidates
            )
          do
            if
              (not parameter.kind.isList or candidate == 1)
              and pcall(accept, 'spec', parameter, candidate)
            then
              count, arguments[count + 1] = count + 1, candidate
              break
            end
          end
        end
        -- It runs nothing, so the arguments need only have the right kinds.
        local calls, key = 0, listing.name:match('[%w_]+$')
        local observer = {
          see = function(_, operation)
            calls = calls + (operation.name == listing.name and 1 or 0)
          end,
        }
        extend.observe(observer, function()
          for _ = 1, 100 do
            listing.holders[1][key](unpack(arguments, 1, count))
          end
        end)
        assert.equal(100, calls, listing.name)
        seen = seen + 1
      end
    end
    assert.is_true(seen > 400)
  end)

  it('ends with its function, even by an error or out of turn', function()
    local first, second = counter(), counter()
    assert.raises('stop', extend.observe, first, error, 'stop')
    local paused = coroutine.wrap(extend.observe)
    extend.observe(first, paused, second, coroutine.yield)
    paused()
    torch.ones(1)
    assert.same({ {}, {} }, { first.counts, second.counts })
  end)
end)

describe('torch.profile', function()
  local model = nn.Sequential():add(nn.Linear(8, 4)):add(nn.Tanh())
  local input, method = torch.ones(2, 8), nn.Linear.updateOutput

  it('counts the calls and bytes of each operation and layer', function()
    local report, result = torch.profile(function(x)
      model:backward(x, model:forward(x))
      return (x + x + x):sum()
    end, input)
    assert.equal(48, result)
    assert.same(
      { 2, 2 * 3 * 16 * 8 },
      { report.operations['Tensor:__add__'].calls, report.operations['Tensor:__add__'].bytes }
    )
    assert.equal(1, report.operations['nn.linear'].calls)
    local linear = report.layers[model:get(1)]
    assert.same({ 'nn.Linear', 2, 1 }, { linear.name, linear.calls, linear.depth })
    assert.is_true(linear.time > 0 and linear.time <= report.layers[model].time)
    assert.matches('\n  nn.Tanh  +2 ', tostring(report))
    assert.equal(method, nn.Linear.updateOutput)
  end)

  it('saves a Chrome trace', function()
    system.inFolder(function(folder)
      torch.profile(model.forward, model, input):save(folder .. '/trace.json')
      local events = require('cjson').decode(system.read(folder .. '/trace.json'))
      assert.same({ 'nn.Sequential', 'X' }, { events[#events].name, events[#events].ph })
    end)
  end)

  it('sees the backward pass of a gradient', function()
    local report = torch.profile(
      torch.grad(function(x)
        return torch.sin(x):sum()
      end),
      input
    )
    assert.equal(1, report.operations['torch.cos'].calls)
  end)
end)

describe('nn.summary', function()
  it("tabulates each layer's output and parameters, and trains nothing", function()
    local shared = nn.Linear(4, 4)
    local model = nn.Sequential():add(nn.BatchNormalization(4))
    model:add(nn.ConcatTable():add(shared):add(shared:clone('weight', 'bias')))
    assert.equal(
      [[
layer                    output      parameters
nn.Sequential            {3x4, 3x4}          28
  nn.BatchNormalization  3x4                  8
  nn.ConcatTable         {3x4, 3x4}          20
    nn.Linear            3x4                 20
    nn.Linear            3x4                 20]],
      tostring(nn.summary(model, torch.rand(3, 4)))
    )
    assert.same({ true, 0 }, { model:get(1).train, model:get(1).running_mean:norm() })
  end)
end)
