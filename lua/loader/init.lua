---Batches of training data, loaded ahead by worker threads.
local extend = require('torch.extend')
local samples = require('loader.samples')
local sources = require('loader.sources')
local torch = require('torch')

---@class loader
---@field [string] any
local loader = extend.package('loader')

local NAME = 'loader.batches'

---@class loader.Epoch
---@field count integer
---@field private next integer
---@field package source? loader.Source Nil once it has ended.
---@field package finaliser userdata
local Epoch = {}
Epoch.__index = Epoch

---The epochs whose workers are running.
---@type table<loader.Epoch, true>
local unfinished = setmetatable({}, { __mode = 'k' })

function Epoch:close()
  local source = self.source
  self.source, unfinished[self] = nil, nil
  if source then
    source.close()
  end
end

---@return torch.Tensor? ...
function Epoch:__call()
  local batch = self.source and self.source.take(self.next)
  if not batch then
    return nil
  end
  self.next = self.next + 1
  if batch.problem or self.next > self.count then
    self:close()
  end
  if batch.problem then
    extend.raise(NAME, '%s', batch.problem)
  end
  return unpack(batch, 1, batch.n)
end

---@param options table
---@return loader.Plan
local function planFor(options)
  local size, batchSize, seed = options.size, options.batchSize, options.seed or torch.random()
  local order
  if options.shuffle and size > 0 then
    local generator = torch.Generator()
    torch.manualSeed(generator, samples.seedFor(seed, 0))
    order = torch.keep(torch.LongTensor()):randperm(generator, size)
  end
  local function indicesOf(number)
    local indices, before = {}, (number - 1) * batchSize
    for row = 1, math.min(batchSize, size - before) do
      indices[row] = order and order[before + row] or before + row
    end
    return indices
  end
  return {
    load = options.load,
    seed = seed,
    first = options.start,
    last = math.ceil(size / batchSize),
    indicesOf = indicesOf,
  }
end

---@param options table
---@return loader.Epoch
local function batches(options)
  local plan = planFor(options)
  local expected = ('1 to %d, which is one past the last batch'):format(plan.last + 1)
  extend.expect(plan.first <= plan.last + 1, NAME, 'start', expected, plan.first)
  extend.expect(options.threads <= 1024, NAME, 'threads', '0 to 1024', options.threads)
  -- Lua does not tell an iterator that its loop was left, so only the collector can find those epochs.
  if next(unfinished) then
    collectgarbage()
  end
  local epoch = setmetatable({ count = plan.last, next = plan.first }, Epoch)
  local workers = math.min(options.threads, plan.last - plan.first + 1)
  if workers > 0 then
    local source = sources.inWorkers(plan, workers)
    epoch.source, epoch.finaliser, unfinished[epoch] = source, newproxy(true), true
    getmetatable(epoch.finaliser).__gc = function()
      extend.under(false, pcall, epoch.close, epoch)
    end
  elseif plan.first <= plan.last then
    epoch.source = sources.inThisThread(plan)
  end
  return epoch
end

extend.topic('Reference')

extend.declare(loader, NAME, {
  doc = 'Gives an iterator over one epoch of `size` samples. `load(i)` returns the tensors or numbers of '
    .. 'sample `i`, and each step returns them stacked along a new first dimension. With `threads`, workers '
    .. 'load ahead. The order and the random numbers depend only on `seed`, and `start` is the first batch to give.',
  positional = true,
  {
    'options: { size: whole, batchSize: count, load: function, [threads: whole = 0], '
      .. '[shuffle: boolean = false], [seed: integer], [start: count = 1] }',
    run = batches,
  },
})

extend.document(
  'Epoch:close',
  "Ends an iterator's workers at once. After a loop that is left early, the garbage collector does so otherwise.",
  'Epoch:close()'
)

return loader
