local C = require('torch.binding.library')
local torch = require('torch')

local writes = C.th_tensor_writes

describe("a storage's count of writes", function()
  local one, mask = torch.LongTensor({ 1 }), torch.ByteTensor(2, 2):fill(1)
  local function fileOf(x)
    local file = torch.MemoryFile():binary()
    file:writeDouble(x:storage())
    return file:seek(1)
  end

  -- stylua: ignore
  for name, change in pairs({
    ['an element'] = function(x) x[1][1] = 5 end,
    ['an element of the storage'] = function(x) x:storage()[2] = 5 end,
    ['a window'] = function(x) torch.Storage(x:storage(), 2, 1):fill(5) end,
    apply = function(x) x:apply(math.sqrt) end,
    copy = function(x) x:t():copy(torch.ones(4)) end,
    ['a formula'] = function(x) x[2]:mul(2) end,
    ['a fused function'] = torch.fuse(function(x) return x:mul(2):add(1) end),
    ['a product'] = function(x) x:mm(torch.eye(2), torch.eye(2)) end,
    ['a reduction'] = function(x) torch.sum(x[1], torch.eye(2), 1) end,
    ['a factorisation'] = function(x) torch.inverse(x, torch.eye(2)) end,
    indexFill = function(x) x:indexFill(1, one, 5) end,
    maskedCopy = function(x) x:maskedCopy(mask, torch.ones(4)) end,
    range = function(x) x:range(2, 5) end,
    ['a draw'] = function(x) x:normal() end,
    resize = function(x) x:resize(100) end,
    set = function(x) x:set(torch.ones(2, 2)) end,
    ['a file'] = function(x) fileOf(torch.ones(4)):readDouble(x:storage()) end,
  }) do
    it('changes with ' .. name, function()
      local x = torch.ones(2, 2)
      local before = writes(x)
      change(x)
      assert.not_equal(before, writes(x))
    end)
  end

  it('stays while the elements are only read', function()
    local x = torch.eye(2)
    local before = writes(x)
    assert.equal(4, (x * x + x):sum() + x:clone():sort():t()[1][1] + x[{ 1, 2 }])
    assert.same({ before, before }, { writes(x), writes(x:t()) })
  end)

  it('is new every time once the address has escaped', function()
    local x = torch.ones(2)
    x:data()
    assert.not_equal(writes(x), writes(x))
  end)
end)

describe('a statistic', function()
  it('is any reduction of one tensor, by its name, and nothing else', function()
    local x = torch.Tensor({ 3, -4 })
    assert.equal(25, C.th_reduce(x, C.th_statistic_named('square_sum'), 0))
    assert.same({ -1, -1 }, { C.th_statistic_named('dot'), C.th_statistic_named('median') })
    assert.equal(C.TH_BAD_ARGUMENT, C.th_reduce_along(x.new(), x, 1, -1, 0))
  end)
end)
