---Each operation, in a form that waits and one that gives a handle.
local M = require('torch.distributed.library')
local Transfer = require('torch.distributed.Transfer')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local definer = require('torch.binding.definer')
local distributed = require('torch.distributed.public')
local lists = require('torch.binding.lists')
local p = require('torch.binding.parameters')
local torch = require('torch')

local define, RANK, SIZE = definer(distributed, 'distributed.'), M.th_mpi_rank(), M.th_mpi_size()

declare.topic('Operations')

---@type table<table, distributed.Transfer>
local transfers = setmetatable({}, { __mode = 'k' })
local Handle = torch.class('torch.distributed.Handle', nil, {})

---@param key string
---@param doc string
---@param orderFor fun(name: string, ...: any): distributed.Order
---@param ... torch.Parameter[]
local function operation(key, doc, orderFor, ...)
  local waiting, going = {}, {}
  for i, parameters in ipairs({ ... }) do
    waiting[i] = p.with(parameters --[[@as any]], {
      run = function(name, ...)
        return Transfer.start(name, orderFor(name, ...)):wait()
      end,
    })
    going[i] = p.with(parameters --[[@as any]], {
      run = function(name, ...)
        local handle, transfer = setmetatable({}, Handle), Transfer.start(name, orderFor(name, ...))
        transfers[handle] = transfer
        pcall(transfer.finish, transfer, 0) -- This sets it going. `wait` raises a failure again.
        return handle
      end,
    })
  end
  define(key, doc, unpack(waiting))
  define(key .. 'Async', 'The same, but gives a handle at once.', unpack(going))
end

---@param name string
---@param argument string
---@param rank integer
---@return integer
local function checkRank(name, argument, rank)
  return check.that(
    rank >= 1 and rank <= SIZE,
    name,
    argument,
    ('a rank from 1 to %d'):format(SIZE),
    rank
  )
end

---@param name string
---@param argument string
---@param rank integer
---@return integer
local function checkOther(name, argument, rank)
  return check.that(
    checkRank(name, argument, rank) ~= RANK,
    name,
    argument,
    'another rank than this',
    rank
  )
end

local x, root = p.anyTensor('x'), p.integer('root', 1)
local reduction = p.choice('reduction', 'sum', 'mean', 'min', 'max')

operation('barrier', 'Waits for every rank to call it.', function()
  return { kind = M.TH_MPI_BARRIER, call = 'barrier' }
end, {})

operation(
  'allReduce',
  "Replaces `x` with the reduction of every rank's, with the same bits on each.",
  function(_, part, how)
    local call = ('allReduce (%s) on '):format(how)
    return {
      kind = M.TH_MPI_ALL_REDUCE,
      call = call,
      part = part,
      result = part,
      reads = true,
      reduction = how,
    }
  end,
  { x, reduction }
)

operation('reduce', "The same for the root's `x` alone.", function(name, part, to, how)
  if type(to) == 'string' then
    to, how = how, to
  end
  local call, result =
    ('reduce (%s to %d) on '):format(how, checkRank(name, 'root', to)), to == RANK and part or nil
  return {
    kind = M.TH_MPI_REDUCE,
    call = call,
    part = part,
    result = result,
    reads = true,
    peer = to,
    reduction = how,
  }
end, { x, root, reduction }, { x, reduction, root })

operation('broadcast', "Copies the root's `x` into every other's.", function(name, part, from)
  local call = ('broadcast (from %d) on '):format(checkRank(name, 'root', from))
  return {
    kind = M.TH_MPI_BROADCAST,
    call = call,
    part = part,
    result = from ~= RANK and part or nil,
    peer = from,
  }
end, { x, root })

operation('allGather', "Every rank's `x`, along a new first dimension.", function(name, whole, part)
  check.that(whole ~= part, name, 'result', 'another tensor than x', whole)
  whole:resize(torch.LongStorage(part:dim() > 0 and { SIZE, unpack(lists.sizesOf(part)) } or {}))
  return {
    kind = M.TH_MPI_ALL_GATHER,
    call = 'allGather on ',
    part = part,
    whole = whole,
    result = whole,
  }
end, { p.result(), p.tensor('x') })

operation(
  'scatter',
  "Fills each rank's `x` with its part of the root's `source`, which has one for each, in order.",
  function(name, part, whole, from)
    if checkRank(name, 'root', from) == RANK then
      local expected = ('%d times the %.0f elements of x, of its type'):format(
        SIZE,
        part:nElement()
      )
      check.that(
        whole and whole:type() == part:type() and whole:nElement() == SIZE * part:nElement(),
        name,
        'source',
        expected,
        whole
      )
    end
    local call = ('scatter (from %d) on '):format(from)
    return {
      kind = M.TH_MPI_SCATTER,
      call = call,
      part = part,
      whole = from == RANK and whole or nil,
      result = part,
      peer = from,
    }
  end,
  { x, p.optional(p.anyTensor('source')), root }
)

operation('send', 'Sends `x`. It may wait until the other rank receives.', function(name, part, to)
  return { kind = M.TH_MPI_SEND, call = '', part = part, peer = checkOther(name, 'to', to) }
end, { x, p.integer('to') })

operation(
  'receive',
  'Fills `x` with the next tensor that the other rank sends.',
  function(name, part, from)
    return {
      kind = M.TH_MPI_RECEIVE,
      call = '',
      part = part,
      result = part,
      peer = checkOther(name, 'from', from),
    }
  end,
  { x, p.integer('from') }
)

local onHandle, handle =
  definer(Handle, 'Handle:'),
  { name = 'handle', text = 'Handle', test = '$c[$a]', constant = transfers }

onHandle('wait', 'Waits for the end, and returns the tensor. Until then it must be left alone.', {
  handle,
  run = function(_, self)
    return transfers[self]:wait()
  end,
})

onHandle('test', 'Whether it has ended. Once this is true, the tensor is ready.', {
  handle,
  run = function(_, self)
    return transfers[self]:finish(0)
  end,
})
