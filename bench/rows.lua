-- The Lua side of the benchmark: luajit rows.lua THREADS SCALE [DEVICE [ROWS]].
-- It reads one row name a line from stdin.
-- Each row sets up its inputs and returns the work to time. rows.py holds the same rows for the peers.
require('torch')
local device = torch.device(arg[3] or 'cpu')
torch.setdefaulttensortype(torch.FloatTensor():to(device):type())
torch.setnumthreads(tonumber(arg[1]))
if device.type == 'cuda' then
  require('cudnn').benchmark = true
end
local scale = tonumber(arg[2])

local function length(n)
  return math.floor(n * scale)
end
local function side(n)
  return math.floor(n * math.sqrt(scale))
end
local function draw(...)
  return torch.DoubleTensor(...):uniform()
end
local function rand64(...)
  return draw(...):to(device)
end
local function rand(...)
  return draw(...):float():to(device)
end
local function indices(limit, ...)
  return draw(...):mul(limit):long():add(1):to(device)
end
local LARGE, MEDIUM, CALLS = length(2 ^ 22), length(2 ^ 20), 1000

local rows = {}

rows['call/get'] = function()
  local x = rand(CALLS)
  return function()
    local s = 0
    for i = 1, CALLS do
      s = s + x[i]
    end
    return s
  end
end
rows['call/set'] = function()
  local x = rand(CALLS)
  return function()
    for i = 1, CALLS do
      x[i] = i
    end
    return x
  end
end
rows['call/get row then column'] = function()
  local m = rand(CALLS, 4)
  return function()
    local s = 0
    for i = 1, CALLS do
      s = s + m[i][2]
    end
    return s
  end
end
rows['call/get by pair'] = function()
  local m = rand(CALLS, 4)
  return function()
    local s = 0
    for i = 1, CALLS do
      s = s + m[{ i, 2 }]
    end
    return s
  end
end
rows['call/add 16 in place'] = function()
  local x, y = rand(16), rand(16)
  return function()
    for _ = 1, CALLS do
      x:add(y)
    end
    return x
  end
end
rows['call/add 16 new'] = function()
  local x, y = rand(16), rand(16)
  return function()
    local z
    for _ = 1, CALLS do
      z = x + y
    end
    return z
  end
end
rows['call/narrow'] = function()
  local x = rand(64)
  return function()
    local z
    for _ = 1, CALLS do
      z = x:narrow(1, 3, 8)
    end
    return z
  end
end
rows['call/dot 16'] = function()
  local x, y = rand(16), rand(16)
  return function()
    local s = 0
    for _ = 1, CALLS do
      s = s + x:dot(y)
    end
    return s
  end
end
rows['call/mm 4'] = function()
  local a, b, c = rand(4, 4), rand(4, 4), torch.Tensor(4, 4)
  return function()
    for _ = 1, CALLS do
      c:mm(a, b)
    end
    return c
  end
end

local function binary(n, op)
  return function()
    local x, y, z = rand(n), rand(n), torch.Tensor(n)
    return function()
      return z[op](z, x, y)
    end
  end
end
rows['map/add large'] = binary(LARGE, 'add')
rows['map/add in cache'] = binary(length(2 ^ 14), 'add')
rows['map/divide'] = binary(MEDIUM, 'cdiv')
rows['map/add large new'] = function()
  local x, y = rand(4 * LARGE), rand(4 * LARGE)
  return function()
    return x + y
  end
end
rows['map/add transposed'] = function()
  local n = side(1024)
  local x, y, z = rand(n, n), rand(n, n), torch.Tensor(n, n)
  return function()
    return z:add(x, y:t())
  end
end
rows['map/add row to matrix'] = function()
  local n = length(8192)
  local x, row, z = rand(n, 100), rand(1, 100), torch.Tensor(n, 100)
  return function()
    return z:add(x, row:expand(n, 100))
  end
