local C = require('torch.binding.library')
local ffi = require('ffi')
local property = require('spec.support.property')
local system = require('spec.support.system')
local torch = require('torch')

local function peakMegabytes(code)
  return tonumber(
    system.lua(code .. " io.write(io.open('/proc/self/status'):read('*a'):match('VmHWM:%s*(%d+)'))")
  ) / 1024
end

-- A th_allocator whose context becomes a count that no memory can hold.
ffi.cdef('void *calloc(size_t count, size_t bytes);')
local refusing = ffi.new('void *[3]', ffi.C.calloc, nil, ffi.cast('void *', 2 ^ 50))

describe('memory:', function()
  it('a failed allocation leaves the tensor as it was', function()
    local x = torch.Tensor({ 1, 2, 3 })
    assert.raises('not enough memory', x.resize, x, 2 ^ 50)
    assert.raises('not enough memory', x.zeros, x, 2 ^ 50)
    assert.raises('not enough memory', x.add, x, torch.ones(1):expand(2 ^ 50), 1)
    assert.identical({ 1, 2, 3 }, x)
  end)

  it('an operation that fails releases its temporaries', function()
    local x, outOfRange = torch.zeros(2), torch.LongTensor(1000, 2):fill(9):select(2, 1)
    local singular, result = torch.zeros(30, 30), torch.Tensor()
    collectgarbage()
    collectgarbage()
    local before = C.th_memory_in_use()
    assert.raises('indices: expected values from 1 to 2, got 9', x.indexFill, x, 1, outOfRange, 1)
    assert.raises('invertible', torch.inverse, result, singular)
    assert.is_true(C.th_memory_in_use() <= before)
  end)

  it('a freed or finalised object is empty, and still safe to use', function()
    local x, storage, reached = torch.ones(3), torch.Storage(3), nil
    x:free()
    x:free()
    storage:free()
    assert.same({ 0, 0, 2 }, { x:dim(), #storage, x:ones(2):sum() })
    do
      local guard = newproxy(true)
      -- Empty tensors are made ahead, and the newest userdata is finalised first.
      local doomed
      for _ = 1, 100 do
        doomed = torch.ones(3)
      end
      getmetatable(guard).__gc = function()
        reached = doomed
      end
    end
    collectgarbage()
    assert.equal(0, reached:sum())
    assert.raises('frozen', reached.resize, reached, 3)
  end)

  it('pushudata takes only a reference that was retained, and only once', function()
    local x = torch.ones(2)
    assert.raises('retained', torch.pushudata, torch.pointer(x), 'torch.DoubleTensor')
    x:retain()
    assert.raises('retained', torch.pushudata, torch.pointer(x), 'torch.FloatTensor')
    assert.equal(x, torch.pushudata(torch.pointer(x), 'torch.DoubleTensor'))
    assert.raises('retained', torch.pushudata, torch.pointer(x), 'torch.DoubleTensor')
  end)

  it('a storage asks the allocator that it is given', function()
    local allocator = torch.pushudata(refusing, 'torch.Allocator')
    assert.raises('not enough memory for 12 bytes', torch.FloatStorage, allocator, 3)
    assert.raises('not enough memory for 8 bytes', torch.FloatStorage, allocator, { 1, 2 })
  end)

  it('a userdata cannot be given another class', function()
    assert.raises(
      'torch.setmetatable',
      torch.setmetatable,
      torch.ByteTensor(1),
      'torch.DoubleTensor'
    )
  end)

  it('a userdata cannot claim to be a tensor', function()
    local x, impostor = torch.ones(3), newproxy(true)
    getmetatable(impostor).__metatable = getmetatable(x)
    assert.is_false(torch.isTensor(impostor))
    assert.raises('userdata', x.dot, x, impostor)
    assert.raises('Tensor[]', getmetatable(x).__index, x, impostor)
    assert.has_error(function()
      getmetatable(x).__newindex(impostor, 1, 2)
    end)
  end)

  it('dropped files give back their descriptors', function()
    local code = "for _ = 1, 500 do torch.DiskFile('README.md') end io.write('done')"
    assert.equal('done', system.lua(code, 'ulimit -n 40;'))
  end)
end)

describe('compiled code', function()
  it('keeps each number that a call gave', function()
    local x, y, wrong = torch.Tensor({ 2 }), torch.Tensor({ 5 }), 0
    for _ = 1, 1000 do
      wrong = wrong + math.abs(x:sum() * y:max() + x:dot(y) - 20)
      wrong = wrong
        + math.abs(x:clone():map2(y, x, function(a, b, c)
          return a * b + c
        end)[1] - 12)
    end
    assert.equal(0, wrong)
  end)

  it('reads through a raw pointer before a later call changes the element', function()
    local x = torch.ones(1)
    local pointer, storage = x:data(), x:storage()
    for _, change in ipairs({ 'x[1] = -1', 'storage[1] = -1', 'x:fill(-1)' }) do
      local loop = [[local pointer, x, storage = ...; local wrong = 0
        for i = 1, 1000 do
          pointer[0] = i; x:dim(); local old = pointer[0]; %s; wrong = wrong + (i * 0.5 + old - 1.5 * i)
        end
        return wrong]]
      assert.equal(0, loadstring(loop:format(change))(pointer, x, storage))
    end
  end)
end)

describe('blocks of elements', function()
  it(
    'keep their contents while others of any size come and go',
    property(function(draw)
      local held = {}
      for turn = 1, 400 do
        local slot = draw:integer(1, 40)
        local old = held[slot]
        if old then
          assert.same({ old.value, old.value }, { old.tensor:min(), old.tensor:max() })
          old.tensor:free()
        end
        local size = math.floor(2 ^ draw:number(9, draw:chance(0.02) and 27 or 21))
        -- The untouched tail of a large block costs no time, and still overfills the cache.
        local tensor = torch.ByteTensor(size):sub(1, math.min(size, 2 ^ 22)):fill(turn % 256)
        held[slot] = { tensor = tensor, value = turn % 256 }
        if turn % 25 == 0 then
          collectgarbage()
        end
      end
    end, 5)
  )

  it('serve other sizes once they are free, and go back to the system #large', function()
    local code = [[
      local function megabytes(field)
        return io.open('/proc/self/status'):read('*a'):match(field .. ':%s*(%d+)') / 1024
      end
      local function hold(total, bytes)
        local list = {}
        for i = 1, total / bytes do list[i] = torch.ByteTensor(bytes):fill(1) end
        list = nil
        collectgarbage()
        collectgarbage()
      end
      jit.off(hold)
      for _, bytes in ipairs({ 2e4, 3e5, 7e6, 5e4 }) do hold(8e7, bytes) end
      io.write(megabytes('VmHWM'), ' ')
      hold(9e8, 1e6)
      io.write(megabytes('VmRSS'))
    ]]
    local peak, left = system.lua(code):match('^(%S+) (%S+)$')
    assert.is_true(tonumber(peak) < 120, peak)
    assert.is_true(tonumber(left) < 230, left)
  end)
end)

describe('the collector feels #large', function()
  it('10,000 dropped tensors of 40 MB', function()
    assert.is_true(
      peakMegabytes(
        'for i = 1, 10000 do torch.FloatTensor(1e7):sub(1, i < 50 and -1 or 1):fill(i) end'
      ) < 500
    )
  end)

  it('millions of dropped small tensors', function()
    assert.is_true(
      peakMegabytes('local x = torch.ones(4) for _ = 1, 2e6 do local _ = x + x end') < 60
    )
  end)

  it('a limit on memory, and repeats the call', function()
    local code =
      'collectgarbage("stop") for _ = 1, 20 do torch.ByteTensor(3e8) end io.write("done")'
    assert.equal('done', system.lua(code, 'ulimit -v 1000000;'))
  end)
end)
