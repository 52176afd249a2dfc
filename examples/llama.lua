-- Continues a prompt with a Llama-family model, from a folder as Hugging Face saves one.
--
--   th examples/llama.lua FOLDER PROMPT [--tokens N] [--temperature T]
local F = require('nn.functional')
local paths = require('paths')
local torch = require('torch')

local Folder, fail = paths.dofile('support/Folder.lua'), paths.dofile('support/fail.lua')

local cmd = torch.CmdLine()
cmd:text('Continues a prompt with a Llama, Mistral or Qwen2 model.')
cmd:argument('folder', 'config.json, tokenizer.json and safetensors files')
cmd:argument('prompt', 'the text to continue')
cmd:option('--tokens', 100, 'the most tokens to write')
cmd:option('--temperature', 0, '0 always takes the likeliest token, and more takes more chances')
cmd:option('--seed', 0, 'seed of the random numbers, or 0 for new ones each time')
local options = cmd:parse(arg)
if not (options.tokens >= 0 and options.temperature >= 0) then
  fail('--tokens and --temperature must be 0 or more')
end

local folder = Folder.open(options.folder)
local config = folder.config
Folder.expect('model_type', config.model_type, 'llama', 'mistral', 'qwen2')
Folder.expect('hidden_act', config.hidden_act, 'silu', 'swish')
Folder.expect('sliding_window', config.use_sliding_window ~= false and config.sliding_window or nil)
local headSize = config.head_dim
  or folder:count('hidden_size') / folder:count('num_attention_heads')
local eps = config.rms_norm_eps or 1e-6

---How fast each pair of a head's elements turns. Some models slow them down to read longer texts.
---@return torch.Tensor
local function rotaryFrequencies()
  local key = config.rope_scaling and 'rope_scaling' or 'rope_parameters'
  local rope = config[key] or {}
  local kind, base = rope.rope_type or rope.type, rope.rope_theta or config.rope_theta or 10000
  Folder.expect(key .. '.rope_type', kind, 'default', 'linear', 'llama3')
  Folder.expect(
    'partial_rotary_factor',
    rope.partial_rotary_factor or config.partial_rotary_factor,
    1
  )
  local plain = base ^ (torch.range(0, headSize - 2, 2) / -headSize)
  if kind == 'llama3' then
    local turns = plain * rope.original_max_position_embeddings / (2 * math.pi)
    local kept = (turns - rope.low_freq_factor) / (rope.high_freq_factor - rope.low_freq_factor)
    return plain:cmul(kept:clamp(0, 1) + (1 - kept) / rope.factor)
  end
  return kind == 'linear' and plain / rope.factor or plain
end
local frequencies = rotaryFrequencies()

-- The weights stay in their own precision, and everything else is Float.
folder:mapWeights(function(name)
  return not name:find('inv_freq$') and name:gsub('^model%.', '') or nil
end)

---@param name string
---@param hasBias? boolean
---@return fun(x: torch.Tensor): torch.Tensor
local function linear(name, hasBias)
  local weight, bias = folder:take(name .. '.weight'), hasBias and folder:take(name .. '.bias')
  return function(x)
    return F.linear(x, weight, bias or nil)
  end
end

---@param x torch.Tensor length x (heads * size)
---@return torch.Tensor heads x length x size
local function asHeads(x)
  return x:view(x:size(1), -1, headSize):transpose(1, 2)
end

---Gives a function that adds rows to those that it has been given before, and returns them all.
---@return fun(rows: torch.Tensor, past: integer): torch.Tensor
local function newCache()
  local cache = torch.FloatTensor()
  return function(rows, past)
    local heads, length = rows:size(1), past + rows:size(2)
    cache:resize(2 ^ math.ceil(math.log(length, 2)), heads, headSize)
    local all = cache:narrow(1, 1, length):transpose(1, 2)
    all:narrow(2, past + 1, length - past):copy(rows)
    return all
  end
end

---@param prefix string
---@return fun(x: torch.Tensor, past: integer) block It changes `x` in place.
local function newBlock(prefix)
  local at, biased = prefix .. 'self_attn.', config.attention_bias or config.model_type == 'qwen2'
  local query, key, value =
    linear(at .. 'q_proj', biased), linear(at .. 'k_proj', biased), linear(at .. 'v_proj', biased)
  local output = linear(at .. 'o_proj', config.attention_bias)
  local gate = linear(prefix .. 'mlp.gate_proj', config.mlp_bias)
  local up = linear(prefix .. 'mlp.up_proj', config.mlp_bias)
  local down = linear(prefix .. 'mlp.down_proj', config.mlp_bias)
  local firstNorm = folder:take(prefix .. 'input_layernorm.weight')
  local secondNorm = folder:take(prefix .. 'post_attention_layernorm.weight')
  local keys, values = newCache(), newCache()
  return function(x, past)
    local h = F.rmsNorm(x, firstNorm, eps)
    local q = F.rope(asHeads(query(h)), past, frequencies)
    local k = keys(F.rope(asHeads(key(h)), past, frequencies), past)
    local seen = F.attention(q, k, values(asHeads(value(h)), past), { causal = true })
    x:add(output(seen:transpose(1, 2):contiguous():view(x:size(1), -1)))
    h = F.rmsNorm(x, secondNorm, eps)
    x:add(down(F.silu(gate(h)):cmul(up(h))))
  end
end

local embedding, lastNorm, blocks =
  folder:take('embed_tokens.weight'), folder:take('norm.weight'), {}
local isTied = config.tie_word_embeddings and not folder.unused['lm_head.weight']
local head = isTied and embedding or folder:take('lm_head.weight')
for i = 1, folder:count('num_hidden_layers') do
  blocks[i] = newBlock(('layers.%d.'):format(i - 1))
end
folder:expectAllTaken()

---Reads some tokens that follow `past` others, and chooses the next one.
---@param tokens torch.Tensor
---@param past integer
---@return integer
local function predict(tokens, past)
  local x = F.embedding(tokens, embedding):float()
  for _, block in ipairs(blocks) do
    torch.scope(block, x, past) -- Its temporaries are released at once.
  end
  local scores = F.linear(F.rmsNorm(x[x:size(1)], lastNorm, eps), head)
  if options.temperature == 0 then
    return scores:argmax()
  end
  return torch.multinomial((scores:double() / options.temperature):softmax(), 1)[1]
end

-- Positions count from 1, and the ids in a configuration from 0.
local ends = (folder:json('generation_config.json') or {}).eos_token_id or config.eos_token_id
local isEnd = {}
for _, id in ipairs(type(ends) == 'table' and ends or { ends }) do
  isEnd[id + 1] = true
end

local tokenizer = folder:tokenizer()
local tokens = tokenizer:encode(options.prompt, { truncate = false, pad = false })
if tokens:dim() == 0 then
  tokens = torch.LongTensor({ 1 + (config.bos_token_id or fail('the prompt is empty')) })
end
if options.seed ~= 0 then
  torch.manualSeed(options.seed)
end

local textOf, past = tokenizer:stream(), 0
for _ = 1, options.tokens do
  local token
  for _, part in ipairs(tokens:split(256)) do -- A long prompt in one piece would need more memory.
    token, past = torch.scope(predict, part, past), past + part:size(1)
  end
  if isEnd[token] then
    break
  end
  io.write(textOf(token))
  io.flush()
  tokens = torch.LongTensor({ token })
end
io.write(textOf(), '\n')
