---A bounded queue of jobs, which any Lua state can find by its id.
local calls = require('threads.calls')
local extend = require('torch.extend')
local ffi = require('ffi')
local raiseFailures = require('threads.Thread')
local torch = require('torch')
local wire = require('threads.wire')

extend.topic('Threads and queues')

local NAME = 'threads.queue'

local module = {}
local Queue = extend.class('threads.Queue', nil, module)
local define = extend.definer(Queue, 'Queue:')

---Each object's reference to its queue, which goes when the object does.
---@type table<table, userdata>
local references = setmetatable({}, { __mode = 'k' })

---@param queue table
---@param id number One with a reference for this object.
---@param serialization string
local function attach(queue, id, serialization)
  queue.number, queue.serialize, references[queue] = id, serialization, newproxy(true)
  getmetatable(references[queue]).__gc = function()
    calls.C.th_queue_release(id)
  end
end

---@param queue table
---@param id number
local function find(queue, id)
  local label = calls.C.th_queue_retain(id)
  extend.expect(label ~= nil, NAME, 'id', 'that of a queue that is still in use', id)
  attach(queue, id, ffi.string(label))
end

extend.document(
  NAME,
  "`require 'threads.queue'` gives this constructor. It makes a queue for up to `size` jobs, which "
    .. 'travel by the named serialization. Given only an id, it finds that queue from any thread.',
  'Queue(size: count, serialization: string)'
)

---@param size integer Or, by itself, an id.
---@param serialization? string
function Queue:__init(size, serialization)
  if serialization == nil then
    return find(self, extend.check(NAME, 'id: count', size))
  end
  size = extend.check(NAME, 'size: count', size)
  wire.check(NAME, extend.check(NAME, 'serialization: path', serialization))
  attach(self, calls.await(NAME, calls.queue_new, size, serialization), serialization)
end

---A queue that is sent to another thread is the same queue there.
---@param file torch.File
function Queue:read(file)
  extend.readFields(file, self)
  find(self, extend.check(NAME, 'id: count', self.number))
end

---@param name string
---@param call function
---@param ... any
local function await(name, call, ...)
  while not calls.try(name, call, ...) do
    raiseFailures(name)
  end
end

define('id', 'The number by which other threads find the queue.', {
  'queue: threads.Queue',
  run = function(_, queue)
    return queue.number
  end,
})

define('addjob', 'Adds the call `work(...)` to the queue, and waits for room if it is full.', {
  'queue: threads.Queue, work: function, ...',
  run = function(name, queue, work, ...)
    local message = wire.pack(queue.serialize, { work = work, arguments = table.pack(...) })
    await(name, calls.queue_put, queue.number, 0, 1, message)
  end,
})

define('dojob', 'Waits for a job, runs it in this thread, and returns its results.', {
  'queue: threads.Queue',
  run = function(name, queue)
    local message = torch.CharStorage()
    await(name, calls.queue_take, queue.number, 0, message)
    local job = wire.unpack(queue.serialize, message)
    return job.work(unpack(job.arguments, 1, job.arguments.n))
  end,
})

define(
  'retain',
  'Does nothing, because a queue lives as long as any thread has an object for it.',
  {
    'queue: threads.Queue',
    run = function() end,
  }
)

return module.Queue
