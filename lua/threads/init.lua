---Pools of workers, each with a Lua state of its own.
require('torch')
local extend = require('torch.extend')
local newPool = require('threads.Pool')
local threads = require('threads.public')
local wire = require('threads.wire')

local serialization = wire.COPIES

local callable = {
  __call = function(_, ...)
    return newPool(serialization, ...)
  end,
}
setmetatable(threads, callable).Threads = setmetatable({}, callable)

extend.topic('Pools')

extend.document(
  'threads.Threads',
  'Starts a pool of `N` workers. Each calls the `start` functions in order with its id, which is also its global '
    .. '`__threadid`. A function is sent only after the one before it has run, so the first can require what later ones '
    .. "need. It returns the pool, and a list of each worker's last results. `threads(...)` does the same.",
  'threads.Threads(N: integer, [start: function], ...)'
)

extend.definer(threads, 'threads.')(
  'serialization',
  "Chooses how values travel in pools that are made later: 'threads.serialize' copies tensors, and "
    .. "'threads.sharedserialize' shares them. Any module with `save` and `load` will do. It returns the name in use.",
  {
    '[module: string]',
    run = function(name, module)
      wire.check(name, module or serialization)
      serialization = module or serialization
      return serialization
    end,
  }
)
threads.Threads.serialization = threads.serialization

require('threads.locks')
require('threads.queue')

return threads
