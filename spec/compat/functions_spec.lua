-- The functions of TH.h, through the FFI, against the methods that do the same.
local ffi = require('ffi')
local system = require('spec.support.system')
local torch = require('torch')

local TYPES = { 'Byte', 'Char', 'Short', 'Int', 'Long', 'Float', 'Double' }

local headers = system.quote(system.build .. '/compat/include/TH')
local expanded = system.run(('${CC:-cc} -E -P -I%s %s/TH.h'):format(headers, headers))
local declared = {}
for declaration, name in expanded:gmatch('"default"%)%)%) ([%w *]-(TH%a+_%w+) ?%b();)') do
  ffi.cdef(declaration)
  declared[#declared + 1] = name
end

local function call(name, ...)
  local arguments = { ... }
  for i, value in pairs(arguments) do
    arguments[i] = type(value) == 'userdata' and value:cdata() or value
  end
  return ffi.C[name](unpack(arguments, 1, select('#', ...)))
end

local function longs(...)
  return torch.LongStorage({ ... })
end

it('has every function that TH.h declares in ffi.C', function()
  assert.is_true(#declared > 7 * 100)
  for _, name in ipairs(declared) do
    assert.is_not_nil(ffi.C[name])
  end
end)

for _, name in ipairs(TYPES) do
  describe(('TH%sTensor'):format(name), function()
    local Tensor, class = torch[name .. 'Tensor'], ('torch.%sTensor'):format(name)
    local function run(suffix, ...)
      return call(('TH%sTensor_%s'):format(name, suffix), ...)
    end
    local function counted(...)
      local x = Tensor(...)
      return x:copy(torch.range(1, x:nElement()))
    end
    local function sameView(expected, actual)
      assert.is_true(actual:isSetTo(expected))
    end

    it('makes views, with dimensions and indices from 0', function()
      local x = counted(2, 3, 4)
      for method, case in pairs({
        select = { x:select(2, 3), 1, 2 },
        narrow = { x:narrow(3, 2, 2), 2, 1, 2 },
        transpose = { x:transpose(1, 3), 0, 2 },
        unfold = { x:unfold(3, 2, 2), 2, 2, 2 },
      }) do
        local view, inPlace = Tensor(), Tensor(x)
        run(method, view, x, unpack(case, 2))
        run(method, inPlace, nil, unpack(case, 2))
        sameView(case[1], view)
        sameView(case[1], inPlace)
        local made = run('new' .. method:gsub('^.', string.upper), x, unpack(case, 2))
        sameView(case[1], torch.pushudata(made, class))
      end
      local expected, storage = Tensor(x:storage(), 2, longs(2, 3), longs(1, 4)), x:storage()
      sameView(expected, torch.pushudata(run('newWithStorage2d', storage, 1, 2, 1, 3, 4), class))
      local made = run('newWithStorage', storage, 1, longs(2, 3), longs(1, 4))
      sameView(expected, torch.pushudata(made, class))
      sameView(x:view(6, 4), torch.pushudata(run('newView', x, longs(6, -1)), class))
      assert.has_error(function()
        run('select', Tensor(), counted(3), 0, 0)
      end)
      assert.matches('newNarrow', select(2, pcall(run, 'newNarrow', x, 0, 1, 2)))
    end)

    it('resizes, and keeps the contents', function()
      local x = counted(2, 3)
      run('resize3d', x, 2, 2, 2)
      assert.same({ 2, 2, 2 }, x:size():totable())
      run('resize', x, longs(5), nil)
      assert.same({ 1, 2, 3, 4, 5 }, x:totable())
      assert.equal(8, x:storage():size())
      assert.same({ 5 }, torch.pushudata(run('newSizeOf', x), 'torch.LongStorage'):totable())
    end)

    it('checks the rank and range of an element', function()
      local x = counted(3, 2):t()
      run('set2d', x, 1, 2, 42)
      assert.same({ 42, 3 }, { x[2][3], tonumber(run('get2d', x, 0, 1)) })
      assert.matches('expected 0 to 1', select(2, pcall(run, 'get2d', x, 2, 0)))
      assert.matches('got %-1', select(2, pcall(run, 'set2d', x, 0, -1, 0)))
      assert.matches('expected 1 dimensions', select(2, pcall(run, 'get1d', x, 0)))
      x:storage():resize(2)
      assert.matches('storage', select(2, pcall(run, 'get2d', x, 1, 2)))
    end)

    it('computes what the methods compute', function()
      local x, y, v = counted(3, 3), counted(3, 3):t(), counted(3)
      local indices, mask = torch.LongTensor({ 3, 1 }), x:gt(4)
      local cases = {
        add = { x + 2, x, 2 },
        sub = { x - 1, x, 1 },
        mul = { x * 3, x, 3 },
        div = { x / 2, x, 2 },
        cadd = { x + y * 2, x, 2, y },
        csub = { x - y, x, 1, y },
        addcmul = { torch.addcmul(x, 1, y, x), x, 1, y, x },
        addcdiv = { torch.addcdiv(x, 2, y, x), x, 2, y, x },
        clamp = { torch.clamp(x, 2, 5), x, 2, 5 },
        addmv = { v * 2 + x * v, 2, v, 1, x, v },
        addmm = { x * y, 0, x, 1, x, y },
        addr = { x + torch.ger(v, v) * 2, 1, x, 2, v, v },
        indexSelect = { x:index(2, indices), x, 1, indices },
        maskedSelect = { x[mask], x, mask },
      }
      for _, method in ipairs({ 'cmul', 'cdiv', 'cpow', 'cmax', 'cmin' }) do
        cases[method] = { torch[method](x, y), x, y }
      end
      local ofOne =
        { 'neg', 'abs', 'sign', 'exp', 'log', 'sqrt', 'tanh', 'sigmoid', 'floor', 'ceil' }
      for i = 1, (name == 'Float' or name == 'Double') and #ofOne or 3 do
        cases[ofOne[i]] = { torch[ofOne[i]](x), x }
      end
      for method, case in pairs(cases) do
        local result = Tensor()
        run(method, result, unpack(case, 2))
        assert.same(case[1]:totable(), result:totable(), method)
      end
      for method, expected in pairs({ sumall = 45, minall = 1, maxall = 9 }) do
        assert.equal(expected, tonumber(run(method, x)))
      end
      assert.equal(14, tonumber(run('dot', v, v)))
      run('copyDouble', v, torch.DoubleTensor({ 7, 8, 9 }))
      assert.same({ 7, 8, 9 }, v:totable())
    end)

    it('stays alive for as long as C holds a reference', function()
      local pointer = run('newContiguous', counted(4))
      collectgarbage()
      collectgarbage()
      assert.equal(1, pointer.refcount)
      run('retain', pointer)
      local x = torch.pushudata(ffi.cast('void *', pointer), class)
      run('free', pointer)
      run('free', nil)
      assert.same({ 1, 10 }, { pointer.refcount, x:sum() })
    end)
  end)
end

it('keeps every bit of a Long', function()
  local x, large = torch.LongTensor(2), ffi.new('long', 2 ^ 53) + 1
  call('THLongTensor_fill', x, large)
  call('THLongTensor_set1d', x, 1, large + 2)
  assert.is_true(call('THLongTensor_get1d', x, 0) == large and x:data()[1] == large + 2)
end)

it('loads torch without the layer', function()
  local code = [[
    local search = package.searchpath
    package.searchpath = function(name, ...) return name ~= 'torch.libluaT' and search(name, ...) or nil end
    print(require('torch').ones(2):sum(), io.open('/proc/self/maps'):read('*a'):find('libTH'))
  ]]
  assert.equal('2\tnil\n', system.run(system.luajit .. ' -e ' .. system.quote(code)))
end)
