-- Calls every public function with arguments of the wrong types, counts and ranges. The process must
-- survive, every error must be the package's own, and a failed call must change no tensor.
local Draw = require('spec.support.draw')
local paths = require('paths')
local reference = require('spec.support.reference')
local torch = require('torch')

local CALLS = tonumber(os.getenv('MISUSE_CALLS')) or 150
local FIRST_SEED = tonumber(os.getenv('PROPERTY_SEED')) or 1

-- These would run commands, write files or change the process, or take any number as an address.
local SPARED = {
  DiskFile = true,
  PipeFile = true,
  save = true,
  saveobj = true,
  include = true,
  class = true,
  newmetatable = true,
  metatype = true,
  setdefaulttensortype = true,
  setnumthreads = true,
  setenv = true,
  setprintoptions = true,
}

local NUMBERS = {
  0,
  1,
  1,
  2,
  2,
  3,
  -1,
  0.5,
  -2.5,
  7,
  2 ^ 50,
  -2 ^ 50,
  2 ^ 62,
  -2 ^ 63,
  2 ^ 63,
  1e300,
  1 / 0,
  0 / 0,
}
local STRINGS = { '', 'U', 'V', 'F', 'L', '2', 'word', '*a', 'ascii', 'torch.FloatTensor', 'a\0b' }

local function awkwardTensor(draw, kind)
  local sizes = draw:pick({
    { 1 },
    { 3 },
    { 3, 3 },
    { 3, 3 },
    { 2, 3 },
    { 3, 1 },
    { 2, 3, 3 },
    { 1, 2, 1, 3, 1, 1 },
  })
  local x = draw:input(kind, sizes, unpack(draw:pick({ { 0, 1 }, { 1, 3 }, { -9, 9 } })))
  local twist = draw:integer(1, 16)
  if twist == 1 then
    return x:resize()
  elseif twist == 2 then
    x:storage():resize(draw:integer(0, 2))
  elseif twist == 3 then
    x[x:size()] = draw:pick(NUMBERS)
  elseif twist == 4 then
    return x:unfold(1, 1, 2 ^ 62)
  elseif twist == 5 then
    getmetatable(x).__gc(x)
  elseif twist == 6 then
    return x.new(x:storage().new(x:storage()))
  end
  return x
end

