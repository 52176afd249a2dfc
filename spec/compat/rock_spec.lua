local paths = require('paths')
local system = require('spec.support.system')
local torch = require('torch')

local nn = require('nn')

local LARGEST = {
  Byte = 255,
  Char = 127,
  Short = 2 ^ 15 - 1,
  Int = 2 ^ 31 - 1,
  Long = 2 ^ 63,
  Float = (2 - 2 ^ -23) * 2 ^ 127,
  Double = (2 - 2 ^ -52) * 2 ^ 1023,
}

describe("a rock that is written against Torch7's C interface", function()
  local veteran, folder, searchPaths

  lazy_setup(function()
    folder = paths.tmpname()
    local flags = system.luajit:find('libasan') and '-fsanitize=address,undefined' or ''
    system.run((([[
      export CMAKE_POLICY_VERSION_MINIMUM=3.5 CFLAGS="$CFLAGS -Wall -Werror %s" &&
      cmake -S spec/fixtures/compiled_rock -B FOLDER/build -DCMAKE_PREFIX_PATH=%s -DCMAKE_INSTALL_PREFIX=FOLDER &&
      cmake --build FOLDER/build --target install
    ]]):gsub('FOLDER', folder)):format(flags, system.quote(system.build)))
    searchPaths = ('package.path = %q .. package.path package.cpath = %q .. package.cpath '):format(
      folder .. '/share/lua/5.1/?/init.lua;',
      folder .. '/lib/lua/5.1/?.so;'
    )
    loadstring(searchPaths)()
    veteran = require('veteran')
  end)

  lazy_teardown(function()
    paths.rmall(folder, 'yes')
  end)

  for _, class in ipairs({ 'torch.FloatTensor', 'torch.DoubleTensor' }) do
    it('runs a layer on a ' .. class, function()
      local layer = nn.RowMap(torch.randn(3, 4), 2.9, true):type(class)
      local input, gradOutput = torch.randn(4, 5):type(class):t(), torch.randn(5, 3):type(class)
      assert.is_true(rawequal(layer.output, layer:forward(input)))
      assert.is_true(layer.output:dist(-(input * layer.weight:t() + 2)) < 1e-5)
      layer:accGradParameters(input, gradOutput)
      assert.is_true(layer.gradWeight:dist(-gradOutput:t() * input) < 1e-5)
    end)
  end

  for name, largest in pairs(LARGEST) do
    it('has its own functions for each element type: ' .. name, function()
      local x = torch[name .. 'Tensor']({ { 1, 9, 3 }, { 7, 5, 6 } })
      assert.equal(largest, x.veteran.largest())
      assert.is_true(x.veteran.transposed(x):equal(x:t()))
      assert.equal(31, x.veteran.packedSum(x))
      assert.equal(14, x.veteran.packedSum(x:select(2, 2)))
      x.veteran.keepLarger(x:t(), x.new({ 2, 2, 2, 8, 8, 8 }))
      assert.same({ { 2, 9, 8 }, { 7, 8, 8 } }, x:totable())
    end)
  end

  it('hands memory from malloc to a storage, which can still grow', function()
    local text = torch.CharTensor()
    veteran.setText(text, 'abc')
    collectgarbage()
    assert.equal('abc', text:storage():string())
    assert.same({ 97, 98, 99 }, text:resize(5000):narrow(1, 1, 3):totable())
  end)

  it('writes through the fields of a storage', function()
    local storage = torch.ShortStorage({ 1, 2 })
    assert.equal(2, veteran.storeFirst(storage, -7))
    assert.same({ -7, 2 }, storage:totable())
  end)

  it('resizes a tensor in C++ that is entered through the FFI', function()
    assert.same({ { 1, 2 }, { 3, 4 } }, veteran.count(torch.FloatTensor(), 2, 2):totable())
  end)

  it('defines a class of its own', function()
    local counter = torch.Counter()
    counter:add(5)
    assert.same({ 5, 7 }, { counter:add(2) })
    assert.equal('torch.Counter', torch.typename(counter))
    assert.equal(1, veteran.countersAlive())
    counter = nil -- luacheck: ignore
    collectgarbage()
    assert.equal(0, veteran.countersAlive())
  end)

  it('is told what is wrong with an argument or a field', function()
    local layer, x = nn.RowMap(torch.ones(1, 1), 0, false), torch.FloatTensor(2)
    local function refuses(pattern, ...)
      assert.matches(pattern, select(2, pcall(...)))
    end
    refuses('#2 .a matrix expected, got 1 dim', layer.forward, layer, torch.ones(1))
    refuses('FloatTensor expected, got torch.IntTensor', x.veteran.packedSum, x:int())
    refuses('FloatTensor expected, got userdata', x.veteran.packedSum, io.stdout)
    refuses('FloatTensor expected, got no value', x.veteran.packedSum)
    refuses('THFloatTensor_size: dim', x.veteran.transposed, x)
    refuses('expected 2 elements, got 3', x.veteran.keepLarger, x, x.new(3))
    refuses('weight: torch.FloatTensor expected, got torch.Double', layer.forward, layer, x)
    layer.negate = nil
    refuses('negate: boolean expected, got nil', layer.forward, layer, torch.ones(1, 1))
    x:storage():resize(1)
    refuses('TH_TENSOR_APPLY: storage', x.veteran.keepLarger, x, x)
  end)

  it('gets THError as a Lua error in whichever coroutine is running', function()
    local function bothFail()
      local _, throughLua = pcall(veteran.fail, 'stuck')
      local _, throughFfi = pcall(veteran.count, torch.FloatTensor(), 0, 3)
      assert.matches('stuck at 100%%$', throughLua)
      assert.matches('cannot count 0 by 3$', throughFfi)
    end
    bothFail()
    coroutine.wrap(function()
      bothFail()
      assert(coroutine.resume(coroutine.create(bothFail)))
      veteran.setText(torch.CharTensor(), 'seen')
      bothFail()
    end)()
    collectgarbage()
    bothFail()
  end)

  it('gets THError in a worker thread', function()
    local code = searchPaths
      .. [[
      local path, cpath = package.path, package.cpath
      local pool = require('threads').Threads(1)
      pool:addjob(function()
        package.path, package.cpath = path, cpath
        return select(2, pcall(require('veteran').fail, 'worker'))
      end, print)
      pool:terminate()
    ]]
    assert.matches('worker at 100%%', system.lua(code))
  end)

  it('lets the collector see the memory of the tensors that it makes #large', function()
    local code = searchPaths
      .. [[
      require('veteran')
      local x, made = torch.DoubleTensor(512, 512), setmetatable({}, { __mode = 'k' })
      for _ = 1, 100 do made[x.veteran.transposed(x)] = true end
      local alive = 0
      for _ in pairs(made) do alive = alive + 1 end
      print(alive)
    ]]
    assert.is_true(tonumber(system.lua(code)) < 80)
  end)
end)
