local ffi = require('ffi')
local property = require('spec.support.property')
local system = require('spec.support.system')
local torch = require('torch')

local function collect()
  for _ = 1, 3 do
    collectgarbage()
  end
end

describe('a tensor over an FFI array', function()
  it('shares its memory, and takes its sizes', function()
    local array = ffi.new('float[2][3]')
    local x = torch.fromFFI(array)
    x[{ 2, 3 }] = 5
    assert.identical(torch.FloatTensor({ { 0, 0, 0 }, { 0, 0, 5 } }), x)
    assert.equal(5, array[1][2])
    assert.identical(
      torch.FloatTensor({ 0, 0, 5 }),
      torch.fromFFI(ffi.cast('float *', array[1]), 3)
    )
  end)

  -- In this process, busted keeps all that `ffi.typeof` is given.
  it('keeps the array for as long as any view lives', function()
    local printed = system.lua([[
      local watch = setmetatable({ require('ffi').new('int64_t[?]', 4, 7) }, { __mode = 'v' })
      view = torch.fromFFI(watch[1], 2, 2):t()
      for _ = 1, 2 do
        collectgarbage() collectgarbage() collectgarbage()
        print(type(watch[1]), view and view:sum())
        view = nil
      end]])
    assert.equal('cdata\t28\nnil\tnil\n', printed)
  end)

  it('never reaches past the array', function()
    local array = ffi.new('double[4]')
    assert.raises('at most 4 elements', torch.fromFFI, array, 5)
    assert.raises('for a pointer', torch.fromFFI, array + 1)
    assert.raises('array of numbers', torch.fromFFI, ffi.typeof(array))
    assert.raises('Tensor:resize', torch.Tensor.resize, torch.fromFFI(array), 5)
  end)
end)

describe('a tensor from a string', function()
  it('has a copy of its bytes', function()
    assert.identical(torch.ByteTensor({ 97, 0, 255 }), torch.fromString('a\0\255'))
    assert.identical(
      torch.ShortTensor({ { 1 }, { -2 } }),
      torch.fromString('\1\0\254\255', 'torch.ShortTensor', -1, 1)
    )
    assert.raises('a multiple of 4 bytes', torch.fromString, 'abc', 'torch.FloatTensor')
  end)
end)

describe('DLPack', function()
  it(
    'carries any tensor without a copy',
    property(function(draw)
      local x, versioned = draw:tensor(draw:kind(), draw:shape()), draw:chance(0.5)
      local y = torch.fromDLPack(x:toDLPack(versioned), versioned)
      assert.identical(x, y)
      assert.is_true(x:data() == y:data())
    end)
  )

  it('holds the memory still until the deleter is called', function()
    local x = torch.ones(2)
    local managed = x:toDLPack()
    local holder = { torch.fromDLPack(managed) }
    assert.raises('taken over', torch.fromDLPack, managed)
    assert.raises('Tensor:resize', x.resize, x, 100)
    table.remove(holder)
    collect()
    assert.equal(100, x:resize(100):nElement())
  end)
end)
