-- Trains a character-level LSTM on a text file, and writes a sample in its manner.
--
--   th examples/lstm.lua FILE [options]
local nn = require('nn')
local optim = require('optim')
local paths = require('paths')
local torch = require('torch')
require('nngraph')

local cmd = torch.CmdLine()
cmd:text('Trains a character-level LSTM on a text file, and samples from it.')
cmd:argument('file', 'the text, in UTF-8 or any one-byte encoding')
cmd:option('-steps', 1000, 'steps of training')
cmd:option('-hidden', 128, 'units in the LSTM')
cmd:option('-length', 32, 'characters that a gradient flows back through')
cmd:option('-batch', 32, 'places in the text that are read at once')
cmd:option('-rate', 0.005, 'learning rate')
cmd:option('-sample', 400, 'characters to write')
cmd:option('-temperature', 0.7, 'lower makes the sample safer')
cmd:option('-device', 'cpu', 'cpu, or cuda for a GPU')
cmd:option('-seed', 1, 'seed of the random numbers')
local options = cmd:parse(arg)

---One step: from a character and the state, the next state and the scores of the next character.
---@param symbols integer
---@param width integer
---@return nn.Module
local function newCell(symbols, width)
  local character, memory, hidden = nn.Identity()(), nn.Identity()(), nn.Identity()()
  local sums = nn.CAddTable()({
    nn.LookupTable(symbols, 4 * width)(character),
    nn.Linear(width, 4 * width)(hidden),
  })
  local function gate(number, squash)
    return squash(nn.Narrow(2, (number - 1) * width + 1, width)(sums))
  end
  local kept = nn.CMulTable()({ gate(1, nn.Sigmoid()), memory })
  local added = nn.CMulTable()({ gate(2, nn.Sigmoid()), gate(3, nn.Tanh()) })
  local nextMemory = nn.CAddTable()({ kept, added })
  local nextHidden = nn.CMulTable()({ gate(4, nn.Sigmoid()), nn.Tanh()(nextMemory) })
  return nn.gModule(
    { character, memory, hidden },
    { nextMemory, nextHidden, nn.Linear(width, symbols)(nextHidden) }
  )
end

---@param cell nn.Module
---@param codes torch.Tensor
local function train(cell, codes)
  local length = math.min(options.length, codes:size(1) - 1)
  local parameters, gradients = cell:getParameters()
  local cells, criteria, adam = {}, {}, { learningRate = options.rate }
  for t = 1, length do
    cells[t], criteria[t] =
      cell:clone('weight', 'bias', 'gradWeight', 'gradBias'), nn.CrossEntropyCriterion()
  end
  local zeros, windows = torch.zeros(options.batch, options.hidden), codes:unfold(1, length + 1, 1)
  local starts, batch = torch.LongTensor(options.batch), torch.IntTensor()

  local function objective()
    local text = batch:index(windows, 1, starts:random(windows:size(1))):t()
    local inputs, state, loss = {}, { zeros, zeros }, 0
    for t = 1, length do
      inputs[t] = { text[t], state[1], state[2] }
      state = cells[t]:forward(inputs[t])
      loss = loss + criteria[t]:forward(state[3], text[t + 1])
    end
    local later = { false, zeros, zeros }
    gradients:zero()
    for t = length, 1, -1 do
      later = cells[t]:backward(
        inputs[t],
        { later[2], later[3], criteria[t]:backward(cells[t].output[3], text[t + 1]) }
      )
    end
    return loss / length, gradients:div(length):clamp(-5, 5)
  end

  local timer, total = torch.Timer(), 0
  for step = 1, options.steps do
    total = total + select(2, optim.adam(objective, parameters, adam))[1]
    if step % 100 == 0 or step == options.steps then
      print(
        ('step %d: loss %.3f, %.1f s'):format(
          step,
          total / ((step - 1) % 100 + 1),
          timer:time().real
        )
      )
      io.flush()
      total = 0
    end
  end
end

---@param cell nn.Module
---@param first integer
---@param characters string[]
---@return string
local function sample(cell, first, characters)
  local code, softMax, written = torch.LongTensor({ first }), nn.SoftMax(), { characters[first] }
  local memory, hidden = torch.zeros(1, options.hidden), torch.zeros(1, options.hidden)
  for i = 2, options.sample do
    local state = cell:forward({ code, memory, hidden })
    memory:copy(state[1])
    hidden:copy(state[2])
    code = torch.multinomial(softMax:forward(state[3][1] / options.temperature), 1)
    written[i] = characters[code[1]]
  end
  return table.concat(written)
end

paths.dofile('start.lua')(options)
local codes, characters = paths.dofile('support/text.lua').readCharacters(options.file)
print(('%d characters of %d kinds'):format(codes:size(1), #characters))
local cell = newCell(#characters, options.hidden)
train(cell, codes)
print('\n' .. sample(cell, codes[1], characters))