end
for _, op in ipairs({ 'exp', 'log', 'tanh', 'sigmoid', 'sin', 'sqrt' }) do
  rows['map/' .. op] = function()
    local x, z = rand(MEDIUM):add(0.5), torch.Tensor(MEDIUM)
    return function()
      return z[op](z, x)
    end
  end
end
rows['map/exp double'] = function()
  local x, z = rand64(MEDIUM), torch.DoubleTensor(MEDIUM):to(device)
  return function()
    return z:exp(x)
  end
end
rows['map/compare'] = function()
  local x, mask = rand(MEDIUM), torch.ByteTensor(MEDIUM):to(device)
  return function()
    return x.gt(mask, x, 0.5)
  end
end
for _, kind in ipairs({ 'uniform', 'normal', 'bernoulli' }) do
  rows['map/' .. kind] = function()
    local z = torch.Tensor(MEDIUM)
    return function()
      return z[kind](z)
    end
  end
end

local function on_matrix(f)
  return function()
    local x = rand(side(2048), side(2048))
    return function()
      return f(x)
    end
  end
end
rows['reduce/sum all'] = on_matrix(function(x)
  return x:sum()
end)
rows['reduce/sum columns'] = on_matrix(function(x)
  return x:sum(1)
end)
rows['reduce/sum rows'] = on_matrix(function(x)
  return x:sum(2)
end)
rows['reduce/max all'] = on_matrix(function(x)
  return x:max()
end)
rows['reduce/argmax columns'] = on_matrix(function(x)
  return (x:max(1))
end)
rows['reduce/argmax rows'] = on_matrix(function(x)
  return (x:max(2))
end)
rows['reduce/variance rows'] = on_matrix(function(x)
  return x:var(2)
end)
rows['reduce/norm'] = on_matrix(function(x)
  return x:norm()
end)
rows['reduce/cumsum rows'] = on_matrix(function(x)
  return x:cumsum(2)
end)
rows['reduce/log softmax'] = function()
  require('nn')
  local x, layer = rand(length(256), 1000), nn.LogSoftMax()
  return function()
    return layer:forward(x)
  end
end

rows['memory/copy'] = function()
  local x, z = torch.ones(2 ^ 26), torch.Tensor(2 ^ 26)
  return function()
    return z:copy(x)[1]
  end
end

rows['move/copy'] = function()
  local x, z = rand(LARGE), torch.Tensor(LARGE)
  return function()
    return z:copy(x)
  end
end
rows['move/copy transposed'] = function()
  local n = side(2048)
  local x, z = rand(n, n), torch.Tensor(n, n)
  return function()
    return z:copy(x:t())
  end
end
rows['move/copy bytes to float'] = function()
  local x, z = draw(LARGE):mul(255):byte():to(device), torch.Tensor(LARGE)
  return function()
    return z:copy(x)
  end
end
rows['move/index rows'] = function()
  local x, picked = rand(20000, 128), indices(20000, length(4096))
  return function()
    return x:index(1, picked)
  end
end
rows['move/gather'] = function()
  local x, picked = rand(length(1024), 1024), indices(1024, length(1024), 256)
  return function()
    return x:gather(2, picked)
  end
end
rows['move/cat'] = function()
  local x, y = rand(length(2048), 256), rand(length(2048), 128)
  return function()
    return torch.cat(x, y, 2)
  end
end
rows['move/masked select'] = function()
  local x = rand(MEDIUM)
  local mask = x:gt(0.5)
  return function()
    return x:maskedSelect(mask)
  end
end
rows['move/sort'] = function()
  local x = rand(MEDIUM)
  return function()
    return (x:sort())
  end
end
rows['move/top 10 of rows'] = function()
  local x = rand(length(128), 10000)
  return function()
    return (x:topk(10, 2, true, true))
  end
end

local function product(make, m, k, n)
  return function()
    local a, b = make(side(m), k), make(k, side(n))
    local c = a.new(side(m), side(n))
    return function()
      return c:mm(a, b)
    end
  end
