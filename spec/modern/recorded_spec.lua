-- Runs the cases that recorded/record.py has recorded from PyTorch and NumPy.
local torch = require('torch')

local PACKAGES = { F = 'nn.functional', nn = 'nn', optim = 'optim' }

local function check(expected, actual, tolerance, where)
  assert.equal(torch.type(expected), torch.type(actual), where)
  if type(expected) == 'table' then
    for key, value in pairs(expected) do
      check(value, actual[key], tolerance, where .. '.' .. key)
    end
    for key in pairs(actual) do
      assert.is_not_nil(expected[key], where .. '.' .. key)
    end
  elseif torch.isTensor(expected) then
    assert.close(expected:double(), actual:double(), tolerance * 2)
  elseif type(expected) == 'number' then
    assert.close(expected, actual, tolerance * 2)
  else
    assert.equal(expected, actual, where)
  end
end

-- A copy with reversed strides, an offset and gaps.
local function scattered(x)
  local sizes, order = {}, {}
  for dim = 1, x:dim() do
    sizes[dim], order[dim] = x:size(x:dim() + 1 - dim), x:dim() + 1 - dim
  end
  sizes[#sizes + 1] = 2
  return x.new(unpack(sizes)):fill(77):select(#sizes, 2):permute(unpack(order)):copy(x)
end

local function copied(value, copy)
  if type(value) ~= 'table' then
    return torch.isTensor(value) and copy(value) or value
  end
  local result = {}
  for key, item in pairs(value) do
    result[key] = copied(item, copy)
  end
  return result
end

-- An error that the runtime meant to give, unlike one from a name that is missing.
local function isDeliberate(message, word)
  return not message:find('attempt to ') and message:find(word or '', 1, true) ~= nil
end

local function raises(f, word)
  local ok, message = pcall(f)
  return not ok and isDeliberate(message, word)
end

local function run(case, file, copy)
  local inputs = copied(case.inputs, copy)
  local scope = setmetatable({ raises = raises, file = file }, {
    __index = function(_, name)
      return inputs[name] or PACKAGES[name] and require(PACKAGES[name]) or _G[name]
    end,
  })
  torch.manualSeed(1)
  local results = table.pack(pcall(setfenv(assert(loadstring(case.code, '=case')), scope)))
  if not results[1] then
    return assert(case.mayRaise and isDeliberate(results[2], case.mayRaise), results[2])
  end
  check(case.expected, { unpack(results, 2, results.n) }, case.tolerance, 'results')
  if not case.changes then
    check(case.inputs, inputs, 0, 'inputs')
  end
end

for _, group in ipairs({ 'arrays', 'gradients', 'functional' }) do
  local file = ('spec/modern/recorded/%s.safetensors'):format(group)
  describe(('As in PyTorch and NumPy, %s: #numeric'):format(group), function()
    for _, case in ipairs(assert(loadfile((file:gsub('%a+$', 'lua'))))((torch.load(file)))) do
      it(case.name, function()
        run(case, file, function(x)
          return x:clone()
        end)
        if not case.code:find(':view') then
          run(case, file, scattered)
        end
      end)
    end
  end)
end
