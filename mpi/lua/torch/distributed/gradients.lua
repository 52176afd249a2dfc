---Averaging a model's gradients while its backward pass goes on.
local M = require('torch.distributed.library')
local Transfer = require('torch.distributed.Transfer')
local extend = require('torch.extend')
local torch = require('torch')

---A module that is not looked into.
---@class distributed.Unit
---@field module nn.Module
---@field number integer The same on every rank.
---@field spans distributed.Span[]
---@field isAveraged? boolean

---@class distributed.Span
---@field tensor torch.Tensor
---@field storage number
---@field first number
---@field last number
---@field transfer? distributed.Transfer

local gradients = {}

local WRITERS = { 'backward', 'accGradParameters' }

---Only our own containers are known to touch gradients through nothing but their children.
---@param module nn.Module
---@return boolean
local function isTransparent(module)
  if module.parameters ~= torch.getmetatable('nn.Container').parameters then
    return false
  end
  for _, method in ipairs(WRITERS) do
    if not extend.packageOf(debug.getinfo(module[method], 'S').source) then
      return false
    end
  end
  return true
end

---Tensors that lie end to end, as `getParameters` leaves them, become one.
---@param tensors torch.Tensor[]
---@return distributed.Span[]
local function spansOf(tensors)
  local spans = {}
  for _, x in ipairs(tensors) do
    local before, first, last = spans[#spans], x:storageOffset(), x:storageOffset()
    for dim = 1, x:dim() do
      last = last + (x:size(dim) - 1) * x:stride(dim)
    end
    local storage = x:dim() > 0 and torch.pointer(x:storage())
    if
      before
      and before.storage == storage
      and before.last + 1 == first
      and x:isContiguous()
      and before.tensor:isContiguous()
    then
      before.tensor, before.last =
        x.new():set(x:storage(), before.first, last - before.first + 1), last
    elseif storage then
      spans[#spans + 1] = { tensor = x, storage = storage, first = first, last = last }
    end
  end
  return spans
end

---@param module nn.Module
---@param units distributed.Unit[]
---@param seen table<nn.Module, true>
---@return distributed.Unit[]
local function addUnits(module, units, seen)
  if seen[module] then
    return units
  end
  seen[module] = true
  if isTransparent(module) then
    for _, child in ipairs(module.modules) do
      addUnits(child, units, seen)
    end
    return units
  end
  local spans = spansOf(select(2, module:parameters()) or {})
  units[#units + 1] = spans[1] and { module = module, number = #units + 1, spans = spans } or nil
  return units
end

---Waits for the averages that are under way: all, or those in the memory of some spans.
---@param started distributed.Span[]
---@param spans? distributed.Span[]
local function settle(started, spans)
  for _, span in ipairs(started) do
    local isInTheWay = not spans
    for _, own in ipairs(span.transfer and spans or {}) do
      isInTheWay = isInTheWay
        or (own.storage == span.storage and own.first <= span.last and span.first <= own.last)
    end
    if isInTheWay and span.transfer then
      span.transfer:wait()
      span.transfer = nil
    end
  end
end

---Averaging twice changes nothing, so a unit that runs again, or shares its gradient, only starts again.
---@param name string
---@param started distributed.Span[]
---@param unit distributed.Unit
local function average(name, started, unit)
  local call = ('the average of the gradient of layer %d, on '):format(unit.number)
  for _, span in ipairs(unit.spans) do
    settle(started, { span })
    local x = span.tensor
    span.transfer = Transfer.start(name, {
      kind = M.TH_MPI_ALL_REDUCE,
      call = call,
      part = x,
      result = x,
      reads = true,
      reduction = 'mean',
    })
    started[#started + 1] = span
    span.transfer:finish(0)
  end
  unit.isAveraged = true
end

---Has the unit start its average whenever it has written its gradients.
---@param name string
---@param started distributed.Span[]
---@param unit distributed.Unit
---@return fun() undo
local function watch(name, started, unit)
  local module, own, isInside = unit.module, {}, false
  for _, method in ipairs(WRITERS) do
    local write = module[method]
    own[method] = rawget(module, method)
    rawset(module, method, function(...)
      if isInside then
        return write(...)
      end
      settle(started, unit.spans)
      isInside = true
      local result = write(...)
      isInside = false
      average(name, started, unit)
      return result
    end)
  end
  return function()
    for _, method in ipairs(WRITERS) do
      rawset(module, method, own[method])
    end
  end
end

---@param name string
---@param model nn.Module
---@param pass? fun(): any The backward pass, if it is yet to run.
---@return any result
function gradients.average(name, model, pass)
  local units, started, undoers = M.th_mpi_size() > 1 and addUnits(model, {}, {}) or {}, {}, {}
  for i, unit in ipairs(pass and units or {}) do
    undoers[i] = watch(name, started, unit)
  end
  local ok, result = pcall(pass or tostring, nil)
  for _, undo in ipairs(undoers) do
    undo()
  end
  if not ok then
    error(result, 0)
  end
  for _, unit in ipairs(units) do
    if not unit.isAveraged then
      average(name, started, unit)
    end
  end
  settle(started)
  return pass and result
end

return gradients
