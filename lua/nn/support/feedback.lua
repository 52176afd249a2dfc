---Lets a module take its own last output as its input, as a recurrent network takes its state.
---The forward pass would overwrite such an input while it is still being read, so it gets a copy.
local buffers = require('nn.support.buffers')
local clear = require('table.clear')
local kernels = require('nn.support.kernels')
local nested = require('nn.support.nested')

---@param tensor torch.Tensor
---@param set table<integer, true>
local function add(tensor, set)
  set[kernels.serial(tensor)] = true
end

---@param tensor torch.Tensor
---@param notes nn.Feedback
local function look(tensor, notes)
  local serial = kernels.serial(tensor)
  notes.met = notes.met or serial ~= 0 and notes.inputs[serial] and not notes.earlier[serial]
end

---@param tensor torch.Tensor
---@return torch.Tensor
local function clone(tensor)
  return tensor:clone()
end

---@class nn.Feedback Storages by their serial numbers.
---@field inputs table<integer, true>
---@field earlier table<integer, true> Those of the input before. An output in one was only passed on.
---@field met boolean?

---@param notes nn.Feedback
---@param input nn.Value
local function note(notes, input)
  clear(notes.inputs)
  nested.each(input, add, notes.inputs)
end

---@return nn.Feedback
local function newNotes()
  return { inputs = {}, earlier = {} }
end

---@param module nn.Module
---@param input nn.Value
---@return nn.Value input Itself, or a copy that the forward pass will not overwrite.
return function(module, input)
  local private = buffers.private(module)
  local notes = private.feedback or newNotes()
  private.feedback, notes.met = notes, false
  notes.inputs, notes.earlier = notes.earlier, notes.inputs
  note(notes, input)
  nested.each(rawget(module, 'output'), look, notes)
  if notes.met then
    input = nested.map(input, clone)
    note(notes, input)
  end
  return input
end