end
rows['gemm/1024'] = product(rand, 1024, 1024, 1024)
rows['gemm/512 double'] = product(rand64, 512, 512, 512)
rows['gemm/64x784x256'] = product(rand, 64, 784, 256)
rows['gemm/32'] = product(rand, 32, 32, 32)
rows['gemm/batched 32'] = function()
  local n = length(128)
  local a, b, c = rand(n, 32, 32), rand(n, 32, 32), torch.Tensor(n, 32, 32)
  return function()
    return c:bmm(a, b)
  end
end
rows['gemm/matrix by vector'] = function()
  local n = side(2048)
  local a, x, y = rand(n, n), rand(n), torch.zeros(n)
  return function()
    return y:mv(a, x)
  end
end

local function on_definite(n, f)
  return function()
    local a = rand64(side(n), side(n))
    a = a * a:t() + a.new():eye(side(n))
    local b = rand64(side(n), 8)
    return function()
      return (f(a, b))
    end
  end
end
rows['lapack/solve'] = on_definite(512, function(a, b)
  return torch.gesv(b, a)
end)
rows['lapack/cholesky'] = on_definite(512, function(a)
  return torch.potrf(a)
end)
rows['lapack/svd'] = on_definite(256, function(a)
  return select(2, torch.svd(a))
end)
rows['lapack/symeig'] = on_definite(256, function(a)
  return torch.symeig(a, 'V')
end)

local function initialise(layers)
  for _, layer in ipairs(layers) do
    if layer.weight then
      layer.weight:copy(rand(layer.weight:nElement()):add(-0.5):mul(0.1))
      layer.bias:zero()
    end
  end
end

local function classifier(build, optimiser, config, ...)
  require('nn')
  require('optim')
  local model, criterion = nn.Sequential(), nn.CrossEntropyCriterion()
  for _, layer in ipairs(build()) do
    model:add(layer)
  end
  torch.manualSeed(1)
  initialise(model.modules)
  local input = rand(length(64), ...)
  local labels = indices(10, length(64))
  local parameters, gradients = model:getParameters()
  local function evaluate()
    gradients:zero()
    local loss = criterion:forward(model:forward(input), labels)
    model:backward(input, criterion:backward(model.output, labels))
    return loss, gradients
  end
  return function()
    return select(2, optim[optimiser](evaluate, parameters, config))[1]
  end
end
rows['train/mlp'] = function()
  return classifier(function()
    return {
      nn.Linear(784, 256),
      nn.ReLU(true),
      nn.Linear(256, 128),
      nn.ReLU(true),
      nn.Linear(128, 10),
    }
  end, 'adam', { learningRate = 1e-5 }, 784)
end
rows['train/cnn'] = function()
  return classifier(function()
    local Conv, Norm, Pool =
      nn.SpatialConvolution, nn.SpatialBatchNormalization, nn.SpatialMaxPooling
    return {
      Conv(1, 32, 3, 3, 1, 1, 1, 1),
      Norm(32),
      nn.ReLU(true),
      Pool(2, 2, 2, 2),
      Conv(32, 64, 3, 3, 1, 1, 1, 1),
      Norm(64),
      nn.ReLU(true),
      Pool(2, 2, 2, 2),
      nn.View(64 * 7 * 7),
      nn.Linear(64 * 7 * 7, 10),
    }
  end, 'sgd', { learningRate = 1e-4, momentum = 0.9, dampening = 0 }, 1, 28, 28)
