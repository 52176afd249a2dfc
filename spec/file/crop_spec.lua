local property = require('spec.support.property')
local system = require('spec.support.system')
local torch = require('torch')

local function again(object, options)
  local copy
  system.inFolder(function(folder)
    torch.save(folder .. '/saved', object, options or {})
    copy = torch.load(folder .. '/saved', options or {})
  end)
  return copy
end

local function classWith(name, write)
  local Class = torch.class('crop_spec.' .. name, {})
  Class.write = write
  function Class:read(file)
    self.content = file:readObject()
  end
  return Class.new
end

describe('torch.save', function()
  it(
    'writes the span that the tensors use, with zeros in the gaps, and keeps their sharing',
    property(function(draw)
      -- Each element is its own position.
      local storage, views, used = torch.range(1, 120):storage(), {}, {}
      local first, last = math.huge, 0
      for i = 1, draw:integer(1, 4) do
        local sizes, strides = {}, {}
        for dim = 1, draw:integer(1, 3) do
          sizes[dim], strides[dim] = draw:integer(1, 4), draw:integer(0, 7)
        end
        views[i] = torch.DoubleTensor(
          storage,
          draw:integer(1, 50),
          torch.LongStorage(sizes),
          torch.LongStorage(strides)
        )
        for _, position in ipairs(views[i]:clone():storage():totable()) do
          used[position], first, last = true, math.min(first, position), math.max(last, position)
        end
      end
      local copies, expected = again(views, { format = draw:pick({ 'binary', 'ascii' }) }), {}
      for position = first, last do
        expected[#expected + 1] = used[position] and position or 0
      end
      assert.same(expected, copies[1]:storage():totable())
      for i, copy in ipairs(copies) do
        assert.identical(views[i], copy)
        assert.equal(copies[1]:storage(), copy:storage())
      end
    end, 60)
  )

  it('keeps a storage whole if it is saved itself, and in a string', function()
    local x = torch.range(1, 9)
    local copy = again({ x:sub(2, 3), x:storage() })
    assert.same({ 9, copy[2] }, { #copy[2], copy[1]:storage() })
    assert.equal(9, #torch.deserialize(torch.serialize(x:sub(2, 3))):storage())
  end)

  it('writes no element for an emptied tensor', function()
    assert.is_nil(again(torch.ones(9):resize(0)):storage())
  end)

  it('cuts each tensor by itself when references are off', function()
    local x = torch.range(1, 9)
    local copy = again({ x:sub(2, 3), x:sub(8, 8) }, { referenced = false })
    assert.same({ { 2, 3 }, { 8 } }, { copy[1]:storage():totable(), copy[2]:storage():totable() })
  end)

  it('finds tensors in keys and upvalues', function()
    local x = torch.range(1, 9)
    local hidden = x:sub(5, 5)
    local copy = again({
      x:sub(3, 3),
      { [x:sub(2, 2)] = true },
      function()
        return hidden
      end,
    }, { trusted = true })
    assert.same({ 2, 3, 0, 5 }, copy[3]():storage():totable())
  end)

  it('writes one layer of a flattened network without the others', function()
    local nn = require('nn')
    local net = nn.Sequential():add(nn.Linear(50, 50)):add(nn.Linear(2, 3))
    net:getParameters()
    assert.equal(9, #again(net:get(2)).weight:storage())
  end)

  it("goes by what a class's own method writes, and calls that once", function()
    local calls = 0
    local buffer = classWith('Buffer', function(self, file)
      calls = calls + 1
      file:writeObject(self.all:sub(1, 2))
    end)()
    buffer.all = torch.range(1, 9)
    assert.same({ { 1, 2 }, 1 }, { again(buffer).content:storage():totable(), calls })
  end)

  it('keeps sharing with a tensor that only such a method knows of', function()
    local x = torch.range(1, 9)
    local late = classWith('Late', function(_, file)
      file:writeObject(x:sub(3, 5))
    end)
    local copy = again({ x:sub(2, 3), late() })
    assert.same({ 2, 3, 4, 5 }, copy[1]:storage():totable())
    assert.equal(copy[1]:storage(), copy[2].content:storage())
    assert.raises('already been cut', torch.save, '/dev/null', { x:sub(2, 3), late() })
  end)
end)
