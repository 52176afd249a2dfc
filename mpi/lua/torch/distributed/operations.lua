---Each operation, in a form that waits and one that gives a handle.
local M = require('torch.distributed.library')
local Transfer = require('torch.distributed.Transfer')
local distributed = require('torch.distributed.public')
local extend = require('torch.extend')
local torch = require('torch')

local define, RANK, SIZE =
  extend.definer(distributed, 'distributed.'), M.th_mpi_rank(), M.th_mpi_size()

extend.topic('Operations')

---@type table<table, distributed.Transfer>
local transfers = setmetatable({}, { __mode = 'k' })
local Handle = torch.class('torch.distributed.Handle', nil, {})

---@param key string
---@param doc string
---@param orderFor fun(name: string, ...: any): distributed.Order
---@param ... string Signatures.
local function operation(key, doc, orderFor, ...)
  local waiting, going = {}, {}
  for i, parameters in ipairs({ ... }) do
    waiting[i] = {
      parameters,
      run = function(name, ...)
        return Transfer.start(name, orderFor(name, ...)):wait()
      end,
    }
    going[i] = {
      parameters,
      run = function(name, ...)
        local handle, transfer = setmetatable({}, Handle), Transfer.start(name, orderFor(name, ...))
        transfers[handle] = transfer
        pcall(transfer.finish, transfer, 0) -- This sets it going. `wait` raises a failure again.
        return handle
      end,
    }
  end
  define(key, doc, unpack(waiting))
  define(
    key .. 'Async',
    ('Starts `distributed.%s`, and returns a handle at once.'):format(key),
    unpack(going)
  )
end

---@param name string
---@param argument string
---@param rank integer
---@return integer
local function checkRank(name, argument, rank)
  return extend.expect(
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
  return extend.expect(
    checkRank(name, argument, rank) ~= RANK,
    name,
    argument,
    'another rank than this',
    rank
  )
end

local X, ROOT = 'x: AnyTensor', ', [root: integer = 1]'
local REDUCTION = ", [reduction: 'sum'|'mean'|'min'|'max' = 'sum']"

operation('barrier', 'Waits for every rank to call it.', function()
  return { kind = M.TH_MPI_BARRIER, call = 'barrier' }
end, '')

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
  X .. REDUCTION
)

operation(
  'reduce',
  "Replaces the root's `x` with the reduction of every rank's.",
  function(name, part, to, how)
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
  end,
  X .. ROOT .. REDUCTION,
  X .. REDUCTION .. ROOT
)

operation('broadcast', "Copies the root's `x` into every other's.", function(name, part, from)
  local call = ('broadcast (from %d) on '):format(checkRank(name, 'root', from))
  return {
    kind = M.TH_MPI_BROADCAST,
    call = call,
    part = part,
    result = from ~= RANK and part or nil,
    peer = from,
  }
end, X .. ROOT)

operation(
  'allGather',
  "Gives every rank's `x`, stacked along a new first dimension.",
  function(name, whole, part)
    extend.expect(whole ~= part, name, 'result', 'another tensor than x', whole)
    whole:resize(torch.LongStorage(part:dim() > 0 and { SIZE, unpack(extend.sizesOf(part)) } or {}))
    return {
      kind = M.TH_MPI_ALL_GATHER,
      call = 'allGather on ',
      part = part,
      whole = whole,
      result = whole,
    }
  end,
  '[out result: Tensor], x: Tensor'
)

operation(
  'scatter',
  "Fills each rank's `x` with its part of the root's `source`, which has one for each, in order.",
  function(name, part, whole, from)
    if checkRank(name, 'root', from) == RANK then
      local expected = ('%d times the %.0f elements of x, of its type'):format(
        SIZE,
        part:nElement()
      )
      extend.expect(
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
  X .. ', [source: AnyTensor]' .. ROOT
)

operation('send', 'Sends `x`. It may wait until the other rank receives.', function(name, part, to)
  return { kind = M.TH_MPI_SEND, call = '', part = part, peer = checkOther(name, 'to', to) }
end, X .. ', to: integer')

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
  X .. ', from: integer'
)

extend.kind('Handle', 'the handle of a transfer', function(value)
  return transfers[value]
end)
local onHandle = extend.definer(Handle, 'Handle:')

onHandle(
  'wait',
  'Waits for the transfer to end, and returns its tensor, which must not be used before.',
  {
    'handle: Handle',
    run = function(_, self)
      return transfers[self]:wait()
    end,
  }
)

onHandle('test', 'Whether the transfer has ended. Once this is true, the tensor is ready.', {
  'handle: Handle',
  run = function(_, self)
    return transfers[self]:finish(0)
  end,
})
