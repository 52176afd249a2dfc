local system = require('spec.support.system')

-- Runs a function in a process of its own, with the JIT on and off. It must use no upvalue.
local function alone(body, argument)
  return function()
    system.inFolder(function(folder)
      system.write(folder .. '/body', string.dump(body))
      local code = ('package.path = "./?.lua;" .. package.path loadfile(%q)(%q)'):format(
        folder .. '/body',
        argument or ''
      )
      for _, mode in ipairs({ '-jon', '-joff' }) do
        system.run(('%s %s -e %s'):format(system.luajit, mode, system.quote(code)))
      end
    end)
  end
end

describe('a dropped tensor', function()
  it(
    'is freed long before a collection',
    alone(function()
      local torch, C = require('torch'), require('torch.binding.library')
      local x, most = torch.ones(2 ^ 15), 0
      for turn = 1, 400 do
        assert((x * 3 + x:clone():storage()[1] - x:narrow(1, 1, 2 ^ 15)):sum() == 3 * 2 ^ 15)
        most = turn > 200 and math.max(most, tonumber(C.th_memory_in_use())) or 0
        if turn == 100 then
          collectgarbage()
        end
      end
      assert(most < 2 ^ 24, most)
    end)
  )

  it(
    'gives its userdata to a new one, with nothing else',
    alone(function()
      local torch = require('torch')
      local seen, reused = require('ffi').new('int8_t[?]', 2 ^ 22), 0
      local default = torch.getenv(torch.Tensor())
      for i = 1, 50000 do
        local x = i % 3 == 0 and torch.ByteTensor() or torch.Tensor()
        local address = tonumber(('%p'):format(x)) / 8 % 2 ^ 22
        reused, seen[address] = reused + seen[address], 1
        assert(x:type() == (i % 3 == 0 and 'torch.ByteTensor' or 'torch.DoubleTensor'))
        assert(x:storage() == nil and torch.getenv(x) == default)
        x:resize(2)
        if i % 1000 == 0 then
          torch.setenv(x, {})
          torch.scope(function()
            torch.ones(1)
          end)
        end
      end
      assert(reused > 45000, reused)
    end)
  )

  it(
    'keeps elements that a raw pointer was taken to until a collection',
    alone(function()
      local torch, hiding = require('torch'), require('spec.support.hiding')
      hiding.churn()
      collectgarbage()
      collectgarbage('setpause', 10000)
      hiding.churn()
      local pointer = coroutine.wrap(function()
        return torch.Tensor(2 ^ 14):fill(7):narrow(1, 2, 10):data()
      end)()
      hiding.churn(100)
      assert(pointer[0] == 7)
    end)
  )

  it(
    'is freed in the end if it was old, though no garbage builds up #large',
    alone(function()
      local torch, C = require('torch'), require('torch.binding.library')
      local held = { torch.ByteTensor(2 ^ 30) }
      for turn = 1, 20000 do
        torch.ByteTensor(2 ^ 21)
        held[1] = turn < 100 and held[1] or nil
      end
      assert(not held[1] and C.th_memory_in_use() < 2 ^ 30)
    end)
  )

  it(
    'waits while the collector is stopped',
    alone(function()
      local hiding = require('spec.support.hiding')
      hiding.churn()
      collectgarbage('stop')
      assert(hiding.churn(100) == 100 and not collectgarbage('isrunning'))
    end)
  )
end)

describe('a tensor is never freed or reused', function()
  for name in pairs(require('spec.support.hiding').places) do
    it(
      'while it is in ' .. name,
      alone(function(place)
        local hiding = require('spec.support.hiding')
        hiding.churn()
        collectgarbage()
        local check = hiding.hide(place, 7)
        local isSearchable = not (place:find('long chain') or place:find('string buffer'))
        assert(hiding.churn() < 200 or not isSearchable, 'no search has run')
        check()
      end, name)
    )
  end

  it(
    'wherever it is, whatever else the collector and finalisers do',
    alone(function(seed)
      local torch, hiding = require('torch'), require('spec.support.hiding')
      local draw, names, checks, made = require('spec.support.draw').new(seed), {}, {}, {}
      for name in pairs(hiding.places) do
        names[#names + 1] = name
      end
      table.sort(names)
      local function keepOne()
        local slot = draw:integer(1, 50)
        assert(not made[slot] or made[slot][1] == slot)
        made[slot] = torch.Tensor({ slot })
      end
      for turn = 1, 300 do
        local name = draw:pick(names)
        if checks[name] then
          checks[name]()
        end
        checks[name] = hiding.hide(name, turn)
        getmetatable(newproxy(true)).__gc = keepOne
        for _ = 1, draw:pick({ 0, 10, 3000 }) do
          keepOne()
        end
        collectgarbage(
          draw:pick({ 'count', 'step', 'setpause', 'setstepmul' }),
          draw:integer(100, 400)
        )
      end
    end, os.getenv('PROPERTY_SEED') or 1)
  )
end)

describe("Lua's own heap", function()
  it(
    'stays small when all its garbage passes through an upvalue',
    alone(function()
      local torch = require('torch')
      local keep = (function(kept)
        return function(value)
          kept, value = value, kept
          return value
        end
      end)()
      local start, most = collectgarbage('count'), 0
      for _ = 1, 20000 do
        keep({ require('table.new')(1000, 0), torch.Tensor(2 ^ 15) })
        most = math.max(most, collectgarbage('count'))
      end
      assert(most < 5 * start, most / start)
      assert(collectgarbage('setpause', 200) == 200 and collectgarbage('setstepmul', 200) == 200)
    end)
  )
end)
