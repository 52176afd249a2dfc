local M = require('torch.distributed.library')
local extend = require('torch.extend')
local torch = require('torch')

---What is to move.
---@class distributed.Order
---@field kind integer
---@field call string What every rank must agree on, beside the part's type and sizes.
---@field part? torch.Tensor
---@field whole? torch.Tensor A part for each rank.
---@field result? torch.Tensor The one of those two that is written, if any.
---@field reads? boolean Whether the result is also read.
---@field peer? integer
---@field reduction? string

---An order on its way. Nothing outside can reach it.
---@class distributed.Transfer
---@field name string
---@field order distributed.Order
---@field ticket? number Nil once it has ended.
---@field staged? torch.Tensor Where the result arrives.
---@field failure? string
local Transfer = { timeout = 1800 }
Transfer.__index = Transfer

local REDUCTIONS =
  { sum = M.TH_MPI_SUM, mean = M.TH_MPI_MEAN, min = M.TH_MPI_MIN, max = M.TH_MPI_MAX }
local REALS = { Float = true, Double = true }

---@param x torch.Tensor
---@param reduction? string
---@return string base A type that holds the sum.
local function travellingType(x, reduction)
  local base = extend.typeOf(x).base
  if reduction and base == 'Half' then
    return 'Float'
  end
  return reduction == 'mean' and not REALS[base] and 'Long' or base
end

---@param x torch.Tensor?
---@param order distributed.Order
---@param mustCopy? boolean
---@return torch.Tensor? packed Itself if MPI can use it as it is.
local function stage(x, order, mustCopy)
  local base = x and travellingType(x, order.reduction)
  if not x or (extend.typeOf(x).name == base and x:isContiguous() and not mustCopy) then
    return x
  end
  local packed = extend.typeOf(x).isGpu
      and require('cutorch')[('createCudaHost%sTensor'):format(base)]()
    or torch[base .. 'Tensor']()
  torch.keep(packed):resize(x:size())
  return (order.reads or not rawequal(x, order.result)) and packed:copy(x) or packed
end

---@param order distributed.Order
---@return string
local function describe(order)
  if not order.part then
    return order.call
  end
  local sizes = table.concat(extend.sizesOf(order.part), 'x')
  return ('%s%sTensor %s'):format(
    order.call,
    extend.typeOf(order.part).base,
    sizes == '' and 'empty' or sizes
  )
end

---@param name string
---@param order distributed.Order
---@return distributed.Transfer
function Transfer.start(name, order)
  local self, part, whole =
    setmetatable({ name = name, order = order }, Transfer), order.part, order.whole
  for _, x in pairs({ part, whole }) do
    torch.keep(x) -- The transfer may outlast a scope.
  end
  if M.th_mpi_size() == 1 then
    if part and whole then
      order.result:copy(rawequal(order.result, whole) and part or whole)
    end
    return self
  end
  local overlaps = part and whole and part:storage() == whole:storage()
  part, whole = stage(part, order, overlaps), stage(whole, order)
  self.staged = order.result and (rawequal(order.result, order.whole) and whole or part)
  self.ticket = M.start(
    name,
    order.kind,
    describe(order),
    part,
    whole,
    order.peer or 1,
    REDUCTIONS[order.reduction or 'sum']
  )
  return self
end

---@param seconds number
---@return boolean hasEnded
function Transfer:finish(seconds)
  if self.ticket then
    local ok, outcome = pcall(M.finish, self.name, self.ticket, seconds)
    if outcome == 0 then
      return false
    end
    self.ticket, self.failure = nil, not ok and tostring(outcome) or nil
    if self.staged and not self.failure and not rawequal(self.staged, self.order.result) then
      self.order.result:copy(self.staged)
    end
    self.staged = nil
  end
  return not self.failure or error(self.failure, 0)
end

---@return torch.Tensor?
function Transfer:wait()
  if not self:finish(Transfer.timeout) then
    local format = 'rank %d gave up waiting for the others after %g seconds, in %s'
    extend.raise(self.name, format, M.th_mpi_rank(), Transfer.timeout, describe(self.order))
  end
  return self.order.result or self.order.part
end

return Transfer
