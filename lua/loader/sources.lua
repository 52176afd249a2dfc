---Where an epoch's batches come from: the caller's own thread, or workers that load ahead.
local extend = require('torch.extend')
local ffi = require('ffi')
local samples = require('loader.samples')
local torch = require('torch')

local sources = {}

---@class loader.Source
---@field take fun(number: integer): loader.Batch Called for each batch in turn.
---@field close fun()

---@class loader.Plan
---@field load function
---@field seed integer
---@field first integer
---@field last integer
---@field indicesOf fun(number: integer): integer[]

-- LuaJIT offers no way to save the state of `math.random`, but keeps it in these four words.
local LUA_GENERATOR, LUA_GENERATOR_BYTES = select(2, debug.getupvalue(math.random, 1)), 32

---The caller's own random numbers must not depend on whether samples are loaded in its thread.
---@param plan loader.Plan
---@return loader.Source
function sources.inThisThread(plan)
  local function take(number)
    local words = type(LUA_GENERATOR) == 'userdata' and ffi.cast('char *', LUA_GENERATOR)
    local ofTorch, ofLua = torch.getRNGState(), words and ffi.string(words, LUA_GENERATOR_BYTES)
    local ok, batch = pcall(samples.loadBatch, plan.load, plan.seed, plan.indicesOf(number))
    torch.setRNGState(ofTorch)
    if words then
      ffi.copy(words, ofLua, LUA_GENERATOR_BYTES)
    end
    return ok and batch or error(batch, 0)
  end
  return { take = take, close = function() end }
end

-- A function with a chunk name of its own is sent as it is, and ours would be looked up by name.
local callWorker =
  assert(loadstring("return require('loader.worker')[...](select(2, ...))", '=loader'))

local BATCHES_PER_WORKER = 2

---@return table<string, boolean>
local function loadedPackages()
  local packages = {}
  for _, name in ipairs(extend.packages) do
    packages[name] = rawget(_G, name) ~= nil and rawequal(rawget(_G, name), package.loaded[name])
  end
  return packages
end

---@param pool threads.Pool
---@param plan loader.Plan
---@param serialization string How `load` travels.
---@param cancelled torch.Storage
local function assign(pool, plan, serialization, cancelled)
  pool:specific(true)
  local module, message = require(serialization), nil
  for id = 1, pool.N do
    -- A message that holds copies can be loaded many times.
    message = serialization == 'threads.serialize' and message or module.save(plan.load)
    pool:addjob(id, callWorker, nil, 'start', {
      message = message,
      serialization = serialization,
      packages = loadedPackages(),
      tensorType = torch.getdefaulttensortype(),
      seed = plan.seed,
      cancelled = cancelled,
    })
  end
  pool:specific(false)
end

---@param plan loader.Plan
---@param count integer
---@return loader.Source
function sources.inWorkers(plan, count)
  local threads = require('threads')
  -- Batches always come back in shared memory. `load` travels as the caller has chosen.
  local chosen = threads.serialization()
  threads.serialization('threads.sharedserialize')
  local ok, pool = pcall(threads.Threads, count)
  threads.serialization(chosen)
  if not ok then
    error(pool, 0)
  end
  local cancelled, ready, ordered = torch.ByteStorage(1):fill(0), {}, plan.first - 1

  local function orderUpTo(last)
    while ordered < math.min(last, plan.last) do
      local number = ordered + 1
      pool:addjob(callWorker, function(batch)
        ready[number] = cancelled[1] == 0 and torch.keep(batch) or nil
      end, 'loadBatch', plan.indicesOf(number))
      ordered = number
    end
  end

  local source = {}
  function source.take(number)
    while not ready[number] do
      pool:dojob()
    end
    local batch = ready[number]
    ready[number] = nil
    orderUpTo(batch.problem and 0 or number + BATCHES_PER_WORKER * count)
    return batch
  end
  function source.close()
    cancelled:fill(1)
    pool:terminate()
    ready = {}
  end

  local isAssigned, problem = pcall(assign, pool, plan, chosen, cancelled)
  if not isAssigned then
    pcall(source.close)
    error(problem, 0)
  end
  orderUpTo(ordered + BATCHES_PER_WORKER * count)
  return source
end

return sources
