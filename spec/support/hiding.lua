-- The places where a script can keep a tensor, for spec/faults/nursery_spec.lua. They are tried in a
-- process of their own, where little else is on the heap.
local ffi = require('ffi')
local torch = require('torch')

local hiding = { places = {} }
local places = hiding.places

-- Each place is made, gives a function that hides a value, and that gives one that fetches it.

local function inTable(key, mode)
  return function()
    local holder = setmetatable({ false, other = true }, { __mode = mode })
    return function(x)
      holder[key or x] = key and x or true
      return function()
        for found, value in pairs(holder) do
          if found == key or not key and torch.isTensor(found) then
            return key and value or found
          end
        end
      end
    end
  end
end

places['an array'] = inTable(1)
places['a field'] = inTable('field')
places['a key'] = inTable(nil)
places['a weak value'] = inTable(1, 'v')
places['a weak key'] = inTable(nil, 'k')

-- These wrap the value in something new, and keep that in an old table.
local function wrapped(wrap, unwrap)
  return function()
    local holder = {}
    return function(x)
      holder[1] = wrap(x)
      return function()
        return (unwrap or holder[1])(holder[1])
      end
    end
  end
end

local function closureOf(x)
  return function()
    return x
  end
end

local function withEnvironment(make)
  return wrapped(function(x)
    return debug.setfenv(make(), { x })
  end, function(object)
    return debug.getfenv(object)[1]
  end)
end

local function withMetatable(make)
  return wrapped(function(x)
    local object = make()
    debug.setmetatable(object, { x })
    return object
  end, function(object)
    return getmetatable(object)[1]
  end)
end

local function newCoroutine()
  return coroutine.create(print)
end

places['a closure'] = wrapped(closureOf)
places["a function's environment"] = withEnvironment(closureOf)
places["a tensor's environment"] = withEnvironment(torch.Tensor)
places["a coroutine's environment"] = withEnvironment(newCoroutine)
places["a table's metatable"] = withMetatable(table.pack)
places["a userdata's metatable"] = withMetatable(newproxy)

places['a new coroutine'] = wrapped(function(x)
  local resume = coroutine.wrap(function(kept)
    coroutine.yield()
    return kept
  end)
  resume(x)
  return resume
end)

places['a long chain'] = wrapped(function(x)
  for _ = 1, 10000 do
    x = { x }
  end
  return x
end, function(link)
  while type(link) == 'table' do
    link = link[1]
  end
  return link
end)

places["a string buffer's dictionary"] = wrapped(function(x)
  local metatable = { x }
  local buffer = require('string.buffer').new({ metatable = { metatable } })
  return buffer:encode(setmetatable({}, metatable))
end, function(buffer)
  return getmetatable(buffer:decode())[1]
end)

places['an old coroutine'] = function()
  local resume = coroutine.wrap(function()
    local kept = coroutine.yield()
    coroutine.yield()
    return kept
  end)
  resume()
  return function(x)
    resume(x)
    return resume
  end
end

places['an old upvalue'] = function()
  local kept
  return function(x)
    kept = x
    return function()
      return kept
    end
  end
end

places['a variable of a dropped coroutine'] = function(churn)
  local fetch
  return function(x)
    local resume = coroutine.wrap(function()
      local kept
      fetch = function()
        return kept
      end
      kept = coroutine.yield()
      coroutine.yield()
    end)
    resume()
    churn() -- The closure is marked now, and the coroutine is not.
    resume(x)
    return fetch
  end
end

for name, sample in pairs({ numbers = 0, booleans = true, coroutines = newCoroutine() }) do
  places['the metatable of all ' .. name] = function()
    return function(x)
      debug.setmetatable(sample, { x })
      return function()
        return getmetatable(sample)[1], debug.setmetatable(sample, nil)
      end
    end
  end
end

-- The collector may finalise the tensor first, and so empty it. It is never another tensor.
local function inFinaliser(attach)
  return function(churn)
    return function(x)
      local seen, expected = nil, x:clone()
      attach(churn, function()
        seen = x:dim() > 0 and x:clone() or expected
      end)
      return function()
        collectgarbage()
        return seen
      end
    end
  end
end

places["a dropped userdata's finaliser"] = inFinaliser(function(churn, finalise)
  local proxy = newproxy()
  churn() -- The userdata has been seen without a metatable.
  debug.setmetatable(proxy, { __gc = finalise })
end)

places["a dropped cdata's finaliser"] = inFinaliser(function(_, finalise)
  ffi.gc(ffi.new('int[1]'), finalise)
end)

local SIZE = 2 ^ 14

-- Makes and drops tensors. Gives how many different userdata they had.
function hiding.churn(count)
  local seen, different = {}, 0
  for _ = 1, count or 300 do
    local address = tonumber(('%p'):format(torch.Tensor(SIZE):fill(-1)))
    different, seen[address] = different + (seen[address] and 0 or 1), true
  end
  return different
end

-- Hides a new tensor of `value`, and gives a function that checks it.
function hiding.hide(name, value)
  local put = places[name](hiding.churn)
  hiding.churn()
  local fetch = coroutine.wrap(function()
    return put(torch.Tensor(SIZE):fill(value))
  end)()
  return function()
    local x = fetch()
    local isIntact = x and x:dim() == 1 and x:min() == value and x:max() == value
    local isCollected = name:find('weak') and (not x or x:dim() == 0)
    assert(isIntact or isCollected, name .. ' has lost its tensor')
  end
end

return hiding
