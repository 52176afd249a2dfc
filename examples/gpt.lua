-- Trains a small transformer on the characters of a text file, and writes a sample in its manner.
--
--   th examples/gpt.lua FILE [options]
local F = require('nn.functional')
local optim = require('optim')
local paths = require('paths')
local torch = require('torch')

local cmd = torch.CmdLine()
cmd:text('Trains a character-level transformer on a text file, and samples from it.')
cmd:argument('file', 'the text, in UTF-8 or any one-byte encoding')
cmd:option('--steps', 1000, 'steps of training')
cmd:option('--layers', 4, 'transformer blocks')
cmd:option('--width', 128, 'the size of the vector for each character')
cmd:option('--heads', 4, 'attention heads')
cmd:option('--length', 64, 'the characters that the model sees at once')
cmd:option('--batch', 16, 'places in the text that are read in each step')
cmd:option('--rate', 0.003, 'the highest learning rate')
cmd:option('--every', 100, 'steps between reports and checkpoints')
cmd:option('--save', 'gpt.safetensors', 'the checkpoint to write')
cmd:option('--load', '', 'a checkpoint to start from; with --steps 0 it is only sampled')
cmd:option('--sample', 400, 'characters to write')
cmd:option('--temperature', 0.7, 'lower makes the sample safer')
cmd:option('--device', 'cpu', 'cpu, or cuda for a GPU')
cmd:option('--seed', 1, 'seed of the random numbers')
local options = cmd:parse(arg)

local fail = paths.dofile('support/fail.lua')
if options.width % (2 * options.heads) ~= 0 then
  fail('--width must be a multiple of twice --heads')
end
paths.dofile('start.lua')(options)
local codes, characters = paths.dofile('support/text.lua').readCharacters(options.file)
local width, length = options.width, math.min(options.length, codes:size(1) - 1)

-- The model, and one step of its training.

local function weights(outputs, inputs)
  return torch.randn(outputs, inputs):mul(0.02)
end
local parameters =
  { embedding = weights(#characters, width), norm = torch.ones(width), blocks = {} }
for i = 1, options.layers do
  parameters.blocks[i] = {
    attention = {
      norm = torch.ones(width),
      qkv = weights(3 * width, width),
      out = weights(width, width),
    },
    mlp = {
      norm = torch.ones(width),
      up = weights(4 * width, width),
      down = weights(width, 4 * width),
    },
  }
end

local function attend(p, x)
  local qkv = F.linear(F.layerNorm(x, p.norm), p.qkv)
  qkv = qkv:view(x:size(1), x:size(2), 3, options.heads, -1):permute(3, 1, 4, 2, 5)
  local seen = F.attention(F.rope(qkv[1]), F.rope(qkv[2]), qkv[3], { causal = true })
  return F.linear(seen:transpose(2, 3):reshape(x:size()), p.out)
end

---From batch x length characters, the scores of the character that follows each.
local function model(p, text)
  local x = F.embedding(text, p.embedding)
  for _, block in ipairs(p.blocks) do
    x = x + attend(block.attention, x)
    x = x + F.linear(F.gelu(F.linear(F.layerNorm(x, block.mlp.norm), block.mlp.up)), block.mlp.down)
  end
  return F.linear(F.layerNorm(x, p.norm), p.embedding)
end

local gradientsOf = torch.grad(function(p, text)
  return F.crossEntropy(model(p, text:narrow(2, 1, length)), text:narrow(2, 2, length))
end)

local windows, adamw = codes:unfold(1, length + 1, 1), { beta2 = 0.99 }
local function train(rate)
  local starts = torch.LongTensor(options.batch):random(windows:size(1))
  local gradients, loss = gradientsOf(parameters, windows:index(1, starts))
  optim.clipNorm(gradients, 1)
  adamw.learningRate = rate
  optim.adamw(function()
    return loss, gradients
  end, parameters, adamw)
  return loss
end

-- Checkpoints. A tensor's name is its path, such as blocks.1.mlp.up.

local alphabet = table.concat(characters):gsub('[^ -~]', function(byte)
  return ('\\%03d'):format(byte:byte())
end)
local metadata = { characters = alphabet, heads = tostring(options.heads) }

local function restore(tree, prefix, saved)
  for key, value in pairs(tree) do
    local name = prefix .. key
    if not torch.isTensor(value) then
      restore(value, name .. '.', saved)
    elseif saved[name] and saved[name]:isSize(value:size()) then
      value:copy(saved[name])
      saved[name] = nil
    else
      fail('%s has no %s of the size that the options ask for', options.load, name)
    end
  end
end

if options.load ~= '' then
  local saved, about = torch.load(options.load, 'safetensors')
  restore(parameters, '', saved)
  if next(saved) or about.characters ~= alphabet or about.heads ~= metadata.heads then
    fail('%s was trained with other characters, --layers or --heads', options.load)
  end
end

local decay = optim.schedule.cosine({ rate = options.rate, steps = math.max(options.steps, 1) })
local rateAt = optim.schedule.warmup({ rate = decay, steps = math.floor(options.steps / 20) + 1 })
local timer, total, count = torch.Timer(), 0, 0
for step = 1, options.steps do
  -- The scope releases a step's tensors at once, so that the next step reuses their memory.
  total, count = total + torch.scope(train, rateAt(step)), count + 1
  if step % options.every == 0 or step == options.steps then
    print(('step %d: loss %.3f, %.2f s'):format(step, total / count, timer:time().real))
    io.flush()
    torch.save(options.save, parameters, { format = 'safetensors', metadata = metadata })
    total, count = 0, 0
  end
end

local written = { codes[1] }
local function nextCharacter()
  local text = torch.LongTensor({ { unpack(written, math.max(1, #written - length + 1)) } })
  local scores = model(parameters, text)[{ 1, -1 }]:double()
  return torch.multinomial((scores / math.max(options.temperature, 1e-6)):softmax(), 1)[1]
end
io.write('\n', options.sample > 0 and characters[written[1]] or '')
for i = 2, options.sample do
  written[i] = torch.scope(nextCharacter)
  io.write(characters[written[i]])
  io.flush()
end
io.write('\n')