local function anything(draw, kind, earlier)
  local choice = draw:integer(1, 20)
  if choice <= 6 then
    return awkwardTensor(draw, draw:pick({ kind, kind, kind, kind, 'Long', 'Byte', draw:kind() }))
  elseif choice <= 8 then
    return earlier[draw:integer(1, #earlier + 1)]
  elseif choice <= 15 then
    return draw:pick(NUMBERS)
  elseif choice == 16 then
    return draw:pick(STRINGS)
  elseif choice == 17 then
    return torch[draw:pick({ kind, 'Long' }) .. 'Storage']({
      draw:pick(NUMBERS),
      draw:integer(-1, 3),
    })
  end
  local file = torch.MemoryFile()
  file:writeObject(torch.ones(2))
  local impostor = newproxy(true)
  getmetatable(impostor).__metatable = torch.getmetatable('torch.' .. kind .. 'Tensor')
  local others = {
    impostor,
    true,
    false,
    {},
    { draw:pick(NUMBERS) },
    { {}, { draw:pick(NUMBERS), 2 } },
    { awkwardTensor(draw, kind) },
    tonumber,
    io.stdout,
    torch.Generator(),
    torch.Timer(),
    file:seek(1),
    torch.MemoryFile():close(),
    torch.FloatTensor,
    setmetatable({}, torch.getmetatable('torch.FloatTensor')),
  }
  return others[draw:integer(1, #others + 1)]
end

-- The sizes and values of the tensors among the arguments, as far as they can be read.
local function stateOf(arguments, count)
  local state = {}
  for i = 1, count do
    local ok, array = pcall(reference.of, torch.isTensor(arguments[i]) and arguments[i])
    state[i] = ok and table.concat(array.sizes, 'x') .. ': ' .. table.concat(array, ' ') or false
  end
  return state
end

local function misuse(call, firstArgument, draw)
  local kind, arguments, count = draw:kind(), {}, draw:integer(0, 5)
  for i = 1, count do
    if i == 1 and firstArgument and draw:chance(0.9) then
      arguments[i] = firstArgument(draw, kind)
    else
      arguments[i] = anything(draw, kind, arguments)
    end
  end
  local before = stateOf(arguments, count)
  local ok, problem = pcall(call, unpack(arguments, 1, count))
  if not ok then
    assert.not_matches('lua/[%w/]+%.lua:%d+:', problem)
    assert.not_matches('^%[torch%]', problem)
    for i, state in ipairs(stateOf(arguments, count)) do
      assert.equal(before[i] or state, state, problem)
    end
  end
end

-- stylua: ignore
local HOLDERS = {
  torch = { torch, awkwardTensor },
  Tensor = { torch.getmetatable('torch.FloatTensor'), awkwardTensor },
  Storage = { torch.getmetatable('torch.CharStorage'), function(_, kind) return torch[kind .. 'Storage']({ 1, 2 }) end },
  File = { torch.getmetatable('torch.File'), function() return torch.MemoryFile(torch.CharStorage():string('1 2\n\0')) end },
  Generator = { torch.getmetatable('torch.Generator'), torch.Generator },
  image = { require('image'), awkwardTensor },
  Timer = { torch.getmetatable('torch.Timer'), torch.Timer },
}

describe('misuse', function()
  for title, holder in pairs(HOLDERS) do
    for name, call in pairs(holder[1]) do
      local isStorageConstructor = tostring(name):find('Storage$')
        or (title == 'Storage' and name == 'new')
      if
        (type(call) == 'function' or tostring(name):find('Tensor$'))
        and not SPARED[name]
        and not isStorageConstructor
        and not (title == 'image' and (name:find('^save') or name == 'display'))
      then
        -- What is exported belongs to whoever takes it over.
        call = name == 'toDLPack'
            and function(...)
              return torch.fromDLPack(holder[1].toDLPack(...), select(2, ...) == true)
            end
          or call
        it(('of %s %s only raises'):format(title, name), function()
          for seed = FIRST_SEED, FIRST_SEED + CALLS - 1 do
            local ok, problem = pcall(misuse, call, holder[2], Draw.new(seed * 131 + #name))
            assert(
              ok,
              ('seed %d: %s'):format(
                seed,
                type(problem) == 'table' and problem.message or tostring(problem)
              )
            )
          end
        end)
      end
    end
  end

  it('of the functions that were spared only raises', function()
    for name in pairs(SPARED) do
      assert.raises('torch.' .. name .. ': got the arguments', torch[name])
      assert.raises('torch.' .. name .. ': got the arguments', torch[name], true, torch.ones(1))
    end
    for _, arguments in ipairs({
      { -1 },
      { 2 ^ 62 },
      { { {} } },
      { true },
      { 'spec' },
      { 2, 0 },
      { -1, 2 ^ 20 },
    }) do
      assert.raises('torch.Storage: ', torch.FloatStorage, unpack(arguments))
    end
    for _, name in ipairs({
      'basename',
      'concat',
      'dir',
      'dofile',
      'files',
      'mkdir',
      'rmall',
      'rmdir',
    }) do
      assert.raises(('paths.%s: path: expected a string'):format(name), paths[name], {})
    end
  end)
end)

describe('an error', function()
  it(
    "names the function, the argument, what was expected and given, and the caller's line",
    function()
      local line = debug.getinfo(1, 'l').currentline + 2
      local _, problem = pcall(function()
        torch.mv(torch.ones(3, 4), torch.ones(5))
      end)
      local expected = 'torch.mv: right: expected 4 elements for a left factor of size 3x4, got 5'
      assert.equal(('spec/misuse_spec.lua:%d: %s'):format(line, expected), problem)
    end
  )

  it('shows the types and shapes given beside the signatures', function()
    assert.raises(
      'torch.cmul: got the arguments (DoubleTensor 2x3, FloatTensor empty), expected\n'
        .. '  ([out result: Tensor], x: Tensor, y: Tensor)',
      torch.cmul,
      torch.ones(2, 3),
      torch.FloatTensor()
    )
  end)
end)