end
rows['train/lstm cells'] = function()
  require('nngraph')
  require('optim')
  local steps, batch, width, symbols = 25, length(32), 128, 65
  local embed, from_input = nn.LookupTable(symbols, width), nn.Linear(width, 4 * width)
  local from_state, decode = nn.Linear(width, 4 * width), nn.Linear(width, symbols)
  local x, c, h = nn.Identity()(), nn.Identity()(), nn.Identity()()
  local sums = nn.CAddTable()({ from_input(embed(x)), from_state(h) })
  local function gate(i, Squash)
    return Squash()(nn.Narrow(2, (i - 1) * width + 1, width)(sums))
  end
  local next_c = nn.CAddTable()({
    nn.CMulTable()({ gate(1, nn.Sigmoid), c }),
    nn.CMulTable()({ gate(2, nn.Sigmoid), gate(3, nn.Tanh) }),
  })
  local next_h = nn.CMulTable()({ gate(4, nn.Sigmoid), nn.Tanh()(next_c) })
  local cell = nn.gModule({ x, c, h }, { next_c, next_h, decode(next_h) })
  torch.manualSeed(1)
  embed.weight:copy(rand(symbols, width))
  initialise({ from_input, from_state, decode })
  local text, zeros = indices(symbols, steps + 1, batch), torch.zeros(batch, width)
  local parameters, gradients = cell:getParameters()
  local cells, criteria, config = {}, {}, { learningRate = 1e-5 }
  for t = 1, steps do
    cells[t], criteria[t] =
      cell:clone('weight', 'bias', 'gradWeight', 'gradBias'), nn.CrossEntropyCriterion()
  end
  local function evaluate()
    gradients:zero()
    local loss, states = 0, { [0] = { zeros, zeros } }
    for t = 1, steps do
      states[t] = cells[t]:forward({ text[t], states[t - 1][1], states[t - 1][2] })
      loss = loss + criteria[t]:forward(states[t][3], text[t + 1])
    end
    local later = { nil, zeros, zeros }
    for t = steps, 1, -1 do
      local output_gradient =
        { later[2], later[3], criteria[t]:backward(states[t][3], text[t + 1]) }
      later = cells[t]:backward({ text[t], states[t - 1][1], states[t - 1][2] }, output_gradient)
    end
    return loss, gradients
  end
  return function()
    return select(2, optim.rmsprop(evaluate, parameters, config))[1]
  end
end

local function fused(f)
  return function()
    local a, b, c = rand(LARGE), rand(LARGE), rand(LARGE)
    local run = torch.fuse and torch.fuse(f) or f
    return function()
      return run(a, b, c)
    end
  end
end
rows['fuse/gate'] = fused(function(a, b, c)
  return torch.tanh(a * 2 + b):cmul(c)
end)
rows['fuse/distance'] = fused(function(a, b, c)
  return ((a - b):pow(2) + (b - c):pow(2)):sqrt()
end)

if arg[4] then
  local inputs = { f = rand, d = rand64, i = indices }
  for word, kind in pairs({ b = { 255, 'byte' }, n = { 1000, 'int' }, l = { 1000, 'long' } }) do
    inputs[word] = function(...)
      local values = draw(...):mul(kind[1])
      return values[kind[2]](values):to(device)
    end
  end
  local listed = dofile((arg[0]:gsub('rows%.lua$', 'listed.lua')))(arg[4], inputs, initialise)
  setmetatable(listed, { __index = rows })
  rows = listed
end

local ffi = require('ffi')
ffi.cdef(
  'struct bench_time { long seconds, nanoseconds; }; int bench_clock(int, void *) asm("clock_gettime");'
)
local function now()
  local time = ffi.new('struct bench_time')
  ffi.C.bench_clock(1, time)
  return tonumber(time.seconds) + tonumber(time.nanoseconds) * 1e-9
end

local function checksum(result)
  return type(result) == 'number' and result
    or torch.DoubleTensor(result:size()):copy(result):abs():sum()
end

-- Answers each name with the mean seconds a call, collection included, and the first result's checksum.
io.stdout:setvbuf('line')
local current, work, first
for name in io.lines() do
  local ok, problem = pcall(function()
    if name ~= current then
      current, work = nil, nil
      collectgarbage()
      torch.manualSeed(1)
      work = rows[name]()
      current, first = name, checksum(work())
      for _ = 1, device.type == 'cuda' and 3 or 0 do
        work()
      end
      torch.waitAll()
    end
    local calls, start = 0, now()
    repeat
      work()
      calls = calls + 1
    until now() - start > 0.08
    torch.waitAll()
    print(('%.9g %.9g'):format((now() - start) / calls, first))
  end)
  if not ok then
    print('error ' .. tostring(problem):gsub('\n.*', ''))
  end
end
